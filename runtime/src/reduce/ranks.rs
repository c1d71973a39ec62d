//! Reductions over several ranks. Each rank has an accumulator, as a lane does.

use super::{ACCUMULATOR_BYTES, Reducer};
use crate::bounds::{Bounds, DIMS};
use crate::kernel::Arg;

#[repr(align(64))]
struct Aligned([u8; ACCUMULATOR_BYTES]);

impl Reducer {
    /// One whose finish moves the lanes' accumulators to an empty one in its first result's place.
    pub(crate) fn handing_over(self) -> Self {
        Self { finish: self.merge, hands_over: true, ..self }
    }

    /// Leaves the accumulator empty.
    ///
    /// # Safety
    /// It and the results are of this reducer's types.
    pub(crate) unsafe fn finish_one(&self, accumulator: *mut u8, [value, detail]: [*mut u8; 2]) {
        let args = [(0, 0), (1, 0), (2, 0), (2, ACCUMULATOR_BYTES as isize)]
            .map(|(slot, at)| Arg::linear(slot, at, [0; DIMS]));
        unsafe { (self.finish)(&args, &[value, detail, accumulator], &Bounds::of_shape([1; DIMS]), &[]) }
    }

    /// # Safety
    /// Both are the bytes of this reducer's accumulators.
    pub(crate) unsafe fn merge_bytes(&self, total: &mut [u8], other: &[u8]) {
        let [mut own, mut other] =
            [&*total, other].map(|bytes| Aligned(bytes.try_into().expect("it is an accumulator")));
        unsafe { self.handing_over().finish_one(other.0.as_mut_ptr(), [own.0.as_mut_ptr(); 2]) };
        total.copy_from_slice(&own.0);
    }
}
