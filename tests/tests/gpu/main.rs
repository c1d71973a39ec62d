//! What is particular to the GPU. These need one, or else `tests/shim/run`; those in `shim` need the shim.

mod launches;
mod reports;
mod schedules;
mod shim;
mod transfers;

use foehn::testing::{Counts, counted};
use foehn::{Field2, Target, program};
use ndarray::prelude::*;

fn on_gpu(work: impl FnOnce()) -> Counts {
    let counts = counted(|| foehn::try_on(Target::Cuda, work).unwrap());
    assert_eq!(counts.declined + counts.scalar_points + counts.vector_points, 0, "the CPU did some of it");
    counts
}

fn ripples(shape: (usize, usize)) -> Field2<f64> {
    Field2::from_shape_fn(shape, |(j, i)| (i * j % 7) as f64)
}

#[program(strict)]
fn smooth(t: &mut Field2<f64>, alpha: f64) {
    let (ny, nx) = t.dim();
    let mut lap = Array2::zeros((ny, nx));
    for j in 1..ny - 1 {
        for i in 1..nx - 1 {
            lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]];
        }
    }
    t.scaled_add(alpha, &lap);
}
