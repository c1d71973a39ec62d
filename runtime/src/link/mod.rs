//! How generated code describes a region and hands over its values.

mod arrays;
mod facts;
mod home;
mod leaf;
mod named;
mod notes;
mod raw;
mod table;

pub use arrays::{Owned, Rank, Sink, Source};
pub(crate) use facts::Known;
pub use facts::{Facts, RegionId};
pub use foehn_macros::resume;
pub use home::*;
pub use leaf::*;
pub use named::*;
pub use notes::*;
pub use raw::RawArray;
pub use table::*;

pub use crate::__foehn_pass as pass;
