//! What a body writes. A chunk of points is computed into lanes before any is stored, so the compiler needs no alias
//! analysis to vectorise it.

use std::mem::MaybeUninit;

use super::{At, Layout};
use crate::memory::{CACHE_LINE, stream};

pub(super) const MOST_LANES: usize = 16;

/// A value to write at the point itself. The first constants are those of [`At::load`]. `FINAL` says that the region
/// never reads the array, so that the planner may send it past the cache.
#[derive(Clone, Copy)]
pub struct Store<T, const FOLLOWS: u8, const STRIDED: u8, const FINAL: bool>(pub T);

/// A list of [`Store`]s, as nested pairs. They go to the kernel's first arguments, in order.
pub trait Stores: Copy {
    type Lanes: Copy;
    const EMPTY: Self::Lanes;

    /// # Safety
    /// `lane` is below 16.
    unsafe fn put(self, lanes: &mut Self::Lanes, lane: usize);

    /// Writes the first `count` lanes, from `at` along the row.
    ///
    /// # Safety
    /// The arguments from `arg` on cover those places, and the processor has vectors of `REGISTER` bytes.
    unsafe fn write<L: Layout, const VECTOR: bool, const REGISTER: usize>(
        lanes: &Self::Lanes,
        count: usize,
        at: At<L, VECTOR>,
        arg: usize,
    );

    /// Calls [`At::prefetch`] for the final stores that go through the cache.
    ///
    /// # Safety
    /// The arguments from `arg` on exist.
    #[inline(always)]
    unsafe fn prefetch<L: Layout>(_: At<L, true>, _arg: usize) {}

    /// Where the first store lands, counted in elements from address zero.
    ///
    /// # Safety
    /// The argument exists.
    unsafe fn element_address<L: Layout>(at: At<L, true>) -> usize;
}

impl Stores for () {
    type Lanes = ();
    const EMPTY: () = ();

    #[inline(always)]
    unsafe fn put(self, _: &mut (), _: usize) {}

    #[inline(always)]
    unsafe fn write<L: Layout, const VECTOR: bool, const REGISTER: usize>(
        _: &(),
        _: usize,
        _: At<L, VECTOR>,
        _: usize,
    ) {
    }

    #[inline(always)]
    unsafe fn element_address<L: Layout>(_: At<L, true>) -> usize {
        0
    }
}

impl<T: Copy, const FOLLOWS: u8, const STRIDED: u8, const FINAL: bool, Rest: Stores> Stores
    for (Store<T, FOLLOWS, STRIDED, FINAL>, Rest)
{
    type Lanes = (MaybeUninit<[T; MOST_LANES]>, Rest::Lanes);
    const EMPTY: Self::Lanes = (MaybeUninit::uninit(), Rest::EMPTY);

    #[inline(always)]
    unsafe fn put(self, lanes: &mut Self::Lanes, lane: usize) {
        unsafe {
            lanes.0.as_mut_ptr().cast::<T>().add(lane).write(self.0.0);
            self.1.put(&mut lanes.1, lane);
        }
    }

    #[inline(always)]
    unsafe fn write<L: Layout, const VECTOR: bool, const REGISTER: usize>(
        lanes: &Self::Lanes,
        count: usize,
        at: At<L, VECTOR>,
        arg: usize,
    ) {
        let values = lanes.0.as_ptr().cast::<T>();
        unsafe {
            if const { STRIDED >> L::ORDER[3] & 1 == 0 } {
                let to = at.address::<T, FOLLOWS, STRIDED>(arg, [0; 4]);
                let bytes = count * size_of::<T>();
                if const { FINAL && VECTOR }
                    && bytes >= REGISTER.max(CACHE_LINE / 2)
                    && to.addr() & (at.arg(arg).streams_if_clear | (bytes - 1)) == 0
                {
                    stream::<REGISTER>(to.cast(), values.cast(), bytes);
                } else {
                    to.copy_from_nonoverlapping(values, count);
                }
            } else {
                for lane in 0..count {
                    at.moved(0, lane as isize).address::<T, FOLLOWS, STRIDED>(arg, [0; 4]).write(*values.add(lane));
                }
            }
            Rest::write::<L, VECTOR, REGISTER>(&lanes.1, count, at, arg + 1);
        }
    }

    #[inline(always)]
    unsafe fn prefetch<L: Layout>(at: At<L, true>, arg: usize) {
        unsafe {
            if const { FINAL } && at.arg(arg).streams_if_clear != 0 {
                at.prefetch::<T, FOLLOWS, STRIDED>(arg, [0; 4]);
            }
            Rest::prefetch(at, arg + 1);
        }
    }

    #[inline(always)]
    unsafe fn element_address<L: Layout>(at: At<L, true>) -> usize {
        unsafe { at.address::<T, FOLLOWS, STRIDED>(0, [0; 4]).addr() / size_of::<T>() }
    }
}
