//! The ways in which a table can name a neighbour.

use foehn::program;
use foehn_tests::{Data, twin};
use ndarray::prelude::*;

use crate::plans::any_plan;
use crate::{assert_vector_code, table, table_with_skips};

/// Two stages, so that a temporary is gathered too.
macro_rules! entries {
    ($($test:ident: $type:ty, $stored:expr, |$entry:ident| $is_there:expr => $index:expr;)*) => {$(
        #[test]
        fn $test() {
            let smooth = twin!(
                #[program(strict)]
                fn smooth(a: &mut ArrayRef2<f64>, table: &ArrayRef2<$type>, weights: &ArrayRef2<f64>) {
                    let (levels, count) = a.dim();
                    let mut sum = Array2::<f64>::zeros((levels, count));
                    for k in 0..levels {
                        for e in 0..count {
                            for j in 0..3 {
                                let $entry = table[[e, j]];
                                if $is_there {
                                    sum[[k, e]] += weights[[e, j]] * a[[k, $index]];
                                }
                            }
                        }
                    }
                    for k in 0..levels {
                        for e in 0..count {
                            let $entry = table[[e, 1]];
                            a[[k, e]] += if $is_there { sum[[k, $index]] } else { sum[[k, e]] };
                        }
                    }
                }
            );
            let call = |smooth: fn(&mut ArrayRef2<f64>, &ArrayRef2<$type>, &ArrayRef2<f64>), data: &mut Data, [levels, count]: [usize; 2], _| {
                let (mut a, table) = (data.field((levels, count)), table_with_skips(data, (count, 3), count));
                // A skipped slot's weight must reach no result.
                let mut weights = data.field((count, 3));
                weights.zip_mut_with(&table, |weight, &entry| *weight = if entry < 0 { f64::NAN } else { *weight });
                smooth(&mut a, &table.mapv($stored), &weights);
                assert!(a.iter().all(|value| value.is_finite()));
                a
            };
            any_plan(smooth, call);
            assert_vector_code(smooth.check(|smooth, data| call(smooth, data, [19, 150], 0)));
        }
    )*};
}

entries! {
    signed_with_minus_one_to_skip: i32, |entry| entry, |n| n >= 0 => n as usize;
    unsigned_with_the_greatest_to_skip: u32, |entry| entry as u32, |n| n != u32::MAX => n as usize;
    sizes_with_any_large_one_to_skip: usize, |entry| entry as usize, |n| n < 1 << 20 => n;
    counted_from_one_as_in_fortran: i32, |entry| entry + 1, |n| n > 0 => (n - 1) as usize;
}

#[test]
fn elements_first_and_slots_first() {
    let twin = twin!(
        #[program(strict)]
        fn curl(v: &ArrayRef2<f32>, table: &ArrayRef2<i32>, out: &mut ArrayRef2<f32>) {
            let (count, levels) = out.dim();
            let jump = Array2::from_shape_fn((count, levels), |(c, k)| {
                v[[table[[0, c]] as usize, k]] - v[[table[[1, c]] as usize, k]]
            });
            for c in 0..count {
                for k in 0..levels {
                    out[[c, k]] = jump[[c, k]] * jump[[table[[1, c]].max(0) as usize, k]];
                }
            }
        }
    );
    any_plan(twin, |curl, data, [count, levels], _| {
        let [v, mut out] = [(); 2].map(|()| data.array((count, levels), |random| random.f32()));
        curl(&v, &table(data, (count, 2), count).reversed_axes(), &mut out);
        out
    });
}

#[test]
fn neighbours_of_neighbours() {
    let twin = twin!(
        #[program(strict)]
        fn spread(vn: &mut ArrayRef2<f64>, e2c: &ArrayRef2<i32>, c2e: &ArrayRef2<i32>, weights: &ArrayRef2<f64>) {
            let (levels, edges) = vn.dim();
            let old = vn.mapv(|own| own * own);
            for k in 0..levels {
                for e in 0..edges {
                    for side in 0..2 {
                        let c = e2c[[e, side]];
                        if c >= 0 {
                            let c = c as usize;
                            vn[[k, e]] += (0..3).map(|j| weights[[c, j]] * old[[k, c2e[[c, j]] as usize]]).sum::<f64>();
                        }
                    }
                }
            }
        }
    );
    let call = |spread: fn(&mut ArrayRef2<_>, &ArrayRef2<_>, &ArrayRef2<_>, &ArrayRef2<_>),
                data: &mut Data,
                [levels, edges]: [usize; 2],
                _| {
        let (mut vn, cells) = (data.field((levels, edges)), edges / 2 + 1);
        let (e2c, c2e) = (table_with_skips(data, (edges, 2), cells), table(data, (cells, 3), edges));
        spread(&mut vn, &e2c, &c2e, &data.field((cells, 3)));
        vn
    };
    any_plan(twin, call);
    let counts = twin.check(|spread, data| call(spread, data, [19, 150], 0));
    assert_vector_code(counts);
    assert_eq!(counts.whole_temporaries, 0);
}

/// The rows before the zone hold nonsense, which nothing may look at.
#[test]
fn zones() {
    let twin = twin!(
        #[program(strict)]
        fn relax(a: &mut ArrayRef2<f64>, table: &ArrayRef2<i32>, first: usize, inner: usize) {
            let (levels, count) = a.dim();
            let mut pull = Array2::from_elem((levels, count), 0.25);
            for k in 0..levels {
                for e in first..count {
                    let gap = a[[k, table[[e, 0]] as usize]] - a[[k, e]];
                    pull[[k, e]] = if e < inner { 0.5 * gap } else { gap };
                }
            }
            for k in 0..levels {
                for e in first..count {
                    a[[k, e]] += pull[[k, table[[e, 1]] as usize]] - pull[[k, e - first]];
                }
            }
        }
    );
    any_plan(twin, |relax, data, [levels, count], steps| {
        let (mut a, mut table, first) = (data.field((levels, count)), table(data, (count, 2), count), steps.min(count));
        table.slice_mut(s![..first, ..]).fill(i32::MAX);
        relax(&mut a, &table, first, count / 2);
        a
    });
}

#[test]
fn a_table_that_the_program_makes() {
    let twin = twin!(
        #[program(strict)]
        fn follow(a: &mut ArrayRef2<f64>, table: &mut ArrayRef2<i32>) {
            let (levels, count) = a.dim();
            let old = a.to_owned();
            for e in 0..count {
                table[[e, 0]] = if old[[0, e]] > 0.0 { table[[e, 1]] } else { e as i32 };
            }
            for k in 0..levels {
                for e in 0..count {
                    a[[k, e]] -= old[[k, table[[e, 0]] as usize]];
                }
            }
        }
    );
    any_plan(twin, |follow, data, [levels, count], _| {
        let (mut a, mut table) = (data.field((levels, count)), table(data, (count, 2), count));
        follow(&mut a, &mut table);
        (a, table)
    });
}

#[test]
fn tracers_and_a_count_of_neighbours() {
    let twin = twin!(
        #[program(strict)]
        fn mix(q: &mut ArrayRef3<f64>, table: &ArrayRef2<i32>, degree: &[usize]) {
            let (tracers, levels, count) = q.dim();
            let old = q.to_owned();
            for t in 0..tracers {
                for k in 0..levels {
                    for c in 0..count {
                        for j in 0..3 {
                            if j < degree[c] {
                                q[[t, k, c]] += old[[t, k, table[[c, j]] as usize]];
                            }
                        }
                    }
                }
            }
        }
    );
    any_plan(twin, |mix, data, [tracers, levels, count], _| {
        let (mut q, mut table) = (data.field((tracers, levels, count)), table(data, (count, 3), count));
        let degree = Vec::from_iter((0..count).map(|c| c % 4));
        table.indexed_iter_mut().filter(|((c, j), _)| *j >= degree[*c]).for_each(|(_, entry)| *entry = -5);
        mix(&mut q, &table, &degree);
        q
    });
}
