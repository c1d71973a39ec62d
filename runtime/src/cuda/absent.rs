//! Takes this module's place in a build without the feature, so that neither users' code nor ours needs a `cfg`.

use std::ops::Range;

use crate::GpuError;

pub fn open() -> Result<(), GpuError> {
    Err(GpuError::NotBuilt)
}

pub fn wait() -> Result<(), GpuError> {
    Ok(())
}

pub struct Mirror;

impl Mirror {
    #[inline(always)]
    pub fn new(_: Range<*mut u8>) -> Self {
        Self
    }

    pub fn send_all(&self) -> Result<(), GpuError> {
        open()
    }

    pub fn is_on_device(&self) -> bool {
        false
    }

    #[inline(always)]
    pub fn fetch(&self, _: bool) {}

    #[inline(always)]
    pub fn fetch_element<T>(&self, _: *const T, _: bool) {}

    pub fn leave_device(&mut self) {}
}
