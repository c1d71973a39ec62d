//! Integer boxes, and sets of them.

use std::array::from_fn;

/// Every kernel and array is placed in a space of this many dimensions, with extent one on those that it lacks.
pub const DIMS: usize = 4;

/// The dimensions from the outermost loop to the innermost. The first is swept, and the last is the vector's.
pub type Order = [usize; DIMS];

/// The points from `lo` up to, but not including, `hi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub lo: [isize; DIMS],
    pub hi: [isize; DIMS],
}

impl Bounds {
    pub fn of_shape(shape: [isize; DIMS]) -> Self {
        Self { lo: [0; DIMS], hi: shape }
    }

    pub fn extent(&self, dim: usize) -> isize {
        (self.hi[dim] - self.lo[dim]).max(0)
    }

    pub fn is_empty(&self) -> bool {
        (0..DIMS).any(|dim| self.lo[dim] >= self.hi[dim])
    }

    /// A float, since it only steers estimates and may be huge.
    pub fn volume(&self) -> f64 {
        (0..DIMS).map(|dim| self.extent(dim) as f64).product()
    }

    pub fn with(mut self, dim: usize, lo: isize, hi: isize) -> Self {
        (self.lo[dim], self.hi[dim]) = (lo, hi);
        self
    }

    pub fn in_order(&self, order: Order) -> Self {
        Self { lo: order.map(|dim| self.lo[dim]), hi: order.map(|dim| self.hi[dim]) }
    }

    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let both = Self { lo: from_fn(|d| self.lo[d].max(other.lo[d])), hi: from_fn(|d| self.hi[d].min(other.hi[d])) };
        (!both.is_empty()).then_some(both)
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.overlap(other) == Some(*other)
    }

    /// The least box around all that are not empty.
    pub fn hull(boxes: impl IntoIterator<Item = Self>) -> Option<Self> {
        let join = |a: Self, b: Self| Self {
            lo: from_fn(|dim| a.lo[dim].min(b.lo[dim])),
            hi: from_fn(|dim| a.hi[dim].max(b.hi[dim])),
        };
        boxes.into_iter().filter(|bounds| !bounds.is_empty()).reduce(join)
    }
}

/// A set of points, as disjoint boxes.
#[derive(Clone, Debug, Default)]
pub struct Points(Vec<Bounds>);

impl From<Bounds> for Points {
    fn from(bounds: Bounds) -> Self {
        Self(if bounds.is_empty() { Vec::new() } else { vec![bounds] })
    }
}

impl Points {
    pub fn boxes(&self) -> impl Iterator<Item = Bounds> {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|a| other.0.iter().any(|b| a.overlap(b).is_some()))
    }

    /// Removes the points in `hole`, and returns them.
    pub fn take(&mut self, hole: &Bounds) -> Self {
        let mut taken = Vec::new();
        for at in (0..self.0.len()).rev() {
            let Some(common) = self.0[at].overlap(hole) else { continue };
            let mut rest = self.0.swap_remove(at);
            for dim in 0..DIMS {
                let sides =
                    [rest.with(dim, rest.lo[dim], common.lo[dim]), rest.with(dim, common.hi[dim], rest.hi[dim])];
                self.0.extend(sides.into_iter().filter(|side| !side.is_empty()));
                rest = rest.with(dim, common.lo[dim], common.hi[dim]);
            }
            taken.push(common);
        }
        Self(taken)
    }

    pub fn without(mut self, other: &Self) -> Self {
        for hole in &other.0 {
            self.take(hole);
        }
        self
    }

    pub fn insert(&mut self, other: impl Into<Self>) {
        let new = other.into().without(self);
        self.0.extend(new.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taking_a_hole_keeps_every_other_point_once() {
        let mut points = Points::from(Bounds::of_shape([1, 4, 5, 6]));
        let hole = Bounds { lo: [0, 1, -3, 2], hi: [1, 3, 2, 4] };
        let volume = |points: &Points| points.boxes().map(|bounds| bounds.volume()).sum::<f64>();
        let taken = points.take(&hole);
        assert_eq!((volume(&taken), volume(&points)), (8.0, 112.0));
        assert!(!points.meets(&hole.into()));
        points.insert(Bounds::of_shape([1, 4, 5, 6]));
        assert_eq!(volume(&points), 120.0);
    }
}
