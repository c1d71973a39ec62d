//! Runs and times one workload on the arrays of an `.npz` file. `--help` says how.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

fn main() -> ExitCode {
    foehn_runner::main(foehn_benches::WORKLOADS)
}
