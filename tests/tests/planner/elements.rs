//! Elements narrower than `f64`, which change the width of vectors, windows and transposes.

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::plans::any_plan;

#[test]
fn single_precision_with_a_scan() {
    let twin = twin!(
        #[program(strict)]
        fn filter(a: &mut ArrayRef2<f32>, steps: usize) {
            let (ny, nx) = a.dim();
            let mut slope = Array2::zeros((ny, nx));
            for _ in 0..steps {
                for j in 1..ny {
                    for i in 0..nx {
                        slope[[j, i]] = (a[[j, i]] - a[[j - 1, i]]) / 3.0;
                    }
                }
                for j in 0..ny {
                    for i in 1..nx {
                        a[[j, i]] = 0.1 * a[[j, i - 1]] + slope[[j, i]];
                    }
                }
            }
        }
    );
    any_plan(twin, |filter, data, shape: [_; 2], steps| {
        let mut a = data.array(shape, |random| random.f32());
        filter(&mut a, steps);
        a
    });
}

#[test]
fn bools_and_bytes() {
    let twin = twin!(
        #[program(strict)]
        fn life(alive: &mut ArrayRef2<bool>, steps: usize) {
            let (ny, nx) = alive.dim();
            let mut around = Array2::<u8>::zeros((ny, nx));
            for _ in 0..steps {
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        around[[j, i]] = 0;
                        for dj in 0..3 {
                            for di in 0..3 {
                                around[[j, i]] += alive[[j + dj - 1, i + di - 1]] as u8;
                            }
                        }
                    }
                }
                for j in 0..ny {
                    for i in 0..nx {
                        alive[[j, i]] = around[[j, i]] == 3 || alive[[j, i]] && around[[j, i]] == 4;
                    }
                }
            }
        }
    );
    any_plan(twin, |life, data, shape: [_; 2], steps| {
        let mut alive = data.array(shape, |random| random.bool());
        life(&mut alive, steps);
        alive
    });
}

#[test]
fn every_width_in_one_nest() {
    let twin = twin!(
        #[program(strict)]
        fn classify(a: &ArrayRef3<f64>, mask: &ArrayRef3<bool>, level: &mut ArrayRef3<i16>, rest: &mut ArrayRef3<f32>) {
            let (nz, ny, nx) = a.dim();
            for k in 0..nz {
                for j in 0..ny {
                    for i in 1..nx {
                        if mask[[k, j, i - 1]] {
                            level[[k, j, i]] += (100.0 * a[[k, j, i]]) as i16 / 7;
                        } else {
                            rest[[k, j, i]] = a[[k, j, i - 1]] as f32;
                        }
                    }
                }
            }
        }
    );
    any_plan(twin, |classify, data, shape: [_; 3], _| {
        let mut level = data.array(shape, |random| random.i16(-99..99));
        let mut rest = data.array(shape, |random| random.f32());
        classify(&data.field(shape), &data.array(shape, |random| random.bool()), &mut level, &mut rest);
        (level, rest)
    });
}
