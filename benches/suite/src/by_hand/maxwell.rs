use ndarray::Zip;
use ndarray::prelude::*;

use crate::plain::maxwell::Vector;

fn each_plane(vector: &mut Vector, visit: impl Fn(usize, [ArrayViewMut2<f64>; 3]) + Sync) {
    let planes = Zip::indexed(vector.x.outer_iter_mut()).and(vector.y.outer_iter_mut()).and(vector.z.outer_iter_mut());
    planes.par_for_each(|i, x, y, z| visit(i, [x, y, z]));
}

pub fn run(e: &mut Vector, h: &mut Vector, response: &Array3<f64>, dt: f64, steps: usize) {
    let (nx, ny, nz) = response.dim();
    for step in 0..steps {
        each_plane(h, |i, [mut x, mut y, mut z]| {
            for j in 0..if i < nx - 1 { ny - 1 } else { 0 } {
                for k in 0..nz - 1 {
                    x[[j, k]] -= dt * (e.z[[i, j + 1, k]] - e.z[[i, j, k]] - e.y[[i, j, k + 1]] + e.y[[i, j, k]]);
                    y[[j, k]] -= dt * (e.x[[i, j, k + 1]] - e.x[[i, j, k]] - e.z[[i + 1, j, k]] + e.z[[i, j, k]]);
                    z[[j, k]] -= dt * (e.y[[i + 1, j, k]] - e.y[[i, j, k]] - e.x[[i, j + 1, k]] + e.x[[i, j, k]]);
                }
            }
        });
        each_plane(e, |i, [mut x, mut y, mut z]| {
            for j in 1..if (1..nx - 1).contains(&i) { ny - 1 } else { 0 } {
                for k in 1..nz - 1 {
                    let factor = response[[i, j, k]];
                    x[[j, k]] += factor * (h.z[[i, j, k]] - h.z[[i, j - 1, k]] - h.y[[i, j, k]] + h.y[[i, j, k - 1]]);
                    y[[j, k]] += factor * (h.x[[i, j, k]] - h.x[[i, j, k - 1]] - h.z[[i, j, k]] + h.z[[i - 1, j, k]]);
                    z[[j, k]] += factor * (h.y[[i, j, k]] - h.y[[i - 1, j, k]] - h.x[[i, j, k]] + h.x[[i, j - 1, k]]);
                }
            }
        });
        let time = step as f64 * dt;
        for k in nz / 4..3 * nz / 4 {
            e.z[[nx / 2, ny / 2, k]] += time / (1.0 + time * time);
        }
    }
}
