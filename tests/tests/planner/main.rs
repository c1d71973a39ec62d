//! Whatever the shapes, the layouts and the planner's choices, a program has the bits of its plain function.
//!
//! `PROPTEST_CASES` sets the number of cases for each program, and `PROPTEST_RNG_SEED` picks other ones.

mod clocks;
mod elements;
mod plans;
mod rows;
mod scans;
mod subscripts;
mod temporaries;
mod time_loops;
