//! Gives code that runs as written a panic that names the array, the index and the shape.

use std::fmt::Debug;
use std::marker::PhantomData;

use super::{Leaf, Rank, Source};
use crate::bounds::DIMS;
use crate::scalar::Scalar;
use crate::{debug, mpi};

/// A copy of an array's shape, so that checking an index borrows nothing.
pub struct Shape<R>([usize; DIMS], PhantomData<R>);

/// An index on its way into an array of shape `S`.
pub struct Indexing<S, I>(pub S, pub I);

impl<A: Source + ?Sized> Leaf<&A> {
    #[inline(always)]
    pub fn shape(self) -> Shape<A::Rank> {
        Shape(self.0.extents(), PhantomData)
    }

    /// Shows the trap the element whose index was noted last.
    #[track_caller]
    pub fn trap(self, name: &str) {
        // SAFETY: the array is borrowed, and the host has just written that element.
        unsafe { debug::trap_noted(name, &self.0.raw(), std::any::type_name::<A::Element>()) }
    }
}

/// A loop over the axes, or a store ahead of the test, would keep LLVM from vectorising the user's loop. So they are
/// spelt out, and only copies go to memory.
macro_rules! ranks {
    ($($rank:literal: $($axis:literal)*;)*) => {$(
        impl Indexing<Shape<Rank<$rank>>, [usize; $rank]> {
            #[inline(always)]
            #[track_caller]
            pub fn checked(self, name: &str) -> [usize; $rank] {
                if $(self.1[$axis] >= self.0.0[$axis])||* {
                    out_of_range(name, [$(self.1[$axis]),*], [$(self.0.0[$axis]),*], "");
                }
                self.1
            }
        }
    )*};
}

ranks! {
    1: 0;
    2: 0 1;
    3: 0 1 2;
    4: 0 1 2 3;
}

impl<const N: usize> Indexing<Shape<Rank<N>>, [usize; N]> {
    pub fn noted(self) -> Self {
        debug::note(&self.1);
        self
    }
}

impl Indexing<Shape<Rank<1>>, usize> {
    pub fn noted_one(self) -> Self {
        debug::note(&[self.1]);
        self
    }

    #[inline(always)]
    #[track_caller]
    pub fn checked_one(self, name: &str) -> usize {
        Indexing(self.0, [self.1]).checked(name)[0]
    }
}

/// Leaves any other kind of indexing to its own checks.
pub trait Unchecked<I>: Sized {
    fn index(self) -> I;

    fn noted(self) -> Self {
        self
    }

    fn noted_one(self) -> Self {
        self
    }

    #[inline(always)]
    fn checked(self, _name: &str) -> I {
        self.index()
    }

    #[inline(always)]
    fn checked_one(self, _name: &str) -> I {
        self.index()
    }
}

impl<S, I> Unchecked<I> for Indexing<S, I> {
    #[inline(always)]
    fn index(self) -> I {
        self.1
    }
}

/// The answer for a value that is no array.
pub trait Shapeless: Sized {
    #[inline(always)]
    fn shape(self) {}

    fn trap(self, _name: &str) {}
}

impl<R> Shapeless for Leaf<R> {}

/// The entry of a table that the index along `axis` comes from.
pub struct TableEntry<T, const R: usize> {
    pub axis: usize,
    pub table: &'static str,
    pub row: [usize; R],
    pub value: T,
}

/// Panics if the entry puts `index` out of range.
#[cold]
#[track_caller]
pub fn check_entry<T: Scalar, const N: usize, const R: usize>(
    name: &str,
    index: [usize; N],
    shape: [usize; N],
    entry: TableEntry<T, R>,
) {
    if index[entry.axis] >= shape[entry.axis] {
        out_of_range(name, index, shape, &cause(entry.table, &entry.row, &entry.value, &mpi::to_bytes(&[entry.value])));
    }
}

fn cause(table: &str, row: &[usize], value: &dyn Debug, bytes: &[u8]) -> String {
    let row = match (mpi::true_row(table, row, bytes), row) {
        (Some(row), _) | (None, &[row]) => row.to_string(),
        _ => format!("{row:?}"),
    };
    format!(": row {row} of `{table}` holds {value:?}")
}

/// An index that wrapped below zero is shown as the negative number that was meant.
#[cold]
#[track_caller]
pub fn out_of_range<const N: usize>(name: &str, index: [usize; N], shape: [usize; N], cause: &str) -> ! {
    let index = index.map(|index| index as isize);
    let line = std::panic::Location::caller().line();
    panic!("index {index:?} is out of range for `{name}`, whose shape is {shape:?}, at line {line}{cause}")
}
