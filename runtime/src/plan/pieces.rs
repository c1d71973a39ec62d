//! Divides a segment among threads, and each thread's share into blocks that fit its cache.

use std::array::from_fn;

use super::Settings;
use super::chain::{Stage, Store};
use super::cut::{Cut, Side, between};
use super::segment::{Gauge, LONG_ROW_BYTES, Segment, jammed_planes};
use crate::bounds::{Bounds, DIMS};
use crate::machine::CACHES;

/// Once a team is at work, a lane is worth this many vector instructions.
const WORK_PER_LANE: f64 = 2_000.0;
/// A kernel call should compute this many points, to outweigh its own cost.
const POINTS_PER_CALL: f64 = 2048.0;

/// A part of every stage of a segment. Phases run one after another, and so do the pieces of one lane.
pub struct Piece {
    pub phase: usize,
    pub lane: usize,
    pub parts: Vec<Bounds>,
}

/// The pieces, and the number of planes to sweep them by.
pub fn divide(segment: &Segment, stores: &[Store], settings: &Settings) -> (Vec<Piece>, isize) {
    let Segment { stages, order } = segment;
    let mut gauge = Gauge::new(stages, stores.len(), *order);
    stages.iter().for_each(|stage| gauge.add(stage));
    let (widths, planes) = block_shape(segment, stores, &gauge, settings);
    let mut pieces = Sharing { stages, stores: stores.len(), settings }.share(segment, &gauge);
    for &dim in &order[1..] {
        let blocks = |piece: Piece| {
            let blocks = blocks(stages, &piece.parts, stores.len(), dim, widths[dim]);
            blocks.into_iter().map(move |parts| Piece { parts, ..piece })
        };
        pieces = pieces.into_iter().flat_map(blocks).collect();
    }
    pieces.retain(|piece| piece.parts.iter().any(|part| !part.is_empty()));
    (pieces, planes)
}

/// Narrows the block, outer dimensions first, until a sweep's working set fits the cache.
fn block_shape(segment: &Segment, stores: &[Store], gauge: &Gauge, settings: &Settings) -> ([isize; DIMS], isize) {
    let order = segment.order;
    let mut planes = jammed_planes(&segment.stages, settings.layout);
    let across_sweep =
        |store: &Store| store.placement().is_some_and(|place| place.strides[order[0]] == store.element as isize);
    let backing_across = |store: &Store| store.backing.is_some_and(|backing| across_sweep(&stores[backing]));
    let mut touched = segment.stages.iter().flat_map(|stage| &stage.accesses).map(|access| &stores[access.store]);
    if touched.any(|store| store.shape[order[DIMS - 1]] > 1 && (across_sweep(store) || backing_across(store))) {
        // A transposing copy should use whole cache lines.
        planes = planes.max(8);
    }
    let mut widths = from_fn(|dim| gauge.extents.extent(dim));
    let excess = |widths| gauge.working_set(stores, planes, widths) / (0.75 * CACHES.private as f64);
    // Short rows would cost more in memory speed than the next level of cache does.
    for (least_row, tolerated) in [(LONG_ROW_BYTES / 8, 1.0), (64, 8.0)] {
        for &dim in order[1..].iter().filter(|&&dim| gauge.lags[dim] < gauge.extents.extent(dim) / 2) {
            let least = if dim == order[DIMS - 1] { least_row } else { (3 * gauge.lags[dim] / 2).max(1) };
            widths[dim] = ((widths[dim] as f64 * tolerated / excess(widths)) as isize).max(least).min(widths[dim]);
        }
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

struct Sharing<'a> {
    stages: &'a [Stage],
    stores: usize,
    settings: &'a Settings,
}

impl Sharing<'_> {
    fn work(&self, parts: impl Iterator<Item = Bounds>) -> f64 {
        self.stages.iter().zip(parts).map(|(stage, part)| stage.work(&part, self.settings.layout)).sum()
    }

    /// Of the ways to share the work along one dimension, the one that ends soonest.
    fn share(&self, segment: &Segment, gauge: &Gauge) -> Vec<Piece> {
        let whole: Vec<_> = self.stages.iter().map(|stage| stage.bounds).collect();
        let work = self.work(whole.iter().copied());
        let most = self.settings.tuning.threads.unwrap_or(((work / WORK_PER_LANE) as usize).min(self.settings.threads));
        let mut best = (work, vec![Piece { phase: 0, lane: 0, parts: whole.clone() }]);
        for (role, &dim) in segment.order.iter().enumerate() {
            let (extent, lag) = (gauge.extents.extent(dim), gauge.lags[dim]);
            // Threads that share rows share cache lines, and leave short vectors.
            let (least, penalty) = if role == DIMS - 1 { (16, 1.3) } else { (1, 1.0 + 0.1 * role as f64) };
            let lanes = most.min((extent / least.max(2 * lag)) as usize);
            if lanes < 2 || best.0 <= penalty * work / lanes as f64 {
                continue;
            }
            let balanced = || if lag > 0 { self.along(&whole, dim, lanes, true) } else { None };
            let mut fewer = std::iter::successors(Some(lanes), |lanes| Some(lanes / 2).filter(|&lanes| lanes > 1));
            if let Some(pieces) = balanced().or_else(|| fewer.find_map(|lanes| self.along(&whole, dim, lanes, false))) {
                let longest = |phase: usize| {
                    let pieces = pieces.iter().filter(|piece| piece.phase == phase);
                    pieces.map(|piece| self.work(piece.parts.iter().copied())).fold(0.0, f64::max)
                };
                let time = penalty * (longest(0) + longest(1));
                if time < best.0 {
                    best = (time, pieces);
                }
            }
        }
        best.1
    }

    /// Cuts of alternating slopes leave shrinking pieces, which depend on no other, and growing ones between them for a
    /// second phase. If `balanced` all are equal; otherwise the growing ones are seams as thin as they can be.
    fn along(&self, whole: &[Bounds], dim: usize, lanes: usize, balanced: bool) -> Option<Vec<Piece>> {
        let cut = |side, limit| Cut::new(self.stores, dim, side, limit).all(self.stages, whole);
        let mut cuts = Vec::new();
        if balanced {
            for number in 1..2 * lanes {
                let side = if number % 2 == 1 { Side::Below } else { Side::Above };
                cuts.push(cut(side, self.limit(whole, dim, side, number as f64 / (2 * lanes) as f64)));
            }
        } else {
            for number in 1..lanes {
                let limits =
                    [Side::Below, Side::Above].map(|side| self.limit(whole, dim, side, number as f64 / lanes as f64));
                cuts.extend([Side::Below, Side::Above].map(|side| cut(side, (limits[0] + limits[1]) / 2)));
            }
        }
        let pieces = between(whole, dim, &cuts)?.into_iter().enumerate();
        Some(pieces.map(|(number, parts)| Piece { phase: number % 2, lane: number / 2, parts }).collect())
    }

    /// The limit whose cut leaves about `share` of the work below it.
    fn limit(&self, whole: &[Bounds], dim: usize, side: Side, share: f64) -> isize {
        let hull = Bounds::hull(whole.iter().copied()).expect("stages are not empty");
        let wanted = share * self.work(whole.iter().copied());
        let below = |limit: isize| {
            let cut = Cut::new(self.stores, dim, side, limit).all(self.stages, whole);
            self.work(whole.iter().zip(cut).map(|(part, x)| part.with(dim, part.lo[dim], x)))
        };
        let (mut lo, mut hi) = (hull.lo[dim], hull.hi[dim]);
        while hi - lo > 1 {
            let middle = lo + (hi - lo) / 2;
            *if below(middle) < wanted { &mut lo } else { &mut hi } = middle;
        }
        if wanted - below(lo) < below(hi) - wanted { lo } else { hi }
    }
}
