use ndarray::Zip;
use ndarray::prelude::*;

use super::each;
use crate::plain::riemann::{State, face_flux};

pub fn run(u: &mut Array3<f64>, dt_over_dx: f64, steps: usize) {
    let (ny, nx, _) = u.dim();
    let (mut fx, mut fy) = (Array3::zeros((ny, nx, 4)), Array3::zeros((ny, nx, 4)));
    for _ in 0..steps {
        let cell = |j: usize, i: usize| -> State { std::array::from_fn(|n| u[[j, i, n]]) };
        Zip::indexed(fx.outer_iter_mut()).and(fy.outer_iter_mut()).par_for_each(|j, mut fx, mut fy| {
            for i in (2..nx - 1).filter(|_| (2..ny - 1).contains(&j)) {
                let along_x = face_flux([cell(j, i - 2), cell(j, i - 1), cell(j, i), cell(j, i + 1)], 0);
                let along_y = face_flux([cell(j - 2, i), cell(j - 1, i), cell(j, i), cell(j + 1, i)], 1);
                for n in 0..4 {
                    fx[[i, n]] = along_x[n];
                    fy[[i, n]] = along_y[n];
                }
            }
        });
        each(u, 0, 2..ny - 2, |j, mut row| {
            for i in 2..nx - 2 {
                for n in 0..4 {
                    row[[i, n]] -= dt_over_dx * (fx[[j, i + 1, n]] - fx[[j, i, n]] + fy[[j + 1, i, n]] - fy[[j, i, n]]);
                }
            }
        });
    }
}
