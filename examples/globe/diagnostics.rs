//! What is measured. The sums are exact, so they do not depend on the number of threads or ranks.

use foehn::{Field1, Sum, program};

use crate::earth::GRAVITY;
use crate::grid::Grid;
use crate::operators::{curl, kinetic_energy};
use crate::state::{Setting, State};

/// Per unit of density.
pub struct Totals {
    pub mass: f64,
    pub energy: f64,
}

#[program(strict)]
pub fn totals(grid: &Grid, setting: &Setting, state: &State) -> Totals {
    let (mut mass, mut energy) = (Sum::new(), Sum::new());
    for c in 0..grid.cells {
        let (area, h) = (grid.cell_area[c], state.depth[c]);
        mass += area * h;
        energy += area * h * (kinetic_energy(grid, &state.wind, c) + GRAVITY * (0.5 * h + setting.ground[c]));
    }
    Totals { mass: mass.value(), energy: energy.value() }
}

/// The l2 and l∞ norms of the error in the depth, each divided by that of the exact depth.
#[program(strict)]
pub fn errors(grid: &Grid, state: &State, exact: &State) -> (f64, f64) {
    let (mut squared_error, mut squared_depth) = (Sum::<f64>::new(), Sum::<f64>::new());
    let (mut worst, mut deepest) = (0.0_f64, 0.0_f64);
    for c in 0..grid.cells {
        let (error, depth) = (state.depth[c] - exact.depth[c], exact.depth[c]);
        squared_error += grid.cell_area[c] * error * error;
        squared_depth += grid.cell_area[c] * depth * depth;
        worst = worst.max(error.abs());
        deepest = deepest.max(depth);
    }
    ((squared_error.value() / squared_depth.value()).sqrt(), worst / deepest)
}

/// In metres per second. No case comes near it.
pub const FASTEST_WIND: f64 = 1000.0;

/// The first cell that has run dry, has an absurd wind, or holds a NaN.
#[program(strict)]
pub fn broken_cell(grid: &Grid, state: &State) -> Option<usize> {
    let (mut found, mut cell) = (false, 0);
    for c in 0..grid.cells {
        let is_sound = state.depth[c] > 0.0 && 2.0 * kinetic_energy(grid, &state.wind, c) < FASTEST_WIND.powi(2);
        if !found && !is_sound {
            (found, cell) = (true, c);
        }
    }
    found.then_some(cell)
}

/// The relative vorticity at each vertex.
#[program(strict)]
pub fn vorticity(grid: &Grid, state: &State, out: &mut Field1<f64>) {
    for v in 0..grid.vertices {
        out[v] = curl(grid, &state.wind, v);
    }
}
