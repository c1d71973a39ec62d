//! The implicit solve for vertical sound waves, and the vertical Courant number.

use foehn::program;
use ndarray::prelude::*;

use crate::horizontal::{divergence, fluxes};
use crate::{CP, CV, Mesh, Metrics, Prognostic, RD};

/// A field of the cells on half level `k`, which is neither the top nor the ground.
#[program]
fn on_half_level(metrics: &Metrics, field: &ArrayRef2<f64>, k: usize, c: usize) -> f64 {
    let weight = metrics.weight_below[[k, c]];
    weight * field[[k, c]] + (1.0 - weight) * field[[k - 1, c]]
}

/// Given `new.vn`, works out the rest of `new`. Gives the flux of mass through the edges.
#[program(strict)]
pub fn solve_columns(
    mesh: &Mesh,
    metrics: &Metrics,
    now: &Prognostic,
    new: &mut Prognostic,
    w_tendency: &ArrayRef2<f64>,
    exner_forcing: &ArrayRef2<f64>,
    dt: f64,
) -> Array2<f64> {
    let (levels, cells) = now.rho.dim();
    let edges = mesh.e2c.nrows();
    let mut mass_flux = Array2::zeros((levels, edges));
    let mut heat_flux = Array2::zeros((levels, edges));
    fluxes(mesh, metrics, now, &new.vn, &mut mass_flux, &mut heat_flux);

    // The new pressure is `explicit - beta * (alpha * w above - alpha * w below)`.
    let mut beta = Array2::<f64>::zeros((levels, cells));
    let mut explicit = Array2::<f64>::zeros((levels, cells));
    for k in 0..levels {
        for c in 0..cells {
            beta[[k, c]] =
                dt * RD * now.exner[[k, c]] / (CV * now.rho[[k, c]] * now.theta[[k, c]] * metrics.dz[[k, c]]);
            let departure = now.exner[[k, c]] - metrics.exner_ref[[k, c]];
            explicit[[k, c]] =
                departure - beta[[k, c]] * divergence(mesh, &heat_flux, k, c) + dt * exner_forcing[[k, c]];
        }
    }
    // The new `w` is `push`, less `gamma` times the difference that the columns' own motion makes to the pressure.
    let mut rho_half = Array2::<f64>::zeros((levels + 1, cells));
    let mut alpha = Array2::<f64>::zeros((levels + 1, cells));
    let mut gamma = Array2::<f64>::zeros((levels + 1, cells));
    let mut push = Array2::<f64>::zeros((levels + 1, cells));
    for k in 1..levels {
        for c in 0..cells {
            let theta = on_half_level(metrics, &now.theta, k, c);
            let warmth = theta - on_half_level(metrics, &metrics.theta_ref, k, c);
            let buoyancy = -CP * warmth * metrics.exner_ref_slope[[k, c]];
            rho_half[[k, c]] = on_half_level(metrics, &now.rho, k, c);
            alpha[[k, c]] = rho_half[[k, c]] * theta;
            gamma[[k, c]] = dt * CP * theta / metrics.dz_half[[k, c]];
            push[[k, c]] = now.w[[k, c]] + dt * (w_tendency[[k, c]] + buoyancy)
                - gamma[[k, c]] * (explicit[[k - 1, c]] - explicit[[k, c]]);
        }
    }

    let mut upper = Array2::<f64>::zeros((levels + 1, cells));
    let mut w = Array2::<f64>::zeros((levels + 1, cells));
    for k in 1..levels {
        for c in 0..cells {
            let above = -gamma[[k, c]] * beta[[k - 1, c]] * alpha[[k - 1, c]];
            let below = -gamma[[k, c]] * beta[[k, c]] * alpha[[k + 1, c]];
            let own = 1.0 + dt * metrics.sponge[k] + gamma[[k, c]] * (beta[[k - 1, c]] + beta[[k, c]]) * alpha[[k, c]];
            let pivot = 1.0 / (own - above * upper[[k - 1, c]]);
            upper[[k, c]] = below * pivot;
            w[[k, c]] = (push[[k, c]] - above * w[[k - 1, c]]) * pivot;
        }
    }
    for k in (1..levels).rev() {
        for c in 0..cells {
            w[[k, c]] -= upper[[k, c]] * w[[k + 1, c]];
        }
    }
    new.w.assign(&w);

    for k in 0..levels {
        for c in 0..cells {
            let (above, below) = (new.w[[k, c]], new.w[[k + 1, c]]);
            let outflow = divergence(mesh, &mass_flux, k, c) + rho_half[[k, c]] * above - rho_half[[k + 1, c]] * below;
            let rho = now.rho[[k, c]] - dt * outflow / metrics.dz[[k, c]];
            let departure = explicit[[k, c]] - beta[[k, c]] * (alpha[[k, c]] * above - alpha[[k + 1, c]] * below);
            let exner = metrics.exner_ref[[k, c]] + departure;
            let compression = (exner / now.exner[[k, c]] - 1.0) * (CV / RD) + 1.0;
            new.rho[[k, c]] = rho;
            new.exner[[k, c]] = exner;
            new.theta[[k, c]] = now.rho[[k, c]] * now.theta[[k, c]] * compression / rho;
        }
    }
    mass_flux
}

/// The largest share of a level that the air crosses in one step.
#[program(strict)]
pub fn courant_number(metrics: &Metrics, w: &ArrayRef2<f64>, dt: f64) -> f64 {
    let (half_levels, cells) = w.dim();
    let mut largest: f64 = 0.0;
    for k in 1..half_levels - 1 {
        for c in 0..cells {
            largest = largest.max(dt * w[[k, c]].abs() / metrics.dz_half[[k, c]]);
        }
    }
    largest
}
