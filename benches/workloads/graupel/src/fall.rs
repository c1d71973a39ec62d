//! Sedimentation through one layer.

use foehn::program;

use crate::air::{C_ICE, C_LIQUID, CV_DRY, L_SUBLIMATION, L_VAPORISATION, Water, heat_capacity, liquid, solid};

/// Particles of mass density `m` fall at `factor * (m + offset).powf(exponent)`.
#[derive(Clone, Copy)]
pub struct Speed {
    pub factor: f64,
    pub exponent: f64,
    pub offset: f64,
}

/// What one species hands down from a layer to the next.
#[derive(Clone, Copy)]
pub struct Falling {
    /// Whether the column has had the species so far.
    pub has_begun: bool,
    pub q: f64,
    pub rho: f64,
    pub speed_factor: f64,
    pub flux: f64,
}

/// One species in a layer, given that in the layer above. `z` is the time step over twice the thickness.
#[program]
pub fn fall(above: Falling, q: f64, rho: f64, z: f64, speed: Speed) -> Falling {
    let Speed { factor, exponent, offset } = speed;
    if q == 0.0 && above.flux == 0.0 {
        return Falling { has_begun: true, q: 0.0, rho, speed_factor: factor, flux: 0.0 };
    }
    let mass = q * rho;
    let available = mass / z + 2.0 * above.flux;
    let leaving = if q == 0.0 { 0.0 } else { mass * factor * (mass + offset).powf(exponent) }.min(available);
    let mean = (above.q + q) / 2.0 * above.rho;
    let v = if above.has_begun { above.speed_factor * (mean + offset).powf(exponent) } else { 0.0 };
    let q = z * (available - leaving) / ((1.0 + z * v) * rho);
    Falling { has_begun: true, q, rho, speed_factor: factor, flux: (q * rho * v + leaving) / 2.0 }
}

/// The energy that rain and frozen water carry out of a layer.
#[program]
pub fn energy_flux(rain: f64, frozen: f64, t: f64, t_below: f64) -> f64 {
    rain * (C_LIQUID * t - CV_DRY * t_below - L_VAPORISATION) + frozen * (C_ICE * t - CV_DRY * t_below - L_SUBLIMATION)
}

/// The temperature once the water has gone from `old` to `new`, and each kilogram of air has gained `energy`.
#[program]
pub fn temperature(t: f64, old: Water, new: Water, energy: f64) -> f64 {
    let latent = |q: Water| liquid(q) * L_VAPORISATION + solid(q) * L_SUBLIMATION;
    (heat_capacity(old) * t - latent(old) + energy + latent(new)) / heat_capacity(new)
}
