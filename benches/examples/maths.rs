//! Prints the nanoseconds that each elementary function takes for a value, on one thread and from the first-level cache.

use std::hint::black_box;
use std::time::{Duration, Instant};

use foehn::testing::{Isa, Tuning, tuned};
use foehn::{Real, Target, program};

const LENGTH: usize = 1024;
/// Enough passes for a call's own cost to be lost among them.
const PASSES: usize = 16;

type Pass<T> = fn(&[T], &[T], &mut [T]);

/// The best of the calls that fit in a few milliseconds.
fn time<T: Real>(pass: Pass<T>, (low, high): (f64, f64)) -> f64 {
    let spread = |step: f64| Vec::from_iter((0..LENGTH).map(|n| T::of(low + (high - low) * (n as f64 * step).fract())));
    let (xs, ys, mut out) = (spread(0.618), spread(0.414), spread(0.0));
    let (mut best, start) = (Duration::MAX, Instant::now());
    while start.elapsed() < Duration::from_millis(8) {
        let call = Instant::now();
        pass(black_box(&xs), black_box(&ys), black_box(&mut out));
        best = best.min(call.elapsed());
    }
    best.as_secs_f64() * 1e9 / (LENGTH * PASSES) as f64
}

/// Kernels for each instruction set, the program as written, and the same function without the attribute.
fn columns<T: Real>([program, plain]: [Pass<T>; 2], range: (f64, f64)) -> String {
    let kernel = |isa| tuned(Tuning { isa: Some(isa), threads: Some(1), ..Tuning::default() }, || time(program, range));
    let others = [foehn::on(Target::Plain, || time(program, range)), time(plain, range)];
    let times = Isa::available().into_iter().rev().map(kernel).chain(others);
    String::from_iter(times.map(|time| format!("{time:7.2}")))
}

macro_rules! rows {
    (|$x:ident, $y:ident| $($value:expr, $low:literal..$high:literal;)*) => {$({
        rows!(#[program(strict)] program |$x, $y| $value);
        rows!(#[inline(never)] plain |$x, $y| $value);
        let [double, single] = [columns::<f64>([program, plain], ($low, $high)), columns::<f32>([program, plain], ($low, $high))];
        println!("{:24}{:>14}{double} |{single}", stringify!($value), format!("{:?}", $low..$high));
    })*};
    (#[$($attribute:tt)*] $name:ident |$x:ident, $y:ident| $value:expr) => {
        #[$($attribute)*]
        #[allow(unused_variables)]
        fn $name<T: Real>(xs: &[T], ys: &[T], out: &mut [T]) {
            for _ in 0..PASSES {
                for i in 0..out.len() {
                    let ($x, $y) = (xs[i], ys[i]);
                    out[i] = $value;
                }
            }
        }
    };
}

fn main() {
    println!("f64, then f32: {:?}, as written, std", Vec::from_iter(Isa::available().into_iter().rev()));
    rows! { |x, y|
        x.exp(), -10.0..10.0;
        x.exp2(), -10.0..10.0;
        x.exp_m1(), -10.0..10.0;
        x.ln(), 0.1..10.0;
        x.ln_1p(), 0.1..10.0;
        x.log2(), 0.1..10.0;
        x.log10(), 0.1..10.0;
        x.log(y), 0.1..10.0;
        x.powf(y), 0.1..10.0;
        x.powf(T::of(0.875)), 0.1..10.0;
        x.cbrt(), -10.0..10.0;
        x.hypot(y), -10.0..10.0;
        x.sin(), -10.0..10.0;
        x.sin(), 1e20..1e30;
        x.cos(), -10.0..10.0;
        x.tan(), -10.0..10.0;
        x.asin(), -1.0..1.0;
        x.acos(), -1.0..1.0;
        x.atan(), -10.0..10.0;
        x.atan2(y), -10.0..10.0;
        x.sinh(), -10.0..10.0;
        x.cosh(), -10.0..10.0;
        x.tanh(), -10.0..10.0;
        x.asinh(), -10.0..10.0;
        x.acosh(), 1.0..10.0;
        x.atanh(), -1.0..1.0;
    }
}
