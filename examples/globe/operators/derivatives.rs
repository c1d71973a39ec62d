//! Derivatives. As on the continuous sphere, the curl of a gradient is zero, and a divergence adds up to zero.

use foehn::program;
use ndarray::ArrayRef1;

use crate::grid::Grid;

/// Of a flux on the edges.
#[program]
pub fn divergence(grid: &Grid, flux: &ArrayRef1<f64>, c: usize) -> f64 {
    (0..6).map(|j| grid.divergence[[c, j]] * flux[grid.c2e[[c, j]] as usize]).sum()
}

/// Of a wind on the edges.
#[program]
pub fn curl(grid: &Grid, wind: &ArrayRef1<f64>, v: usize) -> f64 {
    (0..3).map(|j| grid.curl[[v, j]] * wind[grid.v2e[[v, j]] as usize]).sum()
}

/// Of a field on the cells, along the edge's normal.
#[program]
pub fn gradient(grid: &Grid, field: &ArrayRef1<f64>, e: usize) -> f64 {
    let [behind, ahead] = [0, 1].map(|side| field[grid.e2c[[e, side]] as usize]);
    (ahead - behind) * grid.inverse_distance[e]
}

/// Of a field on the vertices, along the edge's tangent.
#[program]
pub fn along_edge(grid: &Grid, field: &ArrayRef1<f64>, e: usize) -> f64 {
    let [right, left] = [0, 1].map(|end| field[grid.e2v[[e, end]] as usize]);
    (left - right) * grid.inverse_length[e]
}
