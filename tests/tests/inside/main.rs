//! Reports, profiles, debugging and steering.

// Loops over indices are what foehn compiles.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy)]

mod debugging;
mod environment;
mod profiles;
mod reports;
mod steering;

use std::path::PathBuf;

use foehn::{Report, program};
use ndarray::prelude::*;
use serde_json::Value;

#[program(strict)]
fn diffuse(t: &mut ArrayRef2<f64>, steps: usize) {
    let (ny, nx) = t.dim();
    let mut lap = Array2::zeros((ny, nx));
    for _ in 0..steps {
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]];
            }
        }
        t.scaled_add(0.1, &lap);
    }
}

fn grid(ny: usize, nx: usize) -> Array2<f64> {
    Array2::from_shape_fn((ny, nx), |(j, i)| 1.0 + ((j * 7 + i * i) % 11) as f64)
}

/// A path that only the current test uses.
fn own_path(extension: &str) -> PathBuf {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(test).with_extension(extension)
}

fn saved(report: &Report, extension: &str) -> String {
    report.save(own_path(extension)).unwrap();
    std::fs::read_to_string(own_path(extension)).unwrap()
}

fn json(report: &Report) -> Value {
    serde_json::from_str(&saved(report, "json")).unwrap()
}

/// The number of the first line of `source` that has this text.
fn line_of(source: &str, text: &str) -> usize {
    1 + source.lines().position(|line| line.contains(text)).unwrap()
}
