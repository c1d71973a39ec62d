//! The two entries of a reduction, around any accumulator.

use std::mem::MaybeUninit;

use ndarray::ArrayView1;

use super::{Accumulator, BLOCK, Fold, Ranks};
use crate::bounds::{Bounds, DIMS};
use crate::kernel::{Arg, Entry, ScalarBytes};
use crate::machine::Isa;
use crate::scalar::Scalar;

/// Room for any accumulator, on cache lines of its own.
pub const ACCUMULATOR_BYTES: usize = 640;

#[derive(Clone, Copy)]
pub struct Reducer {
    /// Its arguments are the values, which may have any strides; their ranks, in place of addresses; and an accumulator.
    pub(super) accumulate: [Entry; 3],
    /// Its arguments are the two results, the first accumulator, and the end of the last. It leaves them empty.
    pub(crate) finish: Entry,
    /// As `finish`, but its first result is an accumulator, which it adds to.
    pub(super) merge: Entry,
    /// Whether it finishes so for a rank, whose accumulator is then merged with the others'.
    #[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only the GPU has to ask"))]
    pub(crate) hands_over: bool,
    #[cfg_attr(not(feature = "mpi"), expect(dead_code, reason = "it is for ranks"))]
    pub(crate) renumber: unsafe fn(*mut u8, &dyn Fn(isize) -> isize),
    /// What it computes, and of which type.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "the GPU has accumulators of its own"))]
    pub(crate) of: (Fold, &'static str),
}

impl Reducer {
    pub(super) fn of<T: Scalar, A: Accumulator<T>>(fold: Fold) -> Self {
        const { assert!(size_of::<A>() <= ACCUMULATOR_BYTES) };
        #[cfg(target_arch = "x86_64")]
        let accumulate = [baseline::<T, A> as Entry, avx2::<T, A>, avx512::<T, A>];
        #[cfg(not(target_arch = "x86_64"))]
        let accumulate = [baseline::<T, A> as Entry; 3];
        let renumber = |own: *mut u8, new: &dyn Fn(isize) -> isize| unsafe { (*own.cast::<A>()).renumber(new) };
        Self {
            accumulate,
            finish: finish::<T, A>,
            merge: merge::<T, A>,
            hands_over: false,
            renumber,
            of: (fold, T::NAME),
        }
    }

    /// The first result is an accumulator itself.
    pub(super) fn merging<T: Scalar, A: Accumulator<T>>() -> Self {
        let reducer = Self::of::<T, A>(Fold::AddToSum);
        Self { finish: reducer.merge, ..reducer }
    }

    pub(crate) fn accumulate(&self, isa: Isa) -> Entry {
        self.accumulate[isa as usize]
    }

    /// # Safety
    /// The row and the accumulator are of this reducer's types, and the processor has the instruction set.
    pub(super) unsafe fn add_row<T>(&self, isa: Isa, accumulator: *mut u8, row: ArrayView1<T>) {
        let values = Arg::linear(0, 0, [0, 0, 0, row.strides()[0].wrapping_mul(size_of::<T>() as isize)]);
        let (fixed, bounds) = (Arg::linear(1, 0, [0; DIMS]), Bounds::of_shape([1, 1, 1, row.len() as isize]));
        let bases = [row.as_ptr().cast_mut().cast(), accumulator];
        unsafe { self.accumulate(isa)(&[values, fixed, fixed], &bases, &bounds, &[]) }
    }
}

macro_rules! entries {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        unsafe fn $name<T: Copy, A: Accumulator<T>>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds, _: &ScalarBytes) {
            unsafe { accumulate::<T, A>(args, bases, bounds) }
        }
    )*};
}

entries! {
    baseline;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma")]
    avx2;
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")]
    avx512;
}

#[inline(always)]
fn offset(arg: &Arg, mut x: [isize; DIMS]) -> isize {
    x[0] = (x[0] + arg.phase) & arg.mask;
    (0..DIMS).fold(arg.offset, |offset, dim| offset.wrapping_add(x[dim].wrapping_mul(arg.strides[dim])))
}

#[inline(always)]
fn address<T>(arg: &Arg, bases: &[*mut u8], x: [isize; DIMS]) -> *mut T {
    bases[arg.slot].wrapping_offset(offset(arg, x)).cast()
}

#[inline(always)]
unsafe fn accumulate<T: Copy, A: Accumulator<T>>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds) {
    let [values, ranks, accumulator] = args else { unreachable!("the planner passes these") };
    // SAFETY: the accumulator is this lane's own, and started as zero bytes.
    let accumulator = unsafe { &mut *address::<A>(accumulator, bases, [0; DIMS]) };
    let (Bounds { lo, hi }, stride) = (*bounds, values.strides[DIMS - 1]);
    let mut packed = [MaybeUninit::<T>::uninit(); BLOCK];
    for plane in lo[0]..hi[0] {
        for slab in lo[1]..hi[1] {
            for row in lo[2]..hi[2] {
                for start in (lo[3]..hi[3]).step_by(BLOCK) {
                    let (x, length) = ([plane, slab, row, start], BLOCK.min((hi[3] - start) as usize));
                    let mut first = address::<T>(values, bases, x).cast_const();
                    if stride != size_of::<T>() as isize {
                        for (number, value) in packed[..length].iter_mut().enumerate() {
                            // SAFETY: the point is in the box, which the entry's caller vouches for.
                            value.write(unsafe { first.byte_offset(number as isize * stride).read() });
                        }
                        first = packed.as_ptr().cast();
                    }
                    // SAFETY: these are points of the box, or the copies just made.
                    let block = unsafe { std::slice::from_raw_parts(first, length) };
                    accumulator.add_block(block, Ranks { first: offset(ranks, x), step: ranks.strides[DIMS - 1] });
                }
            }
        }
    }
}

/// Moves what every lane has seen into `total`.
unsafe fn drain<T, A: Accumulator<T>>(total: &mut A, args: &[Arg], bases: &[*mut u8]) {
    let [first, end] = [&args[2], &args[3]];
    for lane in (0..end.offset - first.offset).step_by(ACCUMULATOR_BYTES) {
        // SAFETY: no lane is accumulating, and zero bytes are an empty accumulator.
        total.merge(&unsafe { address::<A>(first, bases, [0; DIMS]).byte_offset(lane).replace(std::mem::zeroed()) });
    }
}

unsafe fn finish<T, A: Accumulator<T>>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds, _: &ScalarBytes) {
    unsafe {
        let mut total: A = std::mem::zeroed();
        drain(&mut total, args, bases);
        let (value, detail) = total.result();
        address::<T>(&args[0], bases, bounds.lo).write(value);
        address::<isize>(&args[1], bases, bounds.lo).write(detail);
    }
}

unsafe fn merge<T, A: Accumulator<T>>(args: &[Arg], bases: &[*mut u8], bounds: &Bounds, _: &ScalarBytes) {
    unsafe { drain(&mut *address::<A>(&args[0], bases, bounds.lo), args, bases) }
}
