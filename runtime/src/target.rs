//! Where programs run.

use std::cell::Cell;
use std::str::FromStr;
use std::sync::LazyLock;

use crate::environment::{choose, variable};
use crate::state::with_value;

/// A way to run programs. The default is the environment variable `FOEHN_TARGET`. Without that, loops run on the GPU if
/// one of their fields is there, and else on the CPU.
///
/// ```
/// assert_eq!("plain".parse(), Ok(foehn::Target::Plain));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Vectorised kernels on the current rayon pool.
    Cpu,
    /// An NVIDIA GPU, under the cargo feature `cuda`. A [`Field`](crate::Field) stays there, and any other array is
    /// copied there and back.
    Cuda,
    /// The code as written, on the calling thread.
    Plain,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        choose("target", name, &[("cpu", Self::Cpu), ("cuda", Self::Cuda), ("plain", Self::Plain)])
    }
}

thread_local! {
    static CHOSEN: Cell<Option<Target>> = const { Cell::new(None) };
}

impl Target {
    pub(crate) fn chosen() -> Option<Self> {
        static DEFAULT: LazyLock<Result<Option<Target>, String>> = LazyLock::new(|| variable("FOEHN_TARGET"));
        CHOSEN.get().or_else(|| *DEFAULT.as_ref().unwrap_or_else(|error| panic!("{error}")))
    }

    pub(crate) fn current() -> Self {
        Self::chosen().unwrap_or(Self::Cpu)
    }
}

/// Runs `work`, and the programs that it calls from this thread, on `target`.
///
/// ```
/// #[foehn::program]
/// fn total(a: &ndarray::ArrayRef1<f64>) -> f64 {
///     a.sum()
/// }
///
/// let a = ndarray::array![0.1, 0.2, 0.3];
/// assert_eq!(foehn::on(foehn::Target::Plain, || total(&a)), total(&a));
/// ```
pub fn on<R>(target: Target, work: impl FnOnce() -> R) -> R {
    with_value(&CHOSEN, Some(target), work)
}
