//! The two stages, on arrays of `[level, cell]` with level 0 at the top.

use foehn::{Field1, Field2, program};
use ndarray::prelude::*;

use crate::air::{Air, Water, has};
use crate::budget::{is_active, phase_changes};
use crate::fall::{Falling, Speed, energy_flux, fall, temperature};
use crate::precipitation::snow_intercept;

/// What the scheme only reads.
pub struct Atmosphere<'a> {
    pub dz: &'a Field2<f64>,
    pub p: &'a Field2<f64>,
    pub rho: &'a Field2<f64>,
}

/// The temperature and the mass fractions.
pub struct State<'a> {
    pub t: &'a mut Field2<f64>,
    pub qv: &'a mut Field2<f64>,
    pub qc: &'a mut Field2<f64>,
    pub qr: &'a mut Field2<f64>,
    pub qs: &'a mut Field2<f64>,
    pub qi: &'a mut Field2<f64>,
    pub qg: &'a mut Field2<f64>,
}

/// The fluxes that reach the ground.
pub struct Surface<'a> {
    pub rain: &'a mut Field1<f64>,
    pub snow: &'a mut Field1<f64>,
    pub ice: &'a mut Field1<f64>,
    pub graupel: &'a mut Field1<f64>,
    pub energy: &'a mut Field1<f64>,
}

/// `qnc` is the number of cloud droplets, and `pflx` gets the total flux of precipitation out of each layer.
#[program(strict)]
pub fn graupel(
    atmosphere: &Atmosphere,
    state: &mut State,
    pflx: &mut Field2<f64>,
    surface: &mut Surface,
    dt: f64,
    qnc: f64,
) {
    let Atmosphere { dz, p, rho } = atmosphere;
    let State { t, qv, qc, qr, qs, qi, qg } = state;
    let (levels, cells) = t.dim();

    // A species falls from the first level that had any before the phase changes.
    let mut had_rain = Array2::from_elem((levels, cells), false);
    let mut had_snow = Array2::from_elem((levels, cells), false);
    let mut had_ice = Array2::from_elem((levels, cells), false);
    let mut had_graupel = Array2::from_elem((levels, cells), false);
    for k in 0..levels {
        for cell in 0..cells {
            let at = [k, cell];
            let q = Water { vapour: qv[at], cloud: qc[at], rain: qr[at], snow: qs[at], ice: qi[at], graupel: qg[at] };
            (had_rain[at], had_snow[at]) = (has(q.rain), has(q.snow));
            (had_ice[at], had_graupel[at]) = (has(q.ice), has(q.graupel));
            let air = Air { t: t[at], p: p[at], rho: rho[at], q };
            if is_active(air) {
                let (new_t, q) = phase_changes(air, dt, qnc);
                (t[at], qv[at], qc[at]) = (new_t, q.vapour, q.cloud);
                (qr[at], qs[at], qi[at], qg[at]) = (q.rain, q.snow, q.ice, q.graupel);
            }
        }
    }

    for cell in 0..cells {
        let none = Falling { has_begun: false, q: 0.0, rho: 0.0, speed_factor: 0.0, flux: 0.0 };
        let (mut rain, mut snow, mut ice, mut graupel) = (none, none, none, none);
        let mut energy = 0.0;
        for k in 0..levels {
            let at = [k, cell];
            let (rains, snows) = (rain.has_begun || had_rain[at], snow.has_begun || had_snow[at]);
            let (ices, hails) = (ice.has_begun || had_ice[at], graupel.has_begun || had_graupel[at]);
            if !(rains || snows || ices || hails) {
                pflx[at] = 0.0;
                continue;
            }
            let old = Water { vapour: qv[at], cloud: qc[at], rain: qr[at], snow: qs[at], ice: qi[at], graupel: qg[at] };
            let (z, thinness) = (dt / (2.0 * dz[at]), 1.225 / rho[at]);
            if rains {
                let speed = Speed { factor: 14.58 * thinness.sqrt(), exponent: 0.111, offset: 1e-12 };
                rain = fall(rain, old.rain, rho[at], z, speed);
                qr[at] = rain.q;
            }
            if snows {
                let size = snow_intercept(t[at], rho[at], old.snow).powf(-1.0 / 6.0);
                let speed = Speed { factor: 57.8 * thinness.sqrt() * size, exponent: 1.0 / 6.0, offset: 1e-12 };
                snow = fall(snow, old.snow, rho[at], z, speed);
                qs[at] = snow.q;
            }
            if ices {
                let speed = Speed { factor: 1.25 * thinness.cbrt(), exponent: 0.16, offset: 1e-12 };
                ice = fall(ice, old.ice, rho[at], z, speed);
                qi[at] = ice.q;
            }
            if hails {
                let speed = Speed { factor: 12.24 * thinness.sqrt(), exponent: 0.217, offset: 1e-8 };
                graupel = fall(graupel, old.graupel, rho[at], z, speed);
                qg[at] = graupel.q;
            }
            let new = Water { rain: qr[at], snow: qs[at], ice: qi[at], graupel: qg[at], ..old };
            let frozen = snow.flux + ice.flux + graupel.flux;
            let leaving = energy_flux(rain.flux, frozen, t[at], t[[(k + 1).min(levels - 1), cell]]);
            t[at] = temperature(t[at], old, new, dt * (energy - leaving) / (rho[at] * dz[at]));
            (pflx[at], energy) = (rain.flux + frozen, leaving);
        }
        (surface.rain[cell], surface.snow[cell], surface.ice[cell]) = (rain.flux, snow.flux, ice.flux);
        (surface.graupel[cell], surface.energy[cell]) = (graupel.flux, energy);
    }
}
