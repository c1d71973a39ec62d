//! Writes random programs, and checks that `#[foehn::program]` does not change what they do.

mod grammar;
mod judge;
mod program;
mod rustc;
mod shrink;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use foehn_fuzz::{Coverage, TRIALS};
use rayon::prelude::*;

use judge::{Verdict, judge};
use program::Program;
use rustc::Rustc;
use shrink::{Failure, shrink};

/// Programs per run of rustc: enough to spread the cost of linking and of ndarray's generic code.
const BATCH: usize = 100;

/// Checks that `#[foehn::program]` does not change what random programs do.
#[derive(Parser)]
struct Options {
    /// The seed of the first program. The others count up from it.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 200)]
    programs: u64,
    /// Batches to work on at once [default: one per core]
    #[arg(long)]
    jobs: Option<usize>,
    /// Builds the programs with optimisation and without overflow checks.
    #[arg(long)]
    optimise: bool,
    /// How many of the failing programs to shrink, shortest first.
    #[arg(long, default_value_t = 3)]
    shrink: usize,
    /// Prints the programs as tests instead of running them.
    #[arg(long)]
    print: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    rayon::ThreadPoolBuilder::new().num_threads(options.jobs.unwrap_or(0)).build_global()?;
    let seeds = Vec::from_iter((0..options.programs).map(|number| options.seed.wrapping_add(number)));
    if options.print {
        seeds.iter().for_each(|&seed| println!("{}\n", Program::generate(seed).test()));
        return Ok(ExitCode::SUCCESS);
    }
    let rustc = Rustc::new(options.optimise)?;
    let batches = seeds.par_chunks(BATCH).with_max_len(1).map(|seeds| run_batch(&rustc, seeds));
    let (mut agreeing, mut failures, mut invalid) = (Vec::new(), Vec::new(), 0);
    for (program, verdict) in batches.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        match verdict {
            Verdict::Agrees(coverage) => agreeing.push(coverage),
            Verdict::Invalid(_) => invalid += 1,
            Verdict::Finding(message) => failures.push(Failure { program, message }),
        }
    }
    let count = |test: fn(&Coverage) -> bool| agreeing.iter().filter(|coverage| test(coverage)).count();
    println!(
        "{} programs: {} findings, {invalid} invalid, {} agree ({} optimised, {} vectorised, {} on ranks, {} mostly panic)",
        seeds.len(),
        failures.len(),
        agreeing.len(),
        count(|coverage| coverage.optimised),
        count(|coverage| coverage.vectorised),
        count(|coverage| coverage.distributed),
        count(|coverage| coverage.panics > TRIALS / 2),
    );
    failures.sort_by_key(|failure| failure.program.code.len());
    failures.par_iter().take(options.shrink).try_for_each(|failure| {
        let Failure { program, message } = shrink(&rustc, failure.clone())?;
        println!("\n{}{}", String::from_iter(message.lines().map(|line| format!("// {line}\n"))), program.test());
        anyhow::Ok(())
    })?;
    Ok(if agreeing.len() == seeds.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Reports trouble at once, since a run can be long.
fn run_batch(rustc: &Rustc, seeds: &[u64]) -> Result<Vec<(Program, Verdict)>> {
    let programs = Vec::from_iter(seeds.iter().map(|&seed| Program::generate(seed)));
    let verdicts = judge(rustc, &programs)?;
    for (seed, verdict) in seeds.iter().zip(&verdicts) {
        match verdict {
            Verdict::Agrees(_) => {}
            Verdict::Invalid(error) => eprintln!("seed {seed}: the grammar wrote invalid Rust\n{error}"),
            Verdict::Finding(message) => eprintln!("seed {seed}: {}", message.lines().next().unwrap_or_default()),
        }
    }
    Ok(programs.into_iter().zip(verdicts).collect())
}
