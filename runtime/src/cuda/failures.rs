//! How a failed check gets from a kernel to the host. The first thread to claim a record writes it.

use super::GpuError;
use super::driver::{Driver, Memory};
use crate::kernel::Cuda;

/// The kernel's number plus one, the report's, and then its words.
type Record = [u64; 32];

pub struct Failures {
    pub claims: Memory,
    /// One for the failures that always panic, and one for overflows.
    records: *mut [Record; 2],
    pub records_on_device: u64,
}

// SAFETY: the records are the driver's memory, which is never freed.
unsafe impl Send for Failures {}

/// A failed check, which has yet to panic.
pub struct Failure(fn(&[u64]), Record);

impl Failure {
    /// Returns after an overflow in a build that lets integers wrap.
    pub fn report(&self) {
        self.0(&self.1[2..]);
    }
}

impl Failures {
    pub fn new(driver: &'static Driver) -> Result<Self, GpuError> {
        let (records, records_on_device) = driver.allocate_shared(size_of::<[Record; 2]>())?;
        let mut failures = Self { claims: driver.allocate(8)?, records: records.cast(), records_on_device };
        failures.reset().map(|()| failures)
    }

    fn reset(&mut self) -> Result<(), GpuError> {
        // SAFETY: no kernel that can fail is running, since each call with one ends in `take`.
        unsafe { self.records.write_volatile(Default::default()) };
        self.claims.driver.clear(&self.claims)
    }

    /// Waits for the kernels. An overflow comes first, since it may be why an index was out of range.
    pub fn take(&mut self, kernels: &[&Cuda]) -> Result<Vec<Failure>, GpuError> {
        self.claims.driver.wait()?;
        // SAFETY: the kernels have ended.
        let written = unsafe { self.records.read_volatile() }.into_iter().rev().filter(|record| record[0] != 0);
        let failures =
            Vec::from_iter(written.map(|own| Failure(kernels[own[0] as usize - 1].reports[own[1] as usize], own)));
        if !failures.is_empty() {
            self.reset()?;
        }
        Ok(failures)
    }
}
