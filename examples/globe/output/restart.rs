//! Restart files. They hold the state to the last bit, so a run that goes on from one ends as if it had never stopped.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use foehn::Cluster;
use ndarray::{Array1, ArrayRef1};
use netcdf3::DataType::F64;
use netcdf3::{FileReader, ReadError};

use super::netcdf::{self, File, declare};
use crate::model::{Model, Snapshot};

const TITLE: &str = "Restart file for shallow water on the sphere";

pub fn write(path: &Path, model: &Model, Snapshot { depth, wind, .. }: &Snapshot) -> Result<()> {
    let header = netcdf::header(model, TITLE, |header| {
        header.add_global_attr_string("step", model.step.to_string())?;
        header.add_global_attr_string("checksum", checksum(model, model.step, depth, wind))?;
        header.add_fixed_dim("cell", depth.len())?;
        header.add_fixed_dim("edge", wind.len())?;
        declare(header, "depth", F64, &["cell"], &[("units", "m")])?;
        declare(header, "wind", F64, &["edge"], &[("units", "m s-1")])
    });
    let mut file = File::create(path, &header)?;
    file.write(|file| file.write_var_f64("depth", &depth.to_vec()))?;
    file.write(|file| file.write_var_f64("wind", &wind.to_vec()))?;
    file.finish()
}

/// Rank 0 reads the file, and deals it out.
pub fn read(path: &Path, model: &mut Model, cluster: &Cluster) -> Result<()> {
    let load = || load(path, model).with_context(|| format!("cannot restart from {}", path.display()));
    let saved = (cluster.rank() == 0).then(load).transpose()?;
    model.step = cluster.broadcast(saved.as_ref().map_or(0, |saved| saved.step));
    model.state.depth = model.grid.on_cells.scatter(saved.as_ref().map(|saved| &*saved.depth));
    model.state.wind = model.grid.on_edges.scatter(saved.as_ref().map(|saved| &*saved.wind));
    Ok(())
}

struct Saved {
    step: usize,
    depth: Array1<f64>,
    wind: Array1<f64>,
}

fn load(path: &Path, model: &Model) -> Result<Saved> {
    let mut file = FileReader::open(path).map_err(in_words)?;
    let text = |name| file.data_set().get_global_attr_as_string(name).unwrap_or_default();
    ensure!(text("title") == TITLE, "it is NetCDF, but not a restart file");
    for (name, own) in netcdf::options(model) {
        ensure!(text(name) == own, "it was written with --{name} {}, but this run has --{name} {own}", text(name));
    }
    let (step, expected) = (text("step").parse().context("its step is damaged")?, text("checksum"));
    let mut field = |name: &str, length: usize| {
        ensure!(file.data_set().var_len(name) == Some(length), "it has no {name} of {length} values");
        file.read_var_f64(name).map(Array1::from).map_err(in_words)
    };
    let (depth, wind) = (field("depth", model.grid.cells)?, field("wind", model.grid.edges)?);
    ensure!(
        checksum(model, step, &depth, &wind) == expected,
        "its checksum is wrong: it is damaged, or for another mesh"
    );
    Ok(Saved { step, depth, wind })
}

/// It covers the numbering of the mesh too, which the file does not hold.
fn checksum(model: &Model, step: usize, depth: &ArrayRef1<f64>, wind: &ArrayRef1<f64>) -> String {
    let numbers = model.mesh.e2c.as_flattened().iter().chain([&step]).map(|&number| number as u64);
    let words = numbers.chain(depth.iter().chain(wind).map(|value| value.to_bits()));
    format!("{:08x}", crc32fast::hash(Vec::from_iter(words.map(u64::to_be_bytes)).as_flattened()))
}

fn in_words(error: ReadError) -> Error {
    match error {
        _ if error.header_is_incomplete() => anyhow!("it is truncated"),
        ReadError::IOErrorKind(ErrorKind::UnexpectedEof) => anyhow!("it is truncated"),
        ReadError::IOErrorKind(ErrorKind::NotFound) => anyhow!("there is no such file"),
        ReadError::IOErrorKind(kind) => anyhow!(kind),
        _ => anyhow!("it is not a NetCDF-3 file, or its header is damaged"),
    }
}
