//! Averages, which carry a field from one kind of place to another.

use foehn::program;
use ndarray::{ArrayRef1, ArrayRef2};

use crate::grid::Grid;

/// Of a field on the cells, with `e2c` as the `table`, or of one on the vertices, with `e2v`.
#[program]
pub fn at_edge(table: &ArrayRef2<i32>, field: &ArrayRef1<f64>, e: usize) -> f64 {
    0.5 * (field[table[[e, 0]] as usize] + field[table[[e, 1]] as usize])
}

/// Of a field on the cells.
#[program]
pub fn at_vertex(grid: &Grid, field: &ArrayRef1<f64>, v: usize) -> f64 {
    (0..3).map(|j| grid.cell_to_vertex[[v, j]] * field[grid.v2c[[v, j]] as usize]).sum()
}

/// Per unit of mass.
#[program]
pub fn kinetic_energy(grid: &Grid, wind: &ArrayRef1<f64>, c: usize) -> f64 {
    (0..6).map(|j| grid.kinetic[[c, j]] * wind[grid.c2e[[c, j]] as usize].powi(2)).sum()
}
