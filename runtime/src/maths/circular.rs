//! Sine, cosine and tangent. Each writes its argument as k π/2 + r, in one of two ways, by its size.

use super::format::{Format, Steps, or_zero, polynomial, two_to};
use super::wide::Wide;

/// k π/2 + r, where only the last two bits of k count, and |r| is about π/4 at most.
#[derive(Clone, Copy)]
pub struct Reduced<F> {
    /// k + [`Steps::ROUNDER`].
    k: F,
    r: Wide<F>,
}

/// Whether x is too large for [`Reduced::near`]: above 2^32 in `f64`, or 2^14 in `f32`.
#[inline(always)]
pub fn is_far<F: Format>(x: F) -> F::Mask {
    x.abs().is_above(const { two_to(F::FRACTION * 5 / 8) })
}

impl<F: Format> Reduced<F> {
    /// Subtracts k π/2 in three parts.
    #[inline(always)]
    pub fn near(x: F) -> Self {
        let &[first, second, third] = F::CONSTANTS.half_pi;
        let k = x.mul_add(F::of(std::f64::consts::FRAC_2_PI), F::of(F::ROUNDER));
        let minus_k = F::of(F::ROUNDER) - k;
        let small = Wide::of(&[second, third]).times(minus_k);
        Self { k, r: Wide::sum(minus_k.mul_add(F::of(first), x), small.hi).plus_small(small.lo) }
    }

    /// Multiplies by 2/π exactly, leaving out the digits that would give whole turns.
    #[inline(always)]
    pub fn far(x: F) -> Self {
        let (mut x, digits) = Self::window(x);
        let (mut k, mut turn) = (F::of(F::ROUNDER), Wide::exactly(F::of(0.0)));
        macro_rules! add {
            ($($n:literal)*) => {$(
                let product = Wide::product(x, digits[$n]);
                (k, turn) = Self::add_quarters(k, turn, product.hi, $n <= 2);
                (k, turn) = Self::add_quarters(k, turn, product.lo, $n <= 1);
                x = x * F::of(const { two_to(-F::FRACTION) });
            )*};
        }
        add!(0 1 2 3);
        let turn = turn.plus_small(x * digits[4]).normalised();
        let &[first, second, _] = F::CONSTANTS.half_pi;
        Self { k, r: turn.times(F::of(first)).plus_small(turn.hi * F::of(second)) }
    }

    /// The five groups of digits that matter, and x scaled to match. A binary search with selects takes the place of an index.
    #[inline(always)]
    fn window(mut x: F) -> (F, [F; 5]) {
        macro_rules! digits {
            ($($n:literal)*) => { [$(F::of(const { or_zero(F::CONSTANTS.two_over_pi, $n) })),*] };
        }
        let mut digits = digits!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23);
        macro_rules! skip {
            ($($step:literal: $($n:literal)*;)*) => {$(
                if const { ($step + 1) * F::FRACTION < F::BIAS } {
                    let skips = !x.abs().is_below(const { two_to(($step + 1) * F::FRACTION + 2) });
                    x = F::select(skips, x * F::of(const { 1.0 / two_to($step * F::FRACTION) }), x);
                    $(digits[$n] = F::select(skips, digits[$n + $step], digits[$n]);)*
                }
            )*};
        }
        skip! {
            16: 0 1 2 3 4 5 6 7;
            8: 0 1 2 3 4 5 6 7 8 9 10 11;
            4: 0 1 2 3 4 5 6 7;
            2: 0 1 2 3 4 5;
            1: 0 1 2 3 4;
        }
        (x, [digits[0], digits[1], digits[2], digits[3], digits[4]])
    }

    /// Whole quarter turns go to k at once, so that the rest keeps its digits however much cancels later.
    #[inline(always)]
    fn add_quarters(k: F, turn: Wide<F>, term: F, may_be_large: bool) -> (F, Wide<F>) {
        if !may_be_large {
            return (k, turn.plus(Wide::exactly(term)).normalised());
        }
        let term = (term * F::of(0.25)).round_ties_even().mul_add(F::of(-4.0), term);
        let sum = turn.plus(Wide::exactly(term));
        let whole = sum.hi.round_ties_even();
        (k + whole, Wide::ordered_sum(sum.hi - whole, sum.lo))
    }

    /// For code that takes one value at a time. A kernel has both ways, and skips one where no lane needs it.
    #[inline(always)]
    fn any(x: F) -> Self {
        let [k, hi, lo] = F::branch(
            is_far(x),
            #[inline(always)]
            || Self::far(x).parts(),
            #[inline(always)]
            || Self::near(x).parts(),
        );
        Self { k, r: Wide { hi, lo } }
    }

    #[inline(always)]
    fn parts(self) -> [F; 3] {
        [self.k, self.r.hi, self.r.lo]
    }

    /// The sine and cosine of r, with low parts that are not small.
    #[inline(always)]
    fn series(self) -> (Wide<F>, Wide<F>) {
        let Wide { hi: r, lo } = self.r;
        let (z, head) = (r * r, Wide::mul_add(r * F::of(-0.5), r, F::of(1.0)));
        let sin = Wide { hi: r, lo: (r * z).mul_add(polynomial!(sin, z), lo * head.hi) };
        (sin, Wide { hi: head.hi, lo: (z * z).mul_add(polynomial!(cos, z), (-r).mul_add(lo, head.lo)) })
    }

    /// Bit `n` of k, as the sign of a number.
    #[inline(always)]
    fn bit(self, n: i32) -> F {
        self.k.shift_right(n).shift_left(F::FRACTION + F::SIGN_AND_EXPONENT - 1)
    }

    #[inline(always)]
    fn is_odd(self) -> F::Mask {
        self.bit(0).add_bits(F::of(1.0)).is_below(0.0)
    }

    #[inline(always)]
    fn value(self) -> F {
        let (sin, cos) = self.series();
        F::select(self.is_odd(), cos.rounded(), sin.rounded()).add_bits(self.bit(1))
    }

    /// `x` is the argument, whose zero keeps its sign.
    #[inline(always)]
    pub fn sin(self, x: F) -> F {
        F::select(x.is(0.0), x, self.value())
    }

    #[inline(always)]
    pub fn cos(self, _x: F) -> F {
        Self { k: self.k + F::of(1.0), r: self.r }.value()
    }

    #[inline(always)]
    pub fn tan(self, x: F) -> F {
        let (sin, cos) = self.series();
        let (sin, cos, is_odd) = (sin.normalised(), cos.normalised(), self.is_odd());
        let ratio = Wide::select(is_odd, cos, sin).over(Wide::select(is_odd, sin, cos));
        F::select(x.is(0.0), x, ratio.rounded().add_bits(self.bit(0)))
    }
}

#[inline(always)]
pub fn sin<F: Format>(x: F) -> F {
    Reduced::any(x).sin(x)
}

#[inline(always)]
pub fn cos<F: Format>(x: F) -> F {
    Reduced::any(x).cos(x)
}

#[inline(always)]
pub fn tan<F: Format>(x: F) -> F {
    Reduced::any(x).tan(x)
}
