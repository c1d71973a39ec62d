//! The command line.

use std::path::PathBuf;

use clap::Parser;
use foehn::Target;

use crate::cases::Case;

/// Solves the shallow-water equations on the sphere, and writes an animation, a NetCDF history and a restart file
#[derive(Parser)]
#[command(name = "globe", allow_negative_numbers = true)]
pub struct Options {
    /// The initial state
    #[arg(long, value_enum, default_value_t = Case::Galewsky)]
    pub case: Case,
    /// The mesh has 20 * 4^LEVEL triangles. Each level takes eight times as long as the one before
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u8).range(0..=8))]
    pub level: u8,
    /// The day on which to stop [default: the case's own, from 5 to 15]
    #[arg(long, value_parser = |text: &str| number(text, 0.0, 1e5))]
    pub days: Option<f64>,
    /// The time step [default: 23040 / 2^LEVEL, and at most 2400]
    #[arg(long, value_name = "SECONDS", value_parser = |text: &str| number(text, 0.1, 1e5))]
    pub dt: Option<f64>,
    /// In square metres per second [default: 1e4 for the jet, or else 0]
    #[arg(long, value_parser = |text: &str| number(text, 0.0, 1e9))]
    pub viscosity: Option<f64>,
    /// Where the files go
    #[arg(short, long, value_name = "FOLDER", default_value = "globe")]
    pub output: PathBuf,
    /// The simulated time between records of the history, each of which also renews the restart file
    #[arg(long, value_name = "HOURS", default_value_t = 24.0, value_parser = |text: &str| number(text, 0.001, 1e7))]
    pub every: f64,
    /// Goes on from the restart file of a run with the same case, level, time step and viscosity
    #[arg(long, value_name = "FILE")]
    pub restart: Option<PathBuf>,
    /// cpu, cuda, or plain for the loops as they are written [default: FOEHN_TARGET, or else cpu]
    #[arg(long)]
    pub target: Option<Target>,
    /// Ends with a line of JSON that has the errors, the drifts and the speed
    #[arg(long)]
    pub json: bool,
}

fn number(text: &str, least: f64, most: f64) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("it must be a number from {least} to {most}"))
}
