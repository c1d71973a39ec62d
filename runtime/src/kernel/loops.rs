//! The loops around a body, compiled once for each instruction set.

use std::ops::Range;

use super::apart::Apart;
use super::lines::{Lined, Lines};
use super::mesh::columns;
use super::{Arg, Args, At, Axis, Body, Entry, Layout, Mask, ScalarBytes, Stores, branching};
use crate::bounds::Bounds;
use crate::memory::CACHE_LINE;

/// Rows of fewer chunks than this gain less from aligned stores than the extra chunk costs.
const ALIGN_FROM: isize = 8;

/// LLVM would unroll four lanes of a body that costs this much, and then find it too deep to vectorise.
const MIDDLING: Range<usize> = 36..100;

/// Narrow registers take a cache line in two chunks. On a mesh, the second would repeat too much work on addresses.
/// More planes never take more lanes.
pub(super) const fn lanes_in<K: Body>(register: usize, planes: usize) -> usize {
    // A loop over the lanes holds all the planes, but only one of the branches.
    let largest_loop = if K::BRANCHES { K::COST / 2 } else { K::COST * planes };
    let is_middling = K::COST >= MIDDLING.start && largest_loop < MIDDLING.end;
    if register == CACHE_LINE || K::ROWS || is_middling { K::LANES } else { K::LANES / 2 }
}

/// Whether the body's switch is the same along a row, and so is tested only before it.
pub const fn skips_rows<K: Body, L: Layout>() -> bool {
    matches!(K::SWITCH, Some(dims) if dims >> L::ORDER[3] & 1 == 0)
}

/// Declares functions of the type [`Entry`].
macro_rules! entries {
    ($($(#[$attribute:meta])* $name:ident($vector:literal, $register:literal, $planes:tt $(, const $parameter:ident)?);)*) => {$(
        /// # Safety
        /// See [`Entry`].
        $(#[$attribute])*
        unsafe fn $name<L: Layout $(, const $parameter: usize)?>(
            args: &[Arg],
            bases: &[*mut u8],
            bounds: &Bounds,
            scalars: &ScalarBytes,
        ) {
            let (own_args, own_bases) = unsafe { Self::Args::localise(args, bases) };
            // A body with branches skips most of its many arguments.
            let (args, own) = if const { Self::BRANCHES } { (args, bases) } else { (own_args.as_ref(), own_bases.as_ref()) };
            let at = At::new(args, own, bounds.lo);
            if const { Self::ROWS } {
                return unsafe { columns::<Self, L, $vector, $register>(at, bases, bounds, &*scalars.as_ptr().cast()) };
            }
            unsafe { planes::<Self, L, $vector, $register, $planes>(at, bounds, &*scalars.as_ptr().cast()) }
        }
    )*};
}

/// A kernel's entries. As methods, they go into the code generation unit of the user's module, so that an incremental
/// build recompiles only the program that changed.
pub trait Entries: Body + Sized {
    entries! {
        scalar(false, 0, 1);
        #[cfg(not(target_arch = "x86_64"))]
        baseline(true, 16, PLANES, const PLANES);
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma")]
        avx2(true, 32, PLANES, const PLANES);
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,avx512f,avx512dq,avx512vl,avx512bw")]
        avx512(true, 64, PLANES, const PLANES);
    }
}

impl<K: Body> Entries for K {}

/// Few x86-64 processors lack AVX2, so they share the scalar code, which saves every build a quarter of its kernels.
#[cfg(target_arch = "x86_64")]
pub(super) const fn per_isa<K: Body, L: Layout, const PLANES: usize>() -> [Entry; 3] {
    [K::scalar::<L>, K::avx2::<L, PLANES>, K::avx512::<L, PLANES>]
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) const fn per_isa<K: Body, L: Layout, const PLANES: usize>() -> [Entry; 3] {
    [K::baseline::<L, PLANES>; 3]
}

#[cfg(target_arch = "x86_64")]
pub(super) const fn one_isa<K: Body, L: Layout>() -> [Entry; 3] {
    [K::scalar::<L>, K::avx2::<L, 1>, K::avx2::<L, 1>]
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) const fn one_isa<K: Body, L: Layout>() -> [Entry; 3] {
    per_isa::<K, L, 1>()
}

/// Runs `$body` with `$at` at every `$step`th index of one loop. The box is never empty.
macro_rules! along {
    ($at:ident, $bounds:ident, $role:literal, $step:expr, $body:expr) => {{
        let (first, last) = ($bounds.lo[$role], $bounds.hi[$role] - $step);
        let descending = const { matches!(K::AXES[L::ORDER[$role]], Axis::Descending) };
        $at.x[$role] = if descending { last } else { first };
        loop {
            $body;
            let absent = const { matches!(K::AXES[L::ORDER[$role]], Axis::Absent) };
            if absent || $at.x[$role] == if descending { first } else { last } {
                break;
            }
            $at.x[$role] += if descending { -$step } else { $step };
        }
    }};
}

#[inline(always)]
unsafe fn planes<K: Body, L: Layout, const VECTOR: bool, const REGISTER: usize, const PLANES: usize>(
    mut at: At<L, VECTOR>,
    bounds: &Bounds,
    scalars: &K::Scalars,
) {
    // SAFETY: the points are those of the box, which the entry's caller vouches for.
    along!(at, bounds, 0, PLANES as isize, {
        along!(at, bounds, 1, 1, {
            along!(at, bounds, 2, 1, unsafe {
                if const { skips_rows::<K, L>() } && !K::is_on(at, scalars) {
                    // The row would stay as it is.
                } else if const { K::BRANCHES && VECTOR } {
                    branching::row::<K, L, REGISTER>(At::new(at.args, at.bases, at.x), bounds.hi[3], scalars)
                } else if const { K::BRANCHES } {
                    along!(at, bounds, 3, 1, K::chunk::<L, VECTOR, REGISTER, 1>(at, scalars, Mask::starting_at(0)))
                } else if const { VECTOR && !K::POINTWISE } {
                    row::<K, L, REGISTER, PLANES>(At::new(at.args, at.bases, at.x), bounds.hi[3], scalars)
                } else {
                    along!(at, bounds, 3, 1, {
                        if const { matches!(K::AXES[L::ORDER[3]], Axis::Free) } {
                            keep_scalar();
                        }
                        let mut lanes = K::Stores::EMPTY;
                        K::point(at, scalars).put(&mut lanes, 0);
                        K::Stores::write::<L, VECTOR, REGISTER>(&lanes, 1, at, 0);
                    })
                }
            })
        })
    })
}

/// Keeps LLVM from making vector versions of a scalar loop, which would only lengthen the build and short rows.
#[inline(always)]
fn keep_scalar() {
    // SAFETY: it is empty.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Runs `$body` for each of up to four planes. A loop would not reliably be unrolled.
macro_rules! each_plane {
    ($plane:ident, $body:expr) => {
        each_plane!($plane, $body, 0 1 2 3)
    };
    ($plane:ident, $body:expr, $($n:literal)*) => {$(
        if const { $n < PLANES } {
            let $plane: usize = $n;
            $body;
        }
    )*};
}

/// Computes a row in whole chunks. There is no scalar tail: the second chunk steps back to be aligned, and the last to
/// end with the row, so some points are computed twice.
#[inline(always)]
unsafe fn row<K: Body, L: Layout, const REGISTER: usize, const PLANES: usize>(
    mut at: At<L, true>,
    end: isize,
    scalars: &K::Scalars,
) {
    let lanes = const { lanes_in::<K>(REGISTER, PLANES) };
    let width = lanes as isize;
    let last = end - width;
    let mut next = at.x[3] + width;
    macro_rules! store {
        ($done:expr) => {
            if let Some((x, chunk)) = $done {
                each_plane!(n, {
                    let at = at.moved(n as isize, x - at.x[3]);
                    K::Stores::write::<L, true, REGISTER>(&chunk[n], lanes, at, 0)
                });
            }
        };
    }
    unsafe {
        if end - at.x[3] >= ALIGN_FROM * width {
            next -= (K::Stores::element_address(at) % lanes) as isize;
        }
        let prefetches = at.args.first().is_some_and(|arg| arg.prefetches);
        let mut pending: Option<(_, [_; PLANES])> = None;
        loop {
            // Narrower code is slow enough for the processor to keep up by itself.
            if const { REGISTER == CACHE_LINE } && prefetches {
                // Where the planes are single rows, what follows each in memory is the next, which is being read already.
                let by_rows = const { PLANES > 1 && matches!(K::AXES[L::ORDER[2]], Axis::Absent) };
                let soon = if by_rows { At { ahead: 0, ..at.moved(PLANES as isize, 0) } } else { at };
                each_plane!(n, K::prefetch(soon.moved(n as isize, 0)));
                each_plane!(n, K::Stores::prefetch(soon.moved(n as isize, 0), 0));
            }
            let mut chunk = [K::Stores::EMPTY; PLANES];
            if const { REGISTER == CACHE_LINE && K::SHIFTS >> L::ORDER[3] & 1 == 1 } {
                let mut lines = [Lines::uninit(); PLANES];
                let mut planes = [At::<Lined<L, K>, true>::new(at.args, at.bases, at.x); PLANES];
                each_plane!(n, {
                    planes[n].lines = lines[n].as_mut_ptr().cast();
                    K::fill_lines(planes[n].moved(n as isize, 0))
                });
                for lane in 0..lanes {
                    each_plane!(
                        n,
                        K::point(planes[n].moved(n as isize, lane as isize), scalars).put(&mut chunk[n], lane)
                    );
                }
            } else {
                let at = At::<Apart<L, REGISTER>, true>::new(at.args, at.bases, at.x);
                for lane in 0..lanes {
                    each_plane!(n, K::point(at.moved(n as isize, lane as isize), scalars).put(&mut chunk[n], lane));
                }
            }
            // In place, a chunk is stored only after the next one, which may overlap it, has read the old values.
            let done = (at.x[3], chunk);
            store!(if const { K::IN_PLACE } { pending.replace(done) } else { Some(done) });
            if at.x[3] == last {
                break;
            }
            at.x[3] = next.min(last);
            next += width;
        }
        store!(pending);
    }
}
