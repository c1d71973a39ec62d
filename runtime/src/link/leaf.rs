//! Takes a region's inputs from the user's variables.
//!
//! The macro sees no types, so each step here is a method with two answers. The inherent one applies to the types that
//! foehn knows. For any other, method resolution falls through to a blanket trait, and the region runs as written.

use std::marker::PhantomData;

use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dim, Dimension, IntoDimension, Ix1};

use crate::Field;
use crate::bounds::DIMS;
use crate::field::Residence;
use crate::scalar::Scalar;
use crate::watch::Decline;

/// Where an array's elements are. Axes beyond its rank have extent one.
#[derive(Clone, Copy)]
pub struct RawArray {
    pub(crate) first: *mut u8,
    pub(crate) shape: [usize; DIMS],
    /// In elements.
    pub(crate) strides: [isize; DIMS],
    /// The variable itself, for `mem::swap`.
    pub(crate) handle: *mut [u8],
    /// Null unless it is a `Field`. The values at `first` are then only as current as this says.
    #[allow(dead_code, reason = "only the optional back ends read it")]
    pub(crate) residence: *const Residence,
}

impl RawArray {
    #[inline]
    pub(crate) fn new<T>(first: *const T, shape: &[usize], strides: &[isize]) -> Self {
        Self {
            first: first.cast_mut().cast(),
            shape: padded(shape),
            strides: std::array::from_fn(|axis| strides.get(axis).copied().unwrap_or(0)),
            handle: std::ptr::slice_from_raw_parts_mut(std::ptr::null_mut(), 0),
            residence: std::ptr::null(),
        }
    }

    pub(crate) fn absent() -> Self {
        Self::new(std::ptr::null::<u8>(), &[0; DIMS], &[])
    }

    /// An array of no axes.
    #[inline]
    pub fn of_scalar<T: Scalar>(scalar: &mut T) -> Self {
        Self::new(std::ptr::from_mut(scalar), &[], &[])
    }

    /// Makes a field's values at `first` current, for the host to read and perhaps to change.
    ///
    /// # Safety
    /// The array is still borrowed.
    #[inline]
    pub(crate) unsafe fn fetch(&self, changes: bool) {
        unsafe { self.residence.as_ref() }.inspect(|residence| residence.mirror.fetch(changes));
    }

    /// `None` unless the strides are positive and fall from the first axis to the last.
    pub fn require_row_major(&self) -> Option<()> {
        let strides =
            || self.shape.iter().zip(self.strides).filter(|&(&extent, _)| extent > 1).map(|(_, stride)| stride);
        Decline::NotRowMajor.unless(strides().all(|stride| stride > 0) && strides().is_sorted_by(|a, b| a > b))
    }

    #[inline]
    pub fn extent(&self, axis: usize) -> usize {
        self.shape[axis]
    }
}

#[inline(always)]
fn padded(shape: &[usize]) -> [usize; DIMS] {
    match *shape {
        [] => [1; DIMS],
        [a] => [a, 1, 1, 1],
        [a, b] => [a, b, 1, 1],
        [a, b, c] => [a, b, c, 1],
        [a, b, c, d, ..] => [a, b, c, d],
    }
}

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
