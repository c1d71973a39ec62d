//! Finds the loads that a kernel can take from a neighbour's register. The runtime's module of this name says how.

use super::{Kernel, Subscript, Variant};
use crate::ir::DIMS;

/// Over all the planes that are taken at once: as many as there are registers.
const MOST_LINES: usize = 32;
/// With more instructions than this for each shifted load, arithmetic hides the loads.
const COST_PER_SHIFT: usize = 14;

#[derive(Default)]
pub struct Lines {
    /// Each load's argument and offsets.
    pub loads: Vec<(usize, [i64; DIMS])>,
    /// For each of them, a bit for each dimension along which it lies beside the middle of its row of loads.
    pub beside: Vec<u8>,
    /// A bit for each dimension along which enough of them do.
    pub shifts: u8,
}

pub fn of(kernel: &Kernel) -> Lines {
    let mut loads = Vec::from_iter(kernel.loads.values().copied());
    loads.sort_unstable();
    loads.dedup();
    let gathers = kernel.args.iter().any(|arg| arg.subscripts.contains(&Subscript::Any));
    if gathers || kernel.branches.is_some() {
        return Lines::default();
    }
    let is_beside = |(arg, mut offsets): (usize, [i64; DIMS]), dim: usize| {
        let offset = std::mem::take(&mut offsets[dim]);
        let is_across = |&(own, mut other): &(usize, [i64; DIMS])| {
            std::mem::take(&mut other[dim]) * offset <= 0 && (own, other) == (arg, offsets)
        };
        matches!(offset.abs(), 1 | 2) && loads.iter().any(is_across)
    };
    let bits = |is_set: &dyn Fn(usize) -> bool| (0..DIMS).map(|dim| u8::from(is_set(dim)) << dim).sum();
    let pays = |dim| COST_PER_SHIFT * loads.iter().filter(|&&load| is_beside(load, dim)).count() >= kernel.cost;
    let fits = |variant: &Variant| variant.wide_planes().is_some_and(|planes| planes * loads.len() <= MOST_LINES);
    let has_room = |dim| kernel.variants.iter().any(|variant| variant.order[DIMS - 1] == dim && fits(variant));
    match bits(&|dim| has_room(dim) && pays(dim)) {
        0 => Lines::default(),
        shifts => {
            Lines { beside: loads.iter().map(|&load| bits(&|dim| is_beside(load, dim))).collect(), loads, shifts }
        }
    }
}
