//! The fields that change, and the settings that they change under.

use foehn::Field1;

#[derive(Clone)]
pub struct State {
    /// The thickness of the fluid in each cell, in metres.
    pub depth: Field1<f64>,
    /// The wind along each edge's normal, in metres per second.
    pub wind: Field1<f64>,
}

pub struct Setting {
    /// The height of the ground in each cell, in metres.
    pub ground: Field1<f64>,
    /// In square metres per second.
    pub viscosity: f64,
    /// The time step, in seconds.
    pub dt: f64,
}
