//! Footprints that permute, reverse, scale or drop axes, or come from data.

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn transposed_and_mirrored() {
    let twin = twin!(
        #[program(strict)]
        fn turn(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            let mut turned = Array2::zeros((nx, ny));
            for _ in 0..steps {
                for i in 0..nx {
                    for j in 0..ny {
                        turned[[i, j]] = a[[j, i]] / (2.0 + a[[ny - 1 - j, i]].abs());
                    }
                }
                for j in 1..ny {
                    for i in 0..nx {
                        a[[j, i]] = turned[[nx - 1 - i, j]] - turned[[i, j - 1]];
                    }
                }
            }
        }
    );
    any_plan(twin, |turn, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        turn(&mut a, steps);
        a
    });
}

#[test]
fn coarsened_and_refined() {
    let twin = twin!(
        #[program(strict)]
        fn cycle(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            let (my, mx) = (ny / 2, nx / 2);
            let mut coarse = Array2::zeros((my, mx));
            for _ in 0..steps {
                for j in 0..my {
                    for i in 0..mx {
                        coarse[[j, i]] = (a[[2 * j, 2 * i]] + a[[2 * j + 1, 2 * i + 1]]) / 3.0;
                    }
                }
                for j in 1..my {
                    for i in 0..mx {
                        a[[2 * j, 2 * i + 1]] += coarse[[j - 1, i]];
                        a[[2 * j - 1, 2 * i]] -= coarse[[j, i]];
                    }
                }
            }
        }
    );
    any_plan(twin, |cycle, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        cycle(&mut a, steps);
        a
    });
}

#[test]
fn stepped_loops() {
    let twin = twin!(
        #[program(strict)]
        fn stripes(a: &mut ArrayRef2<f64>, steps: usize) {
            let (ny, nx) = a.dim();
            let mut sparse = Array2::ones((ny, nx));
            for _ in 0..steps {
                for j in (1..ny).step_by(2) {
                    for i in (0..nx).rev().step_by(3) {
                        sparse[[j, i]] = a[[j - 1, i]] / 3.0;
                    }
                }
                for j in 0..ny - 1 {
                    for i in (1..nx).step_by(2).rev() {
                        a[[j, i]] += sparse[[j + 1, i - 1]];
                    }
                }
            }
        }
    );
    any_plan(twin, |stripes, data, shape: [_; 2], steps| {
        let mut a = data.field(shape);
        stripes(&mut a, steps);
        a
    });
}

#[test]
fn a_distance_known_only_at_run_time() {
    let twin = twin!(
        #[program(strict)]
        fn lagged(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, lag: usize) {
            let (ny, nx) = a.dim();
            let mut ratio = Array2::zeros((ny + lag, nx + lag));
            for j in 0..ny {
                for i in 0..nx {
                    ratio[[j + lag, i]] = a[[j, i]] / (2.0 + a[[j, i]]);
                }
            }
            for j in 0..ny {
                for i in 0..nx {
                    out[[j, i]] = ratio[[j, i]] - ratio[[j + lag, i + lag]];
                }
            }
        }
    );
    any_plan(twin, |lagged, data, shape: [_; 2], lag| {
        let mut out = data.field(shape);
        lagged(&data.field(shape), &mut out, lag);
        out
    });
}

#[test]
fn index_tables_with_skip_values() {
    let twin = twin!(
        #[program(strict)]
        fn gather(a: &mut ArrayRef2<f64>, neighbours: &ArrayRef2<i32>, steps: usize) {
            let (cells, levels) = a.dim();
            let mut sums = Array2::zeros((cells, levels));
            for _ in 0..steps {
                for c in 0..cells {
                    for k in 0..levels {
                        let mut sum = 0.0;
                        for n in 0..3 {
                            if neighbours[[c, n]] >= 0 {
                                sum += a[[neighbours[[c, n]] as usize, k]];
                            }
                        }
                        sums[[c, k]] = sum;
                    }
                }
                a.scaled_add(-0.2, &sums);
            }
        }
    );
    any_plan(twin, |gather, data, [cells, levels], steps| {
        let neighbours = data.array((cells, 3), |random| random.i32(-1..cells as i32));
        let mut a = data.field((cells, levels));
        gather(&mut a, &neighbours, steps);
        a
    });
}

#[test]
fn ranks_one_to_four() {
    let twin = twin!(
        #[program(strict)]
        fn tracers(q: &mut ArrayRef4<f64>, rho: &ArrayRef3<f64>, area: &ArrayRef2<f64>, dz: &ArrayRef1<f64>) {
            let (nq, nz, ny, nx) = q.dim();
            let mut mass = Array3::zeros((nz, ny, nx));
            let mut flux = Array4::zeros((nq, nz, ny, nx));
            for k in 0..nz {
                for j in 0..ny {
                    for i in 0..nx {
                        mass[[k, j, i]] = rho[[k, j, i]] * area[[j, i]] / (2.0 + dz[k]);
                    }
                }
            }
            for n in 0..nq {
                for k in 1..nz {
                    for j in 0..ny {
                        for i in 1..nx {
                            flux[[n, k, j, i]] = q[[n, k - 1, j, i - 1]] * mass[[k, j, i]];
                        }
                    }
                }
            }
            for n in 1..nq {
                for k in 0..nz {
                    for j in 0..ny - 1 {
                        for i in 0..nx {
                            q[[n, k, j, i]] += flux[[n - 1, k, j + 1, i]] * dz[k];
                        }
                    }
                }
            }
        }
    );
    any_plan(twin, |tracers, data, [nq, nz, ny, nx], _| {
        let mut a = data.field((nq, nz, ny, nx));
        tracers(&mut a, &data.field((nz, ny, nx)), &data.field((ny, nx)), &data.field(nz));
        a
    });
}
