//! How generated code describes a region and hands over its values.

mod home;
mod leaf;
mod named;
mod notes;
mod table;

pub use foehn_macros::resume;
pub use home::*;
pub use leaf::*;
pub use named::*;
pub use notes::*;
pub use table::*;

pub use crate::__foehn_pass as pass;
