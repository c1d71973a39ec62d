//! Meshes without levels.

use foehn::program;
use foehn::testing::{Counts, Tuning, tuned};
use foehn_tests::{Data, Layout, Twin, catch, twin};
use ndarray::prelude::*;

use crate::plans::any_plan;
use crate::{table, table_with_skips};

type Waves = fn(&ArrayRef2<i32>, &ArrayRef2<i32>, &ArrayRef2<f64>, &mut ArrayRef1<f64>, usize) -> f64;

/// Two stages of a Runge-Kutta method, whose temporaries can take turns.
fn waves() -> Twin<Waves> {
    twin!(
        #[program(strict)]
        fn waves(
            c2e: &ArrayRef2<i32>,
            e2c: &ArrayRef2<i32>,
            weights: &ArrayRef2<f64>,
            h: &mut ArrayRef1<f64>,
            steps: usize,
        ) -> f64 {
            let (cells, edges) = (c2e.nrows(), e2c.nrows());
            let slope = |h: &ArrayRef1<f64>, e: usize| h[e2c[[e, 1]] as usize] - h[e2c[[e, 0]] as usize];
            let inflow = |flux: &ArrayRef1<f64>, c: usize| -> f64 {
                (0..3).map(|j| weights[[c, j]] * flux[c2e[[c, j]] as usize]).sum()
            };
            let mut steepest = 0.0_f64;
            for _ in 0..steps {
                let flux = Array1::from_shape_fn(edges, |e| slope(h, e));
                let rate = Array1::from_shape_fn(cells, |c| inflow(&flux, c));
                let half = &*h + 0.05 * &rate;
                let later_flux = Array1::from_shape_fn(edges, |e| slope(&half, e));
                for c in 0..cells {
                    h[c] += 0.1 * inflow(&later_flux, c);
                }
                for e in 0..edges {
                    steepest = steepest.max(later_flux[e].abs());
                }
            }
            steepest
        }
    )
}

#[test]
fn any_plan_gives_the_same_bits() {
    any_plan(waves(), |waves, data, [cells, edges], steps| {
        let (c2e, e2c) = (table(data, (cells, 3), edges), table(data, (edges, 2), cells));
        let mut h = data.field(cells);
        (waves(&c2e, &e2c, &data.field((cells, 3)), &mut h, steps), h)
    });
}

#[test]
fn skip_values_counts_chains_and_zones() {
    let twin = twin!(
        #[program(strict)]
        fn mix(near: &ArrayRef2<i32>, some: &ArrayRef2<i32>, counts: &ArrayRef1<usize>, a: &mut ArrayRef1<f64>) {
            let count = a.len();
            let mut far = Array1::<f64>::zeros(count);
            for c in 1..count {
                far[c] = a[near[[near[[c, 0]] as usize, 1]] as usize] - a[near[[c - 1, 1]] as usize];
            }
            let mut sum = Array1::<f64>::zeros(count);
            for c in 0..count {
                for j in 0..3 {
                    if some[[c, j]] >= 0 {
                        sum[c] += far[some[[c, j]] as usize];
                    }
                }
                for j in 0..2 {
                    if j < counts[c] {
                        sum[c] -= far[near[[c, j]] as usize];
                    }
                }
            }
            a.scaled_add(0.5, &sum);
        }
    );
    any_plan(twin, |mix, data, [count], _| {
        let (near, some) = (table(data, (count, 2), count), table_with_skips(data, (count, 3), count));
        let (counts, mut a) = (data.array(count, |random| random.usize(0..3)), data.field(count));
        mix(&near, &some, &counts, &mut a);
        a
    });
}

const CELLS: usize = 20_000;

fn ring(slots: usize) -> Array2<i32> {
    Array2::from_shape_fn((CELLS, slots), |(c, j)| ((c + CELLS - 3 + 5 * j) % CELLS) as i32)
}

fn on_four_threads(c2e: &ArrayRef2<i32>, e2c: &ArrayRef2<i32>) -> Counts {
    tuned(Tuning { threads: Some(4), ..Tuning::default() }, || {
        waves().compare(&Data::new(1, Layout::C), |waves, data| {
            let mut h = data.field(CELLS);
            (waves(c2e, e2c, &data.field((CELLS, 3)), &mut h, 1), h)
        })
    })
}

#[test]
fn a_step_is_one_pass_of_unchecked_code_in_which_five_temporaries_share_three_arrays() {
    let slots_first = |slots| ring(slots).t().as_standard_layout().into_owned().reversed_axes();
    for counts in [on_four_threads(&ring(3), &ring(2)), on_four_threads(&slots_first(3), &slots_first(2))] {
        assert_eq!((counts.segments, counts.whole_temporaries, counts.pointwise_points), (1, 3, 4 * CELLS));
        assert!(10 * 4 * counts.critical_work < 12 * counts.work, "{counts:?}");
    }
}

#[test]
fn the_report_says_that_temporaries_share_memory() {
    let (_, report) = foehn::explain(|| on_four_threads(&ring(3), &ring(2)));
    assert!(report.to_string().contains("in memory that temporaries take in turn"), "{report}");
}

#[test]
fn a_bad_entry_panics_whether_or_not_the_plan_was_made_for_good_ones() {
    for (entry, is_planned) in [(-1, false), (CELLS as i32, true)] {
        // Each thread has its own plans.
        let work = move || {
            let mut c2e = ring(3);
            if is_planned {
                on_four_threads(&c2e, &ring(2));
            }
            c2e[[777, 2]] = entry;
            let (weights, mut h) = (Array2::ones((CELLS, 3)), Array1::zeros(CELLS));
            let call = || catch(|| (waves().compiled)(&c2e, &ring(2), &weights, &mut h, 1));
            tuned(Tuning { threads: Some(4), ..Tuning::default() }, call).unwrap_err()
        };
        let message = std::thread::spawn(work).join().unwrap();
        assert!(
            message.contains("`flux`") && message.ends_with(&format!("row 777 of `c2e` holds {entry}")),
            "{message}"
        );
    }
}

#[test]
fn iterators_over_a_count_for_each_row() {
    let twin = twin!(
        #[program(strict)]
        fn gather(near: &ArrayRef2<i32>, counts: &ArrayRef1<usize>, a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
            for c in 0..out.len() {
                let at = |j: usize| a[near[[c, j]] as usize];
                let sum: f64 = (0..counts[c]).map(at).sum();
                let rising = (1..counts[c]).filter(|&j| at(j) > at(j - 1)).count();
                let horner = (0..counts[c]).rev().fold(0.0, |total, j| 0.5 * total + at(j));
                out[c] = sum + horner * rising as f64;
            }
        }
    );
    type Gather = fn(&ArrayRef2<i32>, &ArrayRef1<usize>, &ArrayRef1<f64>, &mut ArrayRef1<f64>);
    let call = |most: usize| {
        move |gather: Gather, data: &mut Data, [count]: [usize; 1], _| {
            let (near, counts) = (table(data, (count, 4), count), data.array(count, |random| random.usize(0..=most)));
            let mut out = data.field(count);
            gather(&near, &counts, &data.field(count), &mut out);
            out
        }
    };
    any_plan(twin, call(4));
    assert!(catch(|| call(5)(twin.compiled, &mut Data::new(1, Layout::C), [50], 0)).is_err());
}

#[test]
fn two_values_for_each_element_in_one_vector() {
    let twin = twin!(
        #[program(strict)]
        fn blend(e2c: &ArrayRef2<i32>, h: &ArrayRef1<f64>, weights: &ArrayRef1<f64>) -> Array1<f64> {
            Array1::from_shape_fn(e2c.nrows(), |e| {
                weights[2 * e] * h[e2c[[e, 0]] as usize] - weights[2 * e + 1] * h[e2c[[e, 1]] as usize]
            })
        }
    );
    twin.check(|blend, data| blend(&table(data, (90, 2), 60), &data.field(60), &data.field(180)));
}
