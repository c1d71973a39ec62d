//! The exact sum of any floats, as one long fixed-point number.

use super::{Accumulator, BLOCK, Ranks};

const FRACTION_BITS: u32 = 52;
const DIGIT_BITS: u32 = 32;
/// Bit 0 stands for the least subnormal, and there is room for 2^64 times the greatest `f64`.
const DIGITS: usize = 68;
const LEAST_EXPONENT: i32 = -1074;
/// Each addition moves a digit by less than 2^32, so this many cannot overflow one.
const MOST_UNCARRIED: u64 = 1 << 29;
/// Fewer values than this are faster added one by one.
const LEAST_BLOCK: usize = 8;

/// `f32` or `f64`.
pub trait Addend: Copy {
    fn widened(value: Self) -> f64;
    /// To this type's precision.
    fn rounded(significand: u128) -> f64;
    fn narrowed(value: f64) -> Self;
}

macro_rules! addends {
    ($($t:ty)*) => {$(
        impl Addend for $t {
            #[inline(always)]
            fn widened(value: Self) -> f64 {
                value.into()
            }

            fn rounded(significand: u128) -> f64 {
                significand as $t as f64
            }

            fn narrowed(value: f64) -> Self {
                value as $t
            }
        }
    )*};
}
addends!(f32 f64);

/// It has no padding, and any bits are valid.
#[derive(Clone)]
#[repr(C)]
pub struct Exact {
    digits: [i64; DIGITS],
    uncarried: u64,
    /// The sum of the infinities and NaNs.
    beyond: f64,
}

impl Exact {
    pub const ZERO: Self = Self { digits: [0; DIGITS], uncarried: 0, beyond: 0.0 };

    #[inline]
    pub fn add(&mut self, value: f64) {
        if !value.is_finite() {
            self.beyond += value;
            return;
        }
        let (exponent, fraction) = (exponent(value.to_bits()), value.to_bits() & ((1 << FRACTION_BITS) - 1));
        let significand = (fraction | u64::from(exponent > 0) << FRACTION_BITS) as i64;
        self.add_units(if value < 0.0 { -significand } else { significand }, exponent.max(1));
    }

    /// Adds `count` times the last place of a float with this biased exponent.
    #[inline]
    fn add_units(&mut self, count: i64, exponent: u32) {
        let (digit, shift) = ((exponent - 1) / DIGIT_BITS, (exponent - 1) % DIGIT_BITS);
        let (wide, digits) = (i128::from(count) << shift, &mut self.digits[digit as usize..][..3]);
        digits[0] += i64::from(wide as u32);
        digits[1] += i64::from((wide >> DIGIT_BITS) as u32);
        digits[2] += (wide >> (2 * DIGIT_BITS)) as i64;
        self.uncarried += 1;
        if self.uncarried >= MOST_UNCARRIED {
            self.carry();
        }
    }

    /// Leaves the sign in the last digit, and 32 bits in each of the others.
    fn carry(&mut self) {
        for digit in 0..DIGITS - 1 {
            self.digits[digit + 1] += self.digits[digit] >> DIGIT_BITS;
            self.digits[digit] &= i64::from(u32::MAX);
        }
        self.uncarried = 0;
    }

    /// Adds the 104 bits from the top of the largest value down, in vector registers. Gives `None` if that was all, and
    /// otherwise the grids whose remainders are still to be added.
    #[inline(always)]
    fn add_leading<T: Addend>(&mut self, values: &[T]) -> Option<[Grid; 2]> {
        let mut largest = 0;
        for &value in values {
            largest = largest.max(exponent(T::widened(value).to_bits()));
        }
        let Some(grids) = Grid::below(largest).filter(|_| values.len() >= LEAST_BLOCK) else {
            values.iter().for_each(|&value| self.add(T::widened(value)));
            return None;
        };
        let (mut sums, mut left) = ([0u64; 2], 0);
        for &value in values {
            let (coarse, rest) = grids[0].split(T::widened(value));
            let (fine, rest) = grids[1].split(rest);
            sums = [sums[0].wrapping_add(coarse), sums[1].wrapping_add(fine)];
            left |= rest.to_bits();
        }
        for (Grid(origin), sum) in grids.into_iter().zip(sums) {
            let count = sum.wrapping_sub(origin.to_bits().wrapping_mul(values.len() as u64));
            self.add_units(count as i64, exponent(origin.to_bits()));
        }
        (left << 1 != 0).then_some(grids)
    }

    pub fn absorb(&mut self, other: &Self) {
        self.digits.iter_mut().zip(other.digits).for_each(|(own, other)| *own += other);
        self.beyond += other.beyond;
        self.carry();
    }

    /// Rounded to nearest, ties to even. A sum of zero is positive.
    pub fn value<T: Addend>(&self) -> T {
        if self.beyond != 0.0 {
            return T::narrowed(self.beyond);
        }
        let mut magnitude = self.clone();
        magnitude.carry();
        let negative = magnitude.digits[DIGITS - 1] < 0;
        if negative {
            magnitude.digits = magnitude.digits.map(|digit| -digit);
            magnitude.carry();
        }
        let top = magnitude.digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
        let (below, leading) = magnitude.digits[..=top].split_at(top.saturating_sub(2));
        // Three digits hold more than 64 bits, so the last bit can stand for all below it.
        let sticky = u128::from(below.iter().any(|&digit| digit != 0));
        let significand = leading.iter().rfold(0, |high, &digit| high << DIGIT_BITS | digit as u128) | sticky;
        let exponent = LEAST_EXPONENT + (below.len() as u32 * DIGIT_BITS) as i32;
        let power_of_two = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << FRACTION_BITS);
        // A subnormal sum is a multiple of the least subnormal, so scaling rounds nothing again.
        let value = T::rounded(significand) * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
        T::narrowed(if negative { -value } else { value })
    }
}

/// Biased, as it is stored.
#[inline(always)]
fn exponent(bits: u64) -> u32 {
    (bits >> FRACTION_BITS) as u32 & 0x7ff
}

/// A float in the middle of its binade. Adding a much smaller value rounds that to a multiple of its last place, and
/// moves its bits by that multiple.
#[derive(Clone, Copy)]
struct Grid(f64);

impl Grid {
    /// A grid for values up to this exponent, and one for its remainders. `None` if the first would overflow.
    #[inline(always)]
    fn below(exponent: u32) -> Option<[Self; 2]> {
        let coarse = (exponent + 2).max(FRACTION_BITS + 1);
        let grid = |exponent: u32| Self(f64::from_bits(u64::from(2 * exponent + 1) << (FRACTION_BITS - 1)));
        (coarse < 0x7fe).then(|| [grid(coarse), grid(coarse - FRACTION_BITS)])
    }

    /// The moved bits, and the exact remainder.
    #[inline(always)]
    fn split(self, value: f64) -> (u64, f64) {
        let moved = self.0 + value;
        (moved.to_bits(), value - (moved - self.0))
    }

    #[inline(always)]
    fn remainder(grids: [Self; 2], value: f64) -> f64 {
        grids[1].split(grids[0].split(value).1).1
    }
}

// SAFETY: zero bytes are `ZERO`.
unsafe impl<T: Addend> Accumulator<T> for Exact {
    #[inline(always)]
    fn add_block(&mut self, values: &[T], _: Ranks) {
        let Some(grids) = self.add_leading(values) else { return };
        let rests = &mut [0.0; BLOCK][..values.len()];
        for (rest, &value) in rests.iter_mut().zip(values) {
            *rest = Grid::remainder(grids, T::widened(value));
        }
        if let Some(grids) = self.add_leading(rests) {
            let rests = rests.iter().map(|&rest| Grid::remainder(grids, rest));
            rests.filter(|&rest| rest != 0.0).for_each(|rest| self.add(rest));
        }
    }

    fn merge(&mut self, other: &Self) {
        self.absorb(other);
    }

    fn result(&self) -> (T, isize) {
        (self.value(), 0)
    }
}
