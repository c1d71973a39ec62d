//! Loops that carry a value along one axis, and are parallel along the others.

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn down_and_up_the_first_axis() {
    let twin = twin!(
        #[program(strict)]
        fn sweep(a: &mut ArrayRef2<f64>, b: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            for _ in 0..steps {
                for j in 1..ny {
                    for i in 0..nx {
                        a[[j, i]] = 0.5 * a[[j - 1, i]] + 0.25 * b[[j, i]];
                    }
                }
                for j in (0..ny - 1).rev() {
                    for i in 1..nx {
                        b[[j, i]] = 0.5 * b[[j + 1, i]] - a[[j, i - 1]];
                    }
                }
            }
        }
    );
    any_plan(twin, |sweep, data, shape: [_; 2], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        sweep(&mut a, &mut b, steps);
        (a, b)
    });
}

#[test]
fn there_and_back_along_the_last_axis() {
    let twin = twin!(
        #[program(strict)]
        fn solve(a: &ArrayRef3<f64>, out: &mut ArrayRef3<f64>) {
            let (nz, ny, nx) = a.dim();
            for k in 0..nz {
                for j in 0..ny {
                    let mut c = vec![0.0; nx];
                    let mut before = 0.0;
                    for i in 0..nx {
                        before = a[[k, j, i]] / (4.0 - before);
                        c[i] = before;
                    }
                    let mut after = 1.0;
                    for i in (0..nx).rev() {
                        after = out[[k, j, i]] - c[i] * after;
                        out[[k, j, i]] = after;
                    }
                }
            }
        }
    );
    any_plan(twin, |solve, data, shape: [_; 3], _| {
        let mut out = data.field(shape);
        solve(&data.field(shape), &mut out);
        out
    });
}

#[test]
fn alternating_directions() {
    let twin = twin!(
        #[program(strict)]
        fn adi(u: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = u.dim();
            let mut v = Array2::<f64>::zeros((ny, nx));
            for _ in 0..steps {
                for j in 1..ny - 1 {
                    for i in 1..nx {
                        v[[j, i]] = 0.3 * (v[[j, i - 1]] + u[[j - 1, i]] + u[[j + 1, i]]);
                    }
                    for i in (0..nx - 1).rev() {
                        v[[j, i]] -= 0.2 * v[[j, i + 1]];
                    }
                }
                for i in 1..nx - 1 {
                    for j in 1..ny {
                        u[[j, i]] = 0.3 * (u[[j - 1, i]] + v[[j, i - 1]] + v[[j, i + 1]]);
                    }
                    for j in (0..ny - 1).rev() {
                        u[[j, i]] -= 0.2 * u[[j + 1, i]];
                    }
                }
            }
        }
    );
    any_plan(twin, |adi, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        adi(&mut a, steps);
        a
    });
}

#[test]
fn column_sums_that_are_used_again() {
    let twin = twin!(
        #[program(strict)]
        fn centre(a: &mut ArrayRef3<f64>) -> Array2<f64> {
            let (nz, ny, nx) = a.dim();
            let mut mean = Array2::zeros((nz, nx));
            for k in 0..nz {
                for i in 0..nx {
                    let mut sum = 0.0;
                    for j in 0..ny {
                        sum += a[[k, j, i]];
                    }
                    mean[[k, i]] = sum / ny as f64;
                }
            }
            for k in 1..nz {
                for j in 0..ny {
                    for i in 0..nx - 1 {
                        a[[k, j, i]] -= mean[[k - 1, i + 1]];
                    }
                }
            }
            mean
        }
    );
    any_plan(twin, |centre, data, shape: [_; 3], _| {
        let mut a = data.field(shape);
        (centre(&mut a), a)
    });
}

#[test]
fn a_scan_that_stops_early() {
    let twin = twin!(
        #[program(strict)]
        fn fall(a: &mut ArrayRef2<f64>) {
            let (ny, nx) = a.dim();
            for j in 0..ny {
                let mut load = 0.0;
                for i in 0..nx {
                    load += a[[j, i]];
                    if load > 1.5 {
                        break;
                    }
                    a[[j, i]] = load;
                }
            }
        }
    );
    any_plan(twin, |fall, data, shape: [_; 2], _| {
        let mut a = data.field(shape);
        fall(&mut a);
        a
    });
}
