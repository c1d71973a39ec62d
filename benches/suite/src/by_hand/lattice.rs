use ndarray::prelude::*;

use super::each;
use crate::plain::lattice::{CX, CY, OPPOSITE, collide};

pub fn run(f: &mut Array3<f64>, solid: &Array2<bool>, omega: f64, steps: usize) {
    let (ny, nx) = solid.dim();
    let mut next = Array3::zeros(f.raw_dim());
    for _ in 0..steps {
        each(&mut next, 1, 0..ny, |y, mut row| {
            for x in 0..nx {
                let mut arrived = [0.0; 9];
                for q in 0..9 {
                    let from_y = (y as isize - CY[q]).rem_euclid(ny as isize) as usize;
                    let from_x = (x as isize - CX[q]).rem_euclid(nx as isize) as usize;
                    arrived[q] = f[[q, from_y, from_x]];
                }
                let relaxed = collide(arrived, omega);
                for q in 0..9 {
                    row[[q, x]] = if solid[[y, x]] { arrived[OPPOSITE[q]] } else { relaxed[q] };
                }
            }
        });
        std::mem::swap(f, &mut next);
    }
}
