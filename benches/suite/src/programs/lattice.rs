//! Lattice Boltzmann flow past obstacles on a periodic D2Q9 lattice. The populations are `[direction, y, x]`.

use std::mem;

use ndarray::prelude::*;

use super::program;

pub const CX: [isize; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
pub const CY: [isize; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
pub const OPPOSITE: [usize; 9] = [0, 3, 4, 1, 2, 7, 8, 5, 6];
const WEIGHT: [f64; 9] =
    [4.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0, 1.0 / 36.0];

#[program]
pub fn collide(f: [f64; 9], omega: f64) -> [f64; 9] {
    let density: f64 = f.iter().sum();
    let (mut ux, mut uy) = (0.0, 0.0);
    for q in 0..9 {
        ux += CX[q] as f64 * f[q];
        uy += CY[q] as f64 * f[q];
    }
    (ux, uy) = (ux / density, uy / density);
    std::array::from_fn(|q| {
        let along = 3.0 * (CX[q] as f64 * ux + CY[q] as f64 * uy);
        let equilibrium = WEIGHT[q] * density * (1.0 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy));
        f[q] + omega * (equilibrium - f[q])
    })
}

#[program]
pub fn run(f: &mut Array3<f64>, solid: &Array2<bool>, omega: f64, steps: usize) {
    let (ny, nx) = solid.dim();
    let mut next = Array3::zeros(f.raw_dim());
    for _ in 0..steps {
        for y in 0..ny {
            for x in 0..nx {
                let mut arrived = [0.0; 9];
                for q in 0..9 {
                    let from_y = (y as isize - CY[q]).rem_euclid(ny as isize) as usize;
                    let from_x = (x as isize - CX[q]).rem_euclid(nx as isize) as usize;
                    arrived[q] = f[[q, from_y, from_x]];
                }
                let relaxed = collide(arrived, omega);
                for q in 0..9 {
                    next[[q, y, x]] = if solid[[y, x]] { arrived[OPPOSITE[q]] } else { relaxed[q] };
                }
            }
        }
        mem::swap(f, &mut next);
    }
}
