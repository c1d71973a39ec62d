//! Divides each thread's share of a segment into blocks that fit its cache.

use std::array::from_fn;

use super::Settings;
use super::chain::{Stage, Store};
use super::cut::{Cut, Side, between};
use super::segment::{Gauge, LONG_ROW_BYTES, Segment, jammed_planes};
use super::share::{Piece, share};
use crate::bounds::{Bounds, DIMS};
use crate::machine::{CACHES, Isa};
use crate::testing::Tuning;

/// Elements that follow each other in memory.
const SHORTEST_RUN: isize = 6144;
/// A kernel call should compute this many points, to outweigh its own cost.
const POINTS_PER_CALL: f64 = 2048.0;

/// The pieces, and the number of planes to sweep them by.
pub fn divide(segment: &Segment, stores: &[Store], settings: &Settings) -> (Vec<Piece>, isize) {
    let Segment { stages, order } = segment;
    let mut gauge = Gauge::new(stages, stores.len(), *order);
    stages.iter().for_each(|stage| gauge.add(stage));
    let (widths, planes) = block_shape(segment, stores, &gauge, settings);
    let mut pieces = share(segment, stores.len(), &gauge, settings);
    for &dim in &order[1..] {
        let blocks = |piece: Piece| {
            let blocks = blocks(stages, &piece.parts, stores.len(), dim, widths[dim]);
            blocks.into_iter().map(move |parts| Piece { parts, ..piece })
        };
        pieces = pieces.into_iter().flat_map(blocks).collect();
    }
    pieces.retain(|piece| !piece.is_empty());
    (pieces, planes)
}

/// Narrows the block, outer dimensions first, until a sweep's working set fits the cache.
fn block_shape(segment: &Segment, stores: &[Store], gauge: &Gauge, settings: &Settings) -> ([isize; DIMS], isize) {
    let (order, row) = (segment.order, segment.order[DIMS - 1]);
    let mut planes = jammed_planes(&segment.stages, settings.layout);
    let across_sweep =
        |store: &Store| store.placement().is_some_and(|place| place.strides[order[0]] == store.element as isize);
    let backing_across = |store: &Store| store.backing.is_some_and(|backing| across_sweep(&stores[backing]));
    let mut touched = segment.stages.iter().flat_map(|stage| &stage.accesses).map(|access| &stores[access.store]);
    let transposes = touched.any(|store| store.shape[row] > 1 && (across_sweep(store) || backing_across(store)));
    if transposes {
        // A transposing copy should use whole cache lines.
        planes = planes.max(8);
    }
    let mut widths = from_fn(|dim| gauge.extents.extent(dim));
    if gauge.is_batch(order[1]) {
        let points = gauge.extents.with(order[1], 0, 1).volume();
        widths[order[1]] = widths[order[1]].min((POINTS_PER_CALL / points).ceil() as isize);
    }
    let excess = |widths| gauge.working_set(stores, planes, widths) / (0.75 * CACHES.private as f64);
    // Within one time step the reuse is slight, and narrow blocks would lose more to carries and to short runs of memory.
    let is_time_tiled = segment.stages.iter().filter(|stage| stage.starts_step).count() > 1;
    let least_rows = if is_time_tiled { 1 } else { (SHORTEST_RUN / gauge.extents.extent(row).max(1)).max(1) };
    if is_time_tiled {
        widths[row] = gauge.tiled_row();
    }
    // Short rows would cost more in memory speed than the next level of cache does.
    for (least_row, tolerated) in [(LONG_ROW_BYTES / 8, 1.0), (512, 8.0), (64, 24.0)] {
        for &dim in order[1..].iter().filter(|&&dim| gauge.lags[dim] < gauge.extents.extent(dim) / 2) {
            let least = if dim == row { least_row } else { gauge.least_width(dim).max(least_rows) };
            widths[dim] = ((widths[dim] as f64 * tolerated / excess(widths)) as isize).max(least).min(widths[dim]);
        }
    }
    // Where the block could not be narrowed, as in a scan, further planes would only crowd the cache.
    let crowds = gauge.working_set(stores, planes, widths) > 2.0 * CACHES.private as f64;
    // Narrow code leaves prefetching to the processor, which follows few planes best.
    let waits = settings.streaming && settings.isa < Isa::Avx512 && widths[order[2]] > 1;
    if (crowds || waits) && !is_time_tiled && !transposes {
        planes = 1;
    }
    let Tuning { rows, columns, .. } = settings.tuning;
    for (dim, width) in [(order[1], rows), (order[2], rows), (row, columns)] {
        widths[dim] = width.map_or(widths[dim], |width| width.min(gauge.extents.extent(dim)));
    }
    let plane: f64 = order[1..].iter().map(|&dim| widths[dim] as f64).product();
    while planes as f64 * plane < POINTS_PER_CALL {
        planes *= 2;
    }
    (settings.tuning.block.map_or(widths, |width| [width; DIMS]), settings.tuning.planes.unwrap_or(planes))
}

fn blocks(stages: &[Stage], parts: &[Bounds], stores: usize, dim: usize, width: isize) -> Vec<Vec<Bounds>> {
    let Some(hull) = Bounds::hull(parts.iter().copied()) else { return Vec::new() };
    let count = ((hull.extent(dim) + width * 3 / 4) / width).max(1);
    let limit = |block: isize| hull.lo[dim] + hull.extent(dim) * block / count;
    let cuts: Vec<_> =
        (1..count).map(|block| Cut::new(stores, dim, Side::Below, limit(block)).all(stages, parts)).collect();
    between(parts, dim, &cuts).expect("cuts on one side do not cross")
}
