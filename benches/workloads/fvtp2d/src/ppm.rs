//! The one-dimensional operator: the piecewise parabolic method.

use foehn::program;
use ndarray::prelude::*;

use crate::HALO;
use crate::parabolas::{monotone, unlimited};

/// How the parabolas are limited.
#[derive(Clone, Copy)]
pub enum Flavour {
    /// FV3's `hord = 6`: not at all, but a face between two rough cells is first order.
    Unlimited,
    /// FV3's `hord = 8`: so that they make no new extremum.
    Monotone,
}

/// The mean of `q` over what crosses each x face.
#[program(strict)]
pub fn ppm(q: &ArrayRef2<f64>, courant: &ArrayRef2<f64>, width: &ArrayRef2<f64>, flavour: Flavour) -> Array2<f64> {
    let (rows, columns) = q.dim();
    let mut left = Array2::zeros((rows, columns));
    let mut right = Array2::zeros((rows, columns));
    match flavour {
        Flavour::Unlimited => unlimited(q, width, &mut left, &mut right),
        Flavour::Monotone => monotone(q, width, &mut left, &mut right),
    }

    let faces = columns - 2 * HALO + 1;
    let mut mean = Array2::zeros((rows, faces));
    for j in 0..rows {
        for i in 0..faces {
            let (west, east) = ([j, HALO + i - 1], [j, HALO + i]);
            let c = courant[[j, i]];
            let (upwind, correction) = if c > 0.0 {
                (q[west], (1.0 - c) * (right[west] - c * (left[west] + right[west])))
            } else {
                (q[east], (1.0 + c) * (left[east] + c * (left[east] + right[east])))
            };
            let is_corrected = match flavour {
                Flavour::Unlimited => is_smooth(left[west], right[west]) || is_smooth(left[east], right[east]),
                Flavour::Monotone => true,
            };
            mean[[j, i]] = if is_corrected { upwind + correction } else { upwind };
        }
    }
    mean
}

#[program]
fn is_smooth(left: f64, right: f64) -> bool {
    3.0 * (left + right).abs() < (left - right).abs()
}
