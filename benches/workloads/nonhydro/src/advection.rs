//! The advection of momentum, in vector-invariant form.

use foehn::program;
use ndarray::prelude::*;

use crate::horizontal::{at_cell, at_edge, gradient};
use crate::{Mesh, Metrics, Prognostic};

/// The tendency of `vn`. Also updates the tangential wind `vt`.
#[program(strict)]
pub fn advect_vn(mesh: &Mesh, metrics: &Metrics, state: &Prognostic, vt: &mut ArrayRef2<f64>) -> Array2<f64> {
    let (levels, edges) = state.vn.dim();
    let (cells, vertices) = (mesh.c2e.nrows(), mesh.v2e.nrows());

    let mut energy_at_edge = Array2::zeros((levels, edges));
    for k in 0..levels {
        for e in mesh.walls..edges {
            let mut along = 0.0;
            for side in 0..2 {
                let c = mesh.e2c[[e, side]] as usize;
                for j in 0..3 {
                    along += mesh.tangential[[e, 3 * side + j]] * state.vn[[k, mesh.c2e[[c, j]] as usize]];
                }
            }
            vt[[k, e]] = along;
            energy_at_edge[[k, e]] = 0.5 * (state.vn[[k, e]] * state.vn[[k, e]] + along * along);
        }
    }
    let energy = Array2::from_shape_fn((levels, cells), |(k, c)| at_cell(mesh, &energy_at_edge, k, c));

    let mut vorticity = Array2::<f64>::zeros((levels, vertices));
    for k in 0..levels {
        for v in 0..vertices {
            for j in 0..6 {
                let e = mesh.v2e[[v, j]];
                if e >= 0 {
                    vorticity[[k, v]] += mesh.curl[[v, j]] * state.vn[[k, e as usize]];
                }
            }
        }
    }

    let mut shear = Array2::zeros((levels + 1, edges));
    for k in 1..levels {
        for e in mesh.walls..edges {
            shear[[k, e]] = at_edge(mesh, &state.w, k, e) * (state.vn[[k - 1, e]] - state.vn[[k, e]]);
        }
    }
    let mut tendency = Array2::zeros((levels, edges));
    for k in 0..levels {
        for e in mesh.walls..edges {
            let [from, to] = [0, 1].map(|end| vorticity[[k, mesh.e2v[[e, end]] as usize]]);
            let turning = (mesh.coriolis[e] + 0.5 * (from + to)) * vt[[k, e]];
            let lifting = 0.5 * (shear[[k, e]] + shear[[k + 1, e]]) / metrics.dz_edge[[k, e]];
            tendency[[k, e]] = turning - gradient(mesh, &energy, k, e) - lifting;
        }
    }
    tendency
}

/// The tendency of `w`, with a little diffusion.
#[program(strict)]
pub fn advect_w(mesh: &Mesh, metrics: &Metrics, state: &Prognostic, vt: &ArrayRef2<f64>) -> Array2<f64> {
    const DIFFUSIVITY: f64 = 2000.0;
    let (levels, edges) = state.vn.dim();
    let (cells, vertices) = (mesh.c2e.nrows(), mesh.v2c.nrows());

    let mut w_at_vertex = Array2::<f64>::zeros((levels + 1, vertices));
    for k in 1..levels {
        for v in 0..vertices {
            for j in 0..6 {
                let c = mesh.v2c[[v, j]];
                if c >= 0 {
                    w_at_vertex[[k, v]] += mesh.cell_to_vertex[[v, j]] * state.w[[k, c as usize]];
                }
            }
        }
    }
    let mut carried = Array2::zeros((levels + 1, edges));
    for k in 1..levels {
        for e in mesh.walls..edges {
            let [from, to] = [0, 1].map(|end| w_at_vertex[[k, mesh.e2v[[e, end]] as usize]]);
            let across = 0.5 * (state.vn[[k - 1, e]] + state.vn[[k, e]]) * gradient(mesh, &state.w, k, e);
            let along = 0.5 * (vt[[k - 1, e]] + vt[[k, e]]) * (to - from) * mesh.inv_length[e];
            carried[[k, e]] = across + along;
        }
    }

    let mut tendency = Array2::zeros((levels + 1, cells));
    for k in 1..levels {
        for c in 0..cells {
            let w = state.w[[k, c]];
            let mut curvature = 0.0;
            for j in 0..3 {
                let neighbour = mesh.c2c[[c, j]];
                if neighbour >= 0 {
                    curvature += mesh.laplacian[[c, j]] * (state.w[[k, neighbour as usize]] - w);
                }
            }
            let lifting = 0.5 * w * (state.w[[k - 1, c]] - state.w[[k + 1, c]]) / metrics.dz_half[[k, c]];
            tendency[[k, c]] = DIFFUSIVITY * curvature - at_cell(mesh, &carried, k, c) - lifting;
        }
    }
    tendency
}
