//! The optimisations really happen. These tests count plans, passes and bytes, never seconds.

mod allocations;
mod changing_shapes;
mod dynamics;
mod fusion;
mod repeated_calls;
mod scaling;
mod transport;
