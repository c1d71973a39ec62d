//! Makes an export of the workload `tra_adv`. Its `Field`s own their memory, so they become `ArrayRef`s.

use std::{env, fs, io, path::Path};

const WORKLOAD: &str = "../workloads/tra_adv/src/lib.rs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={WORKLOAD}");
    let source = fs::read_to_string(WORKLOAD)?
        .replace("foehn::{Field1, Field2, Field3, program}", "foehn::program")
        .replace("Field", "ndarray::ArrayRef")
        .replace("#[program(strict)]", "#[program(strict, export(reversed))]");
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("tra_adv.rs"), source)
}
