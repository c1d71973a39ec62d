//! Bad indices, odd sizes, overflow and wrong settings. Run these in both profiles, since overflow checks differ.

mod concurrency;
mod environment;
mod out_of_range;
mod overflow;
mod small_sizes;
