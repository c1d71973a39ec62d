//! The order of an array's axes in memory. Its logical axes never change.

use ndarray::ArrayD;

use crate::Workload;

/// How the arrays of a workload are stored.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Layout {
    /// As the fastest peers store them: [i, k, j] for vadv, else C order
    Tuned,
    /// As they come
    File,
    /// Fortran order
    Fortran,
}

impl Layout {
    pub(crate) fn store(self, array: ArrayD<f64>, workload: &Workload) -> ArrayD<f64> {
        let axes = 0..array.ndim();
        let slowest_first: Vec<usize> = match self {
            Self::File => return array,
            Self::Tuned => workload.tuned_axes.map_or_else(|| axes.collect(), <[usize]>::to_vec),
            Self::Fortran => axes.rev().collect(),
        };
        let mut inverse = vec![0; array.ndim()];
        for (position, &axis) in slowest_first.iter().enumerate() {
            inverse[axis] = position;
        }
        array.permuted_axes(slowest_first).as_standard_layout().into_owned().permuted_axes(inverse)
    }
}
