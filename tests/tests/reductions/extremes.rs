//! Maxima, minima, locations, flags and last values.

use foehn::program;
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;

use crate::{check, compare};

/// Few different values, so that there are ties.
fn awkward(data: &mut Data, shape: (usize, usize)) -> Array2<f64> {
    data.array(shape, |random| [f64::NAN, 0.0, -0.0, -1.0, -2.0, f64::NEG_INFINITY][random.usize(..6)])
}

#[test]
fn a_norm_shares_one_pass_with_its_stencil() {
    let twin = twin!(
        #[program(strict)]
        fn relax(u: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) -> (f64, f64) {
            let (ny, nx) = u.dim();
            let (mut change, mut least) = (0.0, f64::NAN);
            for j in 1..ny {
                for i in 1..nx {
                    out[[j, i]] = 0.5 * (u[[j - 1, i]] + u[[j, i - 1]]);
                    change = f64::max(change, (out[[j, i]] - u[[j, i]]).abs());
                    least = u[[j - 1, i]].min(least);
                }
            }
            (change, least)
        }
    );
    let counts = check(twin, |relax, data, shape| {
        let mut out = data.field(shape);
        (relax(&data.field(shape), &mut out), out)
    });
    assert_eq!(counts.segments, 2, "one pass, and the scalar code after it");
}

#[test]
fn max_drops_a_nan_and_a_comparison_keeps_the_first_zero() {
    let twin = twin!(
        #[program(strict)]
        fn peaks(a: &ArrayRef2<f64>, start: f64, limit: f64) -> [f64; 4] {
            let (ny, nx) = a.dim();
            let (mut masked, mut first, mut last, mut least) = (start, start, start, start);
            for j in 0..ny {
                for i in 0..nx {
                    let x = a[[j, i]];
                    if x < limit {
                        masked = masked.max(x).max(x - 1.0);
                    }
                    if x > first {
                        first = x;
                    }
                    last = if last <= x { x } else { last };
                    if -x < least {
                        least = -x;
                    }
                }
            }
            [masked, first, last, least]
        }
    );
    for (start, limit) in [(f64::NAN, -0.5), (f64::NAN, f64::NAN), (f64::NEG_INFINITY, -0.5), (-0.0, -0.5), (7.0, -5.0)]
    {
        check(twin, |peaks, data, shape| peaks(&awkward(data, shape), start, limit));
    }
}

#[test]
fn a_location_is_the_tie_that_the_loops_reach_first_or_last() {
    let twin = twin!(
        #[program(strict)]
        fn locate(
            a: &ArrayRef2<f64>,
            wet: &ArrayRef2<bool>,
            b: &ArrayRef2<f64>,
        ) -> ((f64, usize, i32), (f64, usize, f64)) {
            let (ny, nx) = a.dim();
            let (mut high, mut row, mut column) = (f64::NEG_INFINITY, 99, -1);
            let (mut low, mut at, mut beside) = (f64::INFINITY, 0, 0.0);
            for i in (0..nx).rev() {
                for j in 1..ny {
                    if !wet[[j, i]] {
                        continue;
                    }
                    if a[[j, i]] > high {
                        (high, row, column) = (a[[j, i]], j, i as i32 + 1);
                    }
                    if a[[j, i]] <= low {
                        (low, at, beside) = (a[[j, i]], j * nx + i, b[[j - 1, i]]);
                    }
                }
            }
            ((high, row, column), (low, at, beside))
        }
    );
    for wet in [0, 3, 255] {
        check(twin, |locate, data, shape| {
            locate(&awkward(data, shape), &data.array(shape, |random| random.u8(..) < wet), &data.field(shape))
        });
    }
}

#[test]
fn a_masked_integer_may_tie_with_the_end_of_its_type() {
    let twin = twin!(
        #[program(strict)]
        fn locate(a: &ArrayRef2<u8>, wet: &ArrayRef2<bool>) -> (u8, usize, usize, u8) {
            let (ny, nx) = a.dim();
            let (mut best, mut row, mut column, mut least) = (0, 99, 99, 255);
            for j in 0..ny {
                for i in 0..nx {
                    if wet[[j, i]] && a[[j, i]] >= best {
                        (best, row, column) = (a[[j, i]], j, i);
                    }
                    if wet[[j, i]] {
                        least = std::cmp::min(least, a[[j, i]]);
                    }
                }
            }
            (best, row, column, least)
        }
    );
    for (most, wet) in [(0, 0), (0, 20), (2, 20)] {
        check(twin, |locate, data, shape| {
            locate(&data.array(shape, |random| random.u8(..=most)), &data.array(shape, |random| random.u8(..) < wet))
        });
    }
}

#[test]
fn flags_and_last_values() {
    let twin = twin!(
        #[program(strict)]
        fn flags(a: &ArrayRef2<f64>, limit: f64) -> ([bool; 5], i32, [f64; 2], usize) {
            let (ny, nx) = a.dim();
            let (mut any, mut lazy, mut all, mut set, mut found) = (false, false, true, false, false);
            let (mut code, mut held, mut square, mut first) = (0, -3.0, 0.0, 0);
            for j in 0..ny {
                for i in (0..nx).rev() {
                    any |= a[[j, i]] > limit;
                    lazy = lazy || a[[j, i]] < -limit;
                    all &= a[[j, i]] < limit;
                    square = a[[j, i]] * a[[j, i]];
                    if square > limit {
                        (set, code, held) = (true, 7, a[[j, i]]);
                    }
                    if !found && a[[j, i]] > limit {
                        (found, first) = (true, j * nx + i);
                    }
                }
            }
            ([any, lazy, all, set, found], code, [held, square], first)
        }
    );
    for limit in [0.0, 0.995, 2.0] {
        check(twin, |flags, data, shape| flags(&data.field(shape), limit));
    }
}

#[test]
fn several_loops_may_update_one_maximum() {
    let twin = twin!(
        #[program(strict)]
        fn courant(u: &ArrayRef2<f32>) -> f32 {
            let (ny, nx) = u.dim();
            let mut most = 0.0f32;
            for j in 1..ny {
                for i in 0..nx {
                    most = most.max(u[[j, i]] - u[[j - 1, i]]);
                }
                for i in 0..nx {
                    most = most.max(if i > 0 { u[[j, i]] - u[[j, i - 1]] } else { 0.0 });
                }
            }
            most
        }
    );
    check(twin, |courant, data, shape| courant(&data.array(shape, |random| random.f32())));
}

#[test]
fn each_time_step_sees_its_own_finished_maximum() {
    let twin = twin!(
        #[program(strict)]
        fn normalise(u: &mut ArrayRef2<f64>, steps: usize) -> f64 {
            let (ny, nx) = u.dim();
            let mut ever = 0.0f64;
            for _ in 0..steps {
                let mut peak = 0.1f64;
                for j in 0..ny {
                    for i in 0..nx {
                        peak = peak.max(u[[j, i]].abs());
                        ever = ever.max(u[[j, i]] + 1.0);
                    }
                }
                for j in 0..ny {
                    for i in 0..nx {
                        u[[j, i]] = u[[j, i]] / peak - 0.3;
                    }
                }
            }
            ever
        }
    );
    for steps in [3, 70] {
        compare(twin, |normalise, data, shape| {
            let mut u = data.field((shape.0.min(20), shape.1.min(40)));
            (normalise(&mut u, steps), u)
        });
    }
}

/// NEMO's `stpctl`: the statement that cannot be analysed runs as written, between two optimised nests.
#[test]
fn an_opaque_statement_stops_neither_its_neighbours_nor_the_maximum() {
    let twin = twin!(
        #[program(strict)]
        fn stpctl(ssh: &mut ArrayRef2<f64>, wet: &ArrayRef2<bool>, log: &mut String) -> (f64, usize, usize) {
            let (ny, nx) = ssh.dim();
            for j in 0..ny {
                for i in 0..nx {
                    ssh[[j, i]] *= 0.5;
                }
            }
            log.push_str(&format!("{:?}", ssh.first()));
            let (mut peak, mut row, mut column) = (0.0, 0, 0);
            for j in 0..ny {
                for i in 0..nx {
                    if wet[[j, i]] && ssh[[j, i]].abs() > peak {
                        (peak, row, column) = (ssh[[j, i]].abs(), j, i);
                    }
                }
            }
            (peak, row, column)
        }
    );
    let counts = check(twin, |stpctl, data, shape| {
        let (mut ssh, mut log) = (data.field(shape), String::new());
        (stpctl(&mut ssh, &data.array(shape, |random| random.bool()), &mut log), ssh, log.into_bytes())
    });
    assert_eq!(counts.compiled, 2);
}

#[test]
#[allow(deprecated, reason = "these stay serial")]
fn what_depends_on_the_order_is_no_reduction() {
    let twin = twin!(
        #[program]
        fn running(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) -> (f64, f64, f64) {
            let (ny, nx) = a.dim();
            let (mut peak, mut total) = (0.0f64, 0.0);
            for j in 0..ny {
                for i in 0..nx {
                    peak = peak.max(a[[j, i]]);
                    out[[j, i]] = peak;
                }
            }
            for j in 0..ny {
                for i in 0..nx {
                    total += a[[j, i]];
                }
            }
            let last_in_memory = a.fold(0.0, |held, &x| if x > 0.5 { x } else { held });
            (peak, total, last_in_memory)
        }
    );
    let counts = twin.compare(&Data::new(1, Layout::Fortran), |running, data| {
        let mut out = data.field((20, 30));
        (running(&data.field((20, 30)), &mut out), out)
    });
    assert_eq!(counts.compiled, 0);
}

#[test]
fn a_location_may_be_a_tuple() {
    let locate = twin!(
        #[program]
        #[allow(deprecated)]
        fn locate(a: &ArrayRef2<f64>) -> (usize, usize) {
            let (ny, nx) = a.dim();
            let (mut peak, mut place) = (f64::MIN, (0, 0));
            for j in 0..ny {
                for i in 0..nx {
                    if a[[j, i]] > peak {
                        peak = a[[j, i]];
                        place = (j, i);
                    }
                }
            }
            place
        }
    );
    assert_eq!(locate.check(|locate, data| locate(&data.field((9, 33)))).compiled, 1);
}
