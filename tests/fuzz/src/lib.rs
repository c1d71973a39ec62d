//! What the fuzzer's programs run against: their data, and the comparison of their two versions.
//!
//! Little of it is generic, so it is compiled once and not with every batch of programs.

mod buffer;
mod data;
mod twin;

use std::time::Duration;

pub use data::{Data, Returned};
pub use twin::{Coverage, Setup, TRIALS, Twin, Version};

/// What programs can name.
pub mod prelude {
    pub use ndarray::Zip;
    pub use ndarray::prelude::*;

    pub const WEIGHTS: [f64; 3] = [0.25, -0.5, 0.1];
    pub const OFFSETS: [isize; 3] = [1, -1, 0];

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Scheme {
        Upwind,
        Centred,
        Off,
    }

    pub struct State<'a, T, D> {
        pub p: ArrayViewMut<'a, T, D>,
        pub q: ArrayViewMut<'a, T, D>,
        pub dt: T,
    }
}

/// Builds functions with and without the attribute, and gives the [`Twin`] that makes one call of either version.
#[macro_export]
macro_rules! twin {
    ($setup:expr, |$data:ident| $call:expr, $($function:item)*) => {{
        #[allow(unused, clippy::all)]
        mod plain {
            $crate::twin!(@version |$data| $call, $($function)*);
        }
        #[allow(unused, deprecated, clippy::all)]
        mod compiled {
            $crate::twin!(@version |$data| $call, $(#[foehn::program] $function)*);
        }
        use $crate::Setup;
        let checks_overflow = cfg!(debug_assertions);
        $crate::Twin { setup: $setup, plain: plain::call, compiled: compiled::call, checks_overflow }
    }};
    (@version |$data:ident| $call:expr, $($function:item)*) => {
        use $crate::prelude::*;
        /// Each version has its own, so that a program can give it methods.
        struct Model<T> {
            dt: T,
        }
        $($function)*
        pub fn call($data: &mut $crate::Data) -> Vec<f64> {
            $crate::Returned::numbers($call)
        }
    };
}

/// The `main` of a batch: checks the case that the first argument numbers, and prints the result as JSON.
pub fn serve(twin: fn(usize) -> Twin) {
    const PATIENCE: Duration = Duration::from_secs(60);
    let report = |result: Result<Coverage, String>| {
        println!("{}", serde_json::json!(result));
        std::process::exit(0)
    };
    let case = std::env::args().nth(1).and_then(|number| number.parse().ok()).expect("the number of a case");
    // Many programs are meant to panic.
    std::panic::set_hook(Box::new(|_| {}));
    std::thread::spawn(move || {
        std::thread::sleep(PATIENCE);
        report(Err("does not end".into()));
    });
    report(twin(case).check());
}
