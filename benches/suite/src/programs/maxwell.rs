//! Maxwell's equations on Yee's grid, in a metal box that holds a dielectric and an antenna.

use ndarray::prelude::*;

use super::program;

pub struct Vector {
    pub x: Array3<f64>,
    pub y: Array3<f64>,
    pub z: Array3<f64>,
}

/// `response` is the time step over the permittivity.
#[program]
pub fn run(e: &mut Vector, h: &mut Vector, response: &Array3<f64>, dt: f64, steps: usize) {
    let (nx, ny, nz) = response.dim();
    for step in 0..steps {
        for i in 0..nx - 1 {
            for j in 0..ny - 1 {
                for k in 0..nz - 1 {
                    h.x[[i, j, k]] -= dt * (e.z[[i, j + 1, k]] - e.z[[i, j, k]] - e.y[[i, j, k + 1]] + e.y[[i, j, k]]);
                    h.y[[i, j, k]] -= dt * (e.x[[i, j, k + 1]] - e.x[[i, j, k]] - e.z[[i + 1, j, k]] + e.z[[i, j, k]]);
                    h.z[[i, j, k]] -= dt * (e.y[[i + 1, j, k]] - e.y[[i, j, k]] - e.x[[i, j + 1, k]] + e.x[[i, j, k]]);
                }
            }
        }
        for i in 1..nx - 1 {
            for j in 1..ny - 1 {
                for k in 1..nz - 1 {
                    let factor = response[[i, j, k]];
                    e.x[[i, j, k]] +=
                        factor * (h.z[[i, j, k]] - h.z[[i, j - 1, k]] - h.y[[i, j, k]] + h.y[[i, j, k - 1]]);
                    e.y[[i, j, k]] +=
                        factor * (h.x[[i, j, k]] - h.x[[i, j, k - 1]] - h.z[[i, j, k]] + h.z[[i - 1, j, k]]);
                    e.z[[i, j, k]] +=
                        factor * (h.y[[i, j, k]] - h.y[[i - 1, j, k]] - h.x[[i, j, k]] + h.x[[i, j - 1, k]]);
                }
            }
        }
        let time = step as f64 * dt;
        for k in nz / 4..3 * nz / 4 {
            e.z[[nx / 2, ny / 2, k]] += time / (1.0 + time * time);
        }
    }
}
