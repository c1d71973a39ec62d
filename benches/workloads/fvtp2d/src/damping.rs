//! Diffusive fluxes, of an order and strength that vary with the level.

use foehn::{Field1, Field2, Field3, program};
use ndarray::prelude::*;

use crate::HALO;
use crate::corners::fill_corners;

/// What damping reads, under FV3's names.
pub struct Damping<'a> {
    /// The metric weights of the x faces.
    pub del6_v: &'a Field2<f64>,
    /// The metric weights of the y faces.
    pub del6_u: &'a Field2<f64>,
    /// The reciprocal of each cell's area.
    pub rarea: &'a Field2<f64>,
    /// The mass of each cell, if the fluxes are to be weighted by it.
    pub mass: Option<&'a Field3<f64>>,
    /// For each level, how many Laplacians to apply: at most 2.
    pub nord: &'a Field1<usize>,
    /// For each level, the coefficient.
    pub damp_c: &'a Field1<f64>,
    /// The area of the smallest cell.
    pub da_min: f64,
}

impl Damping<'_> {
    pub(super) fn is_on(&self) -> bool {
        self.damp_c.iter().any(|&coefficient| coefficient > 1e-4)
    }
}

/// Adds the diffusive fluxes of `q` to `fx` and `fy`.
#[program(strict)]
pub fn damp(q: &Field3<f64>, damping: &Damping, fx: &mut Field3<f64>, fy: &mut Field3<f64>) {
    let (nz, _, _) = q.dim();
    let (rows, _) = damping.del6_v.dim();
    let (_, columns) = damping.del6_u.dim();
    for k in 0..nz {
        let strength = (damping.damp_c[k] * damping.da_min).powi(damping.nord[k] as i32 + 1);
        // With mass, the strength goes into the weights below instead.
        let scale = match damping.mass {
            Some(_) => 1.0,
            None => strength,
        };
        let mut d = scale * &q.index_axis(Axis(0), k);

        // Each Laplacian spoils one more ring of the halo, which has two to spare.
        for pass in 0..2 {
            if pass < damping.nord[k] {
                let gx = down_gradient(&d, damping.del6_v);
                let gy = down_gradient(&d.t(), &damping.del6_u.t());
                // The sign makes every order damp.
                for j in 1..rows - 1 {
                    for i in 1..columns - 1 {
                        d[[j, i]] =
                            -((gx[[j, i]] - gx[[j, i + 1]]) + (gy[[i, j]] - gy[[i, j + 1]])) * damping.rarea[[j, i]];
                    }
                }
            }
        }

        let gx = down_gradient(&d, damping.del6_v);
        let gy = down_gradient(&d.t(), &damping.del6_u.t());
        let weight = |(j0, i0): (usize, usize), (j1, i1): (usize, usize)| match damping.mass {
            Some(mass) => 0.5 * strength * (mass[[k, j0, i0]] + mass[[k, j1, i1]]),
            None => 1.0,
        };
        for j in HALO..rows - HALO {
            for i in HALO..columns - HALO + 1 {
                fx[[k, j - HALO, i - HALO]] += weight((j, i - 1), (j, i)) * gx[[j, i]];
            }
        }
        for j in HALO..rows - HALO + 1 {
            for i in HALO..columns - HALO {
                fy[[k, j - HALO, i - HALO]] += weight((j - 1, i), (j, i)) * gy[[i, j]];
            }
        }
    }
}

/// The flux of `d` into each cell from the one on its left.
#[program(strict)]
fn down_gradient(d: &ArrayRef2<f64>, metric: &ArrayRef2<f64>) -> Array2<f64> {
    let d = fill_corners(d);
    let (rows, columns) = d.dim();
    let mut flux = Array2::zeros((rows, columns));
    for j in 0..rows {
        for i in 1..columns {
            flux[[j, i]] = metric[[j, i]] * (d[[j, i - 1]] - d[[j, i]]);
        }
    }
    flux
}
