//! FV3's horizontal transport on one tile of the cubed sphere.
//!
//! Each rule is written once, along x, and serves for y on transposed views. Faces have no halo along their own axis,
//! so face `i` lies between the cells at `HALO + i - 1` and `HALO + i`.

mod corners;
mod damping;
mod parabolas;
mod ppm;
mod transport;

pub use damping::Damping;
pub use ppm::Flavour;
pub use transport::fvtp2d;

/// The cells on each side that belong to the neighbouring tiles.
const HALO: usize = 3;
