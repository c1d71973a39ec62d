//! Heat in a plate by alternating directions, as PolyBench's `adi`: implicit along the columns, and then along the rows.

use ndarray::prelude::*;

use super::program;

/// `r` is the diffusion number of half a step. The border stays at 1.
#[program]
pub fn run(u: &mut Array2<f64>, r: f64, steps: usize) {
    let n = u.nrows();
    let mut v = Array2::from_elem((n, n), 1.0);
    let mut p = Array2::<f64>::zeros((n, n));
    let mut q = Array2::from_elem((n, n), 1.0);
    for _ in 0..steps {
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let pivot = 1.0 + 2.0 * r - r * p[[i, j - 1]];
                p[[i, j]] = r / pivot;
                q[[i, j]] =
                    (r * (u[[j, i - 1]] + u[[j, i + 1]]) + (1.0 - 2.0 * r) * u[[j, i]] + r * q[[i, j - 1]]) / pivot;
            }
            for j in (1..n - 1).rev() {
                v[[j, i]] = p[[i, j]] * v[[j + 1, i]] + q[[i, j]];
            }
        }
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let pivot = 1.0 + 2.0 * r - r * p[[i, j - 1]];
                p[[i, j]] = r / pivot;
                q[[i, j]] =
                    (r * (v[[i - 1, j]] + v[[i + 1, j]]) + (1.0 - 2.0 * r) * v[[i, j]] + r * q[[i, j - 1]]) / pivot;
            }
            for j in (1..n - 1).rev() {
                u[[i, j]] = p[[i, j]] * u[[i, j + 1]] + q[[i, j]];
            }
        }
    }
}
