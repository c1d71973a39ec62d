//! What happens along the levels of a mesh.

use std::mem;

use foehn::program;
use foehn_tests::{Data, twin};
use ndarray::prelude::*;

use crate::plans::any_plan;
use crate::{assert_vector_code, table};

#[test]
fn level_offsets_from_data() {
    let twin = twin!(
        #[program(strict)]
        fn slant(p: &mut ArrayRef2<f64>, table: &ArrayRef2<i32>, offsets: &ArrayRef3<i32>) {
            let (levels, count) = p.dim();
            let squares = p.mapv(|own| own * own);
            for k in 0..levels {
                for e in 0..count {
                    let [a, b] =
                        [0, 1].map(|j| squares[[(k as i32 + offsets[[k, e, j]]) as usize, table[[e, j]] as usize]]);
                    p[[k, e]] += a - b;
                }
            }
        }
    );
    any_plan(twin, |slant, data, [levels, count], _| {
        let mut offsets = data.array((levels, count, 2), |random| random.i32(0..levels as i32));
        offsets.indexed_iter_mut().for_each(|((k, ..), level)| *level -= k as i32);
        let mut p = data.field((levels, count));
        slant(&mut p, &table(data, (count, 2), count), &offsets);
        p
    });
}

/// The stencils run along the levels and the scans along the elements, so some arrays are needed both ways.
#[test]
fn scans_between_stencils_in_a_time_loop() {
    let twin = twin!(
        #[program(strict)]
        fn settle(now: &mut Array2<f64>, new: &mut Array2<f64>, table: &ArrayRef2<i32>, steps: usize) -> (f64, f64) {
            let (levels, count) = now.dim();
            let mut peak: f64 = 0.0;
            for _ in 0..steps {
                let mut flux = Array2::<f64>::zeros((levels + 1, count));
                for k in 0..levels {
                    for c in 0..count {
                        flux[[k + 1, c]] = now[[k, table[[c, 0]] as usize]] - now[[k, table[[c, 1]] as usize]];
                    }
                }
                for k in (0..levels).rev() {
                    for c in 0..count {
                        flux[[k, c]] = 0.5 * (flux[[k, c]] + flux[[k + 1, c]]) - 0.1 * now[[k, c]];
                    }
                }
                for k in 0..levels {
                    for c in 0..count {
                        new[[k, c]] = now[[k, c]] + flux[[k + 1, c]] - flux[[k, table[[c, 1]] as usize]];
                        peak = peak.max(new[[k, c]].abs());
                    }
                }
                mem::swap(now, new);
            }
            (peak, now[[0, 0]])
        }
    );
    let call =
        |settle: fn(&mut _, &mut _, &ArrayRef2<_>, _) -> _, data: &mut Data, [levels, count]: [usize; 2], steps| {
            let [mut now, mut new] = [(); 2].map(|()| data.field((levels, count)));
            let results: (f64, f64) = settle(&mut now, &mut new, &table(data, (count, 2), count), steps + 1);
            (now, new, results)
        };
    any_plan(twin, call);
    assert_vector_code(twin.check(|settle, data| call(settle, data, [19, 160], 4)));
}

#[test]
fn a_maximum_that_a_later_stage_uses() {
    let twin = twin!(
        #[program(strict)]
        fn normalise(a: &mut ArrayRef2<f64>, table: &ArrayRef2<i32>) {
            let (levels, count) = a.dim();
            let profile = Array1::from_shape_fn(levels, |k| 1.0 + k as f64);
            let other = Array2::from_shape_fn((levels, count), |(k, c)| profile[k] * a[[k, table[[c, 0]] as usize]]);
            let mut peak: f64 = 1.0;
            for k in 0..levels {
                for c in 0..count {
                    peak = peak.max(other[[k, table[[c, 1]] as usize]].abs());
                }
            }
            for k in 0..levels {
                for c in 0..count {
                    a[[k, c]] += other[[k, c]] / peak;
                }
            }
        }
    );
    any_plan(twin, |normalise, data, [levels, count], _| {
        let mut a = data.field((levels, count));
        normalise(&mut a, &table(data, (count, 2), count));
        a
    });
}

/// Below the floor the table holds nonsense for dry columns, and the costly arm makes this a body with branches.
#[test]
fn columns_of_their_own_depth() {
    let twin = twin!(
        #[program(strict)]
        fn ocean(a: &mut ArrayRef2<f64>, table: &ArrayRef2<i32>, depth: &[usize]) {
            let (levels, count) = a.dim();
            let mut inflow = Array2::zeros((levels, count));
            for c in 0..count {
                for k in 0..depth[c] {
                    inflow[[k, c]] = a[[k, table[[c, 0]] as usize]];
                }
            }
            for k in 0..levels {
                for c in 0..count {
                    let x: f64 = inflow[[k, table[[c, 1]] as usize]];
                    if x > 0.5 {
                        a[[k, c]] = (1..=12).fold(x, |sum, n| (sum + n as f64).sqrt() / x);
                    }
                }
            }
        }
    );
    any_plan(twin, |ocean, data, [levels, count], _| {
        let (mut a, mut table) = (data.field((levels, count)), table(data, (count, 2), count));
        let depth = Vec::from_iter((0..count).map(|c| 3 * c % (levels + 1)));
        (0..count).filter(|&c| depth[c] == 0).for_each(|c| table[[c, 0]] = -1);
        ocean(&mut a, &table, &depth);
        a
    });
}
