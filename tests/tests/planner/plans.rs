//! Random problems, and random ways to plan them.

use std::cell::RefCell;

use foehn::testing::{Counts, Isa, Tuning, tuned};
use foehn_tests::{Bits, Data, Layout, TARGETS, Twin};
use proptest::option::{of as maybe, weighted};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Nearly each needs a module of its own.
const CASES_ON_GPU: usize = 3;

/// Tries a program under many plans. `call` gets a shape with no empty axis, and a number of steps.
#[track_caller]
pub fn any_plan<F: Copy, B: Bits, const RANK: usize>(
    twin: Twin<F>,
    call: impl Fn(F, &mut Data, [usize; RANK], usize) -> B,
) {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let runs = RefCell::new(Vec::new());
    let inputs = (shapes(), 0..10usize, select(&Layout::ALL[..]), any::<u64>().no_shrink(), tunings());
    let outcome = TestRunner::new(config).run(&inputs, |(shape, steps, layout, seed, tuning)| {
        let data = Data::new(seed, layout);
        let targets = if runs.borrow().len() < CASES_ON_GPU { TARGETS } else { &TARGETS[..1] };
        let counts =
            tuned(tuning, || twin.compare_on(targets, &data, |version, data| call(version, data, shape, steps)));
        runs.borrow_mut().push(counts);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert_exercised(&runs.into_inner());
}

/// Equal bits prove nothing about code that never ran.
#[track_caller]
fn assert_exercised(runs: &[Counts]) {
    let percent = |test: fn(&&Counts) -> bool| 100 * runs.iter().filter(test).count() / runs.len();
    let compiled = percent(|counts| counts.compiled > 0 && counts.declined == 0);
    let (threaded, vectorised) = (percent(|counts| counts.threads > 1), percent(|counts| counts.vector_points > 0));
    assert!(compiled >= 75, "only {compiled}% of the cases ran as kernels");
    assert!(threaded > 0 && vectorised > 0, "{threaded}% of the cases used threads, and {vectorised}% vectors");
}

/// One axis may hold many vectors. The others are shorter the more of them there are.
fn shapes<const RANK: usize>() -> impl Strategy<Value = [usize; RANK]> {
    let short: usize = [20, 30, 9, 4][RANK - 1];
    (prop::array::uniform(1..=short), 0..RANK, prop_oneof![1..20usize, 1..100usize]).prop_map(
        |(mut shape, axis, long): ([usize; RANK], _, _)| {
            shape[axis] = long;
            shape
        },
    )
}

prop_compose! {
    fn tunings()(
        isa in maybe(select(Isa::available())),
        threads in weighted(0.9, 1..=7usize),
        depth in maybe(1..=9usize),
        block in maybe(1..=24isize),
        rows in maybe(1..=24isize),
        columns in maybe(1..=24isize),
        planes in maybe(1..=9isize),
        layout in maybe(0..4usize),
        realign in any::<Option<bool>>(),
        streaming in any::<Option<bool>>(),
    ) -> Tuning {
        Tuning { isa, threads, depth, block, rows, columns, planes, layout, realign, streaming }
    }
}
