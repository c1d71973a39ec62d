//! A function in two versions, and their comparison.

use std::panic::{AssertUnwindSafe, catch_unwind};

use foehn::testing::{Counts, Tuning, counted, tuned};
use foehn::{Target, on};

use crate::{Bits, Data, Layout, assert_same_bits};

/// Those that run kernels in this build.
pub const TARGETS: &[Target] = if cfg!(feature = "cuda") { &[Target::Cpu, Target::Cuda] } else { &[Target::Cpu] };

/// Builds a function both with and without its first attribute, and gives a [`Twin`] of pointers to them.
#[macro_export]
macro_rules! twin {
    (#[$($program:tt)*] $(#[$other:meta])* fn $name:ident $($rest:tt)*) => {{
        let plain = { $(#[$other])* fn $name $($rest)* $name };
        let compiled = { #[$($program)*] $(#[$other])* fn $name $($rest)* $name };
        // An array coerces both to one type of pointer.
        let [plain, compiled] = [plain, compiled];
        $crate::Twin { plain, compiled }
    }};
}

/// One function, as plain Rust and as a program.
#[derive(Clone, Copy)]
pub struct Twin<F> {
    pub plain: F,
    pub compiled: F,
}

impl<F: Copy> Twin<F> {
    /// Asserts that `call` gives the same bits with either version, on the same data. Says what the program did on the CPU.
    #[track_caller]
    pub fn compare<B: Bits>(&self, data: &Data, call: impl Fn(F, &mut Data) -> B) -> Counts {
        self.compare_on(TARGETS, data, call)
    }

    /// Says what the program did on the first of the targets.
    #[track_caller]
    pub fn compare_on<B: Bits>(&self, targets: &[Target], data: &Data, call: impl Fn(F, &mut Data) -> B) -> Counts {
        let (plain, mut all) = (call(self.plain, &mut data.clone()).bits(), Vec::new());
        for &target in targets {
            let mut compiled = Vec::new();
            let counts = counted(|| compiled = on(target, || call(self.compiled, &mut data.clone()).bits()));
            assert_same_bits(plain.clone(), compiled, &format!("{target:?}, {data:?}, {counts:?}"));
            all.push(counts);
        }
        // Ranks take long to plan, so they get a sixth of the cases.
        #[cfg(feature = "mpi")]
        if let Some(seed) = Some(seed_of(data)).filter(|seed| seed % 6 == 0) {
            let mut on_ranks = Vec::new();
            foehn::testing::on_random_ranks(seed, || on_ranks = call(self.compiled, &mut data.clone()).bits());
            assert_same_bits(plain, on_ranks, &format!("on ranks from the seed {seed}, {data:?}"));
        }
        all[0]
    }

    /// Compares in every layout on three threads, and then in C order with no tuning. Says what the program did there.
    #[track_caller]
    pub fn check<B: Bits>(&self, call: impl Fn(F, &mut Data) -> B) -> Counts {
        for layout in Layout::ALL {
            // For the GPU each order of axes is a module to compile.
            let targets = if layout == Layout::Mixed { TARGETS } else { &[Target::Cpu] };
            let shared = Twin { plain: (self.plain, None), compiled: (self.compiled, Some(3)) };
            shared.compare_on(targets, &Data::new(1, layout), |(version, threads), data| {
                tuned(Tuning { threads, ..Tuning::default() }, || call(version, data))
            });
        }
        self.compare(&Data::new(2, Layout::C), call)
    }
}

/// Each test gets others, also for the same data.
#[cfg(feature = "mpi")]
fn seed_of(data: &Data) -> u64 {
    let text = format!("{data:?}{:?}", std::thread::current().name());
    text.bytes().fold(0, |seed, byte| (31 * seed + u64::from(byte)) % 65521)
}

/// What `work` gives, or else the message of its panic.
pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast_ref::<&str>() {
        Some(text) => text.to_string(),
        None => *payload.downcast().expect("a panic carries text"),
    })
}
