use ndarray::prelude::*;

use super::each;
use crate::plain::waves::{REACH, WEIGHTS};

pub fn run(
    now: &mut Array3<f32>,
    before: &mut Array3<f32>,
    courant: &Array3<f32>,
    sponge: &Array3<f32>,
    wavelet: &[f32],
) {
    let (nz, ny, nx) = now.dim();
    for pulse in wavelet {
        each(before, 0, REACH..nz - REACH, |k, mut plane| {
            for j in REACH..ny - REACH {
                for i in REACH..nx - REACH {
                    let mut laplacian = 3.0 * WEIGHTS[0] * now[[k, j, i]];
                    for r in 1..=REACH {
                        let along_z = now[[k + r, j, i]] + now[[k - r, j, i]];
                        let along_y = now[[k, j + r, i]] + now[[k, j - r, i]];
                        let along_x = now[[k, j, i + r]] + now[[k, j, i - r]];
                        laplacian += WEIGHTS[r] * (along_z + along_y + along_x);
                    }
                    let change = now[[k, j, i]] - plane[[j, i]] + courant[[k, j, i]].powi(2) * laplacian;
                    plane[[j, i]] = now[[k, j, i]] + sponge[[k, j, i]] * change;
                }
            }
        });
        before[[nz / 2, ny / 2, nx / 2]] += pulse;
        std::mem::swap(now, before);
    }
}
