//! The error against the C library's `long double` functions, whose 64 bits measure it to a few thousandths of an ULP.

use rayon::prelude::*;

use crate::functions::{Function, all};
use crate::inputs::{Precision, inputs};

const BATCH: usize = 20_000;

#[test]
fn functions_are_within_one_ulp() {
    check::<f32>(1);
    check::<f64>(1);
}

#[test]
#[ignore = "needs --release; with --nocapture it prints the errors"]
fn functions_are_within_one_ulp_on_ten_million_inputs() {
    check::<f32>(10_000_000 / BATCH);
    check::<f64>(10_000_000 / BATCH);
}

/// With each exponent, the numbers that come closest to a multiple of π/2, where the most digits cancel.
#[test]
fn reduction_is_exact_at_the_hardest_arguments() {
    fn check<T: Precision>() {
        let hardest = Vec::from_iter((1 - T::DIGITS..=T::BIAS + 1 - T::DIGITS).flat_map(closest_to_an_axis::<T>));
        for function in all::<T>().iter().filter(|function| ["sin", "cos", "tan"].contains(&function.name)) {
            let (error, at) = worst(function, &hardest);
            assert!(error < 1.0, "{} is {error} ULP off at {at:?}", function.name);
        }
    }
    check::<f32>();
    check::<f64>();
}

/// The denominators of the continued fraction of 2^exponent 2/π, each times 2^exponent.
fn closest_to_an_axis<T: Precision>(exponent: i32) -> Vec<(T, T)> {
    let unit = 2f64.powi(exponent);
    let distance = |count: f64| {
        let [sin, cos] = [sinl, cosl].map(|function| call(function, count * unit, 0.0, 1.0).0.abs());
        sin.min(cos).asin()
    };
    let (mut before, mut count, mut found) = ((0.0, std::f64::consts::FRAC_PI_2), 1.0, Vec::new());
    while count < 2f64.powi(T::DIGITS) {
        found.push((T::of(count * unit), T::zero()));
        let own = distance(count);
        (before, count) = ((count, own), before.0 + count * (before.1 / own).floor().max(1.0));
    }
    found
}

fn check<T: Precision>(batches: usize) {
    let mut failures = Vec::new();
    // `log` is a quotient of two logarithms, as in std.
    for function in all::<T>().iter().filter(|function| function.name != "log") {
        let batch = |seed| worst(function, &inputs(function.name, seed as u64, BATCH));
        let (error, at) = (0..batches).into_par_iter().map(batch).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let line = format!("{}::{} is {error:.3} ULP off at {at:?}", std::any::type_name::<T>(), function.name);
        println!("{line}");
        failures.extend((error >= 1.0).then_some(line));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

fn worst<T: Precision>(function: &Function<T>, inputs: &[(T, T)]) -> (f64, (T, T)) {
    let reference = reference(function.name);
    let errors = function.apply(inputs).into_iter().zip(inputs).map(|(got, &at)| (error(reference, at, got), at));
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// In units of the true result's last place. An infinity counts as the next number after the largest.
fn error<T: Precision>(reference: Reference, (x, y): (T, T), got: T) -> f64 {
    let exponent = |x: f64| (x.abs().to_bits() >> 52) as i32 - 1023;
    // Scaling keeps the digits of the reference within the range of `f64`.
    let shift = exponent(got.into()).clamp(1 - T::BIAS, T::BIAS);
    let scale = 2f64.powi(-shift / 2) * 2f64.powi(-shift - -shift / 2);
    let (hi, lo) = call(reference, x.into(), y.into(), scale);
    let scaled = (got.into() * scale).clamp(-2.0, 2.0);
    if got.is_nan() && hi.is_nan() || got.is_infinite() && hi * scaled >= 4.0 {
        return 0.0;
    }
    let below_hi = if hi * lo < 0.0 { hi.abs().next_down() } else { hi };
    let ulp = 2f64.powi(exponent(below_hi).max(1 - T::BIAS - shift).max(-900) + 1 - T::DIGITS);
    let error = ((scaled - hi) - lo).abs() / ulp;
    if error.is_nan() { f64::INFINITY } else { error }
}

type Reference = unsafe extern "C" fn();

macro_rules! references {
    ($($name:literal $function:ident)*) => {
        #[link(name = "m")]
        unsafe extern "C" {
            $(fn $function();)*
        }

        fn reference(name: &str) -> Reference {
            match name {
                $($name => $function,)*
                _ => panic!("no reference for {name}"),
            }
        }
    };
}

references! {
    "exp" expl "exp2" exp2l "exp_m1" expm1l "ln" logl "ln_1p" log1pl "log2" log2l "log10" log10l "powf" powl
    "cbrt" cbrtl "hypot" hypotl "sin" sinl "cos" cosl "tan" tanl "asin" asinl "acos" acosl "atan" atanl "atan2" atan2l
    "sinh" sinhl "cosh" coshl "tanh" tanhl "asinh" asinhl "acosh" acoshl "atanh" atanhl
}

/// The result times `scale`, as a sum of two numbers. Rust has no `long double`, so this passes them by hand.
fn call(function: Reference, x: f64, y: f64, scale: f64) -> (f64, f64) {
    let mut numbers = [x, y, scale];
    // SAFETY: arguments go on the stack and the result comes in the x87's first register. Both are left as they were.
    unsafe {
        std::arch::asm!(
            "sub rsp, 32",
            "fld qword ptr [r12]",
            "fstp tbyte ptr [rsp]",
            "fld qword ptr [r12 + 8]",
            "fstp tbyte ptr [rsp + 16]",
            "call {function}",
            "add rsp, 32",
            "fmul qword ptr [r12 + 16]",
            "fst qword ptr [r12]",
            "fsub qword ptr [r12]",
            "fstp qword ptr [r12 + 8]",
            function = in(reg) function,
            in("r12") numbers.as_mut_ptr(),
            clobber_abi("C"),
        );
    }
    (numbers[0], numbers[1])
}
