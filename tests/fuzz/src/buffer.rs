//! An array in a random memory layout.

use fastrand::Rng;
use ndarray::Slice;
use ndarray::prelude::*;

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    C,
    Fortran,
    /// Each array has its own order of axes, and these may be reversed or have gaps.
    Mixed,
}

#[derive(Clone)]
pub struct Buffer<T> {
    /// With the gaps, so that a write into one shows.
    pub storage: ArrayD<T>,
    steps: Vec<isize>,
}

impl<T> Buffer<T> {
    pub fn new(rng: &mut Rng, shape: &[usize], layout: Layout, element: impl Fn(&mut Rng) -> T) -> Self {
        let (mut order, mut steps) = (Vec::from_iter(0..shape.len()), vec![1isize; shape.len()]);
        match layout {
            Layout::C => {}
            Layout::Fortran => order.reverse(),
            Layout::Mixed => {
                rng.shuffle(&mut order);
                steps.fill_with(|| [1, 1, 1, -1, 2, -2][rng.usize(..6)]);
            }
        }
        let mut extents = vec![0; shape.len()];
        (0..shape.len()).for_each(|axis| extents[order[axis]] = shape[axis] * steps[axis].unsigned_abs());
        Self { storage: ArrayD::from_shape_simple_fn(extents, || element(rng)).permuted_axes(order), steps }
    }

    fn view<D: Dimension>(&mut self) -> ArrayViewMut<'_, T, D> {
        let view = self.storage.slice_each_axis_mut(|own| Slice::new(0, None, self.steps[own.axis.index()]));
        view.into_dimensionality().expect("the rank that it was made with")
    }
}

macro_rules! views {
    (@ranks $element:ty: $($name:ident $rank:ty),*) => {$(
        pub fn $name(&mut self) -> ArrayViewMut<'_, $element, $rank> {
            self.view()
        }
    )*};
    ($($element:ty)*) => {$(
        impl Buffer<$element> {
            views!(@ranks $element: view1 Ix1, view2 Ix2, view3 Ix3, view4 Ix4);
        }
    )*};
}
views!(f64 f32 i32 bool);
