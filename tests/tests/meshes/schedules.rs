//! The plan follows the tables, and notices when they change.

use foehn::program;
use foehn::testing::{Counts, Tuning, tuned};
use foehn_tests::{Data, Layout, Twin, twin};
use ndarray::prelude::*;

use crate::table;

type Diffusion = fn(&mut ArrayRef2<f64>, &ArrayRef2<i32>);

fn biharmonic() -> Twin<Diffusion> {
    twin!(
        #[program(strict)]
        fn biharmonic(a: &mut ArrayRef2<f64>, table: &ArrayRef2<i32>) {
            let (levels, count) = a.dim();
            let lap = Array2::from_shape_fn((levels, count), |(k, c)| {
                a[[k, table[[c, 0]] as usize]] + a[[k, table[[c, 1]] as usize]] - 2.0 * a[[k, c]]
            });
            for k in 0..levels {
                for c in 0..count {
                    a[[k, c]] -=
                        lap[[k, table[[c, 0]] as usize]] + lap[[k, table[[c, 1]] as usize]] - 2.0 * lap[[k, c]];
                }
            }
        }
    )
}

fn on_threads(threads: usize, layout: Layout, levels: usize, table: &Array2<i32>) -> Counts {
    tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || {
        biharmonic().compare(&Data::new(1, layout), |biharmonic, data| {
            let mut a = data.field((levels, table.nrows()));
            biharmonic(&mut a, table);
            a
        })
    })
}

#[test]
fn a_mesh_in_good_order_needs_little_scratch_and_keeps_its_threads_busy() {
    let (levels, count) = (16, 8000);
    let ring = Array2::from_shape_fn((count, 2), |(c, j)| ((c + count - 3 + 7 * j) % count) as i32);
    for (threads, layout) in [(1, Layout::C), (4, Layout::C), (4, Layout::Fortran)] {
        let counts = on_threads(threads, layout, levels, &ring);
        assert_eq!((counts.segments, counts.whole_temporaries, counts.scalar_points), (1, 0, 0));
        assert!(counts.scratch_bytes < levels * count * size_of::<f64>() / 4, "{counts:?}");
        assert!(10 * threads * counts.critical_work < 11 * counts.work, "{counts:?}");
    }
}

#[test]
fn a_table_that_changes_in_place_is_planned_for_only_once_more() {
    let mut table = table(&mut Data::new(2, Layout::C), (300, 2), 300);
    let mut plans = Vec::new();
    for call in 0..5 {
        if call >= 2 {
            table[[299 - call, 1]] = 3 * call as i32;
        }
        let counts = on_threads(3, Layout::Fortran, 9, &table);
        assert_eq!((counts.compiled, counts.threads), (1, 3));
        plans.push(counts.plans);
    }
    assert_eq!(plans, [1, 0, 1, 0, 0]);
}
