//! The optimisations really happen. These tests count plans, passes, bytes and instructions, never seconds.

mod allocations;
mod fusion;
mod machine_code;
mod repeated_calls;
mod transport;
