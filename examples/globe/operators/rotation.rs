//! The Coriolis force, and the turning of the wind by its own vorticity.

use foehn::program;
use ndarray::ArrayRef1;

use crate::grid::Grid;

/// The potential vorticity that the mass `flux` carries along an edge. Two edges see the same mean of `pv`, and weights
/// of opposite signs, so the force does no work.
#[program]
pub fn vorticity_flux(grid: &Grid, flux: &ArrayRef1<f64>, pv: &ArrayRef1<f64>, e: usize) -> f64 {
    let mut sum = 0.0;
    for j in 0..10 {
        let other = grid.e2e[[e, j]] as usize;
        sum += grid.tangential[[e, j]] * flux[other] * (pv[e] + pv[other]);
    }
    0.5 * sum
}
