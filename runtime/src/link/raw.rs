//! An array with its type and its borrow let go, as the runtime sees it.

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
pub(super) fn padded(shape: &[usize]) -> [usize; DIMS] {
    match *shape {
        [] => [1; DIMS],
        [a] => [a, 1, 1, 1],
        [a, b] => [a, b, 1, 1],
        [a, b, c] => [a, b, c, 1],
        [a, b, c, d, ..] => [a, b, c, d],
    }
}
