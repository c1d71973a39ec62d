//! Zeros, infinities and NaNs, in and out, are those of std. So are the results that a user would expect to be exact.

use foehn::maths;
use foehn_tests::assert_same_bits;

use crate::functions::all;
use crate::inputs::Precision;

pub fn special_pairs<T: Precision>() -> Vec<(T, T)> {
    let (one, half) = (T::one(), T::of(0.5));
    let extremes = [T::nan(), T::infinity(), T::max_value(), T::min_positive_value(), T::of_bits(1)];
    let largest_odd = T::of(2.0) / T::epsilon() - one;
    let edges = [one + T::epsilon(), one - half * T::epsilon(), largest_odd, largest_odd + one, half * largest_odd];
    let plain = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 3000.0, 3001.0].map(T::of);
    let values = Vec::from_iter(extremes.iter().chain(&edges).chain(&plain).flat_map(|&x| [x, -x]));
    Vec::from_iter(values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))))
}

#[test]
fn special_values_are_those_of_std() {
    fn check<T: Precision>() {
        let pairs = special_pairs::<T>();
        for function in all::<T>() {
            for (&(x, y), got) in pairs.iter().zip(function.apply(&pairs)) {
                // Here std's own formulas overflow, or lose the domain.
                if matches!(function.name, "asinh" | "acosh") && x.abs() == T::max_value() {
                    continue;
                }
                let want = (function.of_std)(x, y);
                let is_special = |x: T| !x.is_finite() || x == T::zero();
                if is_special(got) || is_special(want) || !x.is_finite() || x == T::zero() && function.name != "log" {
                    assert_same_bits([want], [got], &format!("{}({x:?}, {y:?})", function.name));
                }
            }
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn exact_results_are_exact() {
    fn check<T: Precision>() {
        let mut power = T::of_bits(1);
        for n in 2 - T::BIAS - T::DIGITS..=T::BIAS {
            let n = T::of(n.into());
            assert_eq!([maths::exp2(n), maths::powf(T::of(2.0), n), maths::log2(power)], [power, power, n]);
            power *= T::of(2.0);
        }
        for n in 0..=10 {
            let (n, power) = (T::of(n.into()), T::of(10u64.pow(n) as f64));
            assert_eq!([maths::log10(power), maths::powf(T::of(10.0), n)], [n, power]);
        }
        for n in (1..250).map(|n| T::of(n.into())) {
            let roots = [maths::cbrt(n * n * n), maths::powf(n * n, T::of(0.5)), maths::powf(n, T::one())];
            assert_eq!(roots, [n; 3]);
            assert_eq!(maths::powf(-n, T::of(3.0)), -n * n * n);
            assert_eq!(maths::hypot(n * T::of(3.0), n * T::of(4.0)), n * T::of(5.0));
        }
    }
    check::<f32>();
    check::<f64>();
}
