//! Runs on meshes that are small enough for a debug build. `examples/check.py` has the larger ones.

mod bad_input;
mod files;
mod physics;

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use foehn::Cluster;

use crate::model::Model;
use crate::options::Options;
use crate::run::Summary;

fn options(line: &str) -> Result<Options, clap::Error> {
    Options::try_parse_from(["globe"].into_iter().chain(line.split_whitespace()))
}

fn model(line: &str) -> Model {
    Model::new(&options(line).unwrap(), &Cluster::alone())
}

/// Writes to `folder`, which also holds any restart file that the line names.
fn run(folder: &Path, line: &str) -> Result<Summary> {
    let mut options = Options { output: folder.into(), ..options(line)? };
    options.restart = options.restart.map(|name| folder.join(name));
    crate::run::run(&options, &Cluster::alone())
}

/// The name and the bytes of each file.
fn contents(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut files =
        Vec::from_iter(entries.map(|own| (own.file_name().into_string().unwrap(), std::fs::read(own.path()).unwrap())));
    files.sort();
    files
}
