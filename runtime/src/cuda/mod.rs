//! Runs regions on an NVIDIA GPU. A process uses one, which it opens when it first needs it.

mod batch;
mod binaries;
mod call;
mod compiler;
mod driver;
mod failures;
mod mirror;
mod staging;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

#[cfg(feature = "mpi")]
pub use call::Ready;
pub use call::launch;
use compiler::Compiler;
use driver::Driver;
pub use mirror::Mirror;
use ndarray::Dimension;

use crate::gpu::{GpuError, fail};
use crate::link::RawArray;
use crate::scalar::Scalar;
use crate::{Field, Target};

struct Device {
    driver: Driver,
    compiler: Compiler,
    /// Calls share it, so they take turns.
    session: Mutex<call::Session>,
}

static DEVICE: OnceLock<Result<Device, GpuError>> = OnceLock::new();
/// Which of the visible GPUs to open, modulo their number.
pub static DEVICE_NUMBER: AtomicUsize = AtomicUsize::new(0);

fn device() -> Result<&'static Device, GpuError> {
    let open = || {
        let (version, compiler) = (Driver::version()?, Compiler::find()?);
        let driver = Driver::open(DEVICE_NUMBER.load(Relaxed))?;
        if compiler.version[0] > version {
            return Err(GpuError::CompilerTooNew { driver: version });
        }
        Ok(Device { driver, compiler, session: Mutex::default() })
    };
    DEVICE.get_or_init(open).as_ref().map_err(GpuError::clone)
}

pub fn open() -> Result<(), GpuError> {
    device().map(drop)
}

/// Returns once the GPU, if it is open, has done all that it was given.
pub fn wait() -> Result<(), GpuError> {
    DEVICE.get().into_iter().flatten().try_for_each(|device| device.driver.wait())
}

/// Whether a region with these arrays runs on the GPU.
#[inline]
pub fn goes_to_gpu(arrays: &[RawArray]) -> bool {
    // SAFETY: the region has just borrowed them.
    let lives_there = |array: &RawArray| unsafe { array.mirror() }.is_some_and(Mirror::is_on_device);
    // All ranks must choose alike, and one that has no work has nothing there.
    let parts = || arrays.iter().filter_map(|array| unsafe { array.part() });
    let follows_fields = || match parts().next() {
        Some(_) => parts().any(|part| part.is_on_gpu.load(Relaxed)),
        None => arrays.iter().any(lives_there),
    };
    Target::chosen().map_or_else(follows_fields, |target| target == Target::Cuda)
}

impl RawArray {
    /// # Safety
    /// The array is still borrowed.
    #[inline]
    pub(crate) unsafe fn mirror(&self) -> Option<&Mirror> {
        unsafe { self.residence.as_ref() }.map(|residence| &residence.mirror)
    }
}

impl<T: Scalar, D: Dimension> Field<T, D> {
    /// Copies the field to the GPU, where it stays. Unless a target is chosen, the loops that use it then run there.
    ///
    /// ```
    /// let mut height = foehn::Field2::<f64>::zeros((3, 4));
    /// match height.to_gpu() {
    ///     Ok(()) => height.to_host(),
    ///     Err(error) => eprintln!("{error}"),
    /// }
    /// assert_eq!(height.sum(), 0.0);
    /// ```
    pub fn to_gpu(&self) -> Result<(), GpuError> {
        if let Some(part) = self.residence.part() {
            return open().inspect(|()| part.is_on_gpu.store(true, Relaxed));
        }
        self.residence.mirror.send(&device()?.driver, self.values.as_ptr().cast(), true).map(drop)
    }

    /// Fetches the field from the GPU, if it is there, and frees its memory there.
    pub fn to_host(&mut self) {
        // A clone is on the host.
        match self.residence.part() {
            Some(_) => *self = self.clone(),
            None => self.residence.mirror.leave_device(),
        }
    }
}
