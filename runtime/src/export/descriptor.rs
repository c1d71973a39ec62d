//! Where an argument lies in the caller's memory, and whether a program may use it.

use std::ffi::c_int;
use std::ops::Range;

use ndarray::{ArrayBase, ArrayView, ArrayViewMut, Axis, Dimension, Ix4, RawData, ShapeBuilder, StrideShape};

use super::Address;
use super::failure::{Code, Failure};
use super::kind::{Kind, Primitive, TypeCode};
use crate::bounds::DIMS;

/// C's `foehn_array`. A scalar has one of rank zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Descriptor {
    /// The element whose indices are all zero.
    pub(super) data: *mut u8,
    pub(super) element: TypeCode,
    pub(super) rank: c_int,
    pub(super) read_only: c_int,
    pub(super) shape: [isize; DIMS],
    /// In bytes.
    pub(super) strides: [isize; DIMS],
}

// SAFETY: it only describes memory. Whatever follows the pointer is unsafe itself.
unsafe impl Send for Descriptor {}
unsafe impl Sync for Descriptor {}

impl Descriptor {
    pub(super) const ABSENT: Self = Self::scalar(std::ptr::null_mut(), TypeCode(0));

    pub(super) const fn scalar(data: *mut u8, element: TypeCode) -> Self {
        Self { data, element, rank: 0, read_only: 0, shape: [1; DIMS], strides: [0; DIMS] }
    }

    /// # Safety
    /// For an array, `address` is null or leads to a descriptor.
    pub(super) unsafe fn at(address: Address, kind: &Kind) -> Self {
        match kind.rank {
            _ if address.is_null() => Self::ABSENT,
            0 => Self::scalar(address.cast_mut().cast(), kind.element.code),
            _ => unsafe { address.cast::<Self>().read_unaligned() }.tidied(),
        }
    }

    /// Gives the axes beyond the rank one element, and all axes of one element the stride zero. The rest relies on it.
    pub(super) fn tidied(self) -> Self {
        let shape = std::array::from_fn(|axis| if (axis as c_int) < self.rank { self.shape[axis] } else { 1 });
        let strides = std::array::from_fn(|axis| if shape[axis] > 1 { self.strides[axis] } else { 0 });
        Self { shape, strides, ..self }
    }

    pub(super) fn is_present(&self) -> bool {
        self.element.0 != 0 || !self.data.is_null()
    }

    pub(super) fn extents(&self) -> &[isize] {
        &self.shape[..self.rank as usize]
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The last index and the stride of each axis.
    pub(super) fn steps(&self) -> [(isize, isize); DIMS] {
        std::array::from_fn(|axis| (self.shape[axis] - 1, self.strides[axis]))
    }

    /// The addresses that an array with elements lies within.
    pub(super) fn span(&self) -> Range<usize> {
        let reaches = self.steps().map(|(last, stride)| last.wrapping_mul(stride));
        let end =
            |part: fn(isize) -> isize| reaches.into_iter().map(part).fold(self.data.addr(), usize::wrapping_add_signed);
        end(|reach| reach.min(0))..end(|reach| reach.max(0)).wrapping_add(self.element.bytes())
    }

    /// # Safety
    /// If the descriptor is consistent, its elements can be read.
    pub(super) unsafe fn check(&self, kind: &Kind) -> Result<(), Failure> {
        if !self.is_present() {
            return Err(Code::Null.with("is a null pointer"));
        }
        if self.element != kind.element.code {
            return Err(Code::Type.with(format!("holds {}, but must hold {}", self.element, kind.element.code)));
        }
        if self.rank != kind.rank as c_int {
            return Err(Code::Rank.with(format!("has rank {}, but must have rank {}", self.rank, kind.rank)));
        }
        if kind.writable && self.read_only != 0 {
            return Err(Code::Layout.with("is read-only, but the program writes it"));
        }
        if self.data.is_null() && !self.is_empty() {
            return Err(Code::Null.with("has a null pointer for its data, or is not allocated"));
        }
        let grow = |size: isize, &extent: &isize| size.checked_mul(extent.max(1)).filter(|_| extent >= 0);
        if self.shape.iter().try_fold(1, grow).is_none() {
            return Err(Code::Layout.with(format!("has the impossible shape {:?}", self.extents())));
        }
        if self.is_empty() {
            return Ok(());
        }
        self.check_strides(kind).map_err(|fault| {
            let strides = &self.strides[..kind.rank];
            Code::Layout.with(format!("{fault} (shape {:?}, strides {strides:?} in bytes)", self.extents()))
        })?;
        unsafe { self.check_values(kind) }
    }

    fn check_strides(&self, kind: &Kind) -> Result<(), &'static str> {
        let bytes = self.element.bytes();
        let reach =
            self.steps().map(|(last, stride)| last as u128 * stride.unsigned_abs() as u128).into_iter().sum::<u128>();
        if reach > isize::MAX as u128 / 2 || self.span().start == 0 || self.span().is_empty() {
            Err("reaches beyond all memory")
        } else if self.strides.iter().fold(self.data.addr(), |bits, &stride| bits | stride as usize) & (bytes - 1) != 0
        {
            Err("is not aligned")
        } else if kind.contiguous && self.shape[0] > 1 && self.strides[0] != bytes as isize {
            Err("must be contiguous, since the program takes a slice")
        } else if kind.writable && super::overlap::within(self) {
            Err("is written, and its elements overlap")
        } else {
            Ok(())
        }
    }

    unsafe fn check_values(&self, kind: &Kind) -> Result<(), Failure> {
        if self.element == bool::ELEMENT.code && !kind.writable {
            let flags = unsafe { self.view::<u8, Ix4>() };
            if flags.fold(0, |bits, &flag| bits | flag) > 1 {
                return Err(Code::Value.with("holds a flag that is neither 0 nor 1"));
            }
        }
        // C and Fortran turn a negative count into a huge one without a word.
        if kind.is_value() && kind.element.rust == "usize" {
            let count = unsafe { self.data.cast::<isize>().read() };
            if count < 0 {
                return Err(Code::Value.with(format!("is {count}, but must not be negative")));
            }
        }
        Ok(())
    }

    /// Makes flags 0 or 1, as a `bool` must be. Those that the program is to set may hold anything so far.
    ///
    /// # Safety
    /// The descriptor has passed its checks as one that is written.
    pub(super) unsafe fn settle_flags(&self) {
        if self.element == bool::ELEMENT.code {
            unsafe { self.view_mut::<u8, Ix4>() }.mapv_inplace(|flag| (flag != 0).into());
        }
    }

    /// Axes beyond the descriptor's rank have extent one.
    ///
    /// # Safety
    /// The descriptor has passed its checks, `T` is as large as its elements, and nothing writes them during `'a`.
    pub(super) unsafe fn view<'a, T, D: Dimension>(&self) -> ArrayView<'a, T, D> {
        let (shape, lowest) = self.ascending();
        self.turned(unsafe { ArrayView::from_shape_ptr(shape, lowest) })
    }

    /// # Safety
    /// As for `view`. The checks were those for writing, and nothing else reads the elements either.
    pub(super) unsafe fn view_mut<'a, T, D: Dimension>(&self) -> ArrayViewMut<'a, T, D> {
        let (shape, lowest) = self.ascending();
        self.turned(unsafe { ArrayViewMut::from_shape_ptr(shape, lowest) })
    }

    /// The same elements from the lowest address up, since ndarray makes no view from negative strides.
    fn ascending<T, D: Dimension>(&self) -> (StrideShape<D>, *mut T) {
        let rank = D::NDIM.unwrap_or(self.extents().len());
        let (mut shape, mut strides, mut lowest) = (D::zeros(rank), D::zeros(rank), self.data);
        for axis in 0..rank {
            shape[axis] = self.shape[axis] as usize;
        }
        if self.is_empty() {
            return (shape.into(), std::ptr::dangling_mut());
        }
        for axis in 0..rank {
            strides[axis] = self.strides[axis].unsigned_abs() / size_of::<T>();
            lowest = lowest.wrapping_offset((self.shape[axis] - 1) * self.strides[axis].min(0));
        }
        (shape.strides(strides), lowest.cast())
    }

    fn turned<S: RawData, D: Dimension>(&self, mut view: ArrayBase<S, D>) -> ArrayBase<S, D> {
        for axis in (0..view.ndim()).filter(|&axis| self.strides[axis] < 0) {
            view.invert_axis(Axis(axis));
        }
        view
    }
}
