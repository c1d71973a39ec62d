//! The optimisations really happen. These tests count plans, passes and bytes, never seconds.

mod allocations;
mod dynamics;
mod fusion;
mod repeated_calls;
mod scaling;
mod transport;
