//! Makes arrays fit the kernels: by the choice of layout where possible, and by copying where not.

use super::chain::{Chain, Placement, Stage, Store, Traffic};
use super::segment::Segment;
use super::{FIRST_OUTER_SLOT, Settings, Tree};
use crate::bounds::{Bounds, DIMS};
use crate::memory::CACHE_LINE;

/// An array is worth an aligned copy once kernels pass over it this many times.
const PASSES_TO_REALIGN: f64 = 24.0;

/// Transposing an element takes as long as this many vector instructions, and one more for each axis that it crosses.
const TRANSPOSE_COST: f64 = 3.0;

/// The stores that keep `stage` from running as vector code.
fn misfits<'a>(stage: &'a Stage, stores: &'a [Store], layout: usize) -> impl Iterator<Item = usize> {
    let dim = stage.vector_dim(&stage.bounds, layout);
    stage.accesses.iter().filter_map(move |access| {
        let (dim, store) = (access.needs_contiguous(dim?)?, &stores[access.store]);
        (store.placement()?.strides[dim] != store.element as isize).then_some(access.store)
    })
}

/// The layout with the least work, counting the copies that it needs.
pub fn best_layout(chain: &Chain, layouts: usize) -> usize {
    let work = |layout: usize| -> f64 {
        // For each store, the points that are needed packed, and the dimension that they are needed along.
        let (mut work, mut packed) = (0.0, vec![(0.0, 0); chain.stores.len()]);
        for (stage, times) in chain.stages() {
            work += stage.work(&stage.bounds, layout) * times;
            let Some(dim) = stage.vector_dim(&stage.bounds, layout) else { continue };
            for store in misfits(stage, &chain.stores, layout) {
                packed[store] = (packed[store].0 + stage.bounds.volume() * times, dim);
            }
        }
        work + chain.stores.iter().zip(packed).map(|(store, (points, dim))| packing(store, points, dim)).sum::<f64>()
    };
    (0..layouts).min_by(|&a, &b| work(a).total_cmp(&work(b))).expect("a region has a layout")
}

/// An array that is used often is copied only in and out.
fn packing(store: &Store, points: f64, dim: usize) -> f64 {
    let Some(Placement { strides, .. }) = store.placement() else { return 0.0 };
    let within = strides.iter().filter(|stride| (1..strides[dim].abs()).contains(&stride.abs())).count();
    (TRANSPOSE_COST + within as f64) * points.min(2.0 * Bounds::of_shape(store.shape).volume())
}

/// Lets a long chain work on a temporary in place of an array whose rows start at odd addresses, or are not contiguous.
pub fn realign(chain: &mut Chain, settings: &Settings) {
    let mut passes = vec![0.0; chain.stores.len()];
    for (stage, times) in chain.stages() {
        let Some(row) = stage.vector_dim(&stage.bounds, settings.layout) else { continue };
        for access in &stage.accesses {
            let store = &chain.stores[access.store];
            let Some(placement) = store.placement().filter(|placement| placement.slot >= FIRST_OUTER_SLOT) else {
                continue;
            };
            let fits = |dim: usize| {
                if dim == row {
                    placement.strides[dim] == store.element as isize
                } else {
                    placement.strides[dim] % CACHE_LINE as isize == 0
                }
            };
            if access.needs_contiguous(row).is_some() && !(0..DIMS).all(fits) {
                passes[access.store] +=
                    times * access.footprint(&stage.bounds).volume() * store.element as f64 / store.bytes();
            }
        }
    }
    let wanted = |store: &usize| {
        settings.tuning.realign.map_or(passes[*store] >= PASSES_TO_REALIGN, |on| on && passes[*store] > 0.0)
    };
    let traffic = Traffic::of(chain.stages().map(|(stage, _)| stage), passes.len());
    for store in (0..passes.len()).filter(wanted) {
        let copy = stand_in(&mut chain.stores, store);
        Tree::for_each_mut(&mut chain.stages, &mut |stages| rename(stages, store, copy));
        let (before, after) = copies(&traffic, store, copy);
        Tree::prepend(&mut chain.stages, before);
        Tree::append(&mut chain.stages, Tree::Leaf(after));
    }
}

/// Passes the arrays that do not fit a segment's vector code through windows that do.
pub fn into_windows(segment: &mut Segment, stores: &mut Vec<Store>, layout: usize) {
    let mut packed: Vec<_> = segment.stages.iter().flat_map(|stage| misfits(stage, stores, layout)).collect();
    packed.sort_unstable();
    packed.dedup();
    // The gaps in a sparse write belong to no piece, so no window would hold them.
    let accesses = || segment.stages.iter().flat_map(|stage| &stage.accesses);
    packed.retain(|&store| accesses().all(|access| !access.writes(store) || access.is_dense()));
    if packed.is_empty() {
        return;
    }
    let traffic = Traffic::of(&segment.stages, stores.len());
    for store in packed {
        let copy = stand_in(stores, store);
        rename(&mut segment.stages, store, copy);
        if traffic.written[store].is_empty() {
            stores[copy].backing = Some(store);
        } else {
            let (before, after) = copies(&traffic, store, copy);
            segment.stages.splice(0..0, before);
            segment.stages.extend(after);
        }
    }
}

fn stand_in(stores: &mut Vec<Store>, store: usize) -> usize {
    stores.push(stores[store].stand_in());
    stores.len() - 1
}

fn rename(stages: &mut [Stage], from: usize, to: usize) {
    let accesses = stages.iter_mut().flat_map(|stage| &mut stage.accesses);
    accesses.filter(|access| access.store == from).for_each(|access| access.store = to);
}

/// The stages that copy `store` in and out. A nearly full hull goes in as one box, which beats its many thin parts.
fn copies(traffic: &Traffic, store: usize, copy: usize) -> (Vec<Stage>, Vec<Stage>) {
    let read = &traffic.first_read[store];
    let volume: f64 = read.boxes().map(|bounds| bounds.volume()).sum();
    let hull = Bounds::hull(read.boxes()).filter(|hull| hull.volume() < 2.0 * volume);
    let before = hull.map_or_else(|| read.boxes().collect(), |hull| vec![hull]);
    (
        before.into_iter().map(|bounds| Stage::copy(copy, store, bounds)).collect(),
        traffic.written[store].boxes().map(|bounds| Stage::copy(store, copy, bounds)).collect(),
    )
}
