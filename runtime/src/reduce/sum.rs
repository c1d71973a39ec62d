//! [`Sum`], and how generated code reaches one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::AddAssign;

use super::exact::{Addend, Exact};
use crate::link::{Leaf, Unknown};

/// The exact sum of `f32` or `f64` values, which does not depend on their order. A loop that adds to one can therefore
/// run in parallel, where `total += x` on a float cannot.
///
/// ```
/// let mut sum = foehn::Sum::new();
/// for x in [1e100, 1.0, -1e100] {
///     sum += x;
/// }
/// assert_eq!(sum.value(), 1.0);
/// ```
#[derive(Clone)]
pub struct Sum<T>(Exact, PhantomData<T>);

impl<T: Addend> Sum<T> {
    /// A sum of nothing, which is zero.
    pub const fn new() -> Self {
        Self(Exact::ZERO, PhantomData)
    }

    /// The sum so far, rounded once. It is NaN after a NaN, or after infinities of both signs.
    pub fn value(&self) -> T {
        self.0.value()
    }
}

impl<T: Addend> Default for Sum<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Addend> AddAssign<T> for Sum<T> {
    #[inline]
    fn add_assign(&mut self, value: T) {
        self.0.add(T::widened(value));
    }
}

impl<T: Addend + fmt::Debug> fmt::Debug for Sum<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Sum").field(&self.value()).finish()
    }
}

impl<'a, T: Addend> Leaf<&'a mut Sum<T>> {
    /// The accumulator's memory, which a region takes as it would an array.
    #[inline(always)]
    pub fn accumulator(self) -> &'a mut [T] {
        let first = std::ptr::from_mut(&mut self.0.0).cast();
        // SAFETY: `T` is a float, so any bits are valid for both types, and it needs no more alignment.
        unsafe { std::slice::from_raw_parts_mut(first, size_of::<Exact>() / size_of::<T>()) }
    }
}

/// The answer for a value that only looked like a [`Sum`].
pub trait NotSum: Sized {
    fn accumulator(self) -> Unknown {
        Unknown
    }
}

impl<R> NotSum for Leaf<R> {}
