//! Powers and roots.

use super::exponentials::exp_wide;
use super::format::{Format, Steps, polynomial, two_to};
use super::logarithms::{ln_for_power, or_limit};
use super::wide::Wide;

/// e^(y ln |x|). The tests of y are kept apart from those of x, so that a literal y removes them.
#[inline(always)]
pub fn powf<F: Format>(x: F, y: F) -> F {
    // A larger y is as even and as overwhelming as this, and an infinite one would spoil the logarithm of one.
    let y = y.within(const { two_to(2 * F::FRACTION) });
    let (one, size) = (F::of(1.0), x.abs());
    let ln = ln_for_power(size, y.abs().is_above(8.0));
    let power = exp_wide(Wide { hi: or_limit(size, ln.hi), lo: ln.lo }.times(y));

    let is_odd = y.is_integer() & !(y * F::of(0.5)).is_integer();
    let is_complex = !y.is_integer() & (-x).is_positive_and_finite();
    let is_one = y.is(0.0) | (!y.equals(y) & x.is(1.0));
    let signed = F::select(is_odd, power.copysign(x), power);
    F::select(is_one, one, F::select(is_complex, F::of(f64::NAN), signed))
}

/// With |x| = 8^k a, takes a step of Newton's towards 1/∛a, which needs no division, and then one towards ∛a.
#[inline(always)]
pub fn cbrt<F: Format>(x: F) -> F {
    let (exponent, m) = x.abs().decompose();
    let (one, third) = (F::of(1.0), F::of(1.0 / 3.0));
    let k = (exponent * third).round_ties_even();
    let rest = k.mul_add(F::of(-3.0), exponent);
    let a = m * rest.power_of_two();

    let &[up, down] = F::CONSTANTS.cbrt_steps;
    let step = F::select(rest.is(0.0), one, F::select(rest.is_below(0.0), F::of(up), F::of(down)));
    let guess = polynomial!(cbrt, m) * step;
    let inverse = (guess * third).mul_add((a * guess).mul_add(-(guess * guess), one), guess);

    let inverse_square = inverse * inverse;
    let root = a * inverse_square;
    let square = Wide::product(root, root);
    let error = (-root).mul_add(square.lo, (-root).mul_add(square.hi, a));
    let root = error.mul_add(inverse_square * third, root);
    F::select(x.abs().is_positive_and_finite(), root * k.power_of_two().copysign(x), x)
}

#[inline(always)]
pub fn hypot<F: Format>(x: F, y: F) -> F {
    // Dividing by a power of two near the larger keeps the squares in range.
    let larger = x.abs().at_least(y.abs());
    let unit = larger.at_least(F::of(const { two_to(1 - F::BIAS) })).at_most(F::of(const { two_to(F::BIAS - 1) }));
    let unit = unit.shift_right(F::FRACTION).shift_left(F::FRACTION);
    let inverse = F::of(1.0).add_bits(F::of(1.0)).sub_bits(unit);
    let (a, b) = (x * inverse, y * inverse);
    let length = Wide::product(a, a).plus(Wide::product(b, b)).sqrt().rounded() * unit;
    F::select(x.abs().is(f64::INFINITY) | y.abs().is(f64::INFINITY), F::of(f64::INFINITY), length)
}
