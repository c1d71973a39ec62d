//! Local arrays, which live in windows and are passed from block to block.

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn in_place_through_a_temporary() {
    let twin = twin!(
        #[program(strict)]
        fn diffuse(t: &mut ArrayRef2<f64>, alpha: f64, steps: usize) {
            let (ny, nx) = t.dim();
            let mut lap = Array2::zeros((ny, nx));
            for _ in 0..steps {
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]];
                    }
                }
                t.scaled_add(alpha, &lap);
            }
        }
    );
    any_plan(twin, |diffuse, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        diffuse(&mut a, 0.1, steps);
        a
    });
}

#[test]
fn a_chain_that_reads_initial_borders() {
    let twin = twin!(
        #[program(strict)]
        fn chain(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
            let (ny, nx) = a.dim();
            let mut p = Array2::from_elem((ny, nx), 0.5);
            let mut q = Array2::ones((ny, nx));
            let mut r = Array2::zeros((ny, nx));
            for j in 1..ny - 1 {
                for i in 1..nx {
                    p[[j, i]] = (a[[j - 1, i]] - a[[j + 1, i - 1]]) / (2.0 + a[[j, i]]);
                }
            }
            for j in 2..ny {
                for i in 0..nx - 1 {
                    q[[j, i]] = (p[[j - 2, i + 1]] * p[[j, i]]).abs().sqrt() / 3.0;
                }
            }
            for j in 0..ny - 1 {
                for i in 2..nx - 1 {
                    r[[j, i]] = q[[j + 1, i - 2]] / (4.0 + q[[j, i + 1]]) + p[[j, i]];
                }
            }
            for j in 1..ny {
                for i in 1..nx {
                    out[[j, i]] = r[[j - 1, i]] - r[[j, i - 1]] * q[[j, i]] + p[[j - 1, i - 1]];
                }
            }
        }
    );
    any_plan(twin, |chain, data, shape: [_; 2], _| {
        let mut out = data.field(shape);
        chain(&data.field(shape), &mut out);
        out
    });
}

#[test]
fn a_temporary_that_remembers_earlier_steps() {
    let twin = twin!(
        #[program(strict)]
        fn momentum(a: &mut ArrayRef3<f64>, steps: usize) {
            let (nz, ny, nx) = a.dim();
            let mut speed = Array3::from_elem((nz, ny, nx), 0.25);
            for _ in 0..steps {
                for k in 1..nz {
                    for j in 0..ny - 1 {
                        for i in 1..nx {
                            speed[[k, j, i]] += 0.1 * (a[[k - 1, j + 1, i]] - a[[k, j, i - 1]]);
                        }
                    }
                }
                for k in 0..nz - 1 {
                    for j in 0..ny {
                        for i in 0..nx - 1 {
                            a[[k, j, i]] -= 0.1 * speed[[k + 1, j, i + 1]];
                        }
                    }
                }
            }
        }
    );
    any_plan(twin, |momentum, data, shape: [_; 3], steps| {
        let mut a = data.field(shape);
        momentum(&mut a, steps);
        a
    });
}

#[test]
fn scratch_that_is_private_to_a_plane() {
    let twin = twin!(
        #[program(strict)]
        fn planes(a: &ArrayRef3<f64>, out: &mut ArrayRef3<f64>) {
            let (nz, ny, nx) = a.dim();
            for k in 0..nz {
                let mut flux = Array2::zeros((ny + 1, nx));
                for j in 1..ny {
                    for i in 0..nx {
                        flux[[j, i]] = (a[[k, j, i]] - a[[k, j - 1, i]]) / (2.0 + a[[k, j, i]]);
                    }
                }
                for j in 0..ny {
                    let mut row = vec![1.0; nx + 2];
                    for i in 0..nx {
                        row[i + 1] = flux[[j + 1, i]] / (3.0 + flux[[j, i]]);
                    }
                    for i in 0..nx {
                        out[[k, j, i]] = row[i] - row[i + 2];
                    }
                }
            }
        }
    );
    any_plan(twin, |planes, data, shape: [_; 3], _| {
        let mut out = data.field(shape);
        planes(&data.field(shape), &mut out);
        out
    });
}

#[test]
fn scratch_that_every_row_reuses() {
    let twin = twin!(
        #[program(strict)]
        fn rows(a: &mut ArrayRef2<f64>) {
            let (ny, nx) = a.dim();
            let mut row = vec![0.0; nx];
            for j in 0..ny {
                for i in 0..nx {
                    row[i] = a[[j, i]] / (2.0 + a[[j, i]]);
                }
                for i in 1..nx - 1 {
                    a[[j, i]] = row[i - 1] - row[i + 1];
                }
            }
        }
    );
    any_plan(twin, |rows, data, shape: [_; 2], _| {
        let mut a = data.field(shape);
        rows(&mut a);
        a
    });
}

#[test]
fn a_copy_of_the_old_values() {
    let twin = twin!(
        #[program(strict)]
        fn shift(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            for _ in 0..steps {
                let old = a.to_owned();
                for j in 0..ny - 1 {
                    for i in 1..nx {
                        a[[j, i]] = old[[j + 1, i - 1]] - 0.5 * old[[j, i]];
                    }
                }
            }
        }
    );
    any_plan(twin, |shift, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        shift(&mut a, steps);
        a
    });
}

#[test]
fn returned_arrays() {
    let twin = twin!(
        #[program(strict)]
        fn gradient(a: &ArrayRef2<f64>) -> (Array2<f64>, Vec<f64>) {
            let (ny, nx) = a.dim();
            let mut slope = Array2::from_elem((ny, nx + 1), -1.0);
            let mut edge = vec![2.0; ny];
            for j in 0..ny {
                for i in 1..nx {
                    slope[[j, i]] = a[[j, i]] - a[[j, i - 1]];
                }
            }
            for j in 1..ny {
                edge[j] = slope[[j - 1, nx - 1]] + slope[[j, 0]];
            }
            (slope, edge)
        }
    );
    any_plan(twin, |gradient, data, shape: [_; 2], _| gradient(&data.field(shape)));
}
