//! Copies listed elements of an array to and from a message, whatever their type.

use std::array::from_fn;

use crate::bounds::{Bounds, DIMS, Order};

/// Every combination of these indices.
pub struct Selection([Vec<isize>; DIMS]);

/// An array in the host's memory.
#[derive(Clone, Copy)]
pub struct Memory {
    pub first: *mut u8,
    /// In bytes.
    pub strides: [isize; DIMS],
    pub element: usize,
    /// The order of the values in a message.
    pub order: Order,
}

impl Selection {
    /// Missing axes have one index.
    pub fn of_lists(lists: &[Vec<usize>]) -> Self {
        Self(from_fn(|axis| lists.get(axis).map_or(vec![0], |list| list.iter().map(|&index| index as isize).collect())))
    }

    pub fn of_box(bounds: &Bounds) -> Self {
        Self(from_fn(|dim| (bounds.lo[dim]..bounds.hi[dim]).collect()))
    }

    pub fn with(mut self, dim: usize, indices: impl IntoIterator<Item = isize>) -> Self {
        self.0[dim] = indices.into_iter().collect();
        self
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    /// Visits the address and the length of each run of bytes.
    fn runs(&self, Memory { first, strides, element, order }: Memory, mut visit: impl FnMut(*mut u8, usize)) {
        let [a, b, c, d] = order.map(|dim| Vec::from_iter(self.0[dim].iter().map(|index| index * strides[dim])));
        let row =
            Vec::from_iter(d.chunk_by(|a, b| a + element as isize == *b).map(|run| (run[0], run.len() * element)));
        for outer in a.iter().flat_map(|a| b.iter().map(move |b| a + b)) {
            for start in c.iter().map(|c| outer + c) {
                row.iter().for_each(|&(offset, length)| visit(first.wrapping_offset(start + offset), length));
            }
        }
    }

    /// # Safety
    /// The memory has all these elements.
    pub unsafe fn pack(&self, memory: Memory, message: &mut Vec<u8>) {
        message.reserve(self.count() * memory.element);
        self.runs(memory, |first, length| {
            message.extend_from_slice(unsafe { std::slice::from_raw_parts(first, length) })
        });
    }

    /// Takes the values from the front of the message.
    ///
    /// # Safety
    /// The memory has all these elements, and may be written.
    pub unsafe fn unpack(&self, memory: Memory, message: &mut &[u8]) {
        self.runs(memory, |first, length| {
            let run = message.split_off(..length).expect("the message has all the values");
            unsafe { first.copy_from_nonoverlapping(run.as_ptr(), length) }
        });
    }
}
