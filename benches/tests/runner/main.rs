//! The `workload` binary, as its users call it.

mod bad_input;
mod good_input;
mod optional_input;
mod support;
