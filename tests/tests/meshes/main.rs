//! Programs that read through neighbour tables have the bits of their plain functions, and run as vector code.

mod bad_input;
mod columns;
mod flat;
#[path = "../planner/plans.rs"]
mod plans;
mod schedules;
mod tables;

use foehn::testing::Counts;
use foehn_tests::Data;
use ndarray::Array2;

/// Neighbours among `targets` elements: most have about the row's own place, and a few are anywhere.
fn table(data: &mut Data, (rows, slots): (usize, usize), targets: usize) -> Array2<i32> {
    let mut table = data.array((rows, slots), |random| random.i32(0..64));
    for ((row, _), entry) in table.indexed_iter_mut() {
        let draw = *entry as usize;
        *entry = (if draw < 4 { 7919 * (row + draw) } else { row * targets / rows + draw % 5 } % targets) as i32;
    }
    table
}

/// As `table`, but some slots hold -1.
fn table_with_skips(data: &mut Data, shape: (usize, usize), targets: usize) -> Array2<i32> {
    let mut table = table(data, shape, targets);
    table.zip_mut_with(&data.field(shape), |entry, &draw| *entry = if draw < -0.7 { -1 } else { *entry });
    table
}

#[track_caller]
fn assert_vector_code(counts: Counts) {
    assert!(
        counts.compiled > 0 && counts.declined == 0 && counts.vector_points > 4 * counts.scalar_points,
        "{counts:?}"
    );
}
