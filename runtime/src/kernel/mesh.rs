//! Kernels on a mesh. A row is one element's column of levels, so its neighbours and weights are looked up once, and
//! their columns are then read like any other row.

use super::{Arg, At, Body, Layout, Stores};
use crate::memory::{CACHE_LINE, prefetch};

/// What the planner needs to know of a kernel that reads through neighbour tables.
#[derive(Clone, Copy)]
pub struct Mesh {
    /// The dimension that numbers the elements.
    pub dim: usize,
    pub gathers: &'static [Gather],
    /// If the kernel takes columns, the arguments that look up even its own element in their [`Places`]. Its outermost
    /// loop then counts [`Visit`]s, whose address is the last of the call's.
    pub placed: Option<&'static [usize]>,
}

/// An argument whose index along one of its dimensions comes from data.
pub struct Gather {
    pub arg: usize,
    pub dim: usize,
    /// All the places that the index comes from, or none if the table alone does not tell it.
    pub lookups: &'static [Lookup],
}

pub struct Lookup {
    /// The argument that reads the table.
    pub table: usize,
    /// The index that the entry at this address stands for.
    pub index: unsafe fn(*const u8) -> usize,
}

/// For an argument that is gathered along the elements, how many bytes into it each one lies. The planner scatters them.
#[derive(Clone, Copy, Debug)]
pub struct Places(pub(crate) *const isize);

// SAFETY: nothing changes the list, and the plan that holds the argument holds it too.
unsafe impl Send for Places {}
unsafe impl Sync for Places {}

impl<L: Layout, const VECTOR: bool> At<'_, L, VECTOR> {
    /// The bytes that `index` along an argument's own dimension `DIM` adds to its address.
    ///
    /// # Safety
    /// The argument exists.
    #[inline(always)]
    pub unsafe fn along<const DIM: usize>(self, arg: usize, index: isize) -> isize {
        index * unsafe { self.arg(arg) }.own_strides[DIM]
    }

    /// As `along`, for the dimension that numbers the elements of a mesh.
    ///
    /// # Safety
    /// The kernel lists this [`Gather`], and the index is in range.
    #[inline(always)]
    pub unsafe fn element(self, arg: usize, index: usize) -> isize {
        unsafe { *self.arg(arg).places.0.add(index) }
    }
}

/// A column to compute, and memory to ask for meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    element: i32,
    pub hints: [Hint; HINTS],
}

pub(crate) const HINTS: usize = 2;

/// The start of as many cache lines as the column has chunks.
#[derive(Clone, Copy)]
#[repr(Rust, packed(2))]
pub(crate) struct Hint {
    slot: u16,
    words: u32,
}

impl Visit {
    pub fn new(element: i32) -> Self {
        Self { element, hints: [Hint { slot: crate::plan::SCRATCH_SLOT as u16, words: 0 }; HINTS] }
    }
}

impl Hint {
    /// `None` if the place is too far off to be named.
    pub fn new(slot: usize, bytes: isize) -> Option<Self> {
        Some(Self { slot: slot.try_into().ok()?, words: (bytes / 8).try_into().ok()? })
    }
}

/// The rest of a row, for a body's [`Body::row`] to go along once it has worked out what all its points share.
#[derive(Clone, Copy)]
pub struct Row<'a, L, const VECTOR: bool, const REGISTER: usize> {
    pub at: At<'a, L, VECTOR>,
    end: isize,
    visit: &'a Visit,
}

impl<'a, L: Layout, const VECTOR: bool, const REGISTER: usize> Row<'a, L, VECTOR, REGISTER> {
    /// # Safety
    /// The kernel takes columns, and `at` starts a row of its box.
    #[inline(always)]
    pub(super) unsafe fn new(mut at: At<'a, L, VECTOR>, end: isize) -> Self {
        let visit = unsafe { &*at.bases.last().unwrap_unchecked().cast::<Visit>().offset(at.x[0]) };
        at.x[0] = visit.element as isize;
        Self { at, end, visit }
    }

    /// The argument of a store, for `compute`.
    ///
    /// # Safety
    /// It exists, and `PLACED` is as [`Mesh::placed`] says.
    #[inline(always)]
    pub unsafe fn target<const PLACED: bool>(self, number: usize) -> Arg {
        let mut arg = *unsafe { self.at.arg(number) };
        if PLACED {
            (arg.strides[0], arg.offset) = (0, arg.offset + unsafe { self.at.element(number, self.at.x[0] as usize) });
        }
        arg
    }

    /// Visits the points one by one.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(At<'a, L, VECTOR>)) {
        for lane in 0..self.end - self.at.x[3] {
            visit(self.at.moved(0, lane));
        }
    }

    /// Computes and stores the points. Columns are short, so no chunk is spent on alignment.
    ///
    /// # Safety
    /// As for [`Body::point`], at each of them.
    #[inline(always)]
    pub unsafe fn compute<K: Body>(self, targets: &[Arg], point: impl Fn(At<'a, L, VECTOR>) -> K::Stores) {
        let lanes = const { if VECTOR { K::LANES } else { 1 } };
        let (mut at, last) = (self.at, self.end - lanes as isize);
        let mut pending = None;
        unsafe {
            let prefetches = VECTOR && at.args.first().is_some_and(|arg| arg.prefetches);
            let start = |Hint { slot, words }| at.bases.get_unchecked(slot as usize).wrapping_add(words as usize * 8);
            let (starts, mut ahead) = ([start(self.visit.hints[0]), start(self.visit.hints[1])], 0);
            loop {
                if prefetches {
                    prefetch(starts[0].wrapping_add(ahead));
                    prefetch(starts[1].wrapping_add(ahead));
                    ahead += CACHE_LINE;
                }
                let mut chunk = K::Stores::EMPTY;
                for lane in 0..lanes {
                    point(at.lane(lane)).put(&mut chunk, lane);
                }
                // The last chunk overlaps the one before, and in place has to read the old values.
                let ready =
                    if const { VECTOR && K::IN_PLACE } { pending.replace((at, chunk)) } else { Some((at, chunk)) };
                if let Some((at, chunk)) = ready {
                    K::Stores::write::<L, VECTOR, REGISTER>(&chunk, lanes, At { args: targets, ..at }, 0);
                }
                if at.x[3] == last {
                    break;
                }
                at.x[3] = (at.x[3] + lanes as isize).min(last);
            }
            if let Some((at, chunk)) = pending {
                K::Stores::write::<L, VECTOR, REGISTER>(&chunk, lanes, At { args: targets, ..at }, 0);
            }
        }
    }
}
