//! The constant table that describes a region: its arrays, and the kernels to run on them in order.

use super::{Notes, RegionId};
use crate::bounds::{DIMS, Order};
use crate::kernel::Kernel;
use crate::reduce::{Fold, Reducer};

/// An integer known at run time: an entry of the call's integers, plus a constant.
#[derive(Clone, Copy)]
pub struct Int(pub usize, pub isize);

pub struct Region {
    /// Whether its kernels are CUDA, and its scalars words.
    pub is_for_gpu: bool,
    pub id: RegionId,
    pub hints: Hints,
    /// The caller's arrays come first, in the order in which the call passes them.
    pub arrays: &'static [Array],
    pub steps: &'static [Step],
    /// The number of variants that each kernel has.
    pub layouts: usize,
    pub slices: &'static [Slice],
    /// The integers after these serve only the slices, so the plan does not depend on them.
    pub planned_ints: usize,
    /// The place and the size of each scalar among their bytes. The rest is padding.
    pub scalars: &'static [(usize, usize)],
}

/// The user's wishes for the plan.
#[derive(Clone, Copy)]
pub struct Hints {
    /// Nothing, or the planes in a step of a sweep and then up to two widths, the contiguous one last.
    pub tile: &'static [usize],
    /// Zero if there is none.
    pub time_depth: usize,
}

impl Region {
    /// For each array, whether any step may change it.
    pub(crate) fn written(&self) -> Vec<bool> {
        self.arrays_with(|mode| mode == Mode::Write)
    }

    /// For each array, whether any step uses it in such a mode. A swap both reads and writes.
    pub(crate) fn arrays_with(&self, is_meant: fn(Mode) -> bool) -> Vec<bool> {
        let mut used = vec![false; self.arrays.len()];
        for step in Step::all(self.steps) {
            let accesses = match *step {
                Step::Launch { accesses, .. } => accesses,
                Step::Reduce { accesses, .. } => &accesses[..],
                _ => &[],
            };
            accesses.iter().for_each(|access| used[access.array] |= is_meant(access.mode));
            match *step {
                Step::Declare { array, .. } => used[array] |= is_meant(Mode::Write),
                Step::Swap(a, b) => (used[a], used[b]) = (true, true),
                _ => {}
            }
        }
        used
    }
}

/// The part of one of the caller's arrays that the steps mean by that array.
pub struct Slice {
    pub array: usize,
    pub axis: usize,
    pub first: Int,
    pub length: usize,
}

impl Int {
    pub(crate) fn value(self, ints: &[isize]) -> isize {
        ints[self.0] + self.1
    }
}

pub struct Array {
    pub name: &'static str,
    pub element: usize,
    pub type_name: &'static str,
    /// The dimension that each axis lies along.
    pub dims: &'static [usize],
    pub kind: Kind,
}

pub enum Kind {
    Outer {
        /// Another array is reached from the same variable, perhaps through a `Deref` that leads to this one.
        may_alias: bool,
        /// Swaps are carried out on the variable itself, which may be a reference, and not by moving values.
        swaps_handle: bool,
    },
    Temporary {
        shape: &'static [Int],
        first_reads: FirstReads,
    },
}

/// What may be read of a temporary before it is written. Scratch that the iterations of a loop shared has been given to
/// each of them separately, which is right only if none reads what an earlier one left.
#[derive(Clone, Copy)]
pub enum FirstReads {
    Any,
    /// Only elements that are never written, at any index of this many leading axes.
    NeverWritten(usize),
    None,
}

pub enum Step {
    /// The first accesses are the kernel's stores.
    Launch {
        kernel: &'static Kernel,
        bounds: [[Int; 2]; DIMS],
        accesses: &'static [Access],
        notes: &'static Notes,
    },
    /// The accesses are the fold's two results, and then the values.
    Reduce {
        fold: Fold,
        reducer: fn(Fold) -> Reducer,
        /// One for each of the region's layouts.
        orders: &'static [Order],
        /// The dimension of each loop and whether it descends, the outermost first.
        loops: &'static [(usize, bool)],
        bounds: [[Int; 2]; DIMS],
        accesses: &'static [Access; 3],
    },
    /// The array starts anew, filled with the value at this byte of the scalars.
    Declare {
        array: usize,
        value: usize,
    },
    Swap(usize, usize),
    /// Also serves for `if`, with a count of zero or one.
    Repeat {
        count: Int,
        body: &'static [Step],
    },
}

impl Step {
    /// The steps and all within them, in the order that gives them their numbers.
    pub(crate) fn all(steps: &[Self]) -> Box<dyn Iterator<Item = &Self> + '_> {
        Box::new(steps.iter().flat_map(|step| std::iter::once(step).chain(Self::all(step.body()))))
    }

    fn body(&self) -> &[Self] {
        if let Self::Repeat { body, .. } = self { body } else { &[] }
    }

    pub(crate) fn count(steps: &[Self]) -> usize {
        steps.iter().map(|step| 1 + Self::count(step.body())).sum()
    }

    /// Each of these steps with its number, given that of the first.
    pub(crate) fn numbered(steps: &[Self], first: usize) -> impl Iterator<Item = (usize, &Self)> {
        steps
            .iter()
            .scan(first, |next, step| Some((std::mem::replace(next, *next + 1 + Self::count(step.body())), step)))
    }
}

pub struct Access {
    pub array: usize,
    pub mode: Mode,
    /// One for each axis.
    pub subscripts: &'static [Subscript],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// Reads, of the elements that the kernel writes, only those that it has written already.
    ReadBehind,
    Write,
}

pub enum Subscript {
    /// `scale * x[dim] + offset`, plus anything from the first to the second of `reach`.
    Affine { dim: usize, scale: isize, offset: Int, reach: [isize; 2] },
    /// It comes from data, and may be anywhere on the axis.
    Any,
}
