//! Copies of a call's arrays, on which kernels can run without a trace.

use std::fmt;

use super::Launch;
use crate::bounds::DIMS;
use crate::link::{Array, Mode, RawArray, Region};
use crate::memory::{PAGE, Scratch, span};

pub type Index = [usize; DIMS];

/// An array with memory of its own.
pub struct Owned {
    pub raw: RawArray,
    element: usize,
    _memory: Scratch,
}

impl Owned {
    /// It has the strides and the alignment of `like`, so that it gets the same plan and runs as fast.
    fn uninitialised(like: &RawArray, element: usize) -> Self {
        let span = span(like.first, &like.shape, &like.strides, element);
        let memory = Scratch::new(span.end.addr() - span.start.addr() + PAGE);
        let first = memory.start().wrapping_add(span.start.addr() % PAGE + (like.first.addr() - span.start.addr()));
        Self { raw: RawArray::new(first, &like.shape, &like.strides), element, _memory: memory }
    }

    /// # Safety
    /// `raw` can be read, and has elements of this size.
    pub unsafe fn copy_of(raw: &RawArray, element: usize) -> Self {
        let mut copy = Self::uninitialised(raw, element);
        unsafe { copy.assign(raw) };
        copy
    }

    /// A row-major array with the bytes of `value` everywhere.
    ///
    /// # Safety
    /// `value` points to `element` bytes.
    pub unsafe fn filled(shape: Index, value: *const u8, element: usize) -> Self {
        let strides = std::array::from_fn::<_, DIMS, _>(|axis| shape[axis + 1..].iter().product::<usize>() as isize);
        let mut array = Self::uninitialised(&RawArray::new(std::ptr::null::<u8>(), &shape, &strides), element);
        unsafe { array.assign(&RawArray::new(value, &shape, &[])) };
        array
    }

    /// The gaps between the elements may be somebody else's, so they are not read.
    ///
    /// # Safety
    /// `from` can be read, and has this array's shape and elements.
    unsafe fn assign(&mut self, from: &RawArray) {
        let (to, mut rows, mut length) = (&self.raw, self.raw.shape, 1);
        let is_contiguous = |&axis: &usize| rows[axis] > 1 && to.strides[axis] == 1 && from.strides[axis] == 1;
        if let Some(axis) = (0..DIMS).find(is_contiguous) {
            length = std::mem::replace(&mut rows[axis], 1);
        }
        for index in indices(rows) {
            let [from, to] = [from, to].map(|raw| address(raw, self.element, &index));
            unsafe { to.copy_from_nonoverlapping(from, length * self.element) }
        }
    }

    /// `None` outside the array.
    pub fn get(&self, array: &Array, index: &Index) -> Option<Value> {
        let is_inside = index.iter().zip(self.raw.shape).all(|(&index, extent)| index < extent);
        // SAFETY: every element is initialised.
        is_inside.then(|| unsafe { Value::read(address(&self.raw, self.element, index), array) })
    }
}

pub fn address(raw: &RawArray, element: usize, index: &Index) -> *mut u8 {
    let offset: isize = index.iter().zip(raw.strides).map(|(&index, stride)| index as isize * stride).sum();
    raw.first.wrapping_offset(offset * element as isize)
}

/// In row-major order.
pub fn indices(shape: Index) -> impl Iterator<Item = Index> {
    std::iter::successors((!shape.contains(&0)).then_some([0; DIMS]), move |&last| {
        let axis = (0..DIMS).rfind(|&axis| last[axis] + 1 < shape[axis])?;
        Some(std::array::from_fn(|own| if own > axis { 0 } else { last[own] + usize::from(own == axis) }))
    })
}

#[derive(Clone, Copy)]
pub enum Value {
    Double(f64),
    Single(f32),
    Integer(i128),
}

impl Value {
    unsafe fn read(address: *const u8, array: &Array) -> Self {
        macro_rules! read {
            ($variant:ident $ty:ty) => {
                Self::$variant(unsafe { address.cast::<$ty>().read_unaligned() }.into())
            };
        }
        match (array.type_name.as_bytes()[0], array.element) {
            (b'f', 8) => read!(Double f64),
            (b'f', _) => read!(Single f32),
            (b'i', 8) => read!(Integer i64),
            (b'i', 4) => read!(Integer i32),
            (b'i', 2) => read!(Integer i16),
            (b'i', _) => read!(Integer i8),
            (_, 8) => read!(Integer u64),
            (_, 4) => read!(Integer u32),
            (_, 2) => read!(Integer u16),
            _ => read!(Integer u8),
        }
    }

    pub fn is_finite(self) -> bool {
        match self {
            Self::Double(value) => value.is_finite(),
            Self::Single(value) => value.is_finite(),
            Self::Integer(_) => true,
        }
    }

    /// Rust leaves open which NaN an operation gives, and which zero `max` does.
    pub fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Double(a), Self::Double(b)) => a == b || a.is_nan() && b.is_nan(),
            (Self::Single(a), Self::Single(b)) => a == b || a.is_nan() && b.is_nan(),
            (Self::Integer(a), Self::Integer(b)) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Double(value) => write!(out, "{value:?}"),
            Self::Single(value) => write!(out, "{value:?}"),
            Self::Integer(value) => write!(out, "{value}"),
        }
    }
}

/// A launch's arrays, of which those that it writes are copies.
pub struct Copies {
    pub arrays: Vec<RawArray>,
    owned: Vec<Option<Owned>>,
    /// For each variable, the array that it holds. These stand in for the variables, which a launch may swap.
    holds: Vec<usize>,
}

impl Copies {
    /// # Safety
    /// The arrays can be read.
    pub unsafe fn of(Launch { region, arrays, .. }: Launch) -> Self {
        let written = region.written();
        let copy = |(number, raw): (usize, _)| {
            written[number].then(|| unsafe { Owned::copy_of(raw, region.arrays[number].element) })
        };
        let owned = Vec::from_iter(arrays.iter().enumerate().map(copy));
        let mut holds = Vec::from_iter(0..arrays.len());
        let variables = holds.as_mut_ptr();
        let stand_in = |(number, own): (usize, &Option<Owned>)| RawArray {
            handle: std::ptr::slice_from_raw_parts_mut(variables.wrapping_add(number).cast(), size_of::<usize>()),
            ..own.as_ref().map_or(arrays[number], |own| own.raw)
        };
        Self { arrays: owned.iter().enumerate().map(stand_in).collect(), owned, holds }
    }

    /// Puts back the values of the arrays that the launch reads. The others stay in the caches where it left them.
    ///
    /// # Safety
    /// The launch is the one that was copied.
    pub unsafe fn restore(&mut self, Launch { region, arrays, .. }: Launch) {
        let read = region.arrays_with(|mode| mode != Mode::Write);
        for ((own, raw), _) in self.owned.iter_mut().zip(arrays).zip(read).filter(|&(_, is_read)| is_read) {
            own.iter_mut().for_each(|own| unsafe { own.assign(raw) });
        }
    }

    /// The copy that a variable holds now.
    pub fn held_by(&self, variable: usize) -> Option<&Owned> {
        self.owned[*self.holds.get(variable)?].as_ref()
    }
}

/// # Safety
/// The arrays can be read.
pub unsafe fn copy_all(region: &Region, arrays: &[RawArray]) -> Vec<Owned> {
    arrays.iter().zip(region.arrays).map(|(raw, array)| unsafe { Owned::copy_of(raw, array.element) }).collect()
}
