//! Logarithms, and the inverse hyperbolic functions that are made of them.
//!
//! With x = 2^k (1 + f) and u = f / (1 + f/2), ln x = k ln 2 + 2 atanh(u/2) = k ln 2 + u + u³/12 + u⁵ P(u²).

use super::format::{Format, Steps, polynomial};
use super::wide::Wide;

/// The first terms of the series.
struct Series<F> {
    /// k ln 2 + u.
    head: Wide<F>,
    u: Wide<F>,
    square: Wide<F>,
}

impl<F: Format> Series<F> {
    #[inline(always)]
    fn new((k, m): (F, F)) -> Self {
        let (f, half) = (m - F::of(1.0), F::of(0.5));
        let inverse = F::of(1.0) / m.mul_add(half, half);
        let u = f * inverse;
        let u = Wide { hi: u, lo: u.mul_add(m.mul_add(-half, half), f - u) * inverse };
        let ln_2 = Wide::<F>::of(F::CONSTANTS.ln_2);
        let hi = k.mul_add(ln_2.hi, u.hi);
        let lo = (k.mul_add(ln_2.hi, -hi) + u.hi) + k.mul_add(ln_2.lo, u.lo);
        Self { head: Wide { hi, lo }, u, square: Wide::product(u.hi, u.hi) }
    }

    /// Good to about four more bits than the format has. The low part is up to a hundredth of the high one.
    #[inline(always)]
    fn sum(self) -> Wide<F> {
        let z = self.square.hi;
        let factor = z.mul_add(polynomial!(ln, z), F::of(F::CONSTANTS.twelfth[0]));
        Wide { hi: self.head.hi, lo: (z * self.u.hi).mul_add(factor, self.head.lo) }
    }
}

/// The logarithm of a positive, finite x, for a power to multiply. It has some six bits to spare, or twelve where
/// `is_long`. When that is known to be false, the steps for them are not compiled.
#[inline(always)]
pub fn ln_for_power<F: Format>(x: F, is_long: F::Mask) -> Wide<F> {
    let Series { head, u, square } = Series::new(x.decompose());
    let (z, twelfth) = (square.hi, Wide::<F>::of(F::CONSTANTS.twelfth));
    let (cube, factor) = (square.times(u.hi), Wide::mul_add(z, polynomial!(ln_long, z), twelfth.hi));
    // The slope of the series is 1 + z/4 + z²/16 + ..., of which the head has the first term.
    let by_slope = u.lo * z;
    let short = by_slope.mul_add(F::of(0.25), head.lo);
    let factor_lo = square.lo.mul_add(F::of(F::CONSTANTS.ln_long[0]), factor.lo + twelfth.lo);
    let long = cube.lo.mul_add(factor.hi, cube.hi.mul_add(factor_lo, by_slope.mul_add(z * F::of(0.0625), short)));
    Wide::mul_add(cube.hi, factor.hi, head.hi).plus_small(F::select(is_long, long, short))
}

/// `value` where x has a finite logarithm, and elsewhere that logarithm.
#[inline(always)]
pub fn or_limit<F: Format>(x: F, value: F) -> F {
    let limit = F::select(x.is(0.0), F::of(f64::NEG_INFINITY), F::select(x.is_below(0.0), F::of(f64::NAN), x));
    F::select(x.is_positive_and_finite(), value, limit)
}

#[inline(always)]
pub fn ln<F: Format>(x: F) -> F {
    or_limit(x, Series::new(x.decompose()).sum().rounded())
}

#[inline(always)]
fn ln_times<F: Format>(x: F, factor: Wide<F>) -> F {
    let ln = Series::new(x.decompose()).sum();
    or_limit(x, ln.hi.mul_add(factor.hi, ln.lo.mul_add(factor.hi, ln.hi * factor.lo)))
}

#[inline(always)]
pub fn log2<F: Format>(x: F) -> F {
    ln_times(x, Wide::of(F::CONSTANTS.log2_e))
}

#[inline(always)]
pub fn log10<F: Format>(x: F) -> F {
    ln_times(x, Wide::of(F::CONSTANTS.log10_e))
}

/// As std defines it, with three roundings.
#[inline(always)]
pub fn log<F: Format>(x: F, base: F) -> F {
    ln(x) / ln(base)
}

/// ln(2^doublings x), for an x that is no closer to one than [`Steps::TINY`].
#[inline(always)]
fn ln_wide<F: Format>(x: Wide<F>, doublings: F) -> F {
    let (k, m) = x.hi.decompose();
    or_limit(x.hi, Series::new((k + doublings, m)).sum().plus_small(x.lo / x.hi).rounded())
}

#[inline(always)]
pub fn ln_1p<F: Format>(x: F) -> F {
    let near_zero = (x * F::of(-0.5)).mul_add(x, x);
    F::select(x.abs().is_below(F::TINY), near_zero, ln_wide(Wide::sum(F::of(1.0), x), F::of(-0.0)))
}

/// ln(x + √(x² + term)), which for a large x is ln 2x.
#[inline(always)]
fn area<F: Format>(x: F, term: f64) -> F {
    let root = Wide::product(x, x).plus(Wide::exactly(F::of(term))).normalised().sqrt();
    let is_large = x.is_above(1.0 / F::TINY);
    let sum = Wide::select(is_large, Wide::exactly(x), root.plus(Wide::exactly(x)));
    ln_wide(sum, F::select(is_large, F::of(1.0), F::of(0.0)))
}

#[inline(always)]
pub fn asinh<F: Format>(x: F) -> F {
    F::select(x.abs().is_below(F::TINY), x, area(x.abs(), 1.0).copysign(x))
}

#[inline(always)]
pub fn acosh<F: Format>(x: F) -> F {
    F::select(x.is_below(1.0), F::of(f64::NAN), area(x, -1.0))
}

#[inline(always)]
pub fn atanh<F: Format>(x: F) -> F {
    let (one, size) = (F::of(1.0), x.abs());
    let ratio = Wide::ordered_sum(one, size).over(Wide::ordered_sum(one, -size));
    let value = F::select(size.is_above(1.0), F::of(f64::NAN), ln_wide(ratio, F::of(-0.0)) * F::of(0.5));
    F::select(size.is_below(F::TINY), x, value.copysign(x))
}
