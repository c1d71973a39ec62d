//! The programs, a module each.

mod cavity_flow;
mod fvtp2d;
mod hdiff;
mod heat_3d;
mod jacobi_2d;
mod tra_adv;
mod vadv;

pub use cavity_flow::cavity_flow;
pub use fvtp2d::{Damping, Flavour, fvtp2d};
pub use hdiff::hdiff;
pub use heat_3d::heat_3d;
pub use jacobi_2d::jacobi_2d;
pub use tra_adv::tra_adv;
pub use vadv::vadv;
