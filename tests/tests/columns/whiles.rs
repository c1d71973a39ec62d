//! `while` and `loop`, with a number of trips for each lane.

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::{at_each_point, check};

/// It never ends for a negative number.
#[program]
fn root(x: f64) -> f64 {
    let mut guess = 1.0 + x;
    loop {
        let next = 0.5 * (guess + x / guess);
        if (next * next - x).abs() < 1e-9 {
            return next;
        }
        guess = next;
    }
}

#[derive(Clone, Copy)]
struct Bracket {
    low: f64,
    high: f64,
}

const HIGHEST: f64 = 2.0;

at_each_point! { a, out, k, i;
    a_masked_lane_takes_no_trip {
        if a[[k, i]] > 0.0 {
            out[[k, i]] = root(a[[k, i]]);
        }
    }
    an_element_is_carried_and_its_old_value_kept {
        let before = out[[k, i]];
        while out[[k, i]].abs() > 0.01 + a[[k, i]].abs() {
            out[[k, i]] *= -0.7;
        }
        out[[k, i]] += before;
    }
    variables_change_at_once_and_may_start_as_constants {
        let (mut x, mut y, mut trips, mut late) = (a[[k, i]], 1.0, 0, 0.0);
        while x < 20.0 && trips < 9 {
            (x, y) = (y, x + y);
            if trips > 2 {
                late += x;
            }
            trips += 1;
        }
        out[[k, i]] = x - y + late + trips as f64;
    }
    bisection_carries_a_struct {
        let mut bracket = Bracket { low: 0.0, high: HIGHEST };
        while bracket.high - bracket.low > 1e-3 + a[[k, i]].abs() {
            let middle = 0.5 * (bracket.low + bracket.high);
            if middle * middle > 1.0 + out[[k, i]] {
                bracket.high = middle;
                continue;
            }
            bracket = Bracket { low: middle, ..bracket };
        }
        out[[k, i]] = bracket.low;
    }
    loops_nest_and_leave_each_other {
        let (mut x, mut total) = (a[[k, i]].abs() + 0.01, 0.0);
        let (ended, trips) = 'outer: loop {
            let mut y = x;
            while y < 1.0 {
                y *= 3.0;
                total += y;
                if total > 6.0 {
                    break 'outer (y, 1);
                }
            }
            x += root(y) - 0.8;
            if x > 1.5 {
                break (-x, 2);
            }
        };
        out[[k, i]] = ended * trips as f64 + total;
    }
    a_trip_may_leave_the_point {
        'point: {
            let mut x = a[[k, i]];
            while x.abs() < 0.5 {
                if x == 0.0 {
                    break 'point;
                }
                x *= 2.0;
            }
            out[[k, i]] = x;
        }
    }
    counters_step_in_every_trip_or_only_in_some {
        let (mut x, mut down, mut own, mut odd, mut late) = (a[[k, i]].abs(), 40, i, 0, 0);
        while down > 0 {
            (down, own) = (down - 3, own + 2);
            x += 0.2;
            if x > 1.3 {
                break;
            } else if x < 0.5 {
                continue;
            }
            odd += own % 2;
            late += 1;
        }
        out[[k, i]] = x + (down + 100 * late) as f64 + 0.001 * (own * odd) as f64;
    }
    a_loop_may_be_switched_off_at_an_edge {
        out[[k, i]] = if k > 0 { root(a[[k - 1, i]].abs() + 0.1) } else { 0.0 };
    }
}

#[test]
fn a_search_finds_each_columns_level() {
    let twin = twin!(
        #[program(strict)]
        fn interpolate(height: &ArrayRef2<f64>, wanted: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
            let (levels, cells) = height.dim();
            for i in 0..cells {
                let mut k = 0;
                while k + 1 < levels && height[[k, i]] < wanted[i] {
                    k += 1;
                }
                out[i] = height[[k, i]] - height[[k.saturating_sub(1), i]];
            }
        }
    );
    check(twin, |interpolate, data, shape| {
        let mut out = data.field(shape[1]);
        interpolate(&data.field(shape), &data.field(shape[1]), &mut out);
        out
    });
}

#[test]
fn a_scan_takes_substeps() {
    let twin = twin!(
        #[program(strict)]
        fn drain(q: &mut ArrayRef2<f64>) {
            let (levels, cells) = q.dim();
            for i in 0..cells {
                let mut flux = 0.0;
                'levels: for k in (0..levels).rev() {
                    q[[k, i]] += flux;
                    flux = 0.0;
                    while q[[k, i]] > 0.3 {
                        flux += 0.25 * q[[k, i]];
                        q[[k, i]] *= 0.75;
                        if flux > 2.0 {
                            break 'levels;
                        }
                    }
                }
            }
        }
    );
    check(twin, |drain, data, shape| {
        let mut q = data.field(shape);
        drain(&mut q);
        q
    });
}

/// At the edges, where the user's code does not run it, the loop would never end.
#[test]
fn a_loop_is_not_recomputed_beyond_its_nest() {
    let twin = twin!(
        #[program(strict)]
        fn run(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) -> f64 {
            let (levels, cells) = a.dim();
            let mut roots = Array2::zeros((levels, cells));
            for k in 1..levels {
                for i in 0..cells {
                    roots[[k, i]] = root(a[[k, i]]);
                }
            }
            let mut peak = 0f64;
            for k in 0..levels {
                for i in 0..cells {
                    out[[k, i]] = roots[[k, i]];
                    peak = peak.max(root(2.0 + a[[k, i]]));
                }
            }
            peak
        }
    );
    check(twin, |run, data, shape| {
        let (mut a, mut out) = (data.array(shape, |random| 0.1 + random.f64()), data.field(shape));
        a.row_mut(0).fill(-1.0);
        (run(&a, &mut out), out)
    });
}
