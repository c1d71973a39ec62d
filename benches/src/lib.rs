//! Weather and flow codes from NPBench, FV3, NEMO and ICON. Each is a crate in `workloads`, beside its `SPEC.md`.

#[cfg(feature = "mpi")]
pub mod distributed;
pub mod seeds;
mod table;

pub use table::WORKLOADS;
