//! Weather and flow codes from NPBench, FV3 and NEMO, written as plain loops. `workloads/*/SPEC.md` defines each.

mod table;
pub mod workloads;

pub use table::WORKLOADS;
