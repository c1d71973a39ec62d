//! A shallow-water model of the whole sphere. `dynamics.rs` has the equations, and `docs/globe.md` the manual.

mod cases;
mod diagnostics;
mod dynamics;
mod earth;
mod grid;
mod mesh;
mod model;
mod operators;
mod options;
mod output;
mod run;
mod state;
#[cfg(test)]
mod tests;
mod triangles;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use foehn::Cluster;

use options::Options;

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

fn main() -> ExitCode {
    let options = Options::parse();
    // On several ranks, a failure is printed as it is, so it has to hold its causes.
    let outcome =
        Cluster::run(|cluster| run_and_print(&options, cluster).map_err(|error| anyhow::anyhow!("{error:#}")));
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run_and_print(options: &Options, cluster: &Cluster) -> Result<()> {
    if cfg!(debug_assertions) && cluster.rank() == 0 {
        eprintln!("This is a debug build, which is a hundred times slower. Add --release.");
    }
    let summary = foehn::try_on(options.target, || run::run(options, cluster))??;
    if cluster.rank() == 0 {
        println!("{summary}");
        if options.json {
            println!("{}", summary.json());
        }
    }
    Ok(())
}
