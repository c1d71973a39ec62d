//! Seeded arrays in any layout.

use fastrand::Rng;
use ndarray::{Array, Axis, Dimension, IntoDimension, Slice};

/// How arrays lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    C,
    Fortran,
    /// The axes in a random order.
    Permuted,
    /// Some strides are negative.
    Reversed,
    /// C order, with guard cells on every side.
    Padded,
    /// Guard cells between the elements too.
    Gapped,
    /// Each array has its own mixture of the others.
    Mixed,
}

impl Layout {
    pub const ALL: [Self; 7] =
        [Self::C, Self::Fortran, Self::Permuted, Self::Reversed, Self::Padded, Self::Gapped, Self::Mixed];
}

/// A source of test data. A clone gives the same data again.
#[derive(Clone, Debug)]
pub struct Data {
    random: Rng,
    layout: Layout,
}

impl Data {
    pub fn new(seed: u64, layout: Layout) -> Self {
        Self { random: Rng::with_seed(seed), layout }
    }

    /// Values in `[-1, 1)`. Use it for outputs too, so that a stray or missing write shows.
    pub fn field<D: Dimension>(&mut self, shape: impl IntoDimension<Dim = D>) -> Array<f64, D> {
        self.array(shape, |random| 2.0 * random.f64() - 1.0)
    }

    /// Guard cells get values too. They stay in the array's buffer, where [`crate::Bits`] finds them.
    pub fn array<T, D: Dimension>(
        &mut self,
        shape: impl IntoDimension<Dim = D>,
        mut value: impl FnMut(&mut Rng) -> T,
    ) -> Array<T, D> {
        let shape = shape.into_dimension();
        let order = self.slowest_first(shape.ndim());
        let slices = Vec::from_iter(shape.slice().iter().map(|&length| self.slice(length)));
        let (mut stored, mut positions) = (shape.clone(), shape);
        for (position, &axis) in order.iter().enumerate() {
            (stored[position], positions[axis]) = (slices[axis].0, position);
        }
        let mut array = Array::from_shape_simple_fn(stored, || value(&mut self.random)).permuted_axes(positions);
        for (axis, (_, slice)) in slices.into_iter().enumerate() {
            array.slice_axis_inplace(Axis(axis), slice);
        }
        array
    }

    fn slowest_first(&mut self, rank: usize) -> Vec<usize> {
        let mut order = Vec::from_iter(0..rank);
        if self.has(Layout::Fortran) {
            order.reverse();
        } else if self.has(Layout::Permuted) {
            self.random.shuffle(&mut order);
        }
        order
    }

    /// The stored length of an axis, and the part of it that is the array's.
    fn slice(&mut self, length: usize) -> (usize, Slice) {
        let step = if self.has(Layout::Gapped) { self.random.usize(1..=2) } else { 1 };
        let margin = usize::from(self.layout == Layout::Gapped || self.has(Layout::Padded));
        let sign = if self.has(Layout::Reversed) && self.random.bool() { -1 } else { 1 };
        let end = margin + length * step;
        (end + margin, Slice::from(margin..end).step_by(sign * step as isize))
    }

    fn has(&mut self, feature: Layout) -> bool {
        self.layout == feature || self.layout == Layout::Mixed && self.random.u8(..3) == 0
    }
}
