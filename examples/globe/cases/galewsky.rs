//! The barotropically unstable jet of Galewsky, Scott and Polvani (2004).

use std::f64::consts::PI;
use std::sync::LazyLock;

use super::{Definition, flat};
use crate::earth::{GRAVITY, RADIUS, ROTATION};

pub const JET: Definition = Definition {
    surface: |longitude, latitude| *SOUTHERN_SURFACE - integral(fall, latitude) + bump(longitude, latitude),
    ground: flat,
    wind: |_, latitude| [speed(latitude), 0.0],
    is_steady: false,
    days: 6.0,
    viscosity: 1e4,
    strong_vorticity: 1.3e-4,
    map_south: 0.0,
};

/// The latitudes of the jet's flanks.
const SOUTH: f64 = PI / 7.0;
const NORTH: f64 = PI / 2.0 - SOUTH;

/// Such that the mean depth is ten kilometres.
static SOUTHERN_SURFACE: LazyLock<f64> =
    LazyLock::new(|| 10e3 + integral(|latitude| fall(latitude) * 0.5 * (1.0 - latitude.sin()), NORTH));

fn speed(latitude: f64) -> f64 {
    let inside = (latitude - SOUTH) * (NORTH - latitude);
    if inside > 0.0 { 80.0 * (4.0 / (NORTH - SOUTH).powi(2) - 1.0 / inside).exp() } else { 0.0 }
}

/// The metres by which the surface falls in a radian northward, so as to balance the jet.
fn fall(latitude: f64) -> f64 {
    let u = speed(latitude);
    u * (2.0 * ROTATION * RADIUS * latitude.sin() + u * latitude.tan()) / GRAVITY
}

/// What sets off the instability.
fn bump(longitude: f64, latitude: f64) -> f64 {
    120.0 * latitude.cos() * (-(3.0 * longitude).powi(2) - (15.0 * (latitude - PI / 4.0)).powi(2)).exp()
}

/// Over the part of the jet that lies south of `latitude`, by Simpson's rule.
fn integral(f: fn(f64) -> f64, latitude: f64) -> f64 {
    const PIECES: u32 = 32;
    let width = (latitude.clamp(SOUTH, NORTH) - SOUTH) / f64::from(PIECES);
    let piece = |from: f64| (f(from) + 4.0 * f(from + 0.5 * width) + f(from + width)) * width / 6.0;
    if width > 0.0 { (0..PIECES).map(|n| piece(SOUTH + f64::from(n) * width)).sum() } else { 0.0 }
}
