//! The parabola in each cell, as its deviations from the cell's mean at the left and right faces.
//!
//! Here a face has the index of the cell on its right. The parabolas cover the tile and one cell beyond each edge.

use foehn::program;
use ndarray::prelude::*;

use crate::HALO;

/// Fourth-order face values, as they are.
#[program(strict)]
pub fn unlimited(q: &ArrayRef2<f64>, width: &ArrayRef2<f64>, left: &mut ArrayRef2<f64>, right: &mut ArrayRef2<f64>) {
    let (rows, columns) = q.dim();
    let (west, east) = (HALO, columns - HALO);

    let mut face = Array2::zeros((rows, columns));
    for j in 0..rows {
        for i in west + 2..east - 1 {
            face[[j, i]] = 7.0 / 12.0 * (q[[j, i - 1]] + q[[j, i]]) - 1.0 / 12.0 * (q[[j, i - 2]] + q[[j, i + 1]]);
        }
        for e in [west, east] {
            face[[j, e - 1]] = -2.0 / 14.0 * q[[j, e - 3]] + 11.0 / 14.0 * q[[j, e - 2]] + 5.0 / 14.0 * q[[j, e - 1]];
            face[[j, e]] = on_edge(q, width, j, e);
            face[[j, e + 1]] = 5.0 / 14.0 * q[[j, e]] + 11.0 / 14.0 * q[[j, e + 1]] - 2.0 / 14.0 * q[[j, e + 2]];
        }
    }

    for j in 0..rows {
        for i in west - 1..east + 1 {
            left[[j, i]] = face[[j, i]] - q[[j, i]];
            right[[j, i]] = face[[j, i + 1]] - q[[j, i]];
        }
    }
}

/// Parabolas that make no new extremum.
#[program(strict)]
pub fn monotone(q: &ArrayRef2<f64>, width: &ArrayRef2<f64>, left: &mut ArrayRef2<f64>, right: &mut ArrayRef2<f64>) {
    let (rows, columns) = q.dim();
    let (west, east) = (HALO, columns - HALO);

    let mut slope = Array2::zeros((rows, columns));
    for j in 0..rows {
        for i in west - 2..east + 2 {
            let (before, here, after) = (q[[j, i - 1]], q[[j, i]], q[[j, i + 1]]);
            let (low, high) = (before.min(here).min(after), before.max(here).max(after));
            slope[[j, i]] = capped(0.25 * (after - before), (high - here).min(here - low));
        }
    }

    let mut face = Array2::zeros((rows, columns));
    for j in 0..rows {
        for i in west + 2..east - 1 {
            face[[j, i]] = 0.5 * (q[[j, i - 1]] + q[[j, i]]) + 1.0 / 3.0 * (slope[[j, i - 1]] - slope[[j, i]]);
        }
        for e in [west, east] {
            let (a, b, c, d) = (q[[j, e - 2]], q[[j, e - 1]], q[[j, e]], q[[j, e + 1]]);
            let (low, high) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
            face[[j, e - 1]] = 3.0 / 14.0 * b + 11.0 / 14.0 * a + 4.0 / 7.0 * slope[[j, e - 2]];
            face[[j, e]] = on_edge(q, width, j, e).max(low).min(high);
            face[[j, e + 1]] = 3.0 / 14.0 * c + 11.0 / 14.0 * d - 4.0 / 7.0 * slope[[j, e + 1]];
        }
    }

    for j in 0..rows {
        for i in west - 1..east + 1 {
            let (l, r) = (face[[j, i]] - q[[j, i]], face[[j, i + 1]] - q[[j, i]]);
            let (l, r) = if i < west + 2 || i >= east - 2 {
                without_overshoot(l, r)
            } else {
                (-capped(2.0 * slope[[j, i]], l), capped(2.0 * slope[[j, i]], r))
            };
            left[[j, i]] = l;
            right[[j, i]] = r;
        }
    }
}

/// The value on the tile's edge `e`. The grid has a kink there, so each side extrapolates from its own cells.
#[program]
fn on_edge(q: &ArrayRef2<f64>, width: &ArrayRef2<f64>, j: usize, e: usize) -> f64 {
    let extrapolate = |near: usize, far: usize| {
        let (w_near, w_far) = (width[[j, near]], width[[j, far]]);
        ((2.0 * w_near + w_far) * q[[j, near]] - w_near * q[[j, far]]) / (w_near + w_far)
    };
    0.5 * (extrapolate(e - 1, e - 2) + extrapolate(e, e + 1))
}

/// `value`, but no larger in magnitude than `limit`.
#[program]
fn capped(value: f64, limit: f64) -> f64 {
    value.abs().min(limit.abs()).copysign(value)
}

/// Flattens a parabola at an extremum, and otherwise moves its vertex out of the cell.
#[program]
fn without_overshoot(left: f64, right: f64) -> (f64, f64) {
    let gap = left - right;
    let bend = 3.0 * (left + right) * gap;
    if left * right >= 0.0 {
        (0.0, 0.0)
    } else if bend < -gap * gap {
        (left, -2.0 * left)
    } else if bend > gap * gap {
        (-2.0 * right, right)
    } else {
        (left, right)
    }
}
