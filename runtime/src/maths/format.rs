//! The operations that the functions are made of. Each is exact or correctly rounded, so every target agrees on it.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::constants::{DOUBLE, SINGLE};

/// Numbers that the format holds exactly. Polynomials start with the lowest power, and sums with the largest part.
pub struct Constants {
    pub ln_2: &'static [f64; 2],
    pub log2_e: &'static [f64; 2],
    pub log10_e: &'static [f64; 2],
    pub twelfth: &'static [f64; 2],
    pub half_pi: &'static [f64; 3],
    /// P in e^r = 1 + r + r² P(r).
    pub exp: &'static [f64],
    /// P in e^r = 1 + r + r²/2 + r³ P(r).
    pub exp_m1: &'static [f64],
    /// P in 2 atanh(u/2) = u + u³/12 + u⁵ P(u²).
    pub ln: &'static [f64],
    /// The same, with the digits that a large power needs.
    pub ln_long: &'static [f64],
    /// A first guess at 1/∛m.
    pub cbrt: &'static [f64],
    /// ∛2 and its reciprocal.
    pub cbrt_steps: &'static [f64; 2],
    /// P in sin r = r + r³ P(r²).
    pub sin: &'static [f64],
    /// P in cos r = 1 - r²/2 + r⁴ P(r²).
    pub cos: &'static [f64],
    /// P in asin t = t + t³ P(t²).
    pub asin: &'static [f64],
    /// P in atan t = t + t³ P(t²).
    pub atan: &'static [f64],
    /// The digits of 2/π in groups of [`Format::FRACTION`], each as a fraction of one.
    pub two_over_pi: &'static [f64],
}

/// `f32`, `f64`, or something that records what is done to one. A function can only see it through these.
pub trait Format:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Mask: Copy + BitAnd<Output = Self::Mask> + BitOr<Output = Self::Mask> + Not<Output = Self::Mask>;
    /// The bits after the point.
    const FRACTION: i32;
    /// The largest exponent.
    const BIAS: i32;
    const CONSTANTS: Constants;

    fn of(constant: f64) -> Self;
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn round_ties_even(self) -> Self;
    fn less(self, other: Self) -> Self::Mask;
    fn equals(self, other: Self) -> Self::Mask;
    fn select(mask: Self::Mask, then: Self, otherwise: Self) -> Self;
    /// Computes only one side. This does not vectorise.
    fn branch(mask: Self::Mask, then: impl Fn() -> [Self; 3], otherwise: impl Fn() -> [Self; 3]) -> [Self; 3];

    // These treat the bits as an unsigned integer, which wraps.
    fn add_bits(self, other: Self) -> Self;
    fn sub_bits(self, other: Self) -> Self;
    fn shift_left(self, count: i32) -> Self;
    fn shift_right(self, count: i32) -> Self;
}

macro_rules! formats {
    ($($t:ident: $constants:ident;)*) => {$(
        impl Format for $t {
            type Mask = bool;
            const FRACTION: i32 = $t::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = $t::MAX_EXP - 1;
            const CONSTANTS: Constants = $constants;

            crate::scalar::inlined! {
                of(constant: f64) -> Self = constant as Self;
                mul_add(self, factor: Self, term: Self) -> Self = self.mul_add(factor, term);
                sqrt(self) -> Self = self.sqrt();
                abs(self) -> Self = self.abs();
                copysign(self, sign: Self) -> Self = self.copysign(sign);
                round_ties_even(self) -> Self = self.round_ties_even();
                less(self, other: Self) -> bool = self < other;
                equals(self, other: Self) -> bool = self == other;
                select(mask: bool, then: Self, otherwise: Self) -> Self = crate::scalar::select(mask, then, otherwise);
                branch(mask: bool, then: impl Fn() -> [Self; 3], otherwise: impl Fn() -> [Self; 3]) -> [Self; 3] =
                    if mask { then() } else { otherwise() };
                add_bits(self, other: Self) -> Self = Self::from_bits(self.to_bits().wrapping_add(other.to_bits()));
                sub_bits(self, other: Self) -> Self = Self::from_bits(self.to_bits().wrapping_sub(other.to_bits()));
                shift_left(self, count: i32) -> Self = Self::from_bits(self.to_bits() << count);
                shift_right(self, count: i32) -> Self = Self::from_bits(self.to_bits() >> count);
            }
        }
    )*};
}

formats! {
    f32: SINGLE;
    f64: DOUBLE;
}

/// 2^n, for constants.
#[inline(always)]
pub const fn two_to(n: i32) -> f64 {
    f64::from_bits(((n + 1023) as u64) << 52)
}

pub const fn or_zero(numbers: &[f64], n: usize) -> f64 {
    if n < numbers.len() { numbers[n] } else { 0.0 }
}

/// Evaluates one of the [`Constants`] as a tree, in Estrin's way, since the longest chain of steps sets the speed. The
/// first term comes last, so that only one rounding is of its size. There is no loop for LLVM to unroll at each use.
macro_rules! polynomial {
    ($name:ident, $x:expr) => {{
        const { assert!(F::CONSTANTS.$name.len() <= 17) };
        let x: F = $x;
        let x2 = x * x;
        let x4 = x2 * x2;
        polynomial!($name from 1, 8 x4 * x4, 4 x4, 2 x2, 1 x).mul_add(x, polynomial!($name from 0))
    }};
    ($name:ident from $n:expr) => {
        F::of(const { super::format::or_zero(F::CONSTANTS.$name, $n) })
    };
    ($name:ident from $n:expr, $half:literal $power:expr $(, $halves:literal $powers:expr)*) => {{
        let low = polynomial!($name from $n $(, $halves $powers)*);
        if const { $n + $half < F::CONSTANTS.$name.len() } {
            polynomial!($name from $n + $half $(, $halves $powers)*).mul_add($power, low)
        } else {
            low
        }
    }};
}
pub(super) use polynomial;

/// Short steps that several functions take.
pub trait Steps: Format {
    /// Adding this to a small number rounds it to an integer, and leaves that in the lowest bits.
    const ROUNDER: f64 = 1.5 * two_to(Self::FRACTION);
    /// The bits before the point.
    const SIGN_AND_EXPONENT: i32 = (Self::BIAS + 1).ilog2() as i32 + 2;
    /// Below this, a number's square is lost beside one.
    const TINY: f64 = two_to(-Self::FRACTION / 2 - 4);

    /// Keeps a NaN.
    #[inline(always)]
    fn at_least(self, low: Self) -> Self {
        Self::select(self.less(low), low, self)
    }

    /// Keeps a NaN.
    #[inline(always)]
    fn at_most(self, high: Self) -> Self {
        Self::select(high.less(self), high, self)
    }

    #[inline(always)]
    fn within(self, limit: f64) -> Self {
        self.at_least(Self::of(-limit)).at_most(Self::of(limit))
    }

    #[inline(always)]
    fn is(self, constant: f64) -> Self::Mask {
        self.equals(Self::of(constant))
    }

    #[inline(always)]
    fn is_below(self, constant: f64) -> Self::Mask {
        self.less(Self::of(constant))
    }

    #[inline(always)]
    fn is_above(self, constant: f64) -> Self::Mask {
        Self::of(constant).less(self)
    }

    #[inline(always)]
    fn is_positive_and_finite(self) -> Self::Mask {
        // LLVM would merge a comparison with infinity and one with zero into six integer instructions.
        self.is_above(0.0) & !self.is_above(const { (2.0 - two_to(-Self::FRACTION)) * two_to(Self::BIAS) })
    }

    #[inline(always)]
    fn is_integer(self) -> Self::Mask {
        self.round_ties_even().equals(self)
    }

    /// 2^self, for an integer that gives a normal number.
    #[inline(always)]
    fn power_of_two(self) -> Self {
        (self + Self::of(Self::ROUNDER + Self::BIAS as f64)).shift_left(Self::FRACTION)
    }

    /// `(k, m)` such that a positive, finite `self` is 2^k m, with m between √½ and √2.
    #[inline(always)]
    fn decompose(self) -> (Self, Self) {
        let is_subnormal = self.is_below(const { two_to(1 - Self::BIAS) });
        let x = Self::select(is_subnormal, self * Self::of(const { two_to(Self::FRACTION) }), self);
        let (one, rounder) = (Self::of(1.0), Self::of(Self::ROUNDER));
        let (least, above) = (Self::of(std::f64::consts::FRAC_1_SQRT_2), Self::SIGN_AND_EXPONENT);
        let moved = x.add_bits(one.sub_bits(least));
        let zero = Self::ROUNDER + Self::BIAS as f64;
        let zero = Self::select(is_subnormal, Self::of(zero + Self::FRACTION as f64), Self::of(zero));
        let k = moved.shift_right(Self::FRACTION).add_bits(rounder) - zero;
        (k, moved.shift_left(above).shift_right(above).add_bits(least))
    }
}

impl<F: Format> Steps for F {}
