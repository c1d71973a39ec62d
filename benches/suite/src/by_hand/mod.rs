//! The same loops, with the outermost that can be shared among rayon's threads by hand.

pub mod adi;
pub mod deriche;
pub mod harris;
pub mod krylov;
pub mod lattice;
pub mod life;
pub mod maxwell;
pub mod multigrid;
pub mod ocean;
pub mod remap;
pub mod riemann;
pub mod waves;

use ndarray::parallel::prelude::*;
use ndarray::prelude::*;
use ndarray::{RemoveAxis, Zip};

/// Visits the parts of `array` at each index of `range` along `axis`, in parallel.
fn each<T: Send + Sync, D: RemoveAxis>(
    array: &mut ArrayRef<T, D>,
    axis: usize,
    range: std::ops::Range<usize>,
    visit: impl Fn(usize, ArrayViewMut<T, D::Smaller>) + Sync,
) {
    let mut within = array.slice_axis_mut(Axis(axis), range.clone().into());
    within.axis_iter_mut(Axis(axis)).into_par_iter().enumerate().for_each(|(at, part)| visit(range.start + at, part));
}

fn from_shape_fn<T: Send + Sync + Clone + Default>(
    shape: (usize, usize),
    value: impl Fn(usize, usize) -> T + Sync,
) -> Array2<T> {
    let mut array = Array2::default(shape);
    each(&mut array, 0, 0..shape.0, |y, row| Zip::indexed(row).for_each(|x, own| *own = value(y, x)));
    array
}
