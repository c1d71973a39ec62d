//! Numbers of twice the precision, for the steps whose rounding would show in a result.

use super::format::{Format, Steps, two_to};

/// The sum of two numbers, the second much the smaller.
#[derive(Clone, Copy)]
pub struct Wide<F> {
    pub hi: F,
    pub lo: F,
}

impl<F: Format> Wide<F> {
    #[inline(always)]
    pub fn of(&[hi, lo]: &[f64; 2]) -> Self {
        Self { hi: F::of(hi), lo: F::of(lo) }
    }

    /// Adding a negative zero changes nothing, so the compiler drops it.
    #[inline(always)]
    pub fn exactly(hi: F) -> Self {
        Self { hi, lo: F::of(-0.0) }
    }

    #[inline(always)]
    pub fn sum(a: F, b: F) -> Self {
        let hi = a + b;
        let from_b = hi - a;
        Self { hi, lo: (a - (hi - from_b)) + (b - from_b) }
    }

    /// A cheaper sum, for a `large` that is zero or at least as large as `small`.
    #[inline(always)]
    pub fn ordered_sum(large: F, small: F) -> Self {
        let hi = large + small;
        Self { hi, lo: (large - hi) + small }
    }

    #[inline(always)]
    pub fn product(a: F, b: F) -> Self {
        let hi = a * b;
        Self { hi, lo: a.mul_add(b, -hi) }
    }

    /// `a b + large`, where the product changes `large` by less than half.
    #[inline(always)]
    pub fn mul_add(a: F, b: F, large: F) -> Self {
        let hi = a.mul_add(b, large);
        Self { hi, lo: a.mul_add(b, large - hi) }
    }

    #[inline(always)]
    pub fn select(mask: F::Mask, then: Self, otherwise: Self) -> Self {
        Self { hi: F::select(mask, then.hi, otherwise.hi), lo: F::select(mask, then.lo, otherwise.lo) }
    }

    #[inline(always)]
    pub fn rounded(self) -> F {
        self.hi + self.lo
    }

    /// The same number, with a low part that is below the last digit of the high one.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        Self::ordered_sum(self.hi, self.lo)
    }

    #[inline(always)]
    pub fn plus_small(self, small: F) -> Self {
        Self { hi: self.hi, lo: self.lo + small }
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self::sum(self.hi, other.hi).plus_small(self.lo + other.lo)
    }

    /// For a factor that rounds nothing: a power of two, of either sign.
    #[inline(always)]
    pub fn scaled(self, factor: F) -> Self {
        Self { hi: self.hi * factor, lo: self.lo * factor }
    }

    #[inline(always)]
    pub fn times(self, factor: F) -> Self {
        let Self { hi, lo } = Self::product(self.hi, factor);
        Self { hi, lo: self.lo.mul_add(factor, lo) }
    }

    /// The divisor must be normalised.
    #[inline(always)]
    pub fn over(self, divisor: Self) -> Self {
        let inverse = F::of(1.0) / divisor.hi;
        let hi = self.hi * inverse;
        Self { hi, lo: (-hi).mul_add(divisor.lo, (-hi).mul_add(divisor.hi, self.hi) + self.lo) * inverse }
    }

    /// Of a normalised number.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        let hi = self.hi.sqrt();
        let slope = (hi + hi).at_least(F::of(const { two_to(1 - F::BIAS) }));
        Self { hi, lo: ((-hi).mul_add(hi, self.hi) + self.lo) / slope }
    }
}
