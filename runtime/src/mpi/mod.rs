//! Programs across ranks. Each rank stores only its part of a field, and the messages follow from the footprints.
//!
//! The types that users name exist without the feature `mpi` too. There is then one rank, and its fields are ordinary.

#![cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "one rank sends no messages"))]

mod cluster;
mod compare;
mod curve;
mod decomposition;
#[cfg(feature = "mpi")]
pub(crate) mod engine;
mod fields;
mod layout;
mod part;
mod post;
mod strays;
#[cfg(feature = "mpi")]
mod threads;
#[cfg(feature = "mpi")]
mod world;

pub use cluster::{Cluster, ClusterError};
pub use compare::{Mismatch, compare};
pub use decomposition::Decomposition;
pub(crate) use part::Part;
pub(crate) use post::to_bytes;
pub(crate) use strays::true_row;
#[cfg(feature = "mpi")]
pub use {post::Traffic, threads::ranks};
