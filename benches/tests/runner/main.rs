//! The `workload` binary, as its users call it.

mod bad_input;
mod good_input;
mod support;
