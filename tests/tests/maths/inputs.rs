//! Seeded arguments, drawn from the whole format and from where each function is hardest.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, SQRT_2};

use fastrand::Rng;
use foehn::{Real, maths};

pub trait Precision: Real + Into<f64> + foehn_tests::Bits {
    const DIGITS: i32;
    const BIAS: i32;
    /// Whatever bits fit.
    fn of_bits(bits: u64) -> Self;
}

impl Precision for f32 {
    const DIGITS: i32 = 24;
    const BIAS: i32 = 127;

    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }
}

impl Precision for f64 {
    const DIGITS: i32 = 53;
    const BIAS: i32 = 1023;

    fn of_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }
}

/// The same on every machine, since nothing here calls the C library.
pub fn inputs<T: Precision>(name: &str, seed: u64, count: usize) -> Vec<(T, T)> {
    let mut draw = Draw(Rng::with_seed(seed));
    Vec::from_iter((0..count).map(|_| draw.pair(name)))
}

struct Draw(Rng);

impl Draw {
    fn within(&mut self, limit: f64) -> f64 {
        limit * (2.0 * self.0.f64() - 1.0) * (1.0 - self.0.f64() * 1e-9)
    }

    /// Of either sign, and with any of these exponents.
    fn sized(&mut self, exponents: std::ops::Range<i32>) -> f64 {
        ((1.0 + self.0.f64()) * maths::exp2(f64::from(self.0.i32(exponents)))).copysign(self.within(1.0))
    }

    fn near<T: Precision>(&mut self, places: &[f64]) -> f64 {
        places[self.0.usize(..places.len())] * (1.0 + self.sized(-T::DIGITS - 2..-3))
    }

    /// Any number, which is subnormal one time in eight.
    fn any<T: Precision>(&mut self) -> T {
        let subnormal = T::of_bits(self.0.u64(..1 << (T::DIGITS - 1)) >> self.0.i32(..).rem_euclid(T::DIGITS));
        if self.0.u8(..8) == 0 { subnormal.copysign(T::of(self.within(1.0))) } else { T::of_bits(self.0.u64(..)) }
    }

    fn pair<T: Precision>(&mut self, name: &str) -> (T, T) {
        let doublings = f64::from(T::BIAS + T::DIGITS + 2);
        let x = match (self.0.u8(..4), name) {
            (0, _) => self.any::<T>().into(),
            (1, _) => self.sized(-T::DIGITS - 2..T::DIGITS),
            (2, "exp" | "exp_m1" | "sinh" | "cosh") => self.within(doublings * LN_2),
            (2, "exp2") => self.within(doublings),
            (2, "sin" | "cos" | "tan") => self.sized(0..T::DIGITS).round() * FRAC_PI_2,
            (2, _) => self.near::<T>(&[-1.0, -0.5, 0.5, FRAC_1_SQRT_2, 1.0, SQRT_2, 2.0]),
            (_, "asin" | "acos" | "atanh") => self.within(1.0),
            _ => self.within(4.0),
        };
        let is_rarely_negative = matches!(name, "ln" | "log2" | "log10" | "log" | "powf" | "acosh");
        let x = T::of(if is_rarely_negative && self.0.u8(..16) > 0 { x.abs() } else { x });
        let y = match (self.0.u8(..8), name) {
            (0, _) => self.any::<T>().into(),
            (1, "powf") => self.within(40.0).round(),
            (2 | 3, "powf") => self.within(9.0),
            // The result is then anywhere in the range.
            (_, "powf") => self.within(doublings) / maths::log2(x.abs().into()),
            (1 | 2, _) => x.into() * self.sized(-T::DIGITS..T::DIGITS),
            _ => x.into() * self.within(3.0),
        };
        (x, T::of(y))
    }
}
