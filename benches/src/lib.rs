//! Weather and flow codes from NPBench, written as plain loops. `workloads/*/SPEC.md` defines each.

mod table;
pub mod workloads;

pub use table::WORKLOADS;
