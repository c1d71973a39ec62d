//! Exponentials, and the hyperbolic functions that are made of them. Each writes its argument as k ln 2 + r.

use std::f64::consts::LN_2;

use super::format::{Format, Steps, polynomial};
use super::wide::Wide;

/// Beyond this many doublings or halvings, every result is infinite or zero.
const fn range<F: Format>() -> f64 {
    (F::BIAS + F::FRACTION + 3) as f64
}

/// An integer k, held in the lowest bits of a float so that 2^k can be built from them.
#[derive(Clone, Copy)]
struct Exponent<F>(F);

impl<F: Format> Exponent<F> {
    const ZERO: f64 = F::ROUNDER + 2.0 * F::BIAS as f64;

    #[inline(always)]
    fn nearest(x: F, factor: f64) -> Self {
        Self(x.mul_add(F::of(factor), F::of(Self::ZERO)))
    }

    #[inline(always)]
    fn value(self) -> F {
        self.0 - F::of(Self::ZERO)
    }

    /// 2^k x. It takes two factors, as 2^k itself may be out of range.
    #[inline(always)]
    fn scale(self, x: F) -> F {
        let half = self.0.shift_right(1).shift_left(F::FRACTION);
        x * half * self.0.shift_left(F::FRACTION).sub_bits(half)
    }

    /// 2^-k, or else a number that is as negligible beside one.
    #[inline(always)]
    fn inverse_power(self) -> F {
        (-self.value()).at_least(F::of(-2.0 * F::FRACTION as f64)).power_of_two()
    }
}

#[inline(always)]
fn reduce<F: Format>(x: Wide<F>) -> (Exponent<F>, Wide<F>) {
    let exponent = Exponent::nearest(x.hi, F::CONSTANTS.log2_e[0]);
    let (k, ln_2) = (exponent.value(), Wide::<F>::of(F::CONSTANTS.ln_2));
    (exponent, Wide { hi: k.mul_add(-ln_2.hi, x.hi), lo: k.mul_add(-ln_2.lo, x.lo) })
}

#[inline(always)]
fn exp_reduced<F: Format>(r: Wide<F>) -> F {
    let (x, head) = (r.rounded(), Wide::ordered_sum(F::of(1.0), r.hi));
    head.hi + (x * x).mul_add(polynomial!(exp, x), head.lo + r.lo)
}

#[inline(always)]
fn exp_m1_reduced<F: Format>(r: Wide<F>) -> Wide<F> {
    let head = Wide::mul_add(r.hi * F::of(0.5), r.hi, r.hi);
    let x = r.rounded();
    let small = r.lo.mul_add(r.hi, r.lo) + head.lo;
    Wide { hi: head.hi, lo: (x * x * x).mul_add(polynomial!(exp_m1, x), small) }
}

#[inline(always)]
pub fn exp<F: Format>(x: F) -> F {
    let (exponent, r) = reduce(Wide::exactly(x.within(const { range::<F>() * LN_2 })));
    exponent.scale(exp_reduced(r))
}

/// Where the high part is out of range, the low one may be anything.
#[inline(always)]
pub fn exp_wide<F: Format>(x: Wide<F>) -> F {
    let hi = x.hi.within(const { range::<F>() * LN_2 });
    let (exponent, r) = reduce(Wide { hi, lo: F::select(hi.equals(x.hi), x.lo, F::of(0.0)) });
    exponent.scale(exp_reduced(r))
}

#[inline(always)]
pub fn exp2<F: Format>(x: F) -> F {
    let x = x.within(const { range::<F>() });
    let exponent = Exponent::nearest(x, 1.0);
    exponent.scale(exp_reduced(Wide::of(F::CONSTANTS.ln_2).times(x - exponent.value())))
}

/// k, and (e^x - 1) / 2^k, for an x that is in range and not far below zero.
#[inline(always)]
fn exp_m1_parts<F: Format>(x: F) -> (Exponent<F>, Wide<F>) {
    let (exponent, r) = reduce(Wide::exactly(x));
    let (head, tail) = (Wide::sum(F::of(1.0), -exponent.inverse_power()), exp_m1_reduced(r));
    (exponent, Wide::ordered_sum(head.hi, tail.hi).plus_small(head.lo + tail.lo))
}

#[inline(always)]
pub fn exp_m1<F: Format>(x: F) -> F {
    let limited = x.at_least(F::of(-F::FRACTION as f64)).at_most(F::of(const { range::<F>() * LN_2 }));
    let (exponent, value) = exp_m1_parts(limited);
    exponent.scale(value.rounded()).copysign(x)
}

/// (e^2x - 1) / (e^2x + 1).
#[inline(always)]
pub fn tanh<F: Format>(x: F) -> F {
    let (exponent, above) = exp_m1_parts((x + x).abs().at_most(F::of(F::FRACTION as f64)));
    let above = above.normalised();
    let below = above.plus(Wide::exactly(exponent.inverse_power() * F::of(2.0)));
    above.over(below).rounded().copysign(x)
}

/// (e^|x| + sign e^-|x|) / 2.
#[inline(always)]
fn hyperbolic<F: Format>(x: F, sign: f64) -> F {
    let (exponent, r) = reduce(Wide::exactly(x.abs().at_most(F::of(const { range::<F>() * LN_2 }))));
    let (tail, inverse) = (exp_m1_reduced(r), exponent.inverse_power());
    let rising = Wide::ordered_sum(F::of(1.0), tail.hi).plus_small(tail.lo).normalised();
    let falling = Wide::exactly(inverse * inverse * F::of(sign)).over(rising);
    exponent.scale(Wide::ordered_sum(rising.hi, falling.hi).plus_small(rising.lo + falling.lo).rounded() * F::of(0.5))
}

#[inline(always)]
pub fn sinh<F: Format>(x: F) -> F {
    F::select(x.abs().is_below(F::TINY), x, hyperbolic(x, -1.0).copysign(x))
}

#[inline(always)]
pub fn cosh<F: Format>(x: F) -> F {
    hyperbolic(x, 1.0)
}
