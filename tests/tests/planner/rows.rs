//! The ways of going along a row: with shifted loads, joined to the next, and not at all.

use foehn::program;
use foehn::testing::{Tuning, tuned};
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn neighbours_of_either_width_come_from_registers() {
    let twin = twin!(
        #[program(strict)]
        fn wide(a: &ArrayRef2<f64>, b: &ArrayRef2<f32>, out: &mut ArrayRef2<f64>, narrow: &mut ArrayRef2<f32>) {
            let (ny, nx) = (a.nrows() - 4, a.ncols() - 4);
            for j in 2..ny + 2 {
                for i in 2..nx + 2 {
                    let along = a[[j, i - 2]] - 3.0 * a[[j, i - 1]] + 5.0 * a[[j, i + 1]] - a[[j, i + 2]];
                    out[[j, i]] = along * (a[[j - 1, i]] - a[[j + 2, i]]) + (b[[j, i - 1]] - b[[j, i + 1]]) as f64;
                }
            }
            for j in 2..ny + 2 {
                for i in 2..nx + 2 {
                    let along = b[[j, i - 2]] - 3.0 * b[[j, i - 1]] + 5.0 * b[[j, i + 1]] - b[[j, i + 2]];
                    narrow[[j, i]] += along * (b[[j - 2, i]] - b[[j + 1, i]]);
                }
            }
        }
    );
    any_plan(twin, |wide, data, shape: [_; 2], _| {
        let shape = shape.map(|extent| extent + 4);
        let [a, mut out] = [(); 2].map(|()| data.field(shape));
        let [b, mut narrow] = [(); 2].map(|()| data.field(shape).mapv(|x| x as f32));
        wide(&a, &b, &mut out, &mut narrow);
        (out, narrow)
    });
}

#[test]
fn gapless_rows_are_joined_unless_their_indices_count() {
    let twin = twin!(
        #[program(strict)]
        fn columns(a: &ArrayRef3<f64>, by_plane: &ArrayRef1<f64>, out: &mut ArrayRef3<f64>, last: &mut ArrayRef3<f64>) {
            let (ni, nj, nk) = out.dim();
            for i in 0..ni {
                for j in 0..nj {
                    for k in 0..nk {
                        out[[i, j, k]] += by_plane[i] * a[[i + 1, j + 1, k]] - a[[i, j, k]];
                    }
                }
            }
            for i in 0..ni {
                for j in 0..nj {
                    for k in 0..nk {
                        last[[i, j, k]] = out[[i, j, k]] * (k + 100 * j) as f64;
                    }
                }
            }
        }
    );
    any_plan(twin, |columns, data, shape @ [ni, nj, nk], _| {
        let [mut out, mut last] = [(); 2].map(|()| data.field(shape));
        columns(&data.field([ni + 1, nj + 1, nk]), &data.field(ni), &mut out, &mut last);
        (out, last)
    });
}

#[test]
fn levels_with_switches_of_their_own() {
    let twin = twin!(
        #[program(strict)]
        fn damp(q: &mut ArrayRef3<f64>, strength: &ArrayRef1<f64>) {
            let (nz, ny, nx) = q.dim();
            for k in 0..nz {
                let mut lap = Array2::zeros((ny, nx));
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        lap[[j, i]] = q[[k, j - 1, i]] + q[[k, j + 1, i]] + q[[k, j, i - 1]] - 3.0 * q[[k, j, i + 1]];
                    }
                }
                if strength[k] > strength[nz] {
                    for j in 1..ny {
                        for i in 0..nx {
                            q[[k, j, i]] += strength[k] * (lap[[j, i]] - lap[[j - 1, i]]);
                        }
                    }
                }
            }
        }
    );
    any_plan(twin, |damp, data, shape: [_; 3], _| {
        let mut q = data.field(shape);
        damp(&mut q, &data.field(shape[0] + 1));
        q
    });
}

#[test]
fn threads_with_several_lanes_each_keep_their_windows_apart() {
    let twin = twin!(
        #[program(strict)]
        fn running_mean(a: &mut ArrayRef3<f64>) {
            let (ni, nk, nj) = a.dim();
            for i in 0..ni {
                for j in 0..nj {
                    let mut sum = vec![0.0; nk + 1];
                    for k in 0..nk {
                        sum[k + 1] = sum[k] + a[[i, k, j]];
                    }
                    for k in 0..nk {
                        a[[i, k, j]] = sum[k + 1] / sum[nk];
                    }
                }
            }
        }
    );
    for threads in [2, 3, 5] {
        let counts = tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || {
            twin.compare(&Data::new(1, Layout::C), |running_mean, data| {
                let mut a = data.field([101, 30, 40]);
                running_mean(&mut a);
                a
            })
        });
        assert_eq!((counts.threads, counts.whole_temporaries), (threads, 0));
    }
}
