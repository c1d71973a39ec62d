//! Snow and graupel: their sizes, their exchange with vapour, and their melting.

use std::f64::consts::LN_10;

use foehn::program;

use crate::air::{
    Air, T_HOMOGENEOUS, T_MELT, deposition_factor, excess_at_melting_point, excess_over_ice, excess_over_water, has,
    is_thawing,
};

/// The sizes of flakes fall off exponentially. This is the intercept of that distribution.
#[program]
pub fn snow_intercept(t: f64, rho: f64, qs: f64) -> f64 {
    if !has(qs) {
        return 8e5;
    }
    let c = t.clamp(T_MELT - 40.0, T_MELT) - T_MELT;
    let alpha = (LN_10 * (-1.65 + c * (0.0545 + c * 3.27e-4))).exp();
    let beta = 1.42 + c * (0.0119 + c * 9.6e-5);
    let intercept = 13.5 * ((qs + 2e-6) * rho / 0.069).powf(4.0 - 3.0 * beta) / alpha.powi(3);
    let typical = 13.5 * 5.65e5 * (-0.107 * c).exp();
    intercept.max((0.5 * typical).max(1e6)).min((100.0 * typical).min(1e9))
}

#[program]
fn snow_slope(air: Air) -> f64 {
    if !has(air.q.snow) {
        return 1e10;
    }
    (0.138 * snow_intercept(air.t, air.rho, air.q.snow) / (air.rho * air.q.snow)).cbrt()
}

/// In proportion to the volume that falling snow sweeps.
#[program]
pub fn snow_collection(air: Air) -> f64 {
    snow_intercept(air.t, air.rho, air.q.snow) * snow_slope(air).powf(-3.5)
}

/// Rimed snow counts as graupel.
#[program]
pub fn snow_to_graupel(air: Air) -> f64 {
    let Air { t, rho, q, .. } = air;
    if has(q.cloud) && has(q.snow) && t > T_HOMOGENEOUS { 0.5 * q.cloud * (rho * q.snow).powf(0.75) } else { 0.0 }
}

/// Vapour turns into snow, or back if this is negative. Ice has taken its share already.
#[program]
pub fn snow_deposition(air: Air, onto_ice: f64, dt: f64) -> f64 {
    let Air { t, p, rho, q } = air;
    if !has(q.snow) {
        return 0.0;
    }
    let mut rate;
    if t < T_MELT {
        let (slope, excess) = (snow_slope(air), excess_over_ice(air));
        let ventilation = 1.0 + 0.4182 * (25.0 / 1.75e-5f64).sqrt() * slope.powf(-0.75);
        let surface = 4.0 * snow_intercept(t, rho, q.snow) / (rho * (slope * slope + 1e-15));
        rate = surface * deposition_factor(air) * ventilation * excess;
        if rate > 0.0 {
            rate = rate.min(excess / dt - onto_ice);
        }
        if q.snow <= 1e-7 {
            rate = rate.min(0.0);
        }
    } else if is_thawing(air) {
        rate = (31282.3 / p + 0.241897) * excess_at_melting_point(air).min(0.0) * (rho * q.snow).powf(0.8);
    } else {
        rate = (0.28003 - 1.46293e-7 * p) * excess_over_water(air) * (rho * q.snow).powf(0.8);
    }
    rate.max(-q.snow / dt)
}

/// Vapour turns into graupel, or back if this is negative.
#[program]
pub fn graupel_deposition(air: Air, dt: f64) -> f64 {
    let Air { t, p, rho, q } = air;
    if !has(q.graupel) {
        return 0.0;
    }
    let drive = if t < T_MELT {
        (0.398561 - 0.00152398 * t + 2554.99 / p + 2.6531e-7 * p) * excess_over_ice(air)
    } else if is_thawing(air) {
        (0.153907 - 7.86703e-7 * p) * excess_at_melting_point(air).min(0.0)
    } else {
        (0.0418521 - 4.7524e-8 * p) * excess_over_water(air)
    };
    (drive * (rho * q.graupel).powf(0.6)).max(-q.graupel / dt)
}

/// The snow, and the graupel, that turns into rain.
#[program]
pub fn melting(air: Air) -> (f64, f64) {
    let Air { t, p, rho, q } = air;
    if t <= T_MELT || !is_thawing(air) {
        return (0.0, 0.0);
    }
    let heat = t - T_MELT + 2950.0 * excess_at_melting_point(air);
    let snow = if has(q.snow) { (79.6863 / p + 6.12654e-4) * heat * (rho * q.snow).powf(0.8) } else { 0.0 };
    let graupel = if has(q.graupel) { (12.31698 / p + 7.39441e-5) * heat * (rho * q.graupel).powf(0.6) } else { 0.0 };
    (snow, graupel)
}
