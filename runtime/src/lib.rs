//! foehn compiles plain Rust loops over `ndarray` into fused, vectorised, parallel code that gives the same bits.
//!
//! ```
//! use foehn::program;
//! use ndarray::prelude::*;
//!
//! #[program]
//! fn diffuse(t: &mut ArrayRef2<f64>, alpha: f64, steps: usize) {
//!     let (ny, nx) = t.dim();
//!     let mut lap = Array2::zeros((ny, nx));
//!     for _ in 0..steps {
//!         for j in 1..ny - 1 {
//!             for i in 1..nx - 1 {
//!                 lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]];
//!             }
//!         }
//!         t.scaled_add(alpha, &lap);
//!     }
//! }
//!
//! let mut fast = Array2::from_shape_fn((40, 50), |(j, i)| (i * j % 7) as f64);
//! let mut plain = fast.clone();
//! diffuse(&mut fast, 0.1, 20);
//! foehn::on(foehn::Target::Plain, || diffuse(&mut plain, 0.1, 20));
//! assert_eq!(fast, plain);
//! ```

mod bounds;
#[cfg_attr(not(feature = "cuda"), path = "cuda/absent.rs")]
mod cuda;
mod debug;
mod environment;
mod explain;
mod export;
mod field;
mod gpu;
mod kernel;
mod link;
mod machine;
pub mod maths;
mod memory;
mod mpi;
mod plan;
mod profile;
mod real;
mod reduce;
mod run;
mod scalar;
mod state;
mod target;
#[doc(hidden)]
pub mod testing;
mod watch;

pub use explain::{Report, explain};
#[cfg(feature = "python")]
pub use export::add_to_python;
pub use export::write_interfaces;
pub use field::{Field, Field1, Field2, Field3, Field4};
pub use foehn_macros::program;
pub use gpu::{GpuError, try_on};
pub use memory::ArrayAllocator;
pub use mpi::{Cluster, ClusterError, Decomposition, Mismatch, compare};
pub use real::Real;
pub use reduce::Sum;
pub use target::{Target, on};

/// What generated code names. It changes with the macro, without notice.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "cuda")]
    pub use crate::cuda::{goes_to_gpu, warn_if_declined};
    pub use crate::kernel::*;
    pub use crate::link::*;
    pub use crate::maths::as_written::VECTOR;
    pub use crate::maths::{Halves, Maths, names};
    pub use crate::reduce::{Fold, NotNdarray, NotSum, Reducible};
    pub use crate::run::{Launcher, run};
    pub use crate::scalar::*;
    pub use crate::watch::{as_written, enter, unmet};

    pub mod export {
        pub use crate::export::{Address, Export, Listed, Message, Outcome, Parameter, submit};
    }

    pub mod own {
        pub use crate::maths::as_written::*;
    }
}
