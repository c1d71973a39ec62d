//! The discrete operators. Each gives its value at one cell `c`, edge `e` or vertex `v`, and foehn inlines it into the
//! loop that calls it.

mod averages;
mod derivatives;
mod rotation;

pub use averages::{at_edge, at_vertex, kinetic_energy};
pub use derivatives::{along_edge, curl, divergence, gradient};
pub use rotation::vorticity_flux;
