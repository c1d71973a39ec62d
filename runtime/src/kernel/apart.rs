//! Keeps the lanes of a short chunk apart.
//!
//! LLVM unrolls a loop over four lanes before it vectorises it. It would then see that `a[i + 1]` in one lane is `a[i]`
//! in the next, and build its vectors from single elements. So it is not shown where such loads start.

use std::marker::PhantomData;

use super::stores::MOST_LANES;
use super::{At, Layout};
use crate::bounds::Order;
use crate::memory::CACHE_LINE;

/// The order `L`, in code whose lanes share nothing if its registers are narrow.
#[derive(Clone, Copy)]
pub(super) struct Apart<L, const REGISTER: usize>(PhantomData<L>);

impl<L: Layout, const REGISTER: usize> Layout for Apart<L, REGISTER> {
    const ORDER: Order = L::ORDER;
    const ROLLS: bool = L::ROLLS;
    const APART: bool = REGISTER < CACHE_LINE;
}

impl<L: Layout, const VECTOR: bool> At<'_, L, VECTOR> {
    /// Where the chunk's first lane reads what lies `along` the row from it.
    #[inline(always)]
    pub(super) fn start_apart(&self, along: isize) -> isize {
        let first = self.x[3] - self.lane as isize;
        if along == 0 { first } else { opaque(first + along) }
    }

    /// The index along the row. LLVM would simplify arithmetic on it in another way for each lane.
    #[inline(always)]
    pub(super) fn index_apart(&self) -> isize {
        static NUMBERS: [isize; MOST_LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
        // SAFETY: the offset is zero, and a chunk has no more lanes than that.
        self.start_apart(0) + unsafe { *NUMBERS.as_ptr().offset(opaque(0)).add(self.lane) }
    }
}

/// The same number. LLVM cannot tell, but knows that equal numbers give equal results.
#[inline(always)]
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_mut))]
pub(super) fn opaque(mut number: isize) -> isize {
    // SAFETY: there is no instruction.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) number, options(pure, nomem, nostack, preserves_flags))
    }
    number
}
