//! How generated code describes a region and hands over its values.

mod leaf;
mod named;
mod table;

pub use leaf::*;
pub use named::*;
pub use table::*;
