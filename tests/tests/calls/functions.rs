//! Free functions of every shape.

use foehn::program;
use foehn::testing::counted;
use foehn_test_library::{limiter, smooth};
use ndarray::prelude::*;

use crate::{FUSED, Ran, SHAPE, compare, input, pointwise};

/// The library has a constant of this name too.
const GAIN: f64 = 7.0;

pointwise! {
    #[program(strict)]
    fn limited(a, j, i) { GAIN * limiter(a[[j, i + 1]] - a[[j, i]], a[[j, i]] - a[[j, i - 1]]) }
}

#[test]
fn a_helper_of_another_crate_keeps_its_own_constants_types_and_callees() {
    assert_eq!(compare(limited), FUSED);
}

mod operators {
    use ndarray::prelude::*;

    #[foehn::program]
    pub fn laplacian(u: &ArrayRef2<f64>, (j, i): (usize, usize)) -> f64 {
        const CENTRE: f64 = -4.0;
        u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]] + CENTRE * u[[j, i]]
    }

    #[foehn::program]
    pub(super) fn ordered(x: f64, y: f64) -> (f64, f64) {
        if x < y { (x, y) } else { (y, x) }
    }

    #[foehn::program]
    pub(crate) fn decay(value: &mut f64, mut rate: f32) {
        rate *= 0.1;
        *value *= rate as f64;
    }
}

use operators::laplacian as del2;

#[program(strict)]
fn mixed(a: &Array2<f64>, out: &mut Array2<f64>) {
    for j in 1..a.nrows() - 1 {
        for i in 1..a.ncols() - 1 {
            let (y, x) = (del2(a, (j, i)), a[[j, i]]);
            let (low, high) = operators::ordered(y, x);
            out[[j, i]] = high - 0.5 * low;
            self::operators::decay(&mut out[[j, i]], 0.3);
        }
    }
}

#[test]
fn helpers_take_arrays_tuples_and_elements_through_paths_and_renames() {
    assert_eq!(compare(mixed), FUSED);
}

#[program(strict)]
fn smooth_twice(a: &Array2<f64>, out: &mut Array2<f64>) {
    let mut x = Array2::zeros(a.dim());
    smooth(a, &mut x);
    smooth(&x, out);
}

#[test]
fn whole_array_callees_fuse_and_keep_no_temporary() {
    assert_eq!(compare(smooth_twice), FUSED);
    assert_eq!(counted(|| smooth_twice(&input(), &mut input())).whole_temporaries, 0);
}

#[program(strict)]
fn squared(a: &ArrayRef2<f64>) -> Array2<f64> {
    let (ny, nx) = a.dim();
    let mut result = Array2::zeros((ny, nx));
    for j in 0..ny {
        for i in 0..nx {
            result[[j, i]] = a[[j, i]] * a[[j, i]];
        }
    }
    result
}

#[program(strict)]
fn fourth_power(a: &Array2<f64>, out: &mut Array2<f64>) {
    let square = squared(a);
    out.assign(&squared(&square));
}

#[program]
fn kept(a: &Array2<f64>) -> Array2<f64> {
    let mut square = squared(a);
    square[[0, 0]] = 1.0;
    square
}

#[test]
fn a_returned_array_is_a_temporary_unless_it_is_needed_later() {
    assert_eq!(compare(fourth_power), FUSED);
    assert_eq!(compare(|a, out| *out = kept(a)), FUSED);
}

mod model {
    use foehn::program;
    use ndarray::prelude::*;

    pub struct Constants {
        dt: f64,
    }

    pub struct State {
        pub u: Array2<f64>,
        tendency: Array2<f64>,
        constants: Constants,
    }

    impl State {
        pub fn new(u: &Array2<f64>) -> Self {
            Self { u: u.clone(), tendency: Array2::zeros(u.dim()), constants: Constants { dt: 0.1 } }
        }
    }

    #[program]
    fn scaled(constants: &Constants, x: f64) -> f64 {
        constants.dt * x
    }

    #[program(strict)]
    pub fn tend(state: &mut State) {
        let (ny, nx) = state.u.dim();
        for j in 0..ny {
            for i in 1..nx {
                state.tendency[[j, i]] = state.u[[j, i - 1]] - state.u[[j, i]];
            }
        }
    }

    #[program(strict)]
    pub fn apply(s: &mut State) {
        let tendency = &s.tendency;
        for j in 0..s.u.nrows() {
            for i in 0..s.u.ncols() {
                s.u[[j, i]] += scaled(&s.constants, tendency[[j, i]]);
            }
        }
    }
}

#[program(strict)]
fn integrate(state: &mut model::State, steps: usize) {
    for _ in 0..steps {
        model::tend(state);
        model::apply(state);
    }
}

#[program(strict)]
fn tend_and_clear(state: &mut Box<model::State>) {
    model::tend(state);
    for j in 0..state.u.nrows() {
        state.u[[j, 3]] = 0.0;
    }
    model::apply(state);
}

/// Its own `u` hides that of the state.
struct Wrapper {
    u: Array2<f64>,
    state: model::State,
}

impl std::ops::Deref for Wrapper {
    type Target = model::State;

    fn deref(&self) -> &model::State {
        &self.state
    }
}

#[program]
fn value_at(state: &model::State, j: usize, i: usize) -> f64 {
    state.u[[j, i]]
}

pointwise! {
    #[program(strict)]
    fn through_deref(a, j, i, w: &Wrapper) { w.u[[j, i]] + value_at(w, j, i) }
}

#[test]
fn private_fields_are_read_and_written_at_home() {
    let run = |step: fn(&mut Box<model::State>)| {
        compare(|a, out| {
            let mut state = Box::new(model::State::new(a));
            step(&mut state);
            *out = state.u;
        })
    };
    assert_eq!(run(|state| integrate(state, 5)), FUSED);
    assert_eq!(run(tend_and_clear), FUSED);
}

#[test]
fn a_field_behind_a_deref_is_not_taken_for_the_callers() {
    let wrapper = Wrapper { u: Array2::ones(SHAPE), state: model::State::new(&input()) };
    assert_eq!(compare(|a, out| through_deref(a, out, &wrapper)), Ran { compiled: 0, declined: 1 });
}

mod single {
    #[expect(non_camel_case_types)]
    type f64 = f32;
    type Wp = f32;

    #[foehn::program]
    pub fn tenth(x: Wp) -> Wp {
        let factor: Wp = 0.1;
        factor * x
    }

    #[foehn::program]
    pub fn third() -> f64 {
        1.0 / 3.0
    }
}

pointwise! {
    #[program(strict)]
    fn with_alias(a, j, i) { a[[j, i]] + single::tenth(0.7) as f64 }
}

pointwise! {
    #[allow(deprecated)]
    #[program]
    fn with_false_primitive(a, j, i) { a[[j, i]] + single::third() as f64 }
}

#[test]
fn a_literal_takes_the_type_that_the_callee_declares() {
    assert_eq!(compare(with_alias), FUSED);
    compare(with_false_primitive);
}

mod lookalike {
    /// It has a halo, unlike the arrays that foehn knows.
    pub struct Array1(Vec<f64>);

    impl Array1 {
        fn zeros(length: usize) -> Self {
            Self(vec![1.0; length])
        }
    }

    impl std::ops::Index<usize> for Array1 {
        type Output = f64;

        fn index(&self, index: usize) -> &f64 {
            &self.0[index]
        }
    }

    #[foehn::program]
    pub fn offset(x: f64) -> f64 {
        let table = Array1::zeros(1);
        x + table[0]
    }
}

pointwise! {
    #[program]
    fn with_lookalike(a, j, i) { lookalike::offset(a[[j, i]]) }
}

#[test]
fn a_callees_own_array_type_is_not_taken_for_ndarrays() {
    assert_eq!(compare(with_lookalike).compiled, 0);
}

#[program]
fn gather(a: &ArrayRef2<f64>, table: &[usize], j: usize, i: usize) -> f64 {
    a[[j, table[i]]]
}

pointwise! {
    #[program(strict)]
    fn gathered(a, j, i, table: &[usize]) { gather(a, table, j, i) }
}

#[test]
#[should_panic(expected = "out of range for `a`")]
fn an_index_out_of_range_in_a_callee_panics() {
    gathered(&input(), &mut input(), &[SHAPE.1; SHAPE.1]);
}
