//! A check within a branch or a loop fires where the plain code's would, and only there.

use foehn::program;
use foehn::testing::{Isa, Tuning, counted, tuned};
use foehn_tests::catch;
use ndarray::prelude::*;

const CELLS: usize = 50;

/// Asserts that `run` passes as a kernel without its fault, and panics with `message` wherever the fault is put.
#[track_caller]
fn assert_panics(message: &str, run: impl Fn(Option<usize>)) {
    for isa in Isa::available() {
        tuned(Tuning { isa: Some(isa), ..Tuning::default() }, || {
            let counts = counted(|| run(None));
            assert_eq!((counts.compiled, counts.declined, counts.scalar_points), (1, 0, 0), "{counts:?}");
            for fault in [0, 21, CELLS - 1] {
                let panic = catch(|| run(Some(fault))).unwrap_err();
                assert!(panic.contains(message), "{panic}");
            }
        });
    }
}

#[test]
fn a_search_that_runs_off_its_column() {
    #[program(strict)]
    fn search(a: &ArrayRef2<f64>, out: &mut [usize]) {
        for i in 0..out.len() {
            let mut k = 0;
            while a[[k, i]] == 0.0 {
                k += 1;
            }
            out[i] = k;
        }
    }
    assert_panics("`a`", |fault| {
        let a = Array2::from_shape_fn((6, CELLS), |(k, i)| f64::from(k == i % 6 && Some(i) != fault));
        search(&a, &mut [0; CELLS]);
    });
}

#[test]
fn a_loop_whose_result_is_unused() {
    #[program(strict)]
    fn divide(counts: &[i32], out: &mut [i32]) {
        for i in 0..out.len() {
            let mut n = counts[i];
            while n > -3 && 600 / n > 0 {
                n -= 2;
            }
            out[i] = 1;
        }
    }
    assert_panics("divide by zero", |fault| {
        divide(&Vec::from_iter((0..CELLS).map(|i| 2 * i as i32 + i32::from(Some(i) != fault))), &mut [0; CELLS]);
    });
}

/// A kernel reads `steps[0]` in place of an element that is out of range, and with that the loop would never end.
#[test]
fn a_failed_check_comes_before_the_loop() {
    #[program(strict)]
    fn climb(steps: &[f64], kinds: &[usize], out: &mut [f64]) {
        for i in 0..out.len() {
            let step = steps[kinds[i]];
            while out[i] < 1.0 {
                out[i] += step;
            }
        }
    }
    assert_panics("`steps`", |fault| {
        let kinds = Vec::from_iter((0..CELLS).map(|i| if Some(i) == fault { 9 } else { 1 }));
        climb(&[0.0, 0.3], &kinds, &mut [0.0; CELLS]);
    });
}

#[test]
fn bounds_of_a_clamp_in_a_costly_branch() {
    #[program(strict)]
    fn limit(low: &[f64], q: &mut [f64]) {
        for i in 0..q.len() {
            if q[i] > 0.0 {
                q[i] = q[i].exp().clamp(low[i], 2.0);
            }
        }
    }
    assert_panics("min > max", |fault| {
        let is_active = |i: usize| i.is_multiple_of(17) || Some(i) == fault;
        let low = Vec::from_iter((0..CELLS).map(|i| if i.is_multiple_of(17) && Some(i) != fault { 1.0 } else { 3.0 }));
        limit(&low, &mut Vec::from_iter((0..CELLS).map(|i| f64::from(is_active(i)))));
    });
}
