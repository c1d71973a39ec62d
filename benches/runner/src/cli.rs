//! The command line of the `workload` binary.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use foehn::{Cluster, Report, Target};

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
    /// Write a report on the calls: .html, .txt, .json or .dot
    #[arg(long, value_name = "FILE", value_parser = parse_report)]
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

fn parse_report(text: &str) -> Result<PathBuf> {
    let is_known = text.rsplit_once('.').is_some_and(|(_, extension)| Report::FORMATS.contains(&extension));
    ensure!(is_known, "it must end in one of: .{}", Report::FORMATS.join(", ."));
    Ok(text.into())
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
    let mut work = || {
        foehn::try_on(target, || match options.seconds {
            Some(duration) => Some(case.sample(duration)?).filter(|_| cluster.rank() == 0).map_or(Ok(()), print_timing),
            None => {
                case.call();
                Ok(())
            }
        })?
    };
    match &options.explain {
        Some(path) if cluster.rank() == 0 => explain(path, work),
        _ => work(),
    }?;
    let outputs = case.outputs();
    if cluster.rank() > 0 {
        return Ok(());
    }
    output::write(&options.output, &outputs).with_context(|| format!("cannot write {}", options.output.display()))
}

/// The outputs are worth having even if the report cannot be written.
fn explain(path: &Path, work: impl FnOnce() -> Result<()>) -> Result<()> {
    let (result, report) = foehn::explain(work);
    if let Err(error) = report.save(path) {
        eprintln!("warning: cannot write {}: {error}", path.display());
    }
    result
}

fn print_timing(mut samples: Vec<Duration>) -> Result<()> {
    samples.sort();
    let count = samples.len();
    let median = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    let [median, min] = [median, samples[0]].map(|time| time.as_secs_f64() * 1e3);
    writeln!(io::stdout(), r#"{{"median_ms": {median:.6}, "min_ms": {min:.6}, "samples": {count}}}"#)
        .context("cannot print the timing")
}
