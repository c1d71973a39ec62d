//! What one rank stores of a distributed field.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use ndarray::{Array1, ArrayViewMut, Dimension, ShapeBuilder, s};

use super::layout::Layout;
use crate::bounds::{DIMS, Order};
use crate::field::Residence;
use crate::link::{RawArray, Sink};
use crate::memory::CACHE_LINE;
use crate::scalar::Scalar;
use crate::state::lock;
use crate::{Field, Field1};

/// Rows of this many bytes start on cache lines. Shorter ones would waste too much.
const ALIGNED_ROW: usize = 1024;

pub struct Part {
    pub layout: Layout,
    /// Of the layout and the order.
    pub fingerprint: u64,
    /// The shape and strides that the whole field would have.
    whole: ([usize; DIMS], [isize; DIMS]),
    /// The extents of what this rank owns.
    pub own: [usize; DIMS],
    /// Whether programs go to the GPU for its sake.
    pub is_on_gpu: AtomicBool,
    /// Programs fetch halos for fields that they only read.
    pub storage: Mutex<Storage>,
}

/// An array of any type, and copies of other ranks' values.
#[derive(Clone)]
pub struct Storage {
    pub values: Buffer,
    pub element: usize,
    pub order: Order,
    /// The extents that there is room for.
    pub room: [usize; DIMS],
    /// In bytes.
    pub strides: [isize; DIMS],
    /// It changes when any rank changes its values.
    pub version: u64,
    pub halos: Vec<Halo>,
}

/// What the other ranks sent for one request.
#[derive(Clone)]
pub struct Halo {
    pub request: u64,
    /// The version of the values that it was sent from.
    pub version: u64,
    /// On a mesh, the schedule in whose numbering the values also follow the rank's own.
    pub placed_for: Option<u64>,
    pub values: Buffer,
}

/// Bytes that start on a cache line. They are a field, so that they can stay on a GPU.
pub struct Buffer(Field1<u64>);

/// The axes from the slowest in memory to the fastest. Those that an array lacks come first.
pub fn memory_order(strides: &[isize]) -> Order {
    let mut order: Order = std::array::from_fn(|axis| axis);
    order.sort_by_key(|&axis| std::cmp::Reverse(strides.get(axis).map_or(usize::MAX, |stride| stride.unsigned_abs())));
    order
}

impl Buffer {
    pub fn new(bytes: usize) -> Self {
        let (words, spare) = (bytes.div_ceil(8).max(1), CACHE_LINE / 8);
        let memory = Array1::<u64>::zeros(words + spare);
        let skipped = memory.as_ptr().align_offset(CACHE_LINE);
        Self(Field::from(memory.slice_move(s![skipped..skipped + words])))
    }

    /// The contents are lost if it grows.
    pub fn reserve(&mut self, bytes: usize) {
        if self.capacity() < bytes {
            *self = Self::new(bytes);
        }
    }

    fn capacity(&self) -> usize {
        8 * self.0.len()
    }

    pub fn raw(&mut self) -> RawArray {
        self.0.raw_mut()
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the words are contiguous.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.capacity()) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above, and any bytes make a word.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.capacity()) }
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::new(0)
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.capacity());
        copy.bytes_mut().copy_from_slice(self.bytes());
        copy
    }
}

/// The strides of an array, and its bytes.
pub fn strides(extents: [usize; DIMS], element: usize, order: Order) -> ([isize; DIMS], usize) {
    let (mut strides, mut bytes) = ([0; DIMS], element);
    for axis in order.into_iter().rev() {
        strides[axis] = bytes as isize;
        let is_row = bytes == element;
        bytes = bytes.checked_mul(extents[axis].max(1)).expect("a rank's part of a field is too large");
        if is_row && bytes >= ALIGNED_ROW {
            bytes = bytes.next_multiple_of(CACHE_LINE);
        }
    }
    (strides, bytes)
}

impl Storage {
    pub fn new(room: [usize; DIMS], element: usize, order: Order, version: u64) -> Self {
        let (strides, bytes) = strides(room, element, order);
        Self { values: Buffer::new(bytes), element, order, room, strides, version, halos: Vec::new() }
    }

    /// The first `extents` of the values.
    pub fn view<T: Scalar, D: Dimension>(&mut self, extents: &[usize]) -> ArrayViewMut<'_, T, D> {
        assert_eq!(size_of::<T>(), self.element);
        let (mut shape, mut strides) = (D::zeros(extents.len()), D::zeros(extents.len()));
        for (axis, &extent) in extents.iter().enumerate() {
            (shape[axis], strides[axis]) = (extent, self.strides[axis] as usize / self.element);
        }
        let bytes = self.values.bytes_mut();
        // SAFETY: the bytes are aligned, began as zeros, and have been written only as the field's type.
        let values = unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len() / size_of::<T>()) };
        ArrayViewMut::from_shape(shape.strides(strides), values).expect("there is room for the extents")
    }
}

impl Part {
    /// Filled with zeros.
    pub fn new(layout: Layout, element: usize, order: Order, version: u64) -> Self {
        let indices = layout.indices(layout.cluster.rank());
        let own = std::array::from_fn(|axis| indices.get(axis).map_or(1, Vec::len));
        let fingerprint = order.iter().fold(layout.fingerprint(), |hash, &axis| hash.rotate_left(2) ^ axis as u64);
        let shape = std::array::from_fn(|axis| layout.shape.get(axis).copied().unwrap_or(1));
        let whole = (shape, strides(shape, 1, order).0);
        Self {
            layout,
            fingerprint,
            whole,
            own,
            is_on_gpu: false.into(),
            storage: Mutex::new(Storage::new(own, element, order, version)),
        }
    }

    /// It is the same on every rank, and two fields share one only while one is an unchanged clone of the other.
    pub fn version(&self) -> u64 {
        lock(&self.storage).version
    }
}

impl RawArray {
    /// # Safety
    /// The array is still borrowed.
    #[inline(always)]
    pub(crate) unsafe fn part<'a>(&self) -> Option<&'a Part> {
        unsafe { self.residence.as_ref() }?.part()
    }
}

impl Residence {
    #[inline(always)]
    pub(crate) fn part(&self) -> Option<&Part> {
        if cfg!(feature = "mpi") { self.part.get().map(|part| &**part) } else { None }
    }

    /// What a region sees of a field: all of its shape, even if it is distributed.
    #[inline(always)]
    pub(crate) fn describe(&self, values: RawArray) -> RawArray {
        let (shape, strides) = self.part().map_or((values.shape, values.strides), |part| part.whole);
        RawArray { shape, strides, residence: self, ..values }
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn refuse_if_distributed(&self) {
        if let Some(part) = self.part() {
            refuse(&part.layout.shape);
        }
    }
}

#[cold]
#[track_caller]
fn refuse(shape: &[usize]) -> ! {
    panic!(
        "line {} needs the whole of a field of shape {shape:?} that is distributed, so no rank has it. Outside a \
         program, use `local`, `local_mut` or `gather`, and pass it to programs as a `Field`, not an `ArrayRef`. Within \
         one, this statement runs as written: `#[program(strict)]` says why, and an ordered float sum should be a \
         `foehn::Sum`. If that says nothing, an index is out of range, the shapes do not match, or the target is `plain`",
        std::panic::Location::caller().line()
    )
}

impl Clone for Part {
    fn clone(&self) -> Self {
        let _no_program_runs = self.layout.cluster.post();
        Self {
            layout: self.layout.clone(),
            is_on_gpu: false.into(),
            storage: Mutex::new(lock(&self.storage).clone()),
            ..*self
        }
    }
}
