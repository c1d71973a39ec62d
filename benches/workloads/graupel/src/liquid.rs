//! The rates at which cloud water and rain turn into other species.

use foehn::program;

use crate::air::{Air, T_HOMOGENEOUS, T_MELT, excess_over_water, has, is_dry};
use crate::precipitation::snow_collection;

/// Droplets merge into rain, and rain sweeps them up. `qnc` is their number.
#[program]
pub fn coalescence(air: Air, qnc: f64) -> f64 {
    const KERNEL: f64 = 9.44e9 / (20.0 * 2.6e-10) * 24.0 / 9.0;
    let (qc, qr) = (air.q.cloud, air.q.rain);
    if qc <= 1e-6 || air.t <= T_HOMOGENEOUS {
        return 0.0;
    }
    let tau = (1.0 - qc / (qc + qr)).clamp(1e-30, 0.9);
    let phi = 600.0 * tau.powf(0.68) * (1.0 - tau.powf(0.68)).powi(3);
    let autoconversion = KERNEL * (qc * qc / qnc).powi(2) * (1.0 + phi / (1.0 - tau).powi(2));
    let accretion = 5.25 * qc * qr * (tau / (tau + 5e-5)).powi(4);
    autoconversion + accretion
}

/// The cloud water that snow collects, and that graupel does.
#[program]
pub fn riming(air: Air) -> (f64, f64) {
    let q = air.q;
    if !has(q.cloud) || air.t <= T_HOMOGENEOUS {
        return (0.0, 0.0);
    }
    let on_snow = if has(q.snow) { 58.725 * q.cloud * snow_collection(air) } else { 0.0 };
    let on_graupel = if has(q.graupel) { 4.43 * q.cloud * (air.rho * q.graupel).powf(0.94878) } else { 0.0 };
    (on_snow, on_graupel)
}

#[program]
pub fn evaporation(air: Air, dt: f64) -> f64 {
    if !has(air.q.rain) || !is_dry(air) {
        return 0.0;
    }
    let (mass, deficit, celsius) = (air.rho * air.q.rain, -excess_over_water(air), air.t - T_MELT);
    let rate = 1.536e-3 * (1.0 + 19.0621 * mass.powf(0.16667)) * deficit * mass.powf(0.55555);
    rate.min((0.61 + celsius * (-0.0163 + 1.111e-4 * celsius)) * deficit / dt)
}

/// Rain freezes into graupel in cold air, by itself or on meeting crystals of this mass.
#[program]
pub fn rain_freezing(air: Air, crystal_mass: f64, dt: f64) -> f64 {
    let Air { t, rho, q, .. } = air;
    let mut rate = 0.0;
    if has(q.rain) && (has(q.snow) || has(q.ice) || has(q.graupel)) {
        let mass = rho * q.rain;
        if t <= T_HOMOGENEOUS {
            rate = q.rain / dt;
        } else if t < T_MELT - 2.0 && (is_dry(air) || q.rain > 0.1 * q.cloud) {
            rate = ((0.66 * (T_MELT - 2.0 - t)).exp() - 1.0) * 9.95e-5 * mass.powf(1.75);
        }
        if has(q.ice) && q.snow > 1e-7 {
            rate += 1.24e-3 * (q.ice / crystal_mass) * mass.powf(1.625);
        }
    }
    rate
}
