//! The types of arrays that a region can read, write and create.

use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension, IntoDimension, Ix1};

use super::raw::{RawArray, padded};
use crate::Field;
use crate::bounds::DIMS;
use crate::scalar::Scalar;

mod sealed {
    pub trait Sealed {}
}

/// An array that kernels can read.
pub trait Source: sealed::Sealed {
    type Element;
    type Rank;
    fn raw(&self) -> RawArray;
    /// The shape alone. Code that runs as written asks for it at every index, so it is cheap even when not optimised.
    fn extents(&self) -> [usize; DIMS];
}

/// An array that kernels can write.
pub trait Sink: Source {
    fn raw_mut(&mut self) -> RawArray;
}

/// An array that a program can create.
pub trait Owned: Sink {
    fn create(shape: &[isize]) -> Self;
}

pub type Rank<const N: usize> = Dim<[usize; N]>;

macro_rules! sources {
    ($([$($generics:tt)*] $array:ty $(where [$($writable:tt)*])?: $element:ty, $rank:ty, |$a:ident| $read:expr, $write:expr, $extents:expr;)*) => {$(
        impl<$($generics)*> sealed::Sealed for $array {}

        impl<$($generics)*> Source for $array {
            type Element = $element;
            type Rank = $rank;

            #[inline]
            fn raw(&self) -> RawArray {
                let $a = self;
                $read
            }

            #[inline(always)]
            fn extents(&self) -> [usize; DIMS] {
                let $a = self;
                $extents
            }
        }

        impl<$($generics)*> Sink for $array $(where $($writable)*)? {
            #[inline]
            fn raw_mut(&mut self) -> RawArray {
                let $a = self;
                $write
            }
        }
    )*};
}

sources! {
    [T, D: Dimension] ArrayRef<T, D>: T, D,
        |a| RawArray::new(a.as_ptr(), a.shape(), a.strides()), RawArray::new(a.as_mut_ptr(), a.shape(), a.strides()),
        padded(a.shape());
    [T] [T]: T, Ix1,
        |a| RawArray::new(a.as_ptr(), &[a.len()], &[1]), RawArray::new(a.as_mut_ptr(), &[a.len()], &[1]),
        [a.len(), 1, 1, 1];
    [S: Data, D: Dimension] ArrayBase<S, D> where [S: DataMut]: S::Elem, D, |a| (**a).raw(), (**a).raw_mut(), (**a).extents();
    [T, D: Dimension] Field<T, D>: T, D,
        |a| a.residence.describe(a.values.raw()), { a.shed_values(); a.residence.describe(a.values.raw_mut()) },
        padded(a.shape());
    [T] Vec<T>: T, Ix1, |a| a[..].raw(), a[..].raw_mut(), [a.len(), 1, 1, 1];
    [A: Source + ?Sized] &mut A where [A: Sink]: A::Element, A::Rank, |a| (**a).raw(), (**a).raw_mut(), (**a).extents();
    [A: Source + ?Sized] Box<A> where [A: Sink]: A::Element, A::Rank, |a| (**a).raw(), (**a).raw_mut(), (**a).extents();
}

impl<T, const N: usize> sealed::Sealed for [T; N] {}

/// It is no [`Sink`], since a `let` may have copied it where the macro sees only a second name.
impl<T, const N: usize> Source for [T; N] {
    type Element = T;
    type Rank = Ix1;

    #[inline]
    fn raw(&self) -> RawArray {
        self[..].raw()
    }

    #[inline(always)]
    fn extents(&self) -> [usize; DIMS] {
        [N, 1, 1, 1]
    }
}

impl<A: Source + ?Sized> sealed::Sealed for &A {}

impl<A: Source + ?Sized> Source for &A {
    type Element = A::Element;
    type Rank = A::Rank;

    #[inline]
    fn raw(&self) -> RawArray {
        (**self).raw()
    }

    #[inline(always)]
    fn extents(&self) -> [usize; DIMS] {
        (**self).extents()
    }
}

impl<A: Source> sealed::Sealed for Option<A> {}

/// An array that a pattern binds. Where the pattern does not match it is empty, and nothing reads it.
impl<A: Source> Source for Option<A> {
    type Element = A::Element;
    type Rank = A::Rank;

    #[inline]
    fn raw(&self) -> RawArray {
        self.as_ref().map_or_else(RawArray::absent, A::raw)
    }

    fn extents(&self) -> [usize; DIMS] {
        self.raw().shape
    }
}

impl<A: Sink> Sink for Option<A> {
    #[inline]
    fn raw_mut(&mut self) -> RawArray {
        self.as_mut().map_or_else(RawArray::absent, A::raw_mut)
    }
}

impl<T: Scalar, const N: usize> Owned for ndarray::Array<T, Rank<N>>
where
    Rank<N>: Dimension,
    [usize; N]: IntoDimension<Dim = Rank<N>>,
{
    fn create(shape: &[isize]) -> Self {
        Self::from_elem(std::array::from_fn::<_, N, _>(|axis| shape[axis] as usize), T::default())
    }
}

impl<T, D: Dimension> Owned for Field<T, D>
where
    ndarray::Array<T, D>: Owned,
{
    fn create(shape: &[isize]) -> Self {
        ndarray::Array::create(shape).into()
    }
}

impl<T: Scalar> Owned for Vec<T> {
    fn create(shape: &[isize]) -> Self {
        vec![T::default(); shape[0] as usize]
    }
}
