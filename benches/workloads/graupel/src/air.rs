//! Moist air and its thermodynamics.

use foehn::program;

/// A mass fraction up to this counts as none.
pub const Q_MIN: f64 = 1e-15;

pub const T_MELT: f64 = 273.15;
/// Below these, ice forms in cloud, then from vapour alone, and at last all droplets freeze.
pub const T_CLOUD_NUCLEATION: f64 = 267.15;
pub const T_VAPOUR_NUCLEATION: f64 = 248.15;
pub const T_HOMOGENEOUS: f64 = 236.15;

pub const R_DRY: f64 = 287.04;
pub const R_VAPOUR: f64 = 461.51;
pub const CV_DRY: f64 = 717.60;
pub const CV_VAPOUR: f64 = 1407.95;
pub const C_LIQUID: f64 = 4192.6641119999995;
pub const C_ICE: f64 = 2108.0;
pub const L_VAPORISATION: f64 = 3135383.2031928;
pub const L_SUBLIMATION: f64 = 2899657.201;

/// A number for each species, such as its mass fraction.
#[derive(Clone, Copy)]
pub struct Water {
    pub vapour: f64,
    pub cloud: f64,
    pub rain: f64,
    pub snow: f64,
    pub ice: f64,
    pub graupel: f64,
}

/// The state at one point.
#[derive(Clone, Copy)]
pub struct Air {
    pub t: f64,
    pub p: f64,
    pub rho: f64,
    pub q: Water,
}

#[program]
pub fn has(q: f64) -> bool {
    q > Q_MIN
}

#[program]
pub fn liquid(q: Water) -> f64 {
    q.cloud + q.rain
}

#[program]
pub fn solid(q: Water) -> f64 {
    q.snow + q.ice + q.graupel
}

#[program]
pub fn heat_capacity(q: Water) -> f64 {
    CV_DRY * (1.0 - q.vapour - liquid(q) - solid(q)) + CV_VAPOUR * q.vapour + C_LIQUID * liquid(q) + C_ICE * solid(q)
}

#[program]
fn saturation(air: Air, a: f64, b: f64) -> f64 {
    610.78 * (a * (air.t - T_MELT) / (air.t - b)).exp() / (air.rho * R_VAPOUR * air.t)
}

#[program]
pub fn saturation_over_ice(air: Air) -> f64 {
    saturation(air, 21.875, 7.66)
}

#[program]
pub fn excess_over_ice(air: Air) -> f64 {
    air.q.vapour - saturation_over_ice(air)
}

#[program]
pub fn excess_over_water(air: Air) -> f64 {
    air.q.vapour - saturation(air, 17.269, 35.86)
}

#[program]
pub fn excess_at_melting_point(air: Air) -> f64 {
    air.q.vapour - 610.78 / (air.rho * R_VAPOUR * T_MELT)
}

/// Whether the air would stay unsaturated if all its cloud evaporated.
#[program]
pub fn is_dry(air: Air) -> bool {
    excess_over_water(air) + air.q.cloud <= 0.0
}

/// Whether a wet surface would be above the melting point.
#[program]
pub fn is_thawing(air: Air) -> bool {
    air.t > T_MELT - 3339.5 * excess_at_melting_point(air)
}

/// How readily vapour diffuses onto ice.
#[program]
pub fn deposition_factor(air: Air) -> f64 {
    let diffusion = 2.22e-5 * T_MELT.powf(-1.94) * 101325.0 / R_DRY * air.t.powf(0.94);
    let heating = 2.8345e6 * 2.8345e6 / (0.024 * R_VAPOUR);
    diffusion / (1.0 + heating * diffusion * saturation_over_ice(air) / (air.t * air.t))
}
