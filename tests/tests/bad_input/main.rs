//! Bad indices, odd sizes, overflow and wrong settings. Run these in both profiles, since overflow checks differ.

// Loops over indices are what foehn compiles.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy)]

mod concurrency;
mod environment;
mod out_of_range;
mod overflow;
mod small_sizes;
