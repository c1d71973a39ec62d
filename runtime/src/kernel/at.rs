//! Addressing: how a body reaches its arrays.

use std::marker::PhantomData;

use super::Places;
use super::lines::Line;
use crate::bounds::{DIMS, Order};
use crate::memory::prefetch;

/// Far enough to hide the latency of memory, and near enough for six streams to stay in the first cache.
const PREFETCH_DISTANCE: usize = 2 << 10;

/// An order of loops, as a type.
pub trait Layout: Copy {
    const ORDER: Order;
    /// Whether an argument may be a window that rolls.
    const ROLLS: bool = true;
    /// The lanes in a line, or zero in code that has none.
    const LINE_LANES: usize = 0;
    /// Whether the lanes of a chunk are kept [`apart`](super::apart).
    const APART: bool = false;
}

/// One array as one kernel sees it. With `x` in the kernel's order, a point lies at
/// `bases[slot] + offset + ((x[0] + phase) & mask) * strides[0] + x[1] * strides[1] + ..`, in bytes.
/// The mask lets a window of a few planes roll along the outermost dimension.
#[derive(Clone, Copy, Debug)]
pub struct Arg {
    pub(crate) slot: usize,
    pub(crate) offset: isize,
    pub(crate) strides: [isize; DIMS],
    pub(crate) phase: isize,
    pub(crate) mask: isize,
    /// The strides along the array's own dimensions, for indices that come from data.
    pub(crate) own_strides: [isize; DIMS],
    pub(crate) places: Places,
    /// A store bypasses the cache if it is aligned and its address has none of these bits.
    pub(crate) streams_if_clear: usize,
    /// In the first argument: whether the kernel's inputs come from memory.
    pub(crate) prefetches: bool,
}

impl Arg {
    /// One that does not roll, stream or prefetch.
    pub(crate) fn linear(slot: usize, offset: isize, strides: [isize; DIMS]) -> Self {
        let (own_strides, streams_if_clear) = (strides, usize::MAX);
        Self {
            slot,
            offset,
            strides,
            phase: 0,
            mask: -1,
            own_strides,
            places: Places(std::ptr::null()),
            streams_if_clear,
            prefetches: false,
        }
    }
}

/// A kernel's arguments, as an array.
pub trait Args: AsRef<[Arg]> + Sized {
    type Bases: AsRef<[*mut u8]>;

    /// Copies of the arguments and their bases. LLVM moves reads out of loops only if it knows that they cannot fault.
    ///
    /// # Safety
    /// There are enough arguments, and their slots are in the table.
    unsafe fn localise(args: &[Arg], bases: &[*mut u8]) -> (Self, Self::Bases);
}

impl<const N: usize> Args for [Arg; N] {
    type Bases = [*mut u8; N];

    #[inline(always)]
    unsafe fn localise(args: &[Arg], bases: &[*mut u8]) -> (Self, Self::Bases) {
        let (mut args, mut own) = (unsafe { args.as_ptr().cast::<Self>().read() }, [std::ptr::null_mut(); N]);
        let mut number = 0;
        while number < N {
            own[number] = unsafe { *bases.as_ptr().add(args[number].slot) };
            args[number].slot = number;
            number += 1;
        }
        (args, own)
    }
}

/// A point of a kernel's box, and the means to reach the arrays around it. Its methods borrow it, since an unoptimised
/// build would make every copy.
#[derive(Clone, Copy)]
pub struct At<'a, L, const VECTOR: bool> {
    pub(super) args: &'a [Arg],
    pub(super) bases: &'a [*mut u8],
    /// In the layout's order.
    pub(super) x: [isize; DIMS],
    /// The lines of the point's chunk, if the layout has any, and its lane in them.
    pub(super) lines: *mut Line,
    pub(super) lane: usize,
    /// How many bytes past an element to prefetch.
    pub(super) ahead: usize,
    pub(super) layout: PhantomData<L>,
}

impl<'a, L: Layout, const VECTOR: bool> At<'a, L, VECTOR> {
    #[inline(always)]
    pub(super) fn new(args: &'a [Arg], bases: &'a [*mut u8], x: [isize; DIMS]) -> Self {
        Self { args, bases, x, lines: std::ptr::null_mut(), lane: 0, ahead: PREFETCH_DISTANCE, layout: PhantomData }
    }

    /// # Safety
    /// The argument exists. The planner gives each kernel one for each of its accesses.
    #[inline(always)]
    pub(super) unsafe fn arg(&self, arg: usize) -> &'a Arg {
        unsafe { &*self.args.as_ptr().add(arg) }
    }

    #[inline(always)]
    pub fn index<const DIM: usize>(&self) -> isize {
        if const { L::APART && L::ORDER[3] == DIM } {
            self.index_apart()
        } else {
            self.x[const { position(L::ORDER, DIM) }]
        }
    }

    /// Reads argument `arg`, at `offsets` from this point along each dimension. Bit `d` of `FOLLOWS` says that the
    /// address depends on dimension `d`, and that of `STRIDED` that it moves by something other than one element.
    /// If a load moves by two, bit `4 + d` is set too.
    ///
    /// # Safety
    /// The argument exists, has elements of type `T`, and covers that place.
    #[inline(always)]
    pub unsafe fn load<T, const FOLLOWS: u8, const STRIDED: u8>(&self, arg: usize, offsets: [isize; DIMS]) -> T {
        unsafe { self.address::<T, FOLLOWS, STRIDED>(arg, offsets).read() }
    }

    /// As [`load`](Self::load), but further along by the `bytes` that [`along`](Self::along) and [`element`](Self::element) gave.
    ///
    /// # Safety
    /// As for `load`.
    #[inline(always)]
    pub unsafe fn gather<T, const FOLLOWS: u8, const STRIDED: u8>(
        &self,
        arg: usize,
        offsets: [isize; DIMS],
        bytes: isize,
    ) -> T {
        unsafe { self.address::<T, FOLLOWS, STRIDED>(arg, offsets).wrapping_byte_offset(bytes).read() }
    }

    /// Asks for what lies some way past the element that `load` would read, which in a dense array is needed soon.
    ///
    /// # Safety
    /// The argument exists.
    #[inline(always)]
    pub unsafe fn prefetch<T, const FOLLOWS: u8, const STRIDED: u8>(&self, arg: usize, offsets: [isize; DIMS]) {
        if const { (FOLLOWS & !STRIDED) >> L::ORDER[3] & 1 == 1 } {
            prefetch(unsafe { self.address::<T, FOLLOWS, STRIDED>(arg, offsets) }.wrapping_byte_add(self.ahead).cast());
        }
    }

    #[inline(always)]
    pub(super) unsafe fn address<T, const FOLLOWS: u8, const STRIDED: u8>(
        &self,
        arg: usize,
        offsets: [isize; DIMS],
    ) -> *mut T {
        let arg = unsafe { self.arg(arg) };
        // SAFETY: the planner uses only slots of the table.
        let base = unsafe { *self.bases.as_ptr().add(arg.slot) };
        let mut bytes = arg.offset;
        if const { FOLLOWS >> L::ORDER[0] & 1 == 1 } {
            let plane = self.x[0] + offsets[const { L::ORDER[0] }];
            bytes += if const { L::ROLLS } { (plane + arg.phase) & arg.mask } else { plane } * arg.strides[0];
        }
        if const { FOLLOWS >> L::ORDER[1] & 1 == 1 } {
            bytes += (self.x[1] + offsets[const { L::ORDER[1] }]) * arg.strides[1];
        }
        if const { FOLLOWS >> L::ORDER[2] & 1 == 1 } {
            bytes += (self.x[2] + offsets[const { L::ORDER[2] }]) * arg.strides[2];
        }
        // A row's origin may lie outside the array, hence the wrapping arithmetic.
        let row = base.wrapping_offset(bytes).cast::<T>();
        let along = offsets[const { L::ORDER[3] }];
        if const { FOLLOWS >> L::ORDER[3] & 1 == 0 } {
            row
        } else if const { L::APART && STRIDED >> L::ORDER[3] & 1 == 0 } {
            row.wrapping_offset(self.start_apart(along)).wrapping_add(self.lane)
        } else if const { VECTOR && STRIDED >> L::ORDER[3] & 1 == 0 } {
            row.wrapping_offset(self.x[3]).wrapping_offset(along)
        } else if const { VECTOR && STRIDED >> (DIMS + L::ORDER[3]) & 1 == 1 } {
            row.wrapping_offset(2 * self.x[3])
        } else {
            row.wrapping_byte_offset((self.x[3] + along) * arg.strides[3])
        }
    }

    /// The point that many further along the row.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> Self {
        self.moved(0, lane as isize)
    }

    #[inline(always)]
    pub(super) fn moved(&self, planes: isize, lanes: isize) -> Self {
        Self { x: [self.x[0] + planes, self.x[1], self.x[2], self.x[3] + lanes], lane: lanes as usize, ..*self }
    }
}

const fn position(order: Order, dim: usize) -> usize {
    let mut at = 0;
    while order[at] != dim {
        at += 1;
    }
    at
}
