//! Callees that use more of the language: enums, optional arrays, structs as values and array notation.

use foehn::program;
use ndarray::prelude::*;

use crate::{FUSED, compare, input, pointwise};

mod physics {
    use foehn::program;
    use ndarray::prelude::*;

    #[derive(Clone, Copy, PartialEq)]
    enum Scheme {
        Upwind,
        Blend(f64),
    }

    pub struct Setup {
        scheme: Scheme,
        forcing: Option<Array2<f64>>,
        pub budget: Option<Array2<f64>>,
    }

    pub fn setups(a: &Array2<f64>) -> [Setup; 2] {
        let blend = Setup { scheme: Scheme::Blend(0.3), forcing: Some(a.clone()), budget: Some(a.clone()) };
        [Setup { scheme: Scheme::Upwind, forcing: None, budget: None }, blend]
    }

    #[program]
    fn face(scheme: Scheme, left: f64, right: f64) -> f64 {
        let sign = if scheme == Scheme::Upwind { -1.0 } else { 1.0 };
        match scheme {
            Scheme::Upwind => sign * left,
            Scheme::Blend(weight) => left + weight * right,
        }
    }

    #[program]
    pub fn flux(setup: &Setup, a: ArrayView2<f64>, j: usize, i: usize) -> f64 {
        let forced = if let Some(forcing) = &setup.forcing { forcing[[j, i]] } else { 0.0 };
        forced + face(setup.scheme, a[[j, i - 1]], a[[j, i]])
    }

    #[program]
    pub fn record(setup: &mut Setup, value: f64, j: usize, i: usize) {
        if let Some(budget) = &mut setup.budget {
            budget[[j, i]] += value;
        }
    }
}

#[program(strict)]
fn fluxes(a: &Array2<f64>, out: &mut Array2<f64>, setup: &mut physics::Setup) {
    for j in 0..a.nrows() {
        for i in 1..a.ncols() {
            out[[j, i]] = physics::flux(setup, a.view(), j, i);
            physics::record(setup, out[[j, i]], j, i);
        }
    }
}

#[test]
fn private_enums_and_optional_arrays_are_matched_at_home() {
    for number in 0..2 {
        let ran = compare(|a, out| {
            let setup = &mut physics::setups(a)[number];
            fluxes(a, out, setup);
            setup.budget.iter().for_each(|budget| *out += budget);
        });
        assert_eq!(ran, FUSED);
    }
}

#[derive(Clone, Copy)]
struct Wind {
    u: f64,
    v: f64,
}

#[program]
fn turned(wind: Wind) -> Wind {
    Wind { u: -wind.v, v: wind.u }
}

pointwise! {
    #[program(strict)]
    fn turn(a, j, i, mean: Wind) { turned(Wind { u: a[[j, i]], v: a[[j - 1, i]] }).u + turned(mean).v }
}

#[test]
fn structs_are_passed_and_returned_by_value() {
    assert_eq!(compare(|a, out| turn(a, out, Wind { u: 0.5, v: 2.0 })), FUSED);
}

#[program]
fn cube(x: f64) -> f64 {
    x * x * x
}

#[program(strict)]
fn difference(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    azip!((out in out.slice_mut(s![1.., ..]), &x in a.slice(s![1.., ..]), &y in a.slice(s![..-1, ..])) *out = cube(x) - y);
}

#[program(strict)]
fn in_notation(a: &Array2<f64>, out: &mut Array2<f64>) {
    let cubes = a.mapv(|x| cube(x) + 1.0);
    difference(&cubes.slice(s![.., 1..]), &mut out.slice_mut(s![.., ..-1]));
}

#[test]
fn views_are_passed_and_calls_stand_in_array_notation() {
    assert_eq!(compare(in_notation), FUSED);
}

#[program(fast_math)]
fn fast_half(x: f64) -> f64 {
    x / 2.0
}

pointwise! {
    #[program(strict, fast_math)]
    fn fast(a, j, i) { fast_half(a[[j, i]]) }
}

pointwise! {
    #[allow(deprecated)]
    #[program(fast_math)]
    fn fast_with_exact(a, j, i) { cube(a[[j, i]]) }
}

#[test]
fn fast_math_does_not_reach_into_an_exact_callee() {
    assert_eq!(foehn::testing::counted(|| fast(&input(), &mut input())).compiled, 1);
    assert_eq!(compare(fast_with_exact).compiled, 0);
}
