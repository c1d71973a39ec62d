//! Operators between cells and edges, the pressure gradient, and the fluxes through the cells' sides.

use foehn::program;
use ndarray::prelude::*;

use crate::{CP, Mesh, Metrics, Prognostic};

#[program]
pub fn at_edge(mesh: &Mesh, field: &ArrayRef2<f64>, k: usize, e: usize) -> f64 {
    let [behind, ahead] = [0, 1].map(|side| mesh.cell_to_edge[[e, side]] * field[[k, mesh.e2c[[e, side]] as usize]]);
    behind + ahead
}

#[program]
pub fn gradient(mesh: &Mesh, field: &ArrayRef2<f64>, k: usize, e: usize) -> f64 {
    let [behind, ahead] = [0, 1].map(|side| field[[k, mesh.e2c[[e, side]] as usize]]);
    (ahead - behind) * mesh.inv_distance[e]
}

#[program]
pub fn at_cell(mesh: &Mesh, field: &ArrayRef2<f64>, k: usize, c: usize) -> f64 {
    (0..3).map(|j| mesh.edge_to_cell[[c, j]] * field[[k, mesh.c2e[[c, j]] as usize]]).sum()
}

#[program]
pub fn divergence(mesh: &Mesh, flux: &ArrayRef2<f64>, k: usize, c: usize) -> f64 {
    (0..3).map(|j| mesh.divergence[[c, j]] * flux[[k, mesh.c2e[[c, j]] as usize]]).sum()
}

/// The acceleration of `vn`, from the pressure extrapolated in time and taken at one height on both sides of each edge.
#[program(strict)]
pub fn pressure_force(
    mesh: &Mesh,
    metrics: &Metrics,
    now: &Prognostic,
    exner_before: &mut ArrayRef2<f64>,
) -> Array2<f64> {
    const EXTRAPOLATION: f64 = 1.0 / 3.0;
    let (levels, edges) = now.vn.dim();
    let cells = mesh.c2e.nrows();

    let mut pressure = Array2::<f64>::zeros((levels, cells));
    for k in 0..levels {
        for c in 0..cells {
            let departure = now.exner[[k, c]] - metrics.exner_ref[[k, c]];
            pressure[[k, c]] = departure + EXTRAPOLATION * (departure - exner_before[[k, c]]);
            exner_before[[k, c]] = departure;
        }
    }
    let mut slope = Array2::<f64>::zeros((levels, cells));
    for k in 1..levels - 1 {
        for c in 0..cells {
            slope[[k, c]] = 0.5 * (pressure[[k - 1, c]] - pressure[[k + 1, c]]) / metrics.dz[[k, c]];
        }
    }

    let mut force = Array2::zeros((levels, edges));
    for k in 0..levels {
        for e in mesh.walls..edges {
            let [behind, ahead] = [0, 1].map(|side| {
                let at = [(k as i32 + metrics.level_offset[[k, e, side]]) as usize, mesh.e2c[[e, side]] as usize];
                pressure[at] + metrics.height_left[[k, e, side]] * slope[at]
            });
            force[[k, e]] = -CP * at_edge(mesh, &now.theta, k, e) * (ahead - behind) * mesh.inv_distance[e];
        }
    }
    force
}

/// Damps sound waves, by diffusing the divergence of `vn`.
#[program(strict)]
pub fn damp_divergence(mesh: &Mesh, metrics: &Metrics, vn: &mut ArrayRef2<f64>, dt: f64) {
    let (levels, edges) = vn.dim();
    let spreading = Array2::from_shape_fn((levels, mesh.c2e.nrows()), |(k, c)| divergence(mesh, vn, k, c));
    for k in 0..levels {
        for e in mesh.walls..edges {
            vn[[k, e]] += dt * metrics.divergence_damping[k] * gradient(mesh, &spreading, k, e);
        }
    }
}

/// The fluxes of mass and of heat that `vn` carries from the upwind cells.
#[program(strict)]
pub fn fluxes(
    mesh: &Mesh,
    metrics: &Metrics,
    now: &Prognostic,
    vn: &ArrayRef2<f64>,
    mass: &mut ArrayRef2<f64>,
    heat: &mut ArrayRef2<f64>,
) {
    let (levels, edges) = vn.dim();
    for k in 0..levels {
        for e in mesh.walls..edges {
            let [behind, ahead] = [0, 1].map(|side| mesh.e2c[[e, side]] as usize);
            let (rho, theta) = if vn[[k, e]] >= 0.0 {
                (now.rho[[k, behind]], now.theta[[k, behind]])
            } else {
                (now.rho[[k, ahead]], now.theta[[k, ahead]])
            };
            mass[[k, e]] = rho * vn[[k, e]] * metrics.dz_edge[[k, e]];
            heat[[k, e]] = mass[[k, e]] * theta;
        }
    }
}
