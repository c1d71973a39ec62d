//! Time loops that use their index, or keep a clock.

use std::mem;

use foehn::program;
use foehn_tests::{Data, Layout, catch, twin};
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn a_boundary_from_a_table() {
    let twin = twin!(
        #[program(strict)]
        fn maxwell(h: &mut ArrayRef2<f64>, source: &ArrayRef1<f64>) {
            let (ny, nx) = h.dim();
            let mut e = Array2::zeros((ny, nx));
            for t in 0..source.len() {
                for i in 0..nx {
                    e[[0, i]] = source[t];
                }
                for j in 1..ny {
                    for i in 0..nx {
                        e[[j, i]] -= 0.5 * (h[[j, i]] - h[[j - 1, i]]);
                    }
                }
                for j in 0..ny - 1 {
                    for i in 0..nx {
                        h[[j, i]] -= 0.7 * (e[[j + 1, i]] - e[[j, i]]);
                    }
                }
            }
        }
    );
    any_plan(twin, |maxwell, data, shape: [_; 2], steps| {
        let mut h = data.field(shape);
        maxwell(&mut h, &data.field(steps));
        h
    });
    let counts = twin.compare(&Data::new(1, Layout::C), |maxwell, data| {
        let mut h = data.field([300, 200]);
        maxwell(&mut h, &data.field(500));
        h
    });
    assert!(counts.compiled == 1 && counts.segments < 50, "{counts:?}");
}

#[test]
fn a_source_that_stops_in_a_loop_that_counts_down() {
    let twin = twin!(
        #[program(strict)]
        fn ring(a: &mut Array2<f64>, b: &mut Array2<f64>, pulse: &ArrayRef1<f64>, first: usize, steps: usize) {
            let (ny, nx) = a.dim();
            for t in (first..first + steps).rev() {
                let damping = 1.0 / (1.0 + (t * t % 5) as f64);
                for j in 1..ny {
                    for i in 0..nx - 1 {
                        b[[j, i]] = damping * (a[[j - 1, i]] + a[[j, i + 1]]);
                    }
                }
                if t < pulse.len() {
                    b[[ny / 2, nx / 2]] += pulse[t];
                }
                mem::swap(a, b);
            }
        }
    );
    any_plan(twin, |ring, data, shape: [_; 2], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        ring(&mut a, &mut b, &data.field(shape[0] % 8), shape[1] % 3, steps);
        (a, b)
    });
}

#[test]
fn a_clock_that_outlives_its_loop() {
    let twin = twin!(
        #[program(strict)]
        fn force(a: &mut ArrayRef2<f64>, steps: usize) -> f64 {
            let (ny, nx) = a.dim();
            let (mut time, mut flux) = (0.25, Array2::zeros((ny, nx)));
            for _ in 0..steps {
                for j in 1..ny {
                    for i in 0..nx {
                        flux[[j, i]] = time * (a[[j, i]] - a[[j - 1, i]]);
                    }
                }
                time += 0.125;
                a.scaled_add(0.1 / time, &flux);
            }
            time
        }
    );
    any_plan(twin, |force, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        (force(&mut a, 30 * (steps / 9) + steps), a)
    });
}

#[test]
fn a_step_that_goes_wrong_panics_as_written() {
    let twin = twin!(
        #[program(strict)]
        #[allow(clippy::needless_range_loop, reason = "the index may be out of range")]
        fn drive(a: &mut ArrayRef1<f64>, source: &[f64], period: usize, steps: usize) {
            for t in 0..steps {
                a[0] = source[t] + (7 / (period - t)) as f64;
                for i in 1..a.len() {
                    a[i] *= 0.5;
                }
            }
        }
    );
    for (entries, period, message) in [(3, 9, "index [3] is out of range for `source`"), (9, 4, "divide by zero")] {
        let panic = catch(|| (twin.compiled)(&mut Array1::ones(40), &vec![1.0; entries], period, 5)).unwrap_err();
        assert!(panic.contains(message), "{panic}");
    }
}
