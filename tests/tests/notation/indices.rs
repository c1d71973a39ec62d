//! Indices that wrap, clamp, alternate or depend on data, and loops that are cut short.

use foehn::program;
use foehn_tests::{catch, twin};
use ndarray::prelude::*;

fused! { |a, b, out|
    periodic {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            for i in 0..nx {
                let west = (i as isize - 1).rem_euclid(nx as isize) as usize;
                out[[j, i]] = a[[(j + 1) % ny, i]] + a[[(j + ny - 1) % ny, i]] - b[[j, west]];
            }
        }
    }
    clamped {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            for i in 0..nx {
                out[[j, i]] = a[[j.saturating_sub(1), (i + 2).min(nx - 1)]] - b[[j.max(1), i.clamp(1, nx - 2)]];
            }
        }
    }
    red_black_by_steps {
        let (ny, nx) = a.dim();
        for colour in 0..2 {
            for j in 1..ny - 1 {
                for i in (1 + (j + colour) % 2..nx - 1).step_by(2) {
                    out[[j, i]] = 0.25 * (out[[j, i - 1]] + out[[j, i + 1]] + out[[j - 1, i]] + out[[j + 1, i]]) - a[[j, i]];
                }
            }
        }
    }
    red_black_by_test {
        let (ny, nx) = a.dim();
        for _ in 0..5 {
            for colour in 0..2 {
                for j in 1..ny - 1 {
                    for i in 1..nx - 1 {
                        if (i + j) % 2 == colour {
                            out[[j, i]] += 0.3 * (out[[j, i - 1]] + out[[j + 1, i]] - 2.0 * out[[j, i]]);
                        }
                    }
                }
            }
        }
    }
    triangles {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            for i in j.min(nx)..nx {
                out[[j, i]] = a[[j, i]];
            }
        }
    }
    a_window_that_moves {
        let (ny, nx) = a.dim();
        for j in 1..ny - 1 {
            for i in 0..nx {
                out[[j, i]] = (j - 1..=j + 1).map(|row| a[[row, i]]).product();
            }
        }
    }
    continue_and_break {
        let (ny, nx) = a.dim();
        for i in 0..nx {
            if b[[0, i]] > 0.5 {
                continue;
            }
            for j in 0..ny {
                if a[[j, i]] > 0.8 {
                    break;
                }
                out[[j, i]] = a[[j, i]];
            }
        }
    }
}

#[test]
fn each_column_has_a_depth_of_its_own() {
    let twin = twin!(
        #[program(strict)]
        fn run(depth: &ArrayRef1<usize>, t: &mut ArrayRef2<f64>) {
            for i in 0..depth.len() {
                let bottom = depth[i];
                for k in 1..bottom {
                    t[[k, i]] += 0.5 * t[[k - 1, i]];
                }
                for k in (0..bottom.saturating_sub(1)).rev() {
                    t[[k, i]] -= 0.25 * t[[k + 1, i]];
                }
            }
        }
    );
    for deepest in [9, 10] {
        let counts = twin.check(|run, data| {
            let (depth, mut t) = (data.array(37, |random| random.usize(..=deepest)), data.field((9, 37)));
            catch(|| run(&depth, &mut t)).into_iter().map(|()| t.clone()).collect::<Vec<_>>()
        });
        assert_eq!((counts.compiled, counts.declined), (1, 0));
    }
}
