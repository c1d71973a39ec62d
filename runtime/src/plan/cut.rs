//! The one operation behind tiling, threading and sweeping: how far may each stage run along a dimension, if none passes
//! a limit?
//!
//! For each store we keep the lowest index that earlier stages have yet to write, and yet to read. A stage stops before
//! it would read the first, or overwrite either. A finished stage holds nothing back, so edges add no lag.

use super::chain::Stage;
use crate::bounds::Bounds;
use crate::kernel::Axis;
use crate::link::Mode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The points below the cut may run first.
    Below,
    /// As `Below`, for a sweep, which may also stop in the middle of an ordered loop.
    BelowInOrder,
    /// The points from the cut upwards may run first.
    Above,
}

/// A cut under way, to be given the stages in order.
#[derive(Clone)]
pub struct Cut {
    dim: usize,
    side: Side,
    /// This and the indices below are mirrored for `Side::Above`.
    limit: isize,
    unwritten: Vec<isize>,
    unread: Vec<isize>,
}

const FAR: isize = isize::MAX / 2;

impl Cut {
    pub fn new(stores: usize, dim: usize, side: Side, limit: isize) -> Self {
        let limit = if side == Side::Above { 1 - limit } else { limit };
        Self { dim, side, limit, unwritten: vec![FAR; stores], unread: vec![FAR; stores] }
    }

    /// Where `bounds` of `stage` is divided.
    pub fn next(&mut self, stage: &Stage, bounds: &Bounds) -> isize {
        if bounds.is_empty() {
            return bounds.lo[self.dim];
        }
        let (dim, mirrored) = (self.dim, self.side == Side::Above);
        let span = |bounds: &Bounds| {
            if mirrored { (1 - bounds.hi[dim], 1 - bounds.lo[dim]) } else { (bounds.lo[dim], bounds.hi[dim]) }
        };
        let (lo, hi) = span(bounds);
        let mut x = self.limit;
        for access in &stage.accesses {
            let mut front = self.unwritten[access.store];
            if access.mode == Mode::Write {
                front = front.min(self.unread[access.store]);
            }
            let (_, end) = span(&access.footprint(bounds));
            let subscript = &access.subscripts[dim];
            if end > front {
                let follows = subscript.dim == dim && subscript.scale > 0;
                x = x.min(if follows { hi - (end - front + subscript.scale - 1) / subscript.scale } else { lo });
            }
        }
        let divisible =
            stage.axis(dim) == Axis::Free || (stage.axis(dim), self.side) == (Axis::Ordered, Side::BelowInOrder);
        let x = if divisible || x >= hi { x.clamp(lo, hi) } else { lo };
        let rest = if mirrored { bounds.with(dim, bounds.lo[dim], 1 - x) } else { bounds.with(dim, x, hi) };
        for access in stage.accesses.iter().filter(|_| x < hi) {
            let fronts = if access.mode == Mode::Write { &mut self.unwritten } else { &mut self.unread };
            fronts[access.store] = fronts[access.store].min(span(&access.footprint(&rest)).0);
        }
        if mirrored { 1 - x } else { x }
    }

    /// Where each stage's part is divided.
    pub fn all(mut self, stages: &[Stage], parts: &[Bounds]) -> Vec<isize> {
        stages.iter().zip(parts).map(|(stage, bounds)| self.next(stage, bounds)).collect()
    }
}

/// The pieces of `parts` that lie between one cut and the next, the first and last included. `None` if two cuts cross.
pub fn between(parts: &[Bounds], dim: usize, cuts: &[Vec<isize>]) -> Option<Vec<Vec<Bounds>>> {
    let piece = |number: usize| {
        let part = |(stage, bounds): (usize, &Bounds)| {
            let lo = number.checked_sub(1).map_or(bounds.lo[dim], |before| cuts[before][stage]);
            let hi = cuts.get(number).map_or(bounds.hi[dim], |cut| cut[stage]);
            (lo <= hi).then_some(bounds.with(dim, lo, hi))
        };
        parts.iter().enumerate().map(part).collect()
    };
    (0..=cuts.len()).map(piece).collect()
}
