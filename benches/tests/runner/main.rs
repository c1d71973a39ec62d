//! The `workload` binary, as its users call it.

mod bad_input;
mod browser;
mod good_input;
mod optional_input;
mod reports;
mod support;
