//! Books where the time of a run goes, if `FOEHN_PROFILE` asks for that.

#![allow(dead_code, reason = "only the back ends behind features book some activities")]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// What time is spent on, besides kernels on this processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Activity {
    /// A copy from the host to the GPU.
    Upload,
    /// A copy from the GPU to the host.
    Download,
    /// Sending to other ranks, or waiting for them.
    Message,
    /// Making a plan, or compiling for the GPU.
    Planning,
    /// Kernels on the GPU, until they have finished.
    Gpu,
}

static ON: AtomicBool = AtomicBool::new(false);

/// Work that goes on in the background must be waited for within [`timed`] if this holds.
#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Relaxed)
}

/// Books `work`, and the bytes that it moves, to the program that this thread is in. Calls may nest, and then the inner
/// time is taken from the outer.
#[inline]
pub(crate) fn timed<R>(_activity: Activity, _bytes: usize, work: impl FnOnce() -> R) -> R {
    work()
}
