//! The passes, in the order in which they run. Shared subexpressions need none, since equal values are one node.

mod align;
mod angles;
mod census;
mod checks;
mod clocks;
mod colours;
mod dead;
mod defaults;
mod edges;
mod fast_math;
mod fuse;
mod initial;
mod likely;
mod maps;
mod overhangs;
mod points;
mod privatise;
mod reductions;
mod split;
#[cfg(test)]
pub mod tests;
mod wrap;

use census::Census;

use crate::ir::{Refusal, Region};

/// Gives the refusals by the position of their step in the region's body, if any nest cannot run in parallel.
pub fn simplify(region: &mut Region) -> Result<(), Vec<(usize, Refusal)>> {
    validate(region, "the front end");
    let mut census = Census::of(region);
    let mut done = |region: &mut Region, name, purpose| {
        validate(region, name);
        census.note(region, name, purpose);
    };
    let positions = clocks::count_steps(region);
    done(region, "count_steps", "works out once in each step what depends only on the time");
    privatise::sink_scratch(region);
    done(region, "sink_scratch", "gives each iteration its own copy of shared scratch");
    let at_first =
        |refusals: Vec<(usize, _)>| Vec::from_iter(refusals.into_iter().map(|(at, why)| (positions[at], why)));
    maps::loops_to_maps(region).map_err(at_first)?;
    done(region, "loops_to_maps", "turns loops into parallel maps, scans and reductions");
    let passes: [(_, fn(&mut Region), _); _] = [
        ("reciprocals", fast_math::reciprocals, "under `fast_math`, multiplies in place of dividing"),
        ("precompute_defaults", defaults::precompute_defaults, "applies functions to fixed values ahead of the loop"),
        ("wraps_to_selects", wrap::wraps_to_selects, "turns periodic and clamped indices into tests"),
        ("guard_overhangs", overhangs::guard_overhangs, "keeps loads in range where only a test on data does"),
        // Before anything is removed, so that a removed read still panics.
        ("hoist_checks", checks::hoist_checks, "checks bounds once, before the kernels start"),
        ("forward_initial_values", initial::forward_initial_values, "reads an initial value in place of its array"),
        ("remove_dead", dead::remove_dead, "removes what nothing reads"),
        ("fuse_producers", fuse::fuse_producers, "computes cheap temporaries where they are read"),
        ("split_index_sets", split::split_index_sets, "splits off the edges, so that the interior has no test"),
        ("fuse_within_branches", fuse::fuse_within_branches, "fuses what splitting has put under one condition"),
        // Splitting has made more values affine, and what it derived from them rests on their not overflowing.
        ("hoist_checks", checks::hoist_checks, "hoists the checks that splitting has made simple"),
        ("forget_casts", checks::forget_casts, "drops the checks on casts, which cannot panic"),
        ("separate_edges", edges::separate_edges, "gives each edge a map of its own"),
        ("align_with_stores", align::align_with_stores, "shifts each map to the elements that it writes"),
        ("remove_dead", dead::remove_dead, "removes what fusion has left unread"),
        ("split_angles", angles::split_angles, "lets small angles skip the long reduction"),
    ];
    for (name, pass, purpose) in passes {
        pass(region);
        done(region, name, purpose);
    }
    Ok(())
}

fn validate(region: &Region, after: &str) {
    if let Err(fault) = region.validate() {
        panic!("invalid IR after {after}: {fault}\n{region}");
    }
}
