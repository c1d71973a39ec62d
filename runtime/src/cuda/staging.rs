//! Moves a box of an ordinary array. Its rows may have gaps that belong to other arrays, so unless it is dense it goes
//! through a buffer.

use super::GpuError;
use super::driver::Memory;
use crate::kernel::{Arg, copy};
use crate::machine::Isa;
use crate::plan::gpu::Staging;

impl Staging {
    /// # Safety
    /// `first` is that of the array which this was planned for, and `scratch` is as large as the plan needs.
    pub unsafe fn upload(&self, first: *mut u8, scratch: &Memory) -> Result<(), GpuError> {
        let mut buffer = self.buffer();
        let from = unsafe { buffer.as_mut().map(|buffer| self.copy(first, buffer, true)) }.unwrap_or(self.start(first));
        unsafe { scratch.driver.upload(from, scratch.address + self.room.start as u64, self.room.len()) }
    }

    /// # Safety
    /// As for `upload`, and the array can be written.
    pub unsafe fn download(&self, first: *mut u8, scratch: &Memory) -> Result<(), GpuError> {
        let mut buffer = self.buffer();
        let to = buffer.as_mut().map_or(self.start(first), |buffer| buffer.as_mut_ptr().cast());
        unsafe { scratch.driver.download(scratch.address + self.room.start as u64, to, self.room.len()) }?;
        buffer.iter_mut().for_each(|buffer| _ = unsafe { self.copy(first, buffer, false) });
        Ok(())
    }

    fn start(&self, first: *mut u8) -> *mut u8 {
        first.wrapping_offset(self.host.at(self.bounds.lo))
    }

    fn buffer(&self) -> Option<Vec<u64>> {
        let is_alike = |dim: usize| self.bounds.extent(dim) == 1 || self.host.strides[dim] == self.device.strides[dim];
        (!self.order.into_iter().all(is_alike)).then(|| vec![0; self.room.len().div_ceil(8)])
    }

    /// Gives the start of the buffer.
    unsafe fn copy(&self, first: *mut u8, buffer: &mut [u64], packs: bool) -> *mut u8 {
        let array = Arg::linear(0, self.host.offset, self.order.map(|dim| self.host.strides[dim]));
        let packed = self.order.map(|dim| self.device.strides[dim]);
        let packed = Arg::linear(1, self.device.offset - self.room.start as isize, packed);
        let (args, bounds) = (if packs { [packed, array] } else { [array, packed] }, self.bounds.in_order(self.order));
        let bases = [first, buffer.as_mut_ptr().cast()];
        unsafe { copy::entry(self.element, &args, &bounds, Isa::widest(None))(&args, &bases, &bounds, &[]) };
        bases[1]
    }
}
