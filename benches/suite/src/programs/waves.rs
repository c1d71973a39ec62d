//! Sound in a box of rock, to eighth order in `f32`, with a point source and a sponge at the walls.

use std::mem;

use ndarray::prelude::*;

use super::program;

pub const REACH: usize = 4;
pub const WEIGHTS: [f32; REACH + 1] = [-205.0 / 72.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];

#[program]
pub fn run(
    now: &mut Array3<f32>,
    before: &mut Array3<f32>,
    courant: &Array3<f32>,
    sponge: &Array3<f32>,
    wavelet: &[f32],
) {
    let (nz, ny, nx) = now.dim();
    for pulse in wavelet {
        for k in REACH..nz - REACH {
            for j in REACH..ny - REACH {
                for i in REACH..nx - REACH {
                    let mut laplacian = 3.0 * WEIGHTS[0] * now[[k, j, i]];
                    for r in 1..=REACH {
                        let along_z = now[[k + r, j, i]] + now[[k - r, j, i]];
                        let along_y = now[[k, j + r, i]] + now[[k, j - r, i]];
                        let along_x = now[[k, j, i + r]] + now[[k, j, i - r]];
                        laplacian += WEIGHTS[r] * (along_z + along_y + along_x);
                    }
                    let change = now[[k, j, i]] - before[[k, j, i]] + courant[[k, j, i]].powi(2) * laplacian;
                    before[[k, j, i]] = now[[k, j, i]] + sponge[[k, j, i]] * change;
                }
            }
        }
        before[[nz / 2, ny / 2, nx / 2]] += pulse;
        mem::swap(now, before);
    }
}
