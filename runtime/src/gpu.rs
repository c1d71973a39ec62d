//! What users see of the GPU: where a field is, and how a failure reaches them though a program has no result for it.

use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

use ndarray::Dimension;

use crate::cuda::{open, wait};
use crate::scalar::Scalar;
use crate::state::with_value;
use crate::{Field, Target, on};

thread_local! {
    static IS_TRYING: Cell<bool> = const { Cell::new(false) };
}

/// Like [`on`], but a GPU that is missing or runs out of memory gives an error in place of a panic. It returns once the
/// GPU has finished. With `None`, the choice of target stays as it is.
///
/// ```
/// match foehn::try_on(foehn::Target::Cuda, || 1 + 1) {
///     Ok(sum) => assert_eq!(sum, 2),
///     Err(error) => eprintln!("{error}"),
/// }
/// ```
pub fn try_on<R>(target: impl Into<Option<Target>>, work: impl FnOnce() -> R) -> Result<R, GpuError> {
    let target = target.into().or_else(Target::chosen);
    if target == Some(Target::Cuda) {
        open()?;
    }
    let work = || match target {
        Some(target) => on(target, work),
        None => work(),
    };
    let outcome = with_value(&IS_TRYING, true, || catch_unwind(AssertUnwindSafe(work)));
    let result =
        outcome.map_err(|payload| *payload.downcast::<GpuError>().unwrap_or_else(|other| resume_unwind(other)))?;
    wait().map(|()| result)
}

/// Leaves for the enclosing [`try_on`], without the message of a panic, or else panics.
#[cold]
pub(crate) fn fail<R>(error: GpuError) -> R {
    if IS_TRYING.get() && cfg!(panic = "unwind") { resume_unwind(Box::new(error)) } else { panic!("{error}") }
}

impl<T: Scalar, D: Dimension> Field<T, D> {
    /// Copies the field to the GPU, where it stays. Unless a target is chosen, the loops that use it then run there.
    ///
    /// ```
    /// let mut height = foehn::Field2::<f64>::zeros((3, 4));
    /// if let Err(error) = height.to_gpu() {
    ///     eprintln!("{error}");
    /// }
    /// height.to_host();
    /// assert!(!height.is_on_gpu());
    /// ```
    pub fn to_gpu(&self) -> Result<(), GpuError> {
        match self.residence.part() {
            Some(part) => open().inspect(|()| part.is_on_gpu.store(true, Relaxed)),
            None => self.residence.mirror.send_all(),
        }
    }

    /// Fetches the field from the GPU, if it is there, and leaves its memory there to this process's other fields.
    pub fn to_host(&mut self) {
        match self.residence.part() {
            // A clone is on the host.
            Some(_) => *self = self.clone(),
            None => self.residence.mirror.leave_device(),
        }
    }

    /// Whether the field has a copy on the GPU.
    pub fn is_on_gpu(&self) -> bool {
        self.residence.part().map_or_else(|| self.residence.mirror.is_on_device(), |part| part.is_on_gpu.load(Relaxed))
    }
}

/// Why a GPU could not be opened, or could not do its work. The message says what to install or to change.
///
/// ```
/// assert!(foehn::GpuError::NoDriver.to_string().contains("install NVIDIA's driver"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuError {
    /// foehn was built without the cargo feature `cuda`.
    NotBuilt,
    /// NVIDIA's driver is not installed, or is older than CUDA 12.1.
    NoDriver,
    /// NVRTC is not on the library path, or is older than CUDA 12.1.
    NoCompiler,
    /// NVRTC is from a later major version of CUDA than the driver.
    CompilerTooNew {
        /// The driver's major version.
        driver: i32,
    },
    /// The driver sees no GPU.
    NoDevice,
    /// The device has too little memory left. No array has been changed by the loops that needed it.
    OutOfMemory {
        /// The bytes that were asked for.
        needed: usize,
        /// The bytes that the device had left.
        free: usize,
    },
    /// The driver or NVRTC refused something else, in these words.
    Refused(String),
}

impl fmt::Display for GpuError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mebibytes = |bytes: &usize| *bytes as f64 / (1 << 20) as f64;
        match self {
            Self::NotBuilt => write!(out, "this build cannot use a GPU; build it with `--features foehn/cuda`"),
            Self::NoDriver => {
                write!(
                    out,
                    "no CUDA driver: libcuda was not found, or is too old; install NVIDIA's driver, 530 or later"
                )
            }
            Self::NoCompiler => write!(
                out,
                "no NVRTC: libnvrtc was not found, or is older than CUDA 12.1; install the CUDA toolkit, or run `pip install \
                 nvidia-cuda-nvrtc` (for CUDA 12, `nvidia-cuda-nvrtc-cu12`), and add its `lib` folder to LD_LIBRARY_PATH"
            ),
            Self::CompilerTooNew { driver } => write!(
                out,
                "NVRTC is too new for a driver of CUDA {driver}; update the driver, or let LD_LIBRARY_PATH lead only to the \
                 NVRTC of CUDA {driver}"
            ),
            Self::NoDevice => write!(
                out,
                "no CUDA device: the driver sees no GPU; check that `nvidia-smi` lists one, and that CUDA_VISIBLE_DEVICES \
                 does not hide it"
            ),
            Self::OutOfMemory { needed, free } => write!(
                out,
                "no device memory left: {:.1} MiB are needed and {:.1} MiB are free; use a smaller problem or more ranks, or \
                 call `to_host` on the fields that the GPU is done with",
                mebibytes(needed),
                mebibytes(free)
            ),
            Self::Refused(message) => write!(out, "the GPU failed: {message}"),
        }
    }
}

impl std::error::Error for GpuError {}
