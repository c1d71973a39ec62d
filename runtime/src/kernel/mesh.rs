//! Kernels on a mesh. A row is one element's column of levels, so its neighbours and weights are looked up once, and
//! their columns are then read like any other row.

use super::{Arg, At, Axis, Body, Layout, Stores};
use crate::bounds::Bounds;
use crate::memory::{CACHE_LINE, prefetch};

/// What the planner needs to know of a kernel that reads through neighbour tables.
#[derive(Clone, Copy)]
pub struct Mesh {
    /// The dimension that numbers the elements.
    pub dim: usize,
    /// Whether the fields have no levels. Elements then lie evenly spaced, and have no [`Places`].
    pub is_flat: bool,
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
    /// Whether the kernel's [`Variant::pointwise`](super::Variant::pointwise) code takes the index unchecked.
    pub is_trusted: bool,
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
    pub unsafe fn along<const DIM: usize>(&self, arg: usize, index: isize) -> isize {
        index * unsafe { self.arg(arg) }.own_strides[DIM]
    }

    /// As `along`, for a field of a flat mesh. Outside the scalar entry, it is contiguous.
    ///
    /// # Safety
    /// The argument exists.
    #[inline(always)]
    pub unsafe fn neighbour<T, const DIM: usize>(&self, arg: usize, index: usize) -> isize {
        if VECTOR { (index * size_of::<T>()) as isize } else { unsafe { self.along::<DIM>(arg, index as isize) } }
    }

    /// As `along`, for the dimension that numbers the elements of a mesh.
    ///
    /// # Safety
    /// The kernel lists this [`Gather`], and the index is in range.
    #[inline(always)]
    pub unsafe fn element(&self, arg: usize, index: usize) -> isize {
        unsafe { *self.arg(arg).places.0.add(index) }
    }
}

/// A column to compute, and memory to ask for meanwhile.
#[derive(Clone, Copy)]
pub(crate) struct Visit {
    element: i32,
    slots: [u16; HINTS],
    words: [u32; HINTS],
}

pub(crate) const HINTS: usize = 2;

impl Visit {
    /// It has to ask for something. The address in `idle_slot` should be in the cache, and written by no thread.
    pub fn new(element: i32, idle_slot: usize) -> Self {
        Self { element, slots: [idle_slot.try_into().unwrap_or(0); HINTS], words: [0; HINTS] }
    }

    /// Asks for as many bytes as the column has, from that many past the address in `slot`, unless that is too far.
    pub fn hint(&mut self, number: usize, slot: usize, bytes: isize) {
        if let (Ok(slot), Ok(words)) = (slot.try_into(), (bytes / 8).try_into()) {
            (self.slots[number], self.words[number]) = (slot, words);
        }
    }
}

/// The loops of a kernel that takes columns, all of which are free.
///
/// # Safety
/// As for an [`Entry`](super::Entry), whose table of addresses is `bases`.
#[inline(always)]
pub(super) unsafe fn columns<K: Body, L: Layout, const VECTOR: bool, const REGISTER: usize>(
    mut at: At<L, VECTOR>,
    bases: &[*mut u8],
    Bounds { lo, hi }: &Bounds,
    scalars: &K::Scalars,
) {
    let range = |role: usize, absent: bool| if absent { lo[role]..lo[role] + 1 } else { lo[role]..hi[role] };
    for number in lo[0]..hi[0] {
        let visit = unsafe { &*bases.last().unwrap_unchecked().cast::<Visit>().offset(number) };
        let start = |n: usize| unsafe {
            bases.get_unchecked(visit.slots[n] as usize).wrapping_add(visit.words[n] as usize * 8)
        };
        let hints = [start(0), start(1)];
        for x1 in range(1, const { matches!(K::AXES[L::ORDER[1]], Axis::Absent) }) {
            for x2 in range(2, const { matches!(K::AXES[L::ORDER[2]], Axis::Absent) }) {
                at.x = [visit.element as isize, x1, x2, lo[3]];
                unsafe { K::row(Row::<L, VECTOR, REGISTER> { at, end: hi[3], hints }, scalars) }
            }
        }
    }
}

/// A row, for a body's [`Body::row`] to go along once it has worked out what all its points share.
#[derive(Clone, Copy)]
pub struct Row<'a, L, const VECTOR: bool, const REGISTER: usize> {
    pub at: At<'a, L, VECTOR>,
    end: isize,
    hints: [*mut u8; HINTS],
}

impl<'a, L: Layout, const VECTOR: bool, const REGISTER: usize> Row<'a, L, VECTOR, REGISTER> {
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
        let ask = |x: isize| {
            let bytes = (x - self.at.x[3]) as usize * (CACHE_LINE / K::LANES);
            self.hints.into_iter().filter(|_| VECTOR).for_each(|start| prefetch(start.wrapping_add(bytes)));
        };
        unsafe {
            loop {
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
                ask(at.x[3]);
                if at.x[3] == last {
                    break;
                }
                at.x[3] = (at.x[3] + lanes as isize).min(last);
            }
            ask(self.end - 1);
            if let Some((at, chunk)) = pending {
                K::Stores::write::<L, VECTOR, REGISTER>(&chunk, lanes, At { args: targets, ..at }, 0);
            }
        }
    }
}
