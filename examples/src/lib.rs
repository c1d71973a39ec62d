//! The output that the models share.

mod animation;
mod draft;

pub use animation::Animation;
pub use draft::Draft;
