//! Divides a chain into segments: runs of stages that go through the cache together, with a barrier between runs.

use std::array::from_fn;

use super::chain::{Stage, Store, Traffic};
use super::cut::{Cut, Side};
use super::reductions::until_barrier;
use super::{Settings, Tree};
use crate::bounds::{Bounds, DIMS, Order};
use crate::machine::CACHES;

/// Deeper time tiles save no traffic to speak of.
const MOST_STEPS: usize = 64;
/// From this depth on they save so little that they get only half of the cache.
const ENOUGH_STEPS: usize = 12;
/// Elements in a row of a time tile, if the grid's rows are several times as long.
const TILED_ROW: isize = 512;
/// Other rows are not cut shorter than this unless they must be, since prefetchers need a run.
pub const LONG_ROW_BYTES: isize = 8192;

pub struct Segment {
    pub stages: Vec<Stage>,
    pub order: Order,
}

/// Measures how the stages of a growing segment trail each other, by cutting it through the middle.
pub struct Gauge {
    pub extents: Bounds,
    /// Along each dimension, how far the last stages trail the first. A stage that cannot be divided trails by half.
    pub lags: [isize; DIMS],
    cuts: [[Cut; 2]; DIMS],
    /// For each store, the box that is in use when a sweep passes the middle, along the swept dimension.
    in_use: Vec<Option<(isize, isize)>>,
    order: Order,
}

impl Gauge {
    /// Looks at the first of `stages` only to find the middle.
    pub fn new(stages: &[Stage], stores: usize, order: Order) -> Self {
        let extents = Bounds::hull(stages.iter().take(16).map(|stage| stage.bounds)).expect("stages are not empty");
        let cuts =
            from_fn(|dim| [Side::Below, Side::Above].map(|side| Cut::new(stores, dim, side, middle(&extents, dim))));
        Self { extents, lags: [0; DIMS], cuts, in_use: vec![None; stores], order }
    }

    pub fn add(&mut self, stage: &Stage) {
        for dim in 0..DIMS {
            let (middle, bounds) = (middle(&self.extents, dim), &stage.bounds);
            let [below, above] = self.cuts[dim].each_mut().map(|cut| cut.next(stage, bounds));
            let trails = |stuck: bool, lag: isize| if stuck { lag } else { 0 };
            let lag =
                trails(below < bounds.hi[dim], middle - below).max(trails(above > bounds.lo[dim], above - middle));
            self.lags[dim] = self.lags[dim].max(lag);
            if dim == self.order[0] && (bounds.lo[dim]..bounds.hi[dim]).contains(&middle) {
                for access in &stage.accesses {
                    let footprint = access.footprint(&bounds.with(dim, below, above.min(middle).max(below) + 1));
                    let (lo, hi) = self.in_use[access.store].get_or_insert((footprint.lo[dim], footprint.hi[dim]));
                    (*lo, *hi) = (footprint.lo[dim].min(*lo), footprint.hi[dim].max(*hi));
                }
            }
        }
    }

    /// Whether the points along a dimension are problems of their own, which can be taken one after another.
    pub fn is_batch(&self, dim: usize) -> bool {
        dim == self.order[1] && self.lags[dim] == 0
    }

    /// Whether some dimension is long beside its lag.
    fn is_divisible(&self) -> bool {
        (0..DIMS).any(|dim| self.extents.extent(dim) >= 4 * self.lags[dim].max(1))
    }

    /// How many threads two dimensions have room for, with pieces well wider than the lag and rows kept long.
    fn lanes(&self) -> usize {
        let is_flat = self.order[..DIMS - 1].iter().all(|&dim| self.extents.extent(dim) == 1);
        let mut room = self.order.map(|dim| {
            let least = if dim == self.order[DIMS - 1] && !is_flat { LONG_ROW_BYTES / 32 } else { 1 };
            (self.extents.extent(dim) / least.max(3 * self.lags[dim])).max(1) as usize
        });
        room.sort_unstable();
        room[DIMS - 1].saturating_mul(room[DIMS - 2])
    }

    /// The bytes that a sweep of `planes` at a time keeps in use, in a block of these `widths`.
    pub fn working_set(&self, stores: &[Store], planes: isize, widths: [isize; DIMS]) -> f64 {
        let of_store = |(store, in_use): (&Store, &Option<(isize, isize)>)| {
            let mut extents = widths;
            extents[self.order[0]] = in_use.map_or(0, |(lo, hi)| hi - lo + planes - 1);
            Bounds::of_shape(from_fn(|dim| extents[dim].min(store.shape[dim]))).volume() * store.element as f64
        };
        stores.iter().zip(&self.in_use).map(of_store).sum()
    }

    /// The longest row for a time tile. What one step leaves of it in the first cache is still there for the next.
    pub fn tiled_row(&self) -> isize {
        let extent = self.extents.extent(self.order[DIMS - 1]);
        if extent > 3 * TILED_ROW { TILED_ROW } else { extent }
    }

    /// Narrower blocks would spend more on fetching their seams again than they save.
    pub fn least_width(&self, dim: usize) -> isize {
        2 * self.lags[dim] / 3
    }

    /// The narrowest block in which the time skew does not outweigh the reuse.
    fn narrowest_block(&self) -> [isize; DIMS] {
        from_fn(|dim| {
            let least = if dim == self.order[DIMS - 1] { self.tiled_row() } else { 1 };
            least.max(self.least_width(dim)).min(self.extents.extent(dim))
        })
    }
}

fn middle(bounds: &Bounds, dim: usize) -> isize {
    bounds.lo[dim] + bounds.extent(dim) / 2
}

pub fn divide(mut stages: Vec<Stage>, stores: &[Store], settings: &Settings) -> Vec<Segment> {
    let mut segments = Vec::new();
    let mut order = from_fn(|dim| dim);
    while !stages.is_empty() {
        order = stages.iter().find_map(|stage| stage.order(settings.layout)).unwrap_or(order);
        let length = longest_segment(&stages[..until_barrier(&stages)], stores, order, settings);
        segments.push(Segment { stages: stages.drain(..length).collect(), order });
    }
    segments
}

/// A segment ends between time steps when it no longer suits the cache or the threads. Within a step that would make
/// temporaries whole, so it ends there only if threads could not share it at all.
fn longest_segment(stages: &[Stage], stores: &[Store], order: Order, settings: &Settings) -> usize {
    let mut gauge = Gauge::new(stages, stores.len(), order);
    let planes = jammed_planes(stages, settings.layout);
    let (mut steps, mut last_step) = (0, None);
    for (number, stage) in stages.iter().enumerate() {
        if stage.order(settings.layout).is_some_and(|own| own != order) {
            return number;
        }
        if stage.starts_step {
            last_step =
                Some(number).filter(|_| steps > 0 || stages[..number].iter().any(|stage| stage.kernel().is_some()));
            steps += 1;
        }
        let was_divisible = gauge.is_divisible();
        gauge.add(stage);
        let too_deep = settings.tuning.depth.map_or_else(
            || {
                let working_set = gauge.working_set(stores, planes, gauge.narrowest_block());
                let room = if steps > ENOUGH_STEPS { CACHES.private / 2 } else { CACHES.private };
                steps > MOST_STEPS || working_set > room as f64 || gauge.lanes() < settings.threads
            },
            |depth| steps > depth,
        );
        match last_step {
            Some(start) if too_deep => return start,
            None if number > 0 && was_divisible && settings.threads > 1 && !gauge.is_divisible() => return number,
            None if number > 0 && !was_divisible && settings.threads > 1 && is_heavy(stage, settings) => return number,
            _ => {}
        }
    }
    stages.len()
}

/// Whether a stage would be worth sharing among threads by itself.
fn is_heavy(stage: &Stage, settings: &Settings) -> bool {
    stage.work(&stage.bounds, settings.layout) > super::WORK_PER_THREAD
}

/// How many planes most of the work likes to get at once.
pub fn jammed_planes(stages: &[Stage], layout: usize) -> isize {
    let planes =
        |stage: &Stage| stage.variant(layout).and_then(|variant| variant.jammed).map_or(1, |(planes, _)| planes);
    let work = |least: usize| -> f64 {
        stages.iter().filter(|stage| planes(stage) >= least).map(|stage| stage.work(&stage.bounds, layout)).sum()
    };
    [4, 2].into_iter().find(|&least| 2.0 * work(least) > work(1)).unwrap_or(1) as isize
}

/// The temporaries that windows cannot hold, each with the order to store it in: those whose values pass from one
/// segment to another, and those written sparsely.
pub fn outliving(segments: &[Tree<Segment>], stores: &[Store]) -> Vec<(usize, Order)> {
    let segments = || Tree::leaves(segments).map(|(segment, _)| segment);
    let written = Traffic::of(segments().flat_map(|segment| &segment.stages), stores.len()).written;
    let mut orders = vec![None; stores.len()];
    for segment in segments() {
        let first_read = Traffic::of(&segment.stages, stores.len()).first_read;
        for access in segment.stages.iter().flat_map(|stage| &stage.accesses) {
            let store = access.store;
            let sparse = access.writes(store) && !access.is_dense();
            if stores[store].placement().is_none()
                && orders[store].is_none()
                && (sparse || first_read[store].meets(&written[store]))
            {
                orders[store] = Some(segment.order);
            }
        }
    }
    orders.into_iter().enumerate().filter_map(|(store, order)| Some((store, order?))).collect()
}
