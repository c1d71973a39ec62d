//! Cloud ice below the melting point: how it forms, grows, and turns into snow and graupel.

use foehn::program;

use crate::air::{Air, T_CLOUD_NUCLEATION, T_MELT, T_VAPOUR_NUCLEATION, deposition_factor, excess_over_ice, has};
use crate::precipitation::snow_collection;

const NEW_CRYSTAL_MASS: f64 = 1e-12;

#[program]
fn crystal_number(air: Air) -> f64 {
    (5.0 * (-0.304 * (air.t - T_MELT)).exp()).min(2.5e5) / air.rho
}

#[program]
pub fn crystal_mass(air: Air) -> f64 {
    (air.q.ice / crystal_number(air)).clamp(NEW_CRYSTAL_MASS, 1e-9)
}

#[program]
fn stickiness(t: f64) -> f64 {
    let celsius = t - T_MELT;
    (0.09 * celsius).exp().clamp(0.075, 1.0).max(0.0035 * (celsius + 85.0))
}

/// Vapour turns into ice, or back if this is negative.
#[program]
pub fn ice_deposition(air: Air, dt: f64) -> f64 {
    let excess = excess_over_ice(air);
    if has(air.q.ice) {
        let shape = 4.0 / 130f64.cbrt() * crystal_mass(air).powf(-0.67);
        let rate = shape * deposition_factor(air) * air.rho * air.q.ice * excess;
        if rate > 0.0 { rate.min(excess / dt) } else { rate.max(excess / dt).max(-air.q.ice / dt) }
    } else if air.t < T_VAPOUR_NUCLEATION && excess > 0.0 || air.t <= T_CLOUD_NUCLEATION && has(air.q.cloud) {
        (NEW_CRYSTAL_MASS * crystal_number(air)).min(excess.max(0.0)) / dt
    } else {
        0.0
    }
}

/// Crystals outgrow their class by `deposition`, or stick to each other and to snow.
#[program]
pub fn ice_to_snow(air: Air, deposition: f64) -> f64 {
    let growth = deposition.max(0.0) * (2.0 / 3.0) / ((3e-9 / crystal_mass(air)).powf(2.0 / 3.0) - 1.0);
    growth + stickiness(air.t) * air.q.ice * (1e-3 + 65.25 * snow_collection(air))
}

#[program]
pub fn ice_to_graupel(air: Air) -> f64 {
    let Air { t, rho, q, .. } = air;
    let mut rate = 0.0;
    if has(q.graupel) {
        rate += 2.46 * stickiness(t) * q.ice * (rho * q.graupel).powf(0.94878);
    }
    if has(q.rain) {
        rate += 1.72 * q.ice * (rho * q.rain).powf(0.875);
    }
    rate
}
