//! Takes a region's inputs from the user's variables.
//!
//! The macro sees no types, so each step here is a method with two answers. The inherent one applies to the types that
//! foehn knows. For any other, method resolution falls through to a blanket trait, and the region runs as written.

use std::marker::PhantomData;

use ndarray::Dimension;

use super::{RawArray, Sink, Source};
use crate::Field;
use crate::scalar::Scalar;

/// Borrows a place as a method call would, so that a variable which holds `&mut` need not be `mut` itself.
pub trait Reborrow {
    #[inline(always)]
    fn __foehn_ref(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn __foehn_mut(&mut self) -> &mut Self {
        self
    }
}

impl<T: ?Sized> Reborrow for T {}

/// A reference to something that the region reads or writes.
pub struct Leaf<R>(pub R);

/// An array with its borrow let go. The region runs within the same statement, and checks for aliases.
pub struct Typed<T, R>(pub RawArray, PhantomData<(T, R)>);

/// A leaf of a type that foehn does not know.
#[derive(Default)]
pub struct Unknown;

impl<T: Scalar> Leaf<&T> {
    #[inline(always)]
    pub fn scalar(self) -> T {
        *self.0
    }
}

impl<T: Scalar> Leaf<*const T> {
    #[inline(always)]
    pub fn scalar(self) -> T {
        // SAFETY: only generated code makes a leaf of a pointer, from a field that the user's code reads.
        unsafe { self.0.read_unaligned() }
    }
}

impl<A: Source + ?Sized> Leaf<&A> {
    #[inline(always)]
    pub fn has(self, entry: usize) -> bool {
        entry < self.0.extents()[0]
    }

    #[inline(always)]
    pub fn source(self) -> Typed<A::Element, A::Rank> {
        Typed(self.0.raw(), PhantomData)
    }
}

impl<A: Sink + ?Sized> Leaf<&mut A> {
    #[inline(always)]
    pub fn sink(self) -> Typed<A::Element, A::Rank> {
        Typed(self.0.raw_mut(), PhantomData)
    }
}

impl<A: Sink> Leaf<&mut A> {
    #[inline(always)]
    pub fn swapped(self) -> Typed<A::Element, A::Rank> {
        let variable = std::ptr::from_mut(self.0);
        let handle = std::ptr::slice_from_raw_parts_mut(variable.cast(), size_of::<A>());
        // SAFETY: the pointer was a reference a moment ago. Deriving the elements from it keeps both valid.
        Typed(RawArray { handle, ..unsafe { (*variable).raw_mut() } }, PhantomData)
    }
}

/// A field that the user's code dereferences. The region takes the field itself.
pub struct IsField<T, D>(Typed<T, D>);
pub struct NoField;

impl<T, D: Dimension> Leaf<&Field<T, D>> {
    #[inline(always)]
    pub fn field(self) -> IsField<T, D> {
        IsField(self.source())
    }
}

impl<T, D: Dimension> Leaf<&mut Field<T, D>> {
    #[inline(always)]
    pub fn field(self) -> IsField<T, D> {
        IsField(self.sink())
    }
}

impl<T, D> IsField<T, D> {
    #[inline(always)]
    pub fn or<A>(self, _pointee: impl FnOnce() -> A) -> Typed<T, D> {
        self.0
    }
}

impl NoField {
    #[inline(always)]
    pub fn or<A>(self, pointee: impl FnOnce() -> A) -> A {
        pointee()
    }
}

impl<T, const N: usize> Leaf<PhantomData<[T; N]>> {
    #[inline(always)]
    pub fn length(self) -> usize {
        N
    }
}

/// A number behind a reference, as `for x in slice` gives. Rust's operators take that as they take the number.
pub trait Referenced<T> {
    fn scalar(self) -> T;
}

impl<T: Scalar> Referenced<T> for Leaf<&&T> {
    #[inline(always)]
    fn scalar(self) -> T {
        **self.0
    }
}

/// The answers for types that foehn does not know.
pub trait Fallback: Sized {
    #[inline(always)]
    fn field(self) -> NoField {
        NoField
    }

    /// By reference, so that it comes after [`Referenced`].
    fn scalar(&self) -> Unknown {
        Unknown
    }

    fn length(self) -> usize {
        usize::MAX
    }

    fn has(self, _entry: usize) -> bool {
        true
    }

    fn source(self) -> Unknown {
        Unknown
    }

    fn sink(self) -> Unknown {
        Unknown
    }

    fn swapped(self) -> Unknown {
        Unknown
    }
}

impl<R> Fallback for Leaf<R> {}

/// The answer of a region that has an unknown leaf.
pub trait AsWritten: Sized {
    #[deprecated(
        note = "this loop stays serial: it uses a value that is not a primitive number or `bool`, or an array that is \
                not an ndarray, `Field`, `Vec` or slice of those with a fixed rank; copy such values into plain \
                variables first, or label the loop `'serial:`"
    )]
    fn __foehn_run<Outputs>(self) -> Option<Outputs> {
        None
    }
}

impl<T> AsWritten for T {}

/// Tells type inference that `witness` stands for the type of a value in the code as written.
#[inline(always)]
pub fn tie<T>(_witness: PhantomData<T>, value: T) -> T {
    value
}
