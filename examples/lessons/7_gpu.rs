//! Lesson 7: the GPU. Run it with `--features foehn/cuda`.
//!
//! The program does not change, and neither do the bits. Keep the state in `Field`s: they stay on the GPU between
//! calls, and come back when the host reads them. Any other array is copied there and back in each call.
//!
//! Try: run any program with `FOEHN_TARGET=cuda`.

use foehn::{Field2, Target, program};
use ndarray::prelude::*;

/// Gives the largest change in the last step.
#[program(strict)]
fn diffuse(t: &mut Field2<f64>, steps: usize) -> f64 {
    let (ny, nx) = t.dim();
    let mut change = Array2::<f64>::zeros((ny, nx));
    for _ in 0..steps {
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                change[[j, i]] =
                    0.2 * (t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]]);
            }
        }
        t.scaled_add(1.0, &change);
    }
    change.fold(0.0, |most: f64, change| most.max(change.abs()))
}

fn settle() -> Field2<f64> {
    let mut t = Field2::from_shape_fn((40, 60), |(j, _)| if j == 0 { 1.0 } else { 0.0 });
    // Only the one number comes back from each call.
    while diffuse(&mut t, 20) > 2e-3 {}
    t
}

fn main() {
    let on_cpu = foehn::on(Target::Cpu, settle);
    // `try_on` gives an error where `on` would panic: if there is no GPU, or its memory runs out.
    match foehn::try_on(Target::Cuda, settle) {
        Ok(on_gpu) => {
            assert_eq!(on_gpu, on_cpu);
            println!("The GPU gives the same bits as the CPU");
        }
        Err(error) => println!("It ran on the CPU only: {error}"),
    }
}
