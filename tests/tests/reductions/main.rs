//! Reductions run in parallel, store nothing whole, and give the plain function's bits however the work is cut.

#![allow(clippy::needless_range_loop, reason = "programs are written as loops over indices")]

mod exact;
mod extremes;
mod integers;
mod sums;

use foehn::testing::{Counts, Isa, Tuning, tuned};
use foehn_tests::{Bits, Data, Layout, Twin};

const SHAPES: [(usize, usize); 6] = [(0, 4), (1, 1), (3, 2), (9, 33), (40, 70), (3, 1100)];

/// Compares the versions at every shape, in every layout, and under plans of all kinds. Says what the program did on
/// three threads in C order, at a middling shape.
#[track_caller]
fn compare<F: Copy, B: Bits>(twin: Twin<F>, call: impl Fn(F, &mut Data, (usize, usize)) -> B) -> Counts {
    let run = |shape, layout, seed, tuning| {
        let counts =
            twin.compare(&Data::new(seed, layout), |version, data| tuned(tuning, || call(version, data, shape)));
        assert!(shape.0 < 3 || counts.compiled > 0 && counts.declined == 0, "{shape:?}, {tuning:?}: {counts:?}");
        counts
    };
    let isas = Isa::available();
    for (number, (shape, layout)) in
        SHAPES.iter().flat_map(|&shape| Layout::ALL.map(|layout| (shape, layout))).enumerate()
    {
        let tuning = Tuning {
            isa: Some(isas[number % isas.len()]),
            threads: Some(1 + number % 4),
            block: [None, Some(5), None, Some(16), None][number % 5],
            planes: (number % 2 == 1).then_some(2),
            layout: (number % 3 == 1).then_some(number / 3),
            realign: Some(number % 11 == 0),
            ..Tuning::default()
        };
        run(shape, layout, number as u64, tuning);
    }
    run((40, 70), Layout::C, 0, Tuning { threads: Some(3), ..Tuning::default() })
}

/// As `compare`, for a program that should share its work, vectorise, and keep its temporaries in windows.
#[track_caller]
fn check<F: Copy, B: Bits>(twin: Twin<F>, call: impl Fn(F, &mut Data, (usize, usize)) -> B) -> Counts {
    let counts = compare(twin, call);
    assert!(counts.threads == 3 && counts.whole_temporaries == 0 && counts.scalar_points < 100, "{counts:?}");
    counts
}
