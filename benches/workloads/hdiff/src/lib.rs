use foehn::{Field3, program};
use ndarray::Array3;

/// Fourth-order horizontal diffusion with a flux limiter. `phi` has a halo of 2 in i and j.
#[program(strict)]
pub fn hdiff(phi: &Field3<f64>, coeff: &Field3<f64>, result: &mut Field3<f64>) {
    let (ni, nj, nk) = coeff.dim();
    let mut lap = Array3::zeros((ni + 4, nj + 4, nk));
    let mut fi = Array3::zeros((ni + 4, nj + 4, nk));
    let mut fj = Array3::zeros((ni + 4, nj + 4, nk));
    let limit = |flux: f64, slope: f64| if flux * slope > 0.0 { 0.0 } else { flux };

    for i in 1..ni + 3 {
        for j in 1..nj + 3 {
            for k in 0..nk {
                let around = phi[[i + 1, j, k]] + phi[[i - 1, j, k]] + phi[[i, j + 1, k]] + phi[[i, j - 1, k]];
                lap[[i, j, k]] = 4.0 * phi[[i, j, k]] - around;
            }
        }
    }
    for i in 1..ni + 2 {
        for j in 2..nj + 2 {
            for k in 0..nk {
                fi[[i, j, k]] = limit(lap[[i + 1, j, k]] - lap[[i, j, k]], phi[[i + 1, j, k]] - phi[[i, j, k]]);
            }
        }
    }
    for i in 2..ni + 2 {
        for j in 1..nj + 2 {
            for k in 0..nk {
                fj[[i, j, k]] = limit(lap[[i, j + 1, k]] - lap[[i, j, k]], phi[[i, j + 1, k]] - phi[[i, j, k]]);
            }
        }
    }
    for i in 2..ni + 2 {
        for j in 2..nj + 2 {
            for k in 0..nk {
                let divergence = fi[[i, j, k]] - fi[[i - 1, j, k]] + fj[[i, j, k]] - fj[[i, j - 1, k]];
                result[[i - 2, j - 2, k]] = phi[[i, j, k]] - coeff[[i - 2, j - 2, k]] * divergence;
            }
        }
    }
}
