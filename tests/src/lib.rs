//! What the whole-product tests share. The oracle is always the same function without its attribute.
//!
//! ```
//! use foehn::program;
//! use foehn_tests::twin;
//! use ndarray::prelude::*;
//!
//! let double = twin!(
//!     #[program(strict)]
//!     fn double(a: &mut ArrayRef1<f64>) {
//!         for i in 0..a.len() {
//!             a[i] *= 2.0;
//!         }
//!     }
//! );
//! let counts = double.check(|double, data| {
//!     let mut a = data.field(37);
//!     double(&mut a);
//!     a
//! });
//! assert_eq!(counts.declined, 0);
//! ```

mod bits;
mod data;
mod mpirun;
mod process;
mod twin;

pub use bits::{Bits, assert_same_bits};
pub use data::{Data, Layout};
pub use mpirun::mpirun;
pub use process::rerun;
pub use twin::{TARGETS, Twin, catch};
