//! The passes, in the order in which they run. Shared subexpressions need none, since equal values are one node.

mod align;
mod angles;
mod checks;
mod colours;
mod dead;
mod defaults;
mod edges;
mod fast_math;
mod fuse;
mod initial;
mod likely;
mod maps;
mod privatise;
mod reductions;
mod split;
#[cfg(test)]
pub mod tests;
mod wrap;

use crate::ir::Region;
use crate::refusal::Refusal;

/// Gives the refusals by the position of their step in the region's body, if any nest cannot run in parallel.
pub fn simplify(region: &mut Region) -> Result<(), Vec<(usize, Refusal)>> {
    validate(region, "the front end");
    privatise::sink_scratch(region);
    validate(region, "sink_scratch");
    maps::loops_to_maps(region)?;
    validate(region, "loops_to_maps");
    let passes: [(_, fn(&mut Region)); _] = [
        ("reciprocals", fast_math::reciprocals),
        ("precompute_defaults", defaults::precompute_defaults),
        ("wraps_to_selects", wrap::wraps_to_selects),
        // Before anything is removed, so that a removed read still panics.
        ("hoist_checks", checks::hoist_checks),
        ("forward_initial_values", initial::forward_initial_values),
        ("remove_dead", dead::remove_dead),
        ("fuse_producers", fuse::fuse_producers),
        ("split_index_sets", split::split_index_sets),
        ("fuse_within_branches", fuse::fuse_within_branches),
        // Splitting has made more values affine, and what it derived from them rests on their not overflowing.
        ("hoist_checks", checks::hoist_checks),
        ("forget_casts", checks::forget_casts),
        ("separate_edges", edges::separate_edges),
        ("align_with_stores", align::align_with_stores),
        ("remove_dead", dead::remove_dead),
        ("split_angles", angles::split_angles),
    ];
    for (name, pass) in passes {
        pass(region);
        validate(region, name);
    }
    Ok(())
}

fn validate(region: &Region, after: &str) {
    if let Err(fault) = region.validate() {
        panic!("invalid IR after {after}: {fault}\n{region}");
    }
}
