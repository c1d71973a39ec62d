//! The predictor and the corrector.

use std::mem;

use foehn::program;

use crate::advection::{advect_vn, advect_w};
use crate::horizontal::{damp_divergence, pressure_force};
use crate::vertical::{courant_number, solve_columns};
use crate::{Diagnostic, Mesh, Metrics, Prognostic};

/// Advances `now` by `steps` of `dt`, with `new` as the other time level. Gives the largest vertical Courant number.
#[program(strict)]
pub fn nonhydro(
    mesh: &Mesh,
    metrics: &Metrics,
    now: &mut Prognostic,
    new: &mut Prognostic,
    diagnostic: &mut Diagnostic,
    dt: f64,
    steps: usize,
) -> f64 {
    let mut courant: f64 = 0.0;
    for _ in 0..steps {
        let (levels, edges) = now.vn.dim();
        let force = pressure_force(mesh, metrics, now, &mut diagnostic.exner_before);

        // The predictor advects with the present wind.
        let vn_before = advect_vn(mesh, metrics, now, &mut diagnostic.vt);
        let w_before = advect_w(mesh, metrics, now, &diagnostic.vt);
        for k in 0..levels {
            for e in mesh.walls..edges {
                let tendency = vn_before[[k, e]] + force[[k, e]] + diagnostic.vn_forcing[[k, e]];
                new.vn[[k, e]] = now.vn[[k, e]] + dt * tendency;
            }
        }
        solve_columns(mesh, metrics, now, new, &w_before, &diagnostic.exner_forcing, dt);

        // The corrector starts again, with the mean of that advection and the predicted wind's.
        let vn_after = advect_vn(mesh, metrics, new, &mut diagnostic.vt);
        let w_after = advect_w(mesh, metrics, new, &diagnostic.vt);
        for k in 0..levels {
            for e in mesh.walls..edges {
                new.vn[[k, e]] += 0.5 * dt * (vn_after[[k, e]] - vn_before[[k, e]]);
            }
        }
        damp_divergence(mesh, metrics, &mut new.vn, dt);
        let w_mean = 0.5 * (&w_before + &w_after);
        let mass_flux = solve_columns(mesh, metrics, now, new, &w_mean, &diagnostic.exner_forcing, dt);

        diagnostic.mass_moved.scaled_add(dt, &mass_flux);
        courant = courant.max(courant_number(metrics, &new.w, dt));
        mem::swap(now, new);
    }
    courant
}
