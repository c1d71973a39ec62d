//! The order of an array's axes in memory. Its logical axes never change.

use ndarray::ArrayD;

use crate::{Extent, Workload};

/// How the arrays of a workload are stored.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Layout {
    /// As the fastest peers store them: C order, but with j contiguous in vadv and the level in icon_diffusion
    Tuned,
    /// As they come
    File,
    /// Fortran order
    Fortran,
}

impl Layout {
    pub(crate) fn store<T: Clone>(self, array: ArrayD<T>, extents: &[Extent], workload: &Workload) -> ArrayD<T> {
        let mut slowest_first = Vec::from_iter(0..array.ndim());
        match self {
            Self::File => return array,
            Self::Tuned => {
                slowest_first.sort_by_key(|&axis| workload.contiguous.is_some_and(|own| own.has_size_of(extents[axis])))
            }
            Self::Fortran => slowest_first.reverse(),
        }
        let mut inverse = vec![0; array.ndim()];
        for (position, &axis) in slowest_first.iter().enumerate() {
            inverse[axis] = position;
        }
        array.permuted_axes(slowest_first).as_standard_layout().into_owned().permuted_axes(inverse)
    }
}
