//! The bound for programs that are generic over their precision.

use std::fmt::{Debug, Display};
use std::iter::Sum;

use ndarray::{LinalgScalar, ScalarOperand};
use num_traits::{Float, FloatConst, FromPrimitive, NumAssign};

/// `f32` or `f64`. A program that is generic over this is compiled for each type that it is called with.
///
/// ```
/// use foehn::{Real, program};
/// use ndarray::prelude::*;
///
/// #[program(strict)]
/// fn halve<T: Real>(a: &mut ArrayRef1<T>) {
///     for i in 0..a.len() {
///         a[i] *= T::of(0.5);
///     }
/// }
///
/// let mut a = array![1f32, 3.0];
/// halve(&mut a);
/// assert_eq!(a, array![0.5, 1.5]);
/// ```
pub trait Real:
    crate::scalar::Float
    + crate::reduce::Addend
    + Float
    + FloatConst
    + FromPrimitive
    + NumAssign
    + LinalgScalar
    + ScalarOperand
    + Sum
    + Debug
    + Display
{
    /// The nearest value to `x`.
    #[inline]
    fn of(x: f64) -> Self {
        Self::of_float(x)
    }
}

impl Real for f32 {}

impl Real for f64 {}
