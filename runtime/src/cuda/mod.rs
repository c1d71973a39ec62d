//! Runs regions on an NVIDIA GPU. A process uses one, which it opens when it first needs it.

mod batch;
mod binaries;
mod call;
mod compiler;
mod driver;
mod failures;
mod mirror;
mod staging;

use std::collections::BTreeSet;
use std::panic::Location;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

#[cfg(feature = "mpi")]
pub use call::Ready;
pub use call::launch;
use compiler::Compiler;
use driver::{Driver, Function};
pub use mirror::Mirror;
use rustc_hash::FxHashMap;

use crate::Target;
use crate::gpu::{GpuError, fail};
use crate::link::RawArray;
use crate::state::lock;

struct Device {
    driver: Driver,
    compiler: Compiler,
    /// By their text.
    modules: Mutex<FxHashMap<String, Vec<Function>>>,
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
        Ok(Device { driver, compiler, modules: Mutex::default(), session: Mutex::default() })
    };
    DEVICE.get_or_init(open).as_ref().map_err(GpuError::clone)
}

impl Device {
    /// The entries of the module with this text.
    fn module(&self, source: String, entries: usize) -> Result<Vec<Function>, GpuError> {
        let Self { driver, compiler, modules, .. } = self;
        if let Some(functions) = lock(modules).get(&source).cloned().or((entries == 0).then(Vec::new)) {
            return Ok(functions);
        }
        let text = format!("// {}\n{source}", compiler.describe(&driver.architecture));
        let binary = binaries::cached(&text, || compiler.compile(&text, &driver.architecture))?;
        // SAFETY: NVRTC made it, now or for an entry whose checksum is right.
        let functions = unsafe { driver.load(&binary, entries) }?;
        Ok(lock(modules).entry(source).or_insert(functions).clone())
    }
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

/// Whoever asked for the GPU should hear that the host did the work.
#[inline]
#[track_caller]
pub fn warn_if_declined<Outputs>(outputs: Option<Outputs>) -> Option<Outputs> {
    static WARNED: Mutex<BTreeSet<&Location>> = Mutex::new(BTreeSet::new());
    let program = Location::caller();
    if outputs.is_none() && !crate::debug::Comparison::is_running() && lock(&WARNED).insert(program) {
        eprintln!(
            "foehn: loops of the program at {program} ran on the CPU, as written: an axis is too short for its stencils, \
             or an index might be out of range. FOEHN_EXPLAIN says which"
        );
    }
    outputs
}

impl RawArray {
    /// # Safety
    /// The array is still borrowed.
    #[inline]
    pub(crate) unsafe fn mirror(&self) -> Option<&Mirror> {
        unsafe { self.residence.as_ref() }.map(|residence| &residence.mirror)
    }
}
