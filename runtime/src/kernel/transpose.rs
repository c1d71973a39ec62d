//! Copies between arrays whose contiguous dimensions differ, in square blocks.

use super::copy::{ALL, Duplicate, Natural};
use super::{Arg, At, Entries, Entry, ScalarBytes};
use crate::bounds::{Bounds, DIMS};
use crate::machine::Isa;

const SIDE: usize = 8;

/// The dimension along which an argument's elements follow each other in memory.
fn contiguous<T>(arg: &Arg) -> Option<usize> {
    (0..DIMS).rfind(|&dim| arg.strides[dim] == size_of::<T>() as isize && (dim > 0 || arg.mask == -1))
}

pub(super) fn entry<T: Copy>(args: &[Arg], isa: Isa) -> Option<Entry> {
    if contiguous::<T>(&args[0])? == contiguous::<T>(&args[1])? {
        return None;
    }
    Some(match isa {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 | Isa::Avx512 => x86::transpose::<T>,
        _ => portable::<T>,
    })
}

unsafe fn portable<T: Copy>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds, scalars: &ScalarBytes) {
    unsafe { in_blocks::<T>(args, bases, bounds, scalars, |to, from| by_element(to, from)) }
}

/// The starts of a block's rows.
type Rows<T> = [*mut T; SIDE];

#[inline(always)]
unsafe fn by_element<T: Copy>(to: Rows<T>, from: Rows<T>) {
    for (row, to) in to.into_iter().enumerate() {
        for (column, from) in from.into_iter().enumerate() {
            unsafe { to.add(column).write(from.add(row).read()) }
        }
    }
}

/// Calls `block` on squares that cover the box. The last ones overlap their neighbours, which a copy does not mind.
#[inline(always)]
unsafe fn in_blocks<T: Copy>(
    args: &[Arg],
    bases: &[*mut u8],
    bounds: &Bounds,
    scalars: &ScalarBytes,
    block: impl Fn(Rows<T>, Rows<T>),
) {
    let [to, from] = [0, 1].map(|arg| contiguous::<T>(&args[arg]).expect("checked by `entry`"));
    if bounds.extent(to).min(bounds.extent(from)) < SIDE as isize {
        return unsafe { Duplicate::<T, ALL>::scalar::<Natural>(args, bases, bounds, scalars) };
    }
    let rows = |arg: usize, x: [isize; DIMS], across: usize| -> Rows<T> {
        let address = |x| unsafe { At::<Natural, false>::new(args, bases, x).address::<T, ALL, 0>(arg, [0; DIMS]) };
        if across == 0 {
            std::array::from_fn(|row| address([x[0] + row as isize, x[1], x[2], x[3]]))
        } else {
            let first = address(x);
            std::array::from_fn(|row| first.wrapping_byte_offset(row as isize * args[arg].strides[across]))
        }
    };
    let starts = |dim: usize| {
        let side = if dim == to || dim == from { SIDE } else { 1 };
        let last = bounds.hi[dim] - side as isize;
        (bounds.lo[dim]..bounds.hi[dim]).step_by(side).map(move |x| x.min(last))
    };
    // The window is in cache, so the innermost loop follows the contiguous dimension of the other array.
    let inner = to.min(from);
    let mut outer = (0..DIMS).filter(|&dim| dim != inner);
    let [a, b, c] = std::array::from_fn(|_| outer.next().expect("three dimensions are left"));
    let mut x = bounds.lo;
    for xa in starts(a) {
        for xb in starts(b) {
            for xc in starts(c) {
                (x[a], x[b], x[c]) = (xa, xb, xc);
                for along in starts(inner) {
                    x[inner] = along;
                    block(rows(0, x, from), rows(1, x, to));
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::MaybeUninit;

    use super::*;
    use crate::memory::{CACHE_LINE, stream};

    #[target_feature(enable = "avx2")]
    pub unsafe fn transpose<T: Copy>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds, scalars: &ScalarBytes) {
        let block = |to: Rows<T>, from: Rows<T>| {
            if size_of::<T>() < 4 {
                return unsafe { by_element(to, from) };
            }
            for (row, column) in [(0, 0), (0, 4), (4, 0), (4, 4)] {
                let to = [0, 1, 2, 3].map(|n| to[row + n].wrapping_add(column));
                let from = [0, 1, 2, 3].map(|n| from[column + n].wrapping_add(row));
                // SAFETY: each pointer starts four elements of the block.
                unsafe { if size_of::<T>() == 8 { wide(to, from) } else { narrow(to, from) } }
            }
        };
        if size_of::<T>() * SIDE != CACHE_LINE || args[0].streams_if_clear != 0 {
            return unsafe { in_blocks::<T>(args, bases, bounds, scalars, block) };
        }
        // Only whole lines are worth streaming, so the block is put together first.
        let streamed = |to: Rows<T>, from: Rows<T>| {
            if to.iter().fold(0, |bits, row| bits | row.addr()) % CACHE_LINE != 0 {
                return block(to, from);
            }
            let mut lines = MaybeUninit::<[[T; SIDE]; SIDE]>::uninit();
            let rows = std::array::from_fn(|row| lines.as_mut_ptr().cast::<T>().wrapping_add(row * SIDE));
            block(rows, from);
            (0..SIDE).for_each(|row| unsafe { stream::<32>(to[row].cast(), rows[row].cast(), CACHE_LINE) });
        };
        unsafe { in_blocks::<T>(args, bases, bounds, scalars, streamed) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn wide<T>(to: [*mut T; 4], from: [*mut T; 4]) {
        for half in [0, 2] {
            let pair =
                |low: usize| unsafe { _mm256_loadu2_m128d(from[low + 2].add(half).cast(), from[low].add(half).cast()) };
            let (even, odd) = (pair(0), pair(1));
            unsafe {
                _mm256_storeu_pd(to[half].cast(), _mm256_unpacklo_pd(even, odd));
                _mm256_storeu_pd(to[half + 1].cast(), _mm256_unpackhi_pd(even, odd));
            }
        }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn narrow<T>(to: [*mut T; 4], from: [*mut T; 4]) {
        let [mut a, mut b, mut c, mut d] = from.map(|row| unsafe { _mm_loadu_ps(row.cast()) });
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        for (to, row) in to.into_iter().zip([a, b, c, d]) {
            unsafe { _mm_storeu_ps(to.cast(), row) }
        }
    }
}
