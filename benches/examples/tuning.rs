//! What the tuner gains over the planner's own rules, and what the profile costs. Run it with `FOEHN_TUNE` set.

use std::time::{Duration, Instant};

use clap::Parser;
use foehn::testing::{Tuning, tuned};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

/// A workload, and the shape and count of its small and large size.
type Problem = (&'static str, [([usize; 3], usize); 2]);

const PROBLEMS: [Problem; 7] = [
    ("hdiff", [([32, 32, 60], 0), ([256, 256, 160], 0)]),
    ("vadv", [([32, 32, 60], 0), ([256, 256, 160], 0)]),
    ("jacobi_2d", [([150, 150, 1], 50), ([2800, 2800, 1], 20)]),
    ("heat_3d", [([25, 25, 25], 25), ([200, 200, 200], 10)]),
    ("cavity_flow", [([61, 61, 1], 11), ([1001, 1001, 1], 14)]),
    ("fvtp2d", [([79, 30, 30], 0), ([79, 198, 198], 0)]),
    ("tra_adv", [([31, 32, 32], 1), ([75, 256, 256], 1)]),
];

/// Prints median milliseconds with the default plan, with the tuned one, and with the profile on, taken in turns
#[derive(Parser)]
struct Options {
    /// The workloads [default: all seven]
    names: Vec<String>,
}

fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

fn main() {
    let Options { names } = Options::parse();
    println!("| workload | shape | default | tuned | ratio | profiled |\n|---|---|--:|--:|--:|--:|");
    for (name, sizes) in PROBLEMS.into_iter().filter(|(name, _)| names.is_empty() || names.contains(&name.to_string()))
    {
        let workload = WORKLOADS.iter().find(|workload| workload.name == name).expect("it is in the table");
        for (shape, count) in sizes {
            let mut case = Case::seeded(workload, shape, count, Layout::Tuned);
            case.call();
            let mut time = || median(case.sample(Duration::from_millis(20)).expect("it runs on the CPU"));
            let (began, mut rounds) = (Instant::now(), Vec::new());
            while rounds.len() < 3 || began.elapsed() < Duration::from_secs(1) {
                let [default, chosen] = [tuned(Tuning::default(), &mut time), time()];
                rounds.push([default, chosen, foehn::explain(|| tuned(Tuning::default(), &mut time)).0]);
            }
            let [default, chosen, profiled] =
                [0, 1, 2].map(|way| 1e3 * median(rounds.iter().map(|round| round[way]).collect()).as_secs_f64());
            println!("| {name} | {shape:?} | {default:.4} | {chosen:.4} | {:.2} | {profiled:.4} |", chosen / default);
        }
    }
}
