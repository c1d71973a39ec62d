//! Twelve programs from as many fields, written without a thought for the compiler. Each comes in three versions.

#![expect(clippy::duplicate_mod, reason = "one text is built with and without the attribute")]
#![deny(deprecated, reason = "every loop is compiled")]
#![allow(clippy::needless_range_loop, reason = "this is how scientists write")]
#![allow(clippy::reversed_empty_ranges, reason = "in `s![1..-1]` the end counts from the back")]

mod by_hand;
mod problems;

#[path = "."]
mod with_foehn {
    use foehn::program;
    pub mod programs;
}

#[path = "."]
mod without {
    use no_program::program;
    pub mod programs;
}

pub use problems::{PROBLEMS, Problem, Run};
use with_foehn::programs as compiled;
use without::programs as plain;
