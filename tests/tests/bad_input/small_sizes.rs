//! Empty and one-element axes, and sizes around one vector.

use foehn::program;
use foehn_tests::{catch, twin};
use ndarray::prelude::*;

const SIZES: [usize; 9] = [0, 1, 2, 3, 7, 8, 9, 10, 17];

fn shapes() -> impl Iterator<Item = (usize, usize)> {
    SIZES.into_iter().flat_map(|ny| SIZES.map(|nx| (ny, nx)))
}

#[test]
fn a_time_loop_with_a_temporary_and_a_scan() {
    let twin = twin!(
        #[program(strict)]
        fn smooth(a: &mut ArrayRef2<f64>, steps: usize) -> Array2<f64> {
            let (ny, nx) = a.dim();
            let mut slope = Array2::ones((ny, nx));
            let mut sums = Array2::zeros((ny, nx));
            for _ in 0..steps {
                for j in 2..ny {
                    for i in 1..nx {
                        slope[[j - 1, i]] = (a[[j, i]] - a[[j - 2, i - 1]]) / 3.0;
                    }
                }
                a.scaled_add(0.1, &slope);
            }
            for j in 0..ny {
                for i in 1..nx {
                    sums[[j, i]] = sums[[j, i - 1]] + a[[j, i]];
                }
            }
            sums
        }
    );
    for shape in shapes() {
        for steps in [0, 3] {
            let counts = twin.check(|smooth, data| {
                let mut a = data.field(shape);
                (smooth(&mut a, steps), a)
            });
            assert_eq!((counts.compiled, counts.declined), (1, 0), "{shape:?}");
        }
    }
}

#[test]
fn an_empty_loop_reads_nothing() {
    let twin = twin!(
        #[program(strict)]
        fn spread(a: &mut ArrayRef2<f64>, seeds: &[f64], parts: usize) {
            let (ny, nx) = a.dim();
            for j in 0..ny {
                for i in 0..nx {
                    a[[j, i]] = seeds[0] * ((i + j) % parts + 10 / parts) as f64;
                }
            }
        }
    );
    for shape in [(0, 5), (5, 0)] {
        twin.check(|spread, data| {
            let mut a = data.field(shape);
            spread(&mut a, &[], 0);
            a
        });
    }
}

/// `0..n - 1` is not an empty loop at `n == 0`. It overflows, or else wraps and soon indexes out of range.
#[test]
fn a_bound_below_zero_panics() {
    let twin = twin!(
        #[program(strict)]
        fn slope(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
            for i in 0..a.len() - 1 {
                out[i] = a[i + 1] - a[i];
            }
        }
    );
    let message = if cfg!(debug_assertions) { "attempt to subtract with overflow" } else { "out of" };
    for slope in [twin.plain, twin.compiled] {
        let panic = catch(|| slope(&Array1::zeros(0), &mut Array1::zeros(0))).unwrap_err();
        assert!(panic.contains(message), "{panic}");
    }
}

#[test]
fn axes_of_one_element_stretch() {
    let twin = twin!(
        #[program(strict)]
        fn add(a: &mut ArrayRef2<f64>, b: &ArrayRef2<f64>, stretched: &ArrayRef2<f64>) {
            a.scaled_add(2.0, b);
            for j in 0..a.nrows() {
                for i in 0..a.ncols() {
                    a[[j, i]] *= stretched[[j, i]];
                }
            }
        }
    );
    for thin in [(1, 1), (1, 17), (9, 1), (9, 17)] {
        for other in [(1, 17), (9, 1)] {
            twin.check(|add, data| {
                let mut a = data.field((9, 17));
                add(&mut a, &data.field(thin), &data.field(other).broadcast((9, 17)).unwrap());
                a
            });
        }
    }
}
