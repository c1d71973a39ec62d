//! How generated code describes a region and hands over its values.

mod facts;
mod home;
mod leaf;
mod named;
mod notes;
mod table;

pub(crate) use facts::Known;
pub use facts::{Facts, RegionId};
pub use foehn_macros::resume;
pub use home::*;
pub use leaf::*;
pub use named::*;
pub use notes::*;
pub use table::*;

pub use crate::__foehn_pass as pass;
