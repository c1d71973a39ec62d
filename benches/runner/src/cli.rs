//! The command line of the `workload` binary.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use foehn::{Cluster, Target};

use crate::{Case, Layout, Workload, output};

/// Calls a workload on the arrays of an .npz file, and writes the arrays that one call updates or writes
#[derive(Parser)]
#[command(name = "workload")]
struct Options {
    /// The workload, such as hdiff
    name: String,
    /// Its inputs, under their own names or with the prefix `in_`; scalars are 0-d arrays
    #[arg(value_name = "IN.npz")]
    input: PathBuf,
    /// Where its outputs go; left alone on failure
    #[arg(value_name = "OUT.npz")]
    output: PathBuf,
    /// Time calls for this long, and print a line of JSON
    #[arg(long, value_name = "S", value_parser = parse_seconds, allow_negative_numbers = true)]
    seconds: Option<Duration>,
    /// cpu, cuda, plain for the code as written, or mpi for the ranks that mpirun starts [default: FOEHN_TARGET, or else cpu]
    #[arg(long, value_parser = parse_place)]
    target: Option<Place>,
    /// The order of the arrays' axes in memory; they are converted outside the timing
    #[arg(long, value_enum, default_value_t = Layout::Tuned)]
    layout: Layout,
    #[arg(long, hide = true)]
    explain: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Place {
    Process(Target),
    /// Each runs on `FOEHN_TARGET`.
    Ranks,
}

fn parse_place(text: &str) -> Result<Place> {
    if text.trim().eq_ignore_ascii_case("mpi") {
        ensure!(foehn::testing::HAS_MPI, "this build has no MPI; build it with `--features mpi`");
        return Ok(Place::Ranks);
    }
    text.parse().map(Place::Process).map_err(|error| anyhow!("{error}, mpi"))
}

fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Does what the process's arguments ask, with one of `workloads`.
pub fn main(workloads: &'static [Workload]) -> ExitCode {
    let options = Options::parse();
    let outcome = match options.target {
        Some(Place::Ranks) => Cluster::run(|cluster| run(&options, workloads, cluster)),
        _ => run(&options, workloads, &Cluster::alone()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options, workloads: &'static [Workload], cluster: &Cluster) -> Result<()> {
    ensure!(options.explain.is_none(), "--explain is not supported yet");
    let Some(workload) = workloads.iter().find(|workload| workload.name == options.name) else {
        let names: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
        bail!("unknown workload `{}`; the workloads are {}", options.name, names.join(", "));
    };
    let mut case = Case::read(workload, &options.input, options.layout)
        .with_context(|| format!("cannot read {}", options.input.display()))?;
    if cluster.size() > 1 {
        case = case.distributed(cluster);
    }

    let target = if let Some(Place::Process(target)) = options.target { Some(target) } else { None };
    foehn::try_on(target, || match options.seconds {
        Some(duration) => Some(case.sample(duration)?).filter(|_| cluster.rank() == 0).map_or(Ok(()), print_timing),
        None => {
            case.call();
            Ok(())
        }
    })??;
    let outputs = case.outputs();
    if cluster.rank() > 0 {
        return Ok(());
    }
    output::write(&options.output, &outputs).with_context(|| format!("cannot write {}", options.output.display()))
}

fn print_timing(mut samples: Vec<Duration>) -> Result<()> {
    samples.sort();
    let count = samples.len();
    let median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    let [median, min] = [median, samples[0]].map(|time| time.as_secs_f64() * 1e3);
    writeln!(io::stdout(), r#"{{"median_ms": {median:.6}, "min_ms": {min:.6}, "samples": {count}}}"#)
        .context("cannot print the timing")
}
