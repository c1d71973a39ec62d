//! Whatever compiles as plain Rust compiles as a program, with no warning of foehn's making, and means the same.

#![forbid(unsafe_code)]
#![deny(warnings)]
// The odd spellings are the point of these programs.
#![allow(clippy::all)]

mod borrows;
mod constants;
mod control;
mod copies;
mod errors;
mod hazards;
mod inference;
mod iterators;
mod look_alikes;
mod names;
mod scalars;
mod structures;
mod syntax;

use foehn::testing::Counts;
use foehn_tests::{Bits, Twin};
use ndarray::ArrayRef1;

/// Compares a function of one input and one output array, and what it returns.
#[track_caller]
fn check<R: Bits>(twin: Twin<fn(&ArrayRef1<f64>, &mut ArrayRef1<f64>) -> R>) -> Counts {
    twin.check(|program, data| {
        let mut out = data.field(37);
        (program(&data.field(37), &mut out), out)
    })
}

/// Makes a test of each function, which takes what [`check`] passes.
macro_rules! cases {
    ($($(#[$($attribute:tt)*])+ fn $name:ident $parameters:tt $(-> $result:ty)? { $($body:tt)* })*) => {$(
        #[test]
        fn $name() {
            crate::check(foehn_tests::twin!($(#[$($attribute)*])+ fn $name $parameters $(-> $result)? { $($body)* }));
        }
    )*};
}
use cases;
