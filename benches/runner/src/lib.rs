//! Files, command line and timing for the workloads. This crate knows no program and exports nothing generic, so an
//! edit to a program recompiles none of it.

mod case;
mod cli;
mod input;
mod layout;
mod output;
mod ranks;
mod read;
mod seeded;
mod shape;
mod value;
mod workload;

pub use case::Case;
pub use cli::main;
pub use layout::Layout;
pub use seeded::Draw;
pub use shape::Extent;
pub use value::Value;
pub use workload::{Kind, Workload};
