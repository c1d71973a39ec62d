//! Runs the two versions of a program at several shapes, layouts and tunings, and compares them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use foehn::Target;
use foehn::testing::{Isa, Tuning, counted, tuned};
use ndarray::prelude::*;
use serde::{Deserialize, Serialize};

use crate::buffer::Layout;
use crate::data::{Data, Output, Trial, Values};

pub const TRIALS: usize = 7;
const TUNINGS_PER_TRIAL: usize = 2;

pub struct Setup {
    pub seed: u64,
    pub rank: usize,
    /// Whether `0.0` and `-0.0` count as different. They cannot in a program that takes a maximum.
    pub signed_zeros: bool,
    /// Whether it uses foehn's own sums or maths, so that the oracle is `Target::Plain`.
    pub departs: bool,
}

/// Calls a program on the data, and gives what it returns.
pub type Version = fn(&mut Data) -> Vec<f64>;

pub struct Twin {
    pub setup: Setup,
    pub plain: Version,
    pub compiled: Version,
    pub checks_overflow: bool,
}

/// How much a program tested.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Coverage {
    /// Trials in which both versions panicked, so that no bits were compared.
    pub panics: usize,
    pub optimised: bool,
    pub vectorised: bool,
    pub distributed: bool,
}

/// The outputs of a call, or the message that it panicked with.
type Outcome = Result<Vec<Output>, String>;

impl Twin {
    /// An error has the symptom on its first line, and then the details.
    pub fn check(&self) -> Result<Coverage, String> {
        let (rng, mut coverage) = (&mut Rng::with_seed(self.setup.seed), Coverage::default());
        let oracle = if self.setup.departs { self.compiled } else { self.plain };
        for trial in trials(rng, self.setup.rank, self.checks_overflow) {
            let data = Data::new(rng, &trial);
            let expected = foehn::on(Target::Plain, || outcome(oracle, &data));
            coverage.panics += usize::from(expected.is_err());
            let on_gpu = cfg!(feature = "cuda").then_some(Target::Cuda);
            for target in [Target::Cpu; TUNINGS_PER_TRIAL].into_iter().chain(on_gpu) {
                let (tuning, mut difference) = (tuning(rng), None);
                let counts = counted(|| {
                    let actual = foehn::on(target, || tuned(tuning, || outcome(self.compiled, &data)));
                    difference = self.difference(&expected, &actual);
                });
                if let Some(difference) = difference {
                    return Err(format!("{difference}\n{trial:?}\n{target:?}, {tuning:?}"));
                }
                coverage.optimised |= counts.compiled > 0;
                coverage.vectorised |= counts.vector_points > 0;
            }
            #[cfg(feature = "mpi")]
            {
                let (seed, tuning, mut actual) = (rng.u32(..).into(), tuning(rng), Ok(Vec::new()));
                let work = || actual = tuned(tuning, || outcome(self.compiled, &data));
                coverage.distributed |= foehn::testing::on_random_ranks(seed, work) > 0;
                if let Some(difference) = self.difference(&expected, &actual) {
                    return Err(format!("{difference}\n{trial:?}\non ranks from the seed {seed}, {tuning:?}"));
                }
            }
        }
        Ok(coverage)
    }

    fn difference(&self, expected: &Outcome, actual: &Outcome) -> Option<String> {
        let same = |x: f64, y: f64| {
            x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan() || x == y && !self.setup.signed_zeros
        };
        let differing = |((name, expected), (_, actual)): (&Output, &Output)| {
            if expected.shape() != actual.shape() {
                return Some(format!("{name} has {} numbers, not {}", actual.len(), expected.len()));
            }
            let (place, (x, y)) = expected.iter().zip(actual).enumerate().find(|(_, (x, y))| !same(**x, **y))?;
            Some(format!("element {place} of {name} is {y:?}, not {x:?}"))
        };
        match (expected, actual) {
            (Err(_), Err(_)) => None,
            (Ok(_), Err(message)) => Some(format!("panics only when compiled\n{message}")),
            (Err(message), Ok(_)) => Some(format!("panics only when plain\n{message}")),
            (Ok(expected), Ok(actual)) => {
                expected.iter().zip(actual).find_map(differing).map(|detail| format!("gives other bits\n{detail}"))
            }
        }
    }
}

fn outcome(version: Version, data: &Data) -> Outcome {
    let mut data = data.clone();
    let returned = catch_unwind(AssertUnwindSafe(|| version(&mut data))).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        text.unwrap_or_default().to_owned()
    })?;
    Ok(data.outputs().chain([("the result", Array1::from(returned).into_dyn())]).collect())
}

/// Small shapes, since unoptimised indexing is slow. The long axes are long enough for vector code.
fn trials(rng: &mut Rng, rank: usize, checks_overflow: bool) -> [Trial; TRIALS] {
    // Without overflow checks, `1..n - 2` can be all but endless.
    let least = if checks_overflow { 0 } else { 2 };
    let (short, long) = (3..=[12, 9, 5, 3][rank - 1], 18..=[90, 44, 38, 22][rank - 1]);
    let any_axis = rng.usize(..rank);
    [
        (least..=2, None, Layout::C),
        (2..=3, None, Layout::Fortran),
        (short.clone(), None, Layout::Mixed),
        (5..=[16, 12, 7, 5][rank - 1], None, Layout::C),
        (short.clone(), Some(rank - 1), Layout::C),
        (short.clone(), Some(0), Layout::Fortran),
        (short, Some(any_axis), Layout::Mixed),
    ]
    .map(|(extents, long_axis, layout)| Trial {
        shape: (0..rank)
            .map(|axis| rng.usize(if long_axis == Some(axis) { &long } else { &extents }.clone()))
            .collect(),
        layout,
        values: [Values::Smooth, Values::Smooth, Values::Coarse, Values::Special][rng.usize(..4)],
        ragged: rng.u8(..10) == 0,
    })
}

fn tuning(rng: &mut Rng) -> Tuning {
    fn sometimes<T>(rng: &mut Rng, choices: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> Option<T> {
        rng.choice(choices).filter(|_| rng.u8(..3) > 0)
    }
    Tuning {
        isa: sometimes(rng, Isa::available()),
        threads: sometimes(rng, 1..5),
        depth: sometimes(rng, 1..5),
        block: sometimes(rng, [1, 2, 3, 5, 8, 17, 32]),
        planes: sometimes(rng, 1..4),
        layout: sometimes(rng, 0..4),
        realign: sometimes(rng, [false, true]),
        streaming: sometimes(rng, [false, true]),
        rows: sometimes(rng, [1, 3, 8]),
        columns: sometimes(rng, [1, 5, 16]),
    }
}
