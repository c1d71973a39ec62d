//! Neighbours along a row, from registers.
//!
//! A 64-byte load at an odd offset straddles two cache lines, which halves its speed. So where a body reads `a[i]` and
//! `a[i + 1]`, the chunk of `a[i]` is loaded once, and shifted to make room for the one element that it lacks. LLVM
//! does not find this, so the chunks are put into [`Line`]s before the body reads its lanes from there.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::{At, Body, Layout};
use crate::bounds::{DIMS, Order};
use crate::memory::CACHE_LINE;

/// The lanes of one load.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line(#[allow(dead_code)] MaybeUninit<[u8; CACHE_LINE]>);

/// As many as there are registers.
pub(super) type Lines = MaybeUninit<[Line; 32]>;

/// The order `L`, in code that reads from the lines of `K`.
pub(super) struct Lined<L, K>(PhantomData<(L, K)>);

impl<L, K> Clone for Lined<L, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L, K> Copy for Lined<L, K> {}

impl<L: Layout, K: Body> Layout for Lined<L, K> {
    const ORDER: Order = L::ORDER;
    const LINE_LANES: usize = K::LANES;
}

/// Whether a load's lanes follow each other and fill a line.
const fn is_lined<L: Layout, T>(follows: u8, strided: u8) -> bool {
    L::LINE_LANES * size_of::<T>() == CACHE_LINE && (follows & !strided) >> L::ORDER[3] & 1 == 1
}

impl<L: Layout, const VECTOR: bool> At<'_, L, VECTOR> {
    /// Fills a line with what [`load`](Self::load) gives for the chunk that starts here. Bit `d` of `beside` says that
    /// the argument also covers the element whose offset along `d` is zero.
    ///
    /// # Safety
    /// As for `load`, at each lane, and the line exists.
    #[inline(always)]
    pub unsafe fn fill<T, const FOLLOWS: u8, const STRIDED: u8>(
        &self,
        line: usize,
        arg: usize,
        offsets: [isize; DIMS],
        beside: u8,
    ) {
        if const { is_lined::<L, T>(FOLLOWS, STRIDED) } {
            let row = const { L::ORDER[3] };
            let shift = if beside >> row & 1 == 1 { offsets[row] * size_of::<T>() as isize } else { 0 };
            unsafe { *self.lines.add(line) = shifted(self.address::<T, FOLLOWS, STRIDED>(arg, offsets).cast(), shift) }
        }
    }

    /// As [`load`](Self::load), but from this line if there are lines.
    ///
    /// # Safety
    /// As for `load`, and [`Body::fill_lines`] puts the same load there.
    #[inline(always)]
    pub unsafe fn lane_of<T, const FOLLOWS: u8, const STRIDED: u8>(
        &self,
        line: usize,
        arg: usize,
        offsets: [isize; DIMS],
    ) -> T {
        if const { is_lined::<L, T>(FOLLOWS, STRIDED) } {
            unsafe { self.lines.add(line).cast::<T>().add(self.lane).read() }
        } else {
            unsafe { self.load::<T, FOLLOWS, STRIDED>(arg, offsets) }
        }
    }
}

/// The 64 bytes at `from`, of which it takes all that it can from those at `from - shift`.
#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "avx512f,avx512dq")]
unsafe fn shifted(from: *const u8, shift: isize) -> Line {
    use std::arch::x86_64::*;

    // As assembly, or LLVM would take the lanes apart and load them as they were.
    macro_rules! join {
        ($high:expr, $low:expr, $words:literal) => {{
            let joined: __m512d;
            std::arch::asm!(
                concat!("valignd {}, {}, {}, ", $words), lateout(zmm_reg) joined, in(zmm_reg) $high, in(zmm_reg) $low,
                options(pure, nomem, nostack, preserves_flags)
            );
            joined
        }};
    }
    unsafe {
        let (near, past) = (_mm512_loadu_pd(from.offset(-shift).cast()), from.add(CACHE_LINE).wrapping_offset(-shift));
        let four = |at: *const u8| _mm512_set1_ps(at.cast::<f32>().read_unaligned());
        let eight = |at: *const u8| _mm512_set1_pd(at.cast::<f64>().read_unaligned());
        let sixteen = |at: *const u8| _mm512_broadcast_f64x2(_mm_loadu_pd(at.cast()));
        std::mem::transmute(match shift {
            -16 => join!(near, sixteen(from), 12),
            -8 => join!(near, eight(from), 14),
            -4 => join!(near, four(from), 15),
            4 => join!(four(past), near, 1),
            8 => join!(eight(past), near, 2),
            16 => join!(sixteen(past), near, 4),
            _ => _mm512_loadu_pd(from.cast()),
        })
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn shifted(_: *const u8, _: isize) -> Line {
    unreachable!("only AVX-512 code has lines")
}
