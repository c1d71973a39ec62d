//! One step of ICON's one-moment cloud microphysics. Water changes phase at each point, and then four species fall.

mod air;
mod budget;
mod fall;
mod ice;
mod liquid;
mod precipitation;
mod step;

pub use step::{Atmosphere, State, Surface, graupel};
