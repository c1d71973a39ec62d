//! Time loops, which are tiled, with their swaps and edges.

use std::mem;

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn swapped_locals() {
    let twin = twin!(
        #[program(strict)]
        fn leapfrog(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            let (mut old, mut now, mut new) = (Array2::zeros((ny, nx)), a.to_owned(), Array2::ones((ny, nx)));
            for _ in 0..steps {
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        new[[j, i]] = old[[j, i]] + 0.1 * (now[[j - 1, i + 1]] - now[[j + 1, i - 1]]);
                    }
                }
                mem::swap(&mut old, &mut now);
                mem::swap(&mut now, &mut new);
            }
            a.assign(&now);
        }
    );
    any_plan(twin, |leapfrog, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        leapfrog(&mut a, steps);
        a
    });
}

#[test]
fn swapped_arguments() {
    let twin = twin!(
        #[program(strict)]
        fn relax(a: &mut Array2<f64>, b: &mut Array2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            for _ in 0..steps {
                for j in 1..ny {
                    for i in 0..nx - 1 {
                        b[[j, i]] = 0.5 * (a[[j - 1, i]] + a[[j, i + 1]]);
                    }
                }
                mem::swap(a, b);
            }
        }
    );
    any_plan(twin, |relax, data, shape: [_; 2], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        relax(&mut a, &mut b, steps);
        (a, b)
    });
}

#[test]
fn swapped_references() {
    let twin = twin!(
        #[program(strict)]
        fn relax<'a>(mut a: &'a mut ArrayRef3<f64>, mut b: &'a mut ArrayRef3<f64>, steps: usize) {
            let (nz, ny, nx) = a.dim();
            for _ in 0..steps {
                for k in 1..nz - 1 {
                    for j in 1..ny {
                        for i in 0..nx - 1 {
                            b[[k, j, i]] = 0.4 * (a[[k - 1, j, i]] + a[[k + 1, j - 1, i]] - a[[k, j, i + 1]]);
                        }
                    }
                }
                mem::swap(&mut a, &mut b);
            }
            a[[0, 0, 0]] = 7.0;
        }
    );
    any_plan(twin, |relax, data, shape: [_; 3], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        relax(&mut a, &mut b, steps);
        (a, b)
    });
}

#[test]
fn an_argument_swapped_with_a_local() {
    let twin = twin!(
        #[program(strict)]
        fn relax(a: &mut Array1<f64>, steps: usize) {
            let n = a.len();
            let mut next = Array1::zeros(n);
            for _ in 0..steps {
                for i in 1..n - 1 {
                    next[i] = 0.5 * (a[i - 1] + a[i + 1]);
                }
                mem::swap(a, &mut next);
            }
        }
    );
    any_plan(twin, |relax, data, [n], steps| {
        let mut a = data.field(n);
        relax(&mut a, steps);
        // Which buffer ends up here is no part of the result.
        a.to_vec()
    });
}

#[test]
fn more_steps_than_are_unrolled() {
    let twin = twin!(
        #[program(strict)]
        fn wave(u: &mut ArrayRef1<f64>, v: &mut ArrayRef1<f64>, steps: usize) {
            let n = u.len();
            let mut force = vec![0.0; n];
            for _ in 0..steps {
                for i in 1..n - 1 {
                    force[i] = (u[i - 1] - 2.0 * u[i] + u[i + 1]) / 4.0;
                }
                for i in 0..n {
                    v[i] += force[i];
                    u[i] += 0.5 * v[i];
                }
            }
        }
    );
    any_plan(twin, |wave, data, shape: [_; 1], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        wave(&mut a, &mut b, 37 * steps);
        (a, b)
    });
}

#[test]
fn nested_time_loops() {
    let twin = twin!(
        #[program(strict)]
        fn project(u: &mut ArrayRef2<f64>, p: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = u.dim();
            let mut source = Array2::zeros((ny, nx));
            for _ in 0..steps / 2 {
                for j in 1..ny {
                    for i in 1..nx {
                        source[[j, i]] = u[[j, i]] - u[[j - 1, i - 1]];
                    }
                }
                for _ in 0..steps % 4 {
                    let old = p.to_owned();
                    for j in 1..ny - 1 {
                        for i in 1..nx - 1 {
                            p[[j, i]] = 0.5 * (old[[j + 1, i]] + old[[j, i - 1]]) - source[[j, i]];
                        }
                    }
                }
                for j in 0..ny - 1 {
                    for i in 0..nx {
                        u[[j, i]] -= 0.1 * (p[[j + 1, i]] - p[[j, i]]);
                    }
                }
            }
        }
    );
    any_plan(twin, |project, data, shape: [_; 2], steps| {
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        project(&mut a, &mut b, steps);
        (a, b)
    });
}

#[test]
fn periodic_edges() {
    let twin = twin!(
        #[program(strict)]
        fn advect(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            let mut next = Array2::zeros((ny, nx));
            for _ in 0..steps {
                for j in 0..ny {
                    for i in 0..nx {
                        next[[j, i]] = 0.5 * a[[(j + ny - 1) % ny, i]]
                            + 0.3 * a[[j, (i + 1) % nx]]
                            + 0.2 * a[[(j + 1).min(ny - 1), i]];
                    }
                }
                a.assign(&next);
            }
        }
    );
    any_plan(twin, |advect, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        advect(&mut a, steps);
        a
    });
}

#[test]
fn copied_edges() {
    let twin = twin!(
        #[program(strict)]
        fn smooth(a: &mut ArrayRef2<f64>, b: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            for _ in 0..steps {
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        b[[j, i]] = 0.25 * (a[[j - 1, i]] + a[[j + 1, i]] + a[[j, i - 1]] + a[[j, i + 1]]);
                    }
                }
                for j in 0..ny {
                    b[[j, 0]] = b[[j, nx - 2]];
                    b[[j, nx - 1]] = b[[j, 1]];
                }
                for i in 0..nx {
                    b[[0, i]] = b[[1, i]];
                    b[[ny - 1, i]] = -b[[ny - 2, i]];
                }
                a.assign(b);
            }
        }
    );
    any_plan(twin, |smooth, data, [ny, nx], steps| {
        let shape = (ny + 1, nx + 1);
        let (mut a, mut b) = (data.field(shape), data.field(shape));
        smooth(&mut a, &mut b, steps);
        (a, b)
    });
}
