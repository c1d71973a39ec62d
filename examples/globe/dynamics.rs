//! The shallow-water equations, for the depth `h` and the wind `u` over ground of height `b`:
//!
//! ```text
//! ∂h/∂t = -∇·(h u)
//! ∂u/∂t = -q k × h u - ∇(g (h + b) + |u|² / 2) + ν ∇²u,    where q = (f + k·∇×u) / h
//! ```

use foehn::program;
use ndarray::prelude::*;

use crate::earth::GRAVITY;
use crate::grid::Grid;
use crate::operators::{along_edge, at_edge, at_vertex, curl, divergence, gradient, kinetic_energy, vorticity_flux};
use crate::state::{Setting, State};

/// Takes so many steps of the classical Runge-Kutta method.
#[program(strict)]
pub fn advance(grid: &Grid, setting: &Setting, state: &mut State, steps: usize) {
    let dt = setting.dt;
    for _ in 0..steps {
        let (h, u) = (&*state.depth, &*state.wind);
        let (dh1, du1) = tendencies(grid, setting, h, u);
        let (dh2, du2) = tendencies(grid, setting, &(h + 0.5 * dt * &dh1), &(u + 0.5 * dt * &du1));
        let (dh3, du3) = tendencies(grid, setting, &(h + 0.5 * dt * &dh2), &(u + 0.5 * dt * &du2));
        let (dh4, du4) = tendencies(grid, setting, &(h + dt * &dh3), &(u + dt * &du3));
        state.depth.scaled_add(dt / 6.0, &(dh1 + 2.0 * (dh2 + dh3) + dh4));
        state.wind.scaled_add(dt / 6.0, &(du1 + 2.0 * (du2 + du3) + du4));
    }
}

/// The rates of change of `h` and `u`.
#[program(strict)]
fn tendencies(grid: &Grid, setting: &Setting, h: &ArrayRef1<f64>, u: &ArrayRef1<f64>) -> (Array1<f64>, Array1<f64>) {
    let vorticity = Array1::from_shape_fn(grid.vertices, |v| curl(grid, u, v));
    let pv = Array1::from_shape_fn(grid.vertices, |v| (grid.coriolis[v] + vorticity[v]) / at_vertex(grid, h, v));
    let edge_pv = Array1::from_shape_fn(grid.edges, |e| at_edge(&grid.e2v, &pv, e));
    let flux = Array1::from_shape_fn(grid.edges, |e| at_edge(&grid.e2c, h, e) * u[e]);

    // ∇²u is the gradient of the divergence, less the derivative of the vorticity along the edge.
    let head = Array1::from_shape_fn(grid.cells, |c| {
        GRAVITY * (h[c] + setting.ground[c]) + kinetic_energy(grid, u, c) - setting.viscosity * divergence(grid, u, c)
    });
    let dh = Array1::from_shape_fn(grid.cells, |c| -divergence(grid, &flux, c));
    let du = Array1::from_shape_fn(grid.edges, |e| {
        let friction = setting.viscosity * along_edge(grid, &vorticity, e);
        vorticity_flux(grid, &flux, &edge_pv, e) - gradient(grid, &head, e) - friction
    });
    (dh, du)
}
