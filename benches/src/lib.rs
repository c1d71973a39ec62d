//! Weather and flow codes from NPBench, FV3 and NEMO. Each is a crate in `workloads`, beside its `SPEC.md`.

mod table;

pub use table::WORKLOADS;
