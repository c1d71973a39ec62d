//! The inverse trigonometric functions. Each is a multiple of π/4, plus or minus a series in some t of at most ½.

use super::format::{Format, Steps, polynomial, two_to};
use super::wide::Wide;

/// `quarters` π/2 + `rest`, where the first is zero or the larger.
#[inline(always)]
fn angle<F: Format>(quarters: F, rest: Wide<F>) -> F {
    let &[hi, lo, _] = F::CONSTANTS.half_pi;
    let start = Wide::of(&[hi, lo]).times(quarters);
    Wide::ordered_sum(start.hi, rest.hi).plus_small(start.lo + rest.lo).rounded()
}

/// Whether |x| is above ½. If so, acos |x|, as 2 asin √((1 - |x|) / 2); and if not, asin |x|.
#[inline(always)]
fn arc<F: Format>(x: F) -> (F::Mask, Wide<F>) {
    let is_steep = x.abs().is_above(0.5);
    let z = F::select(is_steep, x.abs().mul_add(F::of(-0.5), F::of(0.5)), x * x);
    let t = Wide::select(is_steep, Wide::exactly(z).sqrt().scaled(F::of(2.0)), Wide::exactly(x.abs()));
    (is_steep, Wide { hi: t.hi, lo: (t.hi * z).mul_add(polynomial!(asin, z), t.lo) })
}

#[inline(always)]
pub fn asin<F: Format>(x: F) -> F {
    let (is_steep, arc) = arc(x);
    F::select(is_steep, angle(F::of(1.0), arc.scaled(F::of(-1.0))), arc.rounded()).copysign(x)
}

#[inline(always)]
pub fn acos<F: Format>(x: F) -> F {
    let ((is_steep, arc), one) = (arc(x), F::of(1.0));
    let sign = one.copysign(x);
    angle(F::select(is_steep, one - sign, one), arc.scaled(F::select(is_steep, sign, -sign)))
}

/// The angle of a point with y ≥ 0, as quarter turns and a rest. The sizes must be moderate, and x ≥ 0.
#[inline(always)]
fn first_quadrant<F: Format>(y: F, x: F) -> (F, Wide<F>) {
    let is_steep = x.less(y);
    let (small, large) = (F::select(is_steep, x, y), F::select(is_steep, y, x));
    // Near the diagonal, the angle is measured from there.
    let is_diagonal = large.less(small + small);
    let above = F::select(is_diagonal, small - large, small);
    let below = Wide::ordered_sum(large, F::select(is_diagonal, small, F::of(0.0)));
    let t = Wide::exactly(F::select(is_steep, -above, above)).over(below);
    let z = t.hi * t.hi;
    let lo = (t.hi * z).mul_add(polynomial!(atan, z), (-z).mul_add(t.lo, t.lo));
    (F::select(is_diagonal, F::of(0.5), F::select(is_steep, F::of(1.0), F::of(0.0))), Wide { hi: t.hi, lo })
}

#[inline(always)]
pub fn atan<F: Format>(x: F) -> F {
    let (quarters, rest) = first_quadrant(x.abs().at_most(F::of(const { two_to(2 * F::FRACTION) })), F::of(1.0));
    angle(quarters, rest).copysign(x)
}

#[inline(always)]
pub fn atan2<F: Format>(y: F, x: F) -> F {
    let (zero, one, larger) = (F::of(0.0), F::of(1.0), x.abs().at_least(y.abs()));
    // Sums must not overflow, nor remainders underflow. Beside an infinity, any finite number is as good as zero.
    let (up, down) = const { (two_to(F::BIAS / 4), two_to(-F::BIAS / 4)) };
    let scale = F::select(larger.is_below(up * up), F::of(up), F::of(down));
    let scale = F::select(larger.is(f64::INFINITY), zero, scale);
    let rise = F::select(y.abs().is(f64::INFINITY), one, y.abs() * scale);
    let run = F::select(x.abs().is(f64::INFINITY) | larger.is(0.0) & y.is(0.0), one, x.abs() * scale);

    let ((quarters, rest), sign) = (first_quadrant(rise, run), one.copysign(x));
    angle(quarters.mul_add(sign, one - sign), rest.scaled(sign)).copysign(y)
}
