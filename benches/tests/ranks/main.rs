//! The workloads across ranks.

mod memory;
mod messages;
mod mpirun;
mod same_bits;
