//! A dry non-hydrostatic core in the shape of ICON's `solve_nonhydro`, but not with its physics.
//!
//! Fields are indexed `[level, element]`, with level 0 at the top. Half level `k` is the upper face of level `k`.

mod advection;
mod horizontal;
mod mesh;
mod setup;
mod state;
mod step;
mod vertical;

pub use mesh::Mesh;
pub use setup::Model;
pub use state::{Diagnostic, Metrics, Prognostic};
pub use step::nonhydro;

const GRAVITY: f64 = 9.80665;
/// The gas constant of dry air, and its heat capacities at constant pressure and volume.
const RD: f64 = 287.04;
const CP: f64 = 1004.64;
const CV: f64 = CP - RD;
