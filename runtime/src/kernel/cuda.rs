//! What generated code supplies of a kernel for the GPU.

use super::{Axis, Kernel, Mesh};
use crate::bounds::DIMS;
use crate::scalar::Scalar;

pub struct Cuda {
    /// The body of a C++ struct template over `T0`, `T1` and so on. Its members are a box, its arrays and its scalars.
    pub text: &'static str,
    pub types: &'static [&'static str],
    /// For each array, one of the kernel's accesses to it.
    pub arrays: &'static [usize],
    /// For each access, the one whose address it uses.
    pub shared: &'static [usize],
    /// By their positions among the region's scalars, each of which is a word.
    pub scalars: &'static [usize],
    /// The elementary functions that it calls.
    pub functions: &'static [&'static str],
    /// For each check, what panics as the user's code would, given the words that the kernel recorded.
    pub reports: &'static [fn(&[u64])],
    pub can_fail: bool,
}

impl Kernel {
    pub const fn for_gpu(axes: [Axis; DIMS], cost: usize, mesh: Option<Mesh>, cuda: Cuda) -> Self {
        Self { axes, lanes: 1, narrow_lanes: 1, cost, uses_indices: true, mesh, variants: &[], cuda: Some(cuda) }
    }
}

/// The value's bytes, and then zeros.
#[inline(always)]
pub fn word<T: Scalar>(value: T) -> u64 {
    let mut word = 0u64;
    // SAFETY: no scalar is larger, or more aligned, or has padding.
    unsafe { (&raw mut word).cast::<T>().write(value) };
    word
}

/// # Safety
/// The word starts with the bytes of a `T`.
pub unsafe fn of_word<T: Scalar>(word: u64) -> T {
    unsafe { (&raw const word).cast::<T>().read() }
}
