//! What a body with branches keeps from one of its loops over the lanes to another.
//!
//! Values enter and leave each loop through vector registers that LLVM cannot see into. It then vectorises each loop by
//! itself, where it would otherwise follow single lanes across the branches, and leave a mixture of scalars and shuffles.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use super::stores::MOST_LANES;
use crate::scalar::Scalar;

/// A value for each of `N` lanes. Only a kernel that has vectors of `REGISTER` bytes may use one.
#[derive(Clone, Copy)]
pub struct Kept<T, const N: usize, const REGISTER: usize>([T; N]);

/// A `bool` for each lane, as wide as the numbers that it is usually made from and applied to.
#[derive(Clone, Copy)]
pub struct Mask<const N: usize, const REGISTER: usize>(Kept<i64, N, REGISTER>);

/// A loop of up to four trips, which costs LLVM no time to unroll.
#[cfg(target_arch = "x86_64")]
macro_rules! each_vector {
    ($number:ident in $count:expr, $body:expr) => {
        each_vector!($number, $count, $body, 0 1 2 3)
    };
    ($number:ident, $count:expr, $body:expr, $($n:literal)*) => {$(
        if const { $n < $count } {
            let $number = $n;
            $body;
        }
    )*};
}

/// Passes each `$vector` in `$lanes` through a register of this class, as `$to` and `$from` convert it.
#[cfg(target_arch = "x86_64")]
macro_rules! hide {
    ($lanes:expr, $vector:ty, $class:ident, $features:literal $(, $to:ident, $from:ident)?) => {{
        #[inline]
        #[target_feature(enable = $features)]
        fn hide(vector: $vector) -> $vector {
            let mut hidden = vector;
            $(let mut hidden = $to(hidden);)?
            // SAFETY: there is no instruction.
            unsafe { std::arch::asm!("/* {0} */", inout($class) hidden, options(pure, nomem, nostack, preserves_flags)) };
            $(let hidden = $from(hidden);)?
            hidden
        }
        let vectors = $lanes.as_mut_ptr().cast::<$vector>();
        each_vector!(n in size_of::<Self>() / size_of::<$vector>(), {
            // SAFETY: the vector lies within the lanes, and the processor has registers of its size.
            unsafe { vectors.add(n).write_unaligned(hide(vectors.add(n).read_unaligned())) }
        });
    }};
}

impl<T: Scalar, const N: usize, const REGISTER: usize> Kept<T, N, REGISTER> {
    /// # Safety
    /// The processor has vectors of `REGISTER` bytes.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self([T::default(); N])
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        self.0[lane]
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        self.0[lane] = value;
    }

    #[inline(always)]
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_mut))]
    pub fn hidden(mut self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if const { REGISTER == 64 && size_of::<Self>() >= 64 } {
            hide!(self.0, __m512d, zmm_reg, "avx512f");
        } else if const { REGISTER >= 32 } {
            hide!(self.0, __m256d, ymm_reg, "avx");
        }
        self
    }
}

impl<const N: usize, const REGISTER: usize> Mask<N, REGISTER> {
    /// # Safety
    /// The processor has vectors of `REGISTER` bytes.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(Kept([0; N]))
    }

    /// The lanes from `first` on.
    ///
    /// # Safety
    /// As for `new`.
    #[inline(always)]
    pub(super) unsafe fn starting_at(first: usize) -> Self {
        const STEP: [[i64; MOST_LANES]; 2] = [[0; MOST_LANES], [-1; MOST_LANES]];
        let lanes = STEP.as_flattened()[MOST_LANES - first % MOST_LANES..].first_chunk();
        Self(Kept(*lanes.expect("there are enough lanes")))
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> bool {
        self.0.get(lane) < 0
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: bool) {
        self.0.set(lane, -i64::from(value));
    }

    #[inline(always)]
    #[allow(unused_mut)]
    pub fn hidden(mut self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if const { REGISTER == 64 } {
            hide!(self.0.0, __m512i, kreg, "avx512f,avx512dq", _mm512_movepi64_mask, _mm512_movm_epi64);
            return self;
        }
        Self(self.0.hidden())
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if const { REGISTER >= 32 } {
            let (lanes, mut bits) = (self.0.0.as_ptr(), 0);
            // SAFETY: the processor has the registers, and the lanes fill them.
            each_vector!(n in N / if REGISTER == 64 { 8 } else { 4 }, unsafe {
                bits |= if const { REGISTER == 64 } {
                    _mm512_movepi64_mask(lanes.cast::<__m512i>().add(n).read_unaligned()).into()
                } else {
                    _mm256_movemask_pd(lanes.cast::<__m256d>().add(n).read_unaligned())
                }
            });
            return bits != 0;
        }
        if const { N == 1 } { self.get(0) } else { self.0.0.into_iter().fold(0, |any, lane| any | lane) < 0 }
    }
}
