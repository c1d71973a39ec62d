//! The fields that have levels.

use foehn::{Field1, Field2, Field3};

/// One time level.
#[derive(Clone)]
pub struct Prognostic {
    /// The wind across each edge, from its first cell to its second.
    pub vn: Field2<f64>,
    /// The upward wind on the cells' half levels. It is zero at the top and at the ground.
    pub w: Field2<f64>,
    pub rho: Field2<f64>,
    /// The potential temperature.
    pub theta: Field2<f64>,
    /// The Exner pressure.
    pub exner: Field2<f64>,
}

/// What the core shares with the rest of a model.
#[derive(Clone)]
pub struct Diagnostic {
    /// The wind along each edge.
    pub vt: Field2<f64>,
    /// The mass that has crossed each metre of each edge, for the transport of tracers.
    pub mass_moved: Field2<f64>,
    /// The tendencies from the physics.
    pub vn_forcing: Field2<f64>,
    pub exner_forcing: Field2<f64>,
    /// The departure of the Exner pressure from its reference, one step ago.
    pub exner_before: Field2<f64>,
}

/// The levels, which follow the terrain, and the atmosphere at rest on them.
#[derive(Clone)]
pub struct Metrics {
    /// The thickness of each cell.
    pub dz: Field2<f64>,
    /// The thickness at each edge.
    pub dz_edge: Field2<f64>,
    /// The distance between the centres above and below each half level.
    pub dz_half: Field2<f64>,
    /// The weight of the cell below in the value on a half level.
    pub weight_below: Field2<f64>,
    /// For `[level, edge, side]`, how many levels further down the cell on that side is nearest in height.
    pub level_offset: Field3<i32>,
    /// How far the edge is above the centre of that cell.
    pub height_left: Field3<f64>,
    pub theta_ref: Field2<f64>,
    pub exner_ref: Field2<f64>,
    /// The reference's vertical gradient on the half levels.
    pub exner_ref_slope: Field2<f64>,
    /// For each half level, the rate at which `w` is damped.
    pub sponge: Field1<f64>,
    /// For each level, the diffusivity of the divergence.
    pub divergence_damping: Field1<f64>,
}
