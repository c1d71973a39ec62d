//! What moves between the host and the GPU.

use std::mem;

use foehn::testing::counted;
use foehn::{Field1, Field2, Target, on, program};
use ndarray::prelude::*;

use crate::{on_gpu, ripples, smooth};

const SHAPE: (usize, usize) = (20, 30);
const BYTES: usize = 20 * 30 * 8;

#[derive(Clone, Debug, PartialEq)]
struct State {
    now: Field2<f64>,
    next: Field2<f64>,
    weights: Field1<f64>,
    above: Field1<i32>,
}

#[program(strict)]
fn step(state: &mut State, time: f64) {
    let (ny, nx) = state.now.dim();
    for j in 0..ny {
        for i in 0..nx {
            let above = state.now[[state.above[j] as usize, i]];
            state.next[[j, i]] = state.weights[j] * (state.now[[j, i]] + above) + time;
        }
    }
    mem::swap(&mut state.now, &mut state.next);
}

fn moved(work: impl FnOnce()) -> (usize, usize) {
    let counts = on_gpu(work);
    (counts.transfers, counts.transferred_bytes)
}

#[test]
fn a_time_loop_over_fields_moves_nothing_after_its_first_step() {
    let (weights, above) = (Field1::from_elem(20, 0.4), Field1::from_shape_fn(20, |j| (j as i32 + 1) % 20));
    let mut state = State { now: ripples(SHAPE), next: Field2::zeros(SHAPE), weights, above };
    let mut expected = state.clone();
    (0..10).for_each(|time| on(Target::Plain, || step(&mut expected, time.into())));

    // `next` is replaced whole, so its values stay behind.
    assert_eq!(moved(|| step(&mut state, 0.0)), (3, BYTES + 20 * 8 + 20 * 4));
    let later = on_gpu(|| (1..10).for_each(|time| step(&mut state, time.into())));
    assert_eq!((later.transfers, later.launches, later.plans), (0, 9, 0));
    assert_eq!(moved(|| assert_eq!(state, expected)), (2, 2 * BYTES));
    assert_eq!(moved(|| step(&mut state, 0.0)), (0, 0), "looking changed nothing");
}

#[test]
fn a_host_statement_moves_only_what_it_touches() {
    #[program]
    fn forced(t: &mut Field2<f64>, other: &mut Field2<f64>, probes: &mut Vec<f64>) {
        for step in 0..3 {
            smooth(t, 0.1);
            smooth(other, 0.2);
            probes.push(t[[5, 7]] + t[[5, 7]] + t.nrows() as f64);
            t[[9, 9]] += probes.iter().skip(step).sum::<f64>();
        }
    }
    let mut all = [(); 2].map(|()| (ripples(SHAPE), ripples(SHAPE), Vec::new()));
    let [(t, other, probes), expected] = &mut all;
    on(Target::Plain, || forced(&mut expected.0, &mut expected.1, &mut expected.2));
    // Each step fetches two elements, and each but the first sends one.
    assert_eq!(moved(|| forced(t, other, probes)), (2 + 3 * 2 + 2, 2 * BYTES + 8 * 8));
    assert_eq!(all[0], all[1]);
}

#[test]
fn many_single_elements_give_way_to_the_whole_field() {
    let [mut t, mut expected] = [(); 2].map(|()| ripples(SHAPE));
    let work = |t: &mut Field2<f64>| {
        smooth(t, 0.1);
        ndarray::indices(SHAPE).into_iter().for_each(|at| t[at] += 1.0);
        smooth(t, 0.1);
        ndarray::indices(SHAPE).into_iter().map(|at| t[at]).collect::<Vec<_>>()
    };
    let read = on(Target::Plain, || work(&mut expected));
    assert!(moved(|| assert_eq!(work(&mut t), read)).0 < 140);
}

#[test]
fn a_reference_to_one_element_outlasts_the_fetch_of_the_rest() {
    let [mut t, mut expected] = [(); 2].map(|()| ripples(SHAPE));
    on(Target::Plain, || smooth(&mut expected, 0.1));
    on_gpu(|| smooth(&mut t, 0.1));
    let (_, bytes) = moved(|| {
        let one = &t[[3, 4]];
        assert_eq!((t.view(), one), (expected.view(), &expected[[3, 4]]));
    });
    assert_eq!(bytes, BYTES);
}

#[test]
fn an_ordinary_array_moves_only_the_box_in_use() {
    #[program(strict)]
    fn corner(from: &ArrayRef2<f64>, to: &mut ArrayRef2<f64>, unused: &ArrayRef2<f64>, wanted: bool) {
        for j in 2..to.nrows() - 14 {
            for i in 0..to.ncols() - 25 {
                to[[j, i]] = if wanted { unused[[j, i]] } else { from[[j + 1, i]] - from[[j, i]] };
            }
        }
    }
    let (from, mut to) = (ripples(SHAPE).into_array(), Array2::from_elem(SHAPE, -1.0));
    let mut expected = to.clone();
    on(Target::Plain, || corner(&from, &mut expected, &from, false));
    assert_eq!(moved(|| corner(&from, &mut to, &from, false)), (2, (5 * 5 + 4 * 5) * 8));
    assert_eq!(to, expected);
}

#[test]
fn writing_a_slice_of_a_field_keeps_the_rest() {
    #[program]
    fn record(history: &mut Field2<f64>, row: usize) {
        for i in 0..history.ncols() {
            history[[row, i]] = i as f64;
        }
    }
    let [mut history, mut expected] = [(); 2].map(|()| ripples(SHAPE));
    [3, 8].into_iter().for_each(|row| on(Target::Plain, || record(&mut expected, row)));
    assert_eq!(moved(|| [3, 8].into_iter().for_each(|row| record(&mut history, row))), (1, BYTES));
    assert_eq!(history, expected);
}

#[test]
fn a_program_runs_where_its_fields_are_unless_a_target_is_chosen() {
    let [mut t, mut expected] = [(); 2].map(|()| ripples(SHAPE));
    (0..5).for_each(|_| on(Target::Plain, || smooth(&mut expected, 0.1)));
    let is_on_gpu = |t: &mut Field2<f64>| counted(|| smooth(t, 0.1)).launches > 0;
    assert!(!is_on_gpu(&mut t));
    t.to_gpu().unwrap();
    assert!(is_on_gpu(&mut t));
    assert!(!on(Target::Cpu, || is_on_gpu(&mut t)));
    assert!(is_on_gpu(&mut t));
    t.to_host();
    assert!(!is_on_gpu(&mut t));
    assert_eq!(t, expected);
}

#[test]
fn a_field_with_gaps_or_reversed_axes_keeps_its_layout() {
    let odd = || Field2::from(ripples((40, 31)).into_array().slice_move(s![..;-2, 1..]).reversed_axes());
    let (mut t, mut expected) = (odd(), odd());
    on(Target::Plain, || smooth(&mut expected, 0.1));
    on_gpu(|| smooth(&mut t, 0.1));
    assert_eq!((t.strides(), &t), (expected.strides(), &expected));
}

#[test]
fn threads_share_the_gpu_and_a_field() {
    #[program(strict)]
    fn total(t: &Field2<f64>, factor: f64) -> f64 {
        (factor * &**t).sum()
    }
    let [mut t, mut expected] = [(); 2].map(|()| ripples(SHAPE));
    on(Target::Plain, || smooth(&mut expected, 0.1));
    on_gpu(|| smooth(&mut t, 0.1));
    std::thread::scope(|scope| {
        for row in 0..8 {
            let (t, expected) = (&t, &expected);
            scope.spawn(move || {
                assert_eq!(
                    on(Target::Cuda, || total(t, row as f64)),
                    on(Target::Plain, || total(expected, row as f64))
                );
                assert_eq!((t[[row, 3]], t.row(row)), (expected[[row, 3]], expected.row(row)));
            });
        }
    });
}

#[test]
fn dereferencing_a_field_in_a_program_fetches_nothing() {
    #[program(strict)]
    fn grow(state: &mut State, extra: &mut Field2<f64>) -> f64 {
        let (now, next) = (&*state.now, &mut *state.next);
        let (ny, nx) = now.dim();
        for j in 0..ny {
            for i in 0..nx {
                next[[j, i]] += now[[j, i]];
            }
        }
        **extra += now;
        let total = now.sum();
        total + 1.0
    }
    let start = State { now: ripples(SHAPE), next: ripples(SHAPE), weights: Field1::zeros(1), above: Field1::zeros(1) };
    let [(mut state, mut extra), mut expected] = [(); 2].map(|()| (start.clone(), ripples(SHAPE)));
    let totals = [(); 2].map(|()| on(Target::Plain, || grow(&mut expected.0, &mut expected.1)));
    on_gpu(|| assert_eq!(grow(&mut state, &mut extra), totals[0]));
    assert!(moved(|| assert_eq!(grow(&mut state, &mut extra), totals[1])).1 < BYTES);
    assert_eq!((state, extra), expected);
}
