//! Control flow runs as written, and the nests within it are compiled.

use foehn::program;
use foehn::testing::Counts;
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;

use crate::{cases, check};

#[track_caller]
fn assert_compiled(counts: Counts, regions: usize) {
    assert!(counts.compiled >= regions && counts.declined == 0, "{counts:?}");
}

#[test]
fn a_loop_runs_until_it_converges() {
    let counts = check(twin!(
        #[program(strict)]
        fn relax(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
            let (mut change, mut steps) = (1.0_f64, 0);
            while change > 1e-6 {
                let old = out.to_owned();
                change = 0.0;
                for i in 1..a.len() - 1 {
                    out[i] = 0.25 * (old[i - 1] + old[i + 1]) + a[i];
                    change = change.max((out[i] - old[i]).abs());
                }
                steps += 1;
            }
            steps
        }
    ));
    assert_compiled(counts, 10);
}

#[test]
fn a_time_loop_is_left_by_return_or_question_mark() {
    let grow = twin!(
        #[program(strict)]
        fn grow(a: &mut ArrayRef1<f64>, limit: f64, mut fuel: usize) -> Option<usize> {
            loop {
                fuel = fuel.checked_sub(1)?;
                let mut peak = 0.0_f64;
                for i in 0..a.len() {
                    a[i] *= 2.0;
                    peak = peak.max(a[i]);
                }
                if peak > limit {
                    return Some(fuel);
                }
                a.mapv_inplace(|x| x + 0.1);
            }
        }
    );
    for limit in [10.0, 1e9] {
        let counts = grow.check(|grow, data| {
            let mut a = data.field(37);
            (Vec::from_iter(grow(&mut a, limit, 8)), a)
        });
        assert_compiled(counts, 4);
    }
}

#[test]
fn a_v_cycle_recurses_over_its_levels() {
    let cycle = twin!(
        #[program(strict)]
        fn cycle(u: &mut ArrayRef1<f64>, f: &ArrayRef1<f64>) {
            let n = u.len();
            let old = u.to_owned();
            for i in 1..n - 1 {
                u[i] = (old[i - 1] + old[i] + old[i + 1] + f[i]) / 3.0;
            }
            if n <= 5 {
                return;
            }
            let (mut error, mut residual) = (Array1::<f64>::zeros(n / 2 + 1), Array1::<f64>::zeros(n / 2 + 1));
            for i in 1..n / 2 {
                residual[i] = 4.0 * (f[2 * i] + u[2 * i - 1] - 2.0 * u[2 * i] + u[2 * i + 1]);
            }
            cycle(&mut error, &residual);
            for i in 1..n - 1 {
                u[i] += 0.5 * (error[i / 2] + error[(i + 1) / 2]);
            }
        }
    );
    let counts = cycle.check(|cycle, data| {
        let mut u = data.field(65);
        cycle(&mut u, &data.field(65));
        u
    });
    assert_compiled(counts, 5 + 2 * 4);
}

#[test]
fn sources_in_a_time_loop_need_no_plan_for_each_step() {
    let force = twin!(
        #[program(strict)]
        #[allow(unused_labels)]
        fn force(u: &mut ArrayRef2<f64>, source: &ArrayRef1<f64>, forcing: &ArrayRef3<f64>, places: &[[usize; 2]]) {
            let (ny, nx) = u.dim();
            for t in 0..source.len() {
                let old = u.to_owned();
                for j in 1..ny {
                    for i in 1..nx {
                        u[[j, i]] = 0.5 * (old[[j - 1, i]] + old[[j, i - 1]]) + source[t] * forcing[[t, j, i]];
                    }
                }
                'serial: for s in 0..places.len() {
                    u[places[s]] += source[t];
                }
                u[[3, 4]] += source[t];
            }
        }
    );
    // Each run has a shape of its own, so that it finds no plans from the other.
    let [few, many] = [(4, 20), (40, 21)].map(|(steps, ny)| {
        let counts = force.compare(&Data::new(1, Layout::C), |force, data| {
            let mut u = data.field((ny, 37));
            force(&mut u, &data.field(steps), &data.field((steps, ny, 37)), &[[2, 2], [7, 9], [2, 2]]);
            u
        });
        assert_compiled(counts, 1);
        counts.plans
    });
    assert!(many <= few, "{few} plans for 4 steps, and {many} for 40");
}

#[test]
fn a_final_expression_is_compiled() {
    let counts = check(twin!(
        #[program(strict)]
        fn blend(a: &ArrayRef1<f64>, b: &mut ArrayRef1<f64>) -> Array1<f64> {
            &a.view() * 0.5 + &b.view()
        }
    ));
    assert_compiled(counts, 1);

    #[program(strict)]
    fn inner(a: &Array1<f64>, b: &Array1<f64>) -> f64 {
        (a * b).sum()
    }
    let (a, b) = (Array1::range(0.0, 100.0, 1.0), Array1::from_elem(100, 2.0));
    assert_compiled(foehn::testing::counted(|| assert_eq!(inner(&a, &b), 9900.0)), 1);
}

cases! {
    #[program(strict)]
    fn a_sort_of_a_few_neighbours(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 2..a.len() - 2 {
            let mut near: [f64; 5] = std::array::from_fn(|n| a[i + n - 2]);
            for pass in 0..5 {
                for n in 0..4 - pass {
                    if near[n] > near[n + 1] {
                        near.swap(n, n + 1);
                    }
                }
            }
            let (mut low, mut high) = (near[2], a[i]);
            if low > high {
                std::mem::swap(&mut low, &mut high);
            }
            out[i] = high - 0.5 * low;
        }
    }

    #[program(strict)]
    fn an_empty_loop_still_decides_a_type(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let mut tenth = 0.1;
            for _ in 3..3 {
                tenth += a[i] as f32;
            }
            out[i] = tenth as f64;
        }
    }

    #[program(strict)]
    fn functions_in_the_body(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        const HALF: f64 = 0.5;
        fn least(a: f64, b: f64) -> f64 {
            if a * b <= 0.0 {
                return 0.0;
            }
            if a.abs() < b.abs() { a } else { b }
        }
        let b = 2.0;
        for i in 1..a.len() - 1 {
            out[i] = b * slope(a, i);
        }
        #[inline]
        fn slope(q: &ArrayRef1<f64>, i: usize) -> f64 {
            HALF * least(q[i] - q[i - 1], q[i + 1] - q[i])
        }
        let least = |a: f64, _: f64| a;
        for i in 0..a.len() {
            out[i] += least(a[i], 0.0);
        }
    }
}
