//! Cases 2, 5 and 6 of Williamson, Drake, Hack, Jakob and Swarztrauber (1992).

use std::f64::consts::{PI, TAU};

use super::{Definition, flat};
use crate::earth::{DAY, GRAVITY, RADIUS, ROTATION};

const ONCE_IN_TWELVE_DAYS: f64 = TAU * RADIUS / (12.0 * DAY);

pub const STEADY_FLOW: Definition = Definition {
    surface: |_, latitude| 2.94e4 / GRAVITY - dip(ONCE_IN_TWELVE_DAYS, latitude),
    ground: flat,
    wind: |_, latitude| [ONCE_IN_TWELVE_DAYS * latitude.cos(), 0.0],
    is_steady: true,
    days: 5.0,
    viscosity: 0.0,
    strong_vorticity: 1.5e-5,
    map_south: -PI / 2.0,
};

pub const MOUNTAIN: Definition = Definition {
    surface: |_, latitude| 5960.0 - dip(20.0, latitude),
    ground: |longitude, latitude| {
        2000.0 * (1.0 - (longitude + PI / 2.0).hypot(latitude - PI / 6.0) / (PI / 9.0)).max(0.0)
    },
    wind: |_, latitude| [20.0 * latitude.cos(), 0.0],
    is_steady: false,
    days: 15.0,
    viscosity: 0.0,
    strong_vorticity: 4e-5,
    map_south: -PI / 2.0,
};

pub const ROSSBY_HAURWITZ: Definition = Definition {
    surface: wave_surface,
    ground: flat,
    wind: wave_wind,
    is_steady: false,
    days: 14.0,
    viscosity: 0.0,
    strong_vorticity: 8e-5,
    map_south: -PI / 2.0,
};

/// How far the surface lies below that at the equator, if the fluid turns as a whole at this `speed` there.
fn dip(speed: f64, latitude: f64) -> f64 {
    (RADIUS * ROTATION + 0.5 * speed) * speed * latitude.sin().powi(2) / GRAVITY
}

/// The wave's number, and both its strength and the rate at which the fluid turns as a whole.
const R: f64 = 4.0;
const K: f64 = 7.848e-6;

fn wave_surface(longitude: f64, latitude: f64) -> f64 {
    let (cos2, wave) = (latitude.cos().powi(2), K * latitude.cos().powf(R));
    let a = 0.5 * K * (2.0 * ROTATION + K) * cos2 + 0.25 * wave * wave * ((R + 1.0) * cos2 + 2.0 * R * R - R - 2.0)
        - 0.5 * (K * R).powi(2) * cos2.powf(R - 1.0);
    let b = 2.0 * (ROTATION + K) * wave * (R * R + 2.0 * R + 2.0 - (R + 1.0).powi(2) * cos2) / ((R + 1.0) * (R + 2.0));
    let c = 0.25 * wave * wave * ((R + 1.0) * cos2 - (R + 2.0));
    8000.0 + RADIUS * RADIUS * (a + b * (R * longitude).cos() + c * (2.0 * R * longitude).cos()) / GRAVITY
}

fn wave_wind(longitude: f64, latitude: f64) -> [f64; 2] {
    let (sin, cos) = latitude.sin_cos();
    let wave = RADIUS * K * cos.powf(R - 1.0);
    [
        RADIUS * K * cos + wave * (R * sin * sin - cos * cos) * (R * longitude).cos(),
        -wave * R * sin * (R * longitude).sin(),
    ]
}
