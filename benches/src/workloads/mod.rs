//! The programs, a file each.

mod cavity_flow;
mod hdiff;
mod heat_3d;
mod jacobi_2d;
mod vadv;

pub use cavity_flow::cavity_flow;
pub use hdiff::hdiff;
pub use heat_3d::heat_3d;
pub use jacobi_2d::jacobi_2d;
pub use vadv::vadv;
