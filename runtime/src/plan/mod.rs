//! The planner. It sees only integer boxes, and decides everything that needs the sizes.
//!
//! 1. `unroll` turns the region's table into a chain of stages, and checks their footprints.
//! 2. `fills` keeps only the parts of initial values that are read.
//! 3. `pack` picks the kernels' layout, and moves misaligned arrays that are used often into aligned scratch.
//! 4. `segment` divides the chain into runs of stages that go through the cache together, once `scalars` has moved
//!    the code that needs no array out of their way.
//! 5. `share` divides each segment among threads, and `blocks` each share into pieces that fit a cache.
//! 6. `carry` passes a temporary's values from one block's window to another's.
//! 7. `sweep` runs each block a few planes at a time, and `windows` finds room for its temporaries.
//!
//! Steps 4 to 7 all rest on one operation, `cut`. `reductions` says where a reduction needs a barrier. On a mesh,
//! `mesh` takes the place of steps 3 to 7, and so does `gpu` on a GPU. `outline` describes a plan for reports.

mod blocks;
mod carry;
pub mod chain;
mod cut;
pub mod fills;
#[cfg(feature = "cuda")]
pub mod gpu;
mod mesh;
mod outline;
mod pack;
pub mod reductions;
mod scalars;
mod segment;
mod share;
mod sweep;
mod tree;
pub mod unroll;
mod windows;

use std::sync::Arc;

use chain::{Chain, Home, Placement};
pub use outline::{Job, Outline, Room, Tiling};
use segment::Segment;
use sweep::{Course, Sweep};
pub use tree::Tree;

use crate::kernel::ScalarBytes;
use crate::link::{RawArray, Region};
use crate::machine::{CACHES, Isa};
use crate::memory::PAGE;
use crate::testing::{Counts, Tuning};

/// Positions in a call's table of addresses.
pub const SCALARS_SLOT: usize = 0;
pub const SCRATCH_SLOT: usize = 1;
/// The part of the scratch that belongs to the thread.
pub const WINDOWS_SLOT: usize = 2;
pub const FIRST_OUTER_SLOT: usize = 3;

/// A thread is worth joining a call for this many vector instructions, or some five microseconds.
const WORK_PER_THREAD: f64 = 20_000.0;

/// In the same unit: about two milliseconds, and fifty microseconds.
const SHORT_CALL: f64 = 2e7;
const SHORT_PHASE: f64 = 5e5;

pub struct Plan {
    pub phases: Vec<Tree<Phase>>,
    /// For each of the caller's arrays.
    pub written: Vec<bool>,
    pub handle_swaps: Vec<(usize, usize)>,
    /// The scratch starts with this many bytes of accumulators, which must be zero.
    pub accumulator_bytes: usize,
    /// It ends with this many for each thread's windows.
    pub window_bytes: usize,
    /// The plan is right only while the neighbour tables hold what they did.
    pub tables: Vec<mesh::Snapshot>,
    /// Roughly what it takes to list the elements of a mesh.
    pub listed_bytes: usize,
    /// Whether the call is short, and its threads often wait for each other.
    pub may_be_better_alone: bool,
    pub counts: Counts,
    pub outline: Option<Arc<Outline>>,
}

/// Lanes that are independent of each other. One thread runs a lane's sweeps, in order.
pub enum Phase {
    Sweeps(Vec<Vec<Sweep>>),
    Routes(Vec<mesh::Route>),
}

impl Phase {
    pub fn lanes(&self) -> usize {
        match self {
            Self::Sweeps(lanes) => lanes.len(),
            Self::Routes(lanes) => lanes.len(),
        }
    }

    /// Calls `done` after each call of a kernel.
    ///
    /// # Safety
    /// `bases` and `scalars` belong to a call that the plan was made for, and all earlier phases have finished.
    pub unsafe fn run(&self, lane: usize, bases: &[*mut u8], scalars: &ScalarBytes, mut done: impl FnMut(Job)) {
        match self {
            Self::Sweeps(lanes) => lanes[lane].iter().for_each(|sweep| unsafe { sweep.run(bases, scalars, &mut done) }),
            Self::Routes(lanes) => unsafe { lanes[lane].run(bases, scalars, &mut done) },
        }
    }
}

/// What holds throughout one plan.
pub struct Settings {
    tuning: Tuning,
    isa: Isa,
    threads: usize,
    layout: usize,
    /// Whether the arrays outgrow the caches, so that keeping results there would only cost a read.
    streaming: bool,
    /// Whether they take so much of the shared cache that some will come from memory.
    prefetching: bool,
}

impl Plan {
    /// `None` if the call has to run as written.
    ///
    /// # Safety
    /// With `reads_tables`, the arrays can be read.
    pub unsafe fn new(
        region: &Region,
        arrays: &[RawArray],
        ints: &[isize],
        pool: usize,
        tuning: Tuning,
        reads_tables: bool,
    ) -> Option<Self> {
        let (mut chain, handle_swaps) = unroll::unroll(region, arrays, ints)?;
        fills::trim(&mut chain)?;
        let plan = unsafe { Self::of_chain(chain, region, arrays, pool, tuning, reads_tables) }?;
        Some(Self { handle_swaps, ..plan })
    }

    /// Steps 3 to 7. The chain's first stores are the `arrays`.
    ///
    /// # Safety
    /// As for `new`.
    pub unsafe fn of_chain(
        mut chain: Chain,
        region: &Region,
        arrays: &[RawArray],
        pool: usize,
        tuning: Tuning,
        reads_tables: bool,
    ) -> Option<Self> {
        let written = (0..arrays.len()).map(|array| chain.stages().any(|(stage, _)| stage.writes(array))).collect();
        let layout = tuning.layout.map_or_else(|| pack::best_layout(&chain, region.layouts), |n| n % region.layouts);
        let work: f64 = chain.stages().map(|(stage, times)| stage.work(&stage.bounds, layout) * times).sum();
        let threads = tuning.threads.unwrap_or(((work / WORK_PER_THREAD) as usize).clamp(1, pool));
        let bytes: f64 = chain.stores[..arrays.len()].iter().map(chain::Store::bytes).sum();
        let streaming = tuning.streaming.unwrap_or(bytes > 2.0 * CACHES.shared as f64);
        let prefetching = tuning.streaming.unwrap_or(bytes > 0.5 * CACHES.shared as f64);
        let settings = Settings { tuning, isa: Isa::widest(tuning.isa), threads, layout, streaming, prefetching };
        let mut outline = crate::profile::is_on().then(|| Outline::new(region, &settings));
        let finish = |outline: Option<Outline>, Counts { threads, scratch_bytes, .. }| {
            outline.map(|outline| Arc::new(Outline { threads, scratch_bytes, ..outline }))
        };
        if let Some(division) = mesh::Division::of(&chain, &settings) {
            outline.iter_mut().for_each(|outline| outline.add_mesh(&chain.stages, &chain.stores));
            let plan = unsafe { mesh::plan(chain, division, reads_tables.then_some(arrays), &settings) }?;
            let may_be_better_alone = may_be_better_alone(&plan.phases, plan.counts.threads, work);
            return Some(Self { written, may_be_better_alone, outline: finish(outline, plan.counts), ..plan });
        }
        let untouched = (threads > 1 && tuning.threads.is_none()).then(|| chain.clone());
        pack::realign(&mut chain, &settings);

        let Chain { mut stages, mut stores, reductions } = chain;
        Tree::for_each_mut(&mut stages, &mut reductions::defer_finishes);
        let stages = Tree::flat_map(stages, &mut |stages| scalars::run_ahead(stages, &mut stores));
        let mut segments = Tree::flat_map(stages, &mut |stages| segment::divide(stages, &stores, &settings));
        let mut counts = Counts { compiled: 1, threads: 1, ..Counts::default() };
        let accumulator_bytes = reductions::accumulator_bytes(reductions, threads);
        let mut used = accumulator_bytes;
        for (store, order) in segment::outliving(&segments, &stores) {
            let bounds = stores[store].bounds();
            let anchor = Tree::leaves(&segments).find_map(|(segment, _)| chain::anchor(&segment.stages, store));
            let placement = Placement::in_scratch(&mut used, &bounds, anchor, stores[store].element, order);
            stores[store].home = Home::Whole(placement);
            counts.whole_temporaries += usize::from(bounds.volume() > 1.0);
        }
        fills::fill_whole(&mut segments, &stores);
        let mut window_bytes = 0;
        let mut times = Vec::from_iter(Tree::leaves(&segments).map(|(_, times)| times)).into_iter();
        let phases = Tree::flat_map(segments, &mut |segment| {
            phases(
                segment,
                &stores,
                used,
                &mut window_bytes,
                &settings,
                &mut counts,
                outline.as_mut().zip(times.next()),
            )
        });
        if let Some(chain) = untouched.filter(|_| counts.threads == 1) {
            // The segments were kept short for threads that got no share.
            return unsafe { Self::of_chain(chain, region, arrays, 1, tuning, reads_tables) };
        }
        let window_bytes = window_bytes.next_multiple_of(PAGE);
        counts.scratch_bytes = counts.scratch_bytes.next_multiple_of(PAGE) + counts.threads * window_bytes;
        let may_be_better_alone = may_be_better_alone(&phases, counts.threads, work);
        Some(Self {
            phases,
            written,
            handle_swaps: Vec::new(),
            accumulator_bytes,
            window_bytes,
            tables: Vec::new(),
            listed_bytes: 0,
            may_be_better_alone,
            counts,
            outline: finish(outline, counts),
        })
    }
}

fn may_be_better_alone(phases: &[Tree<Phase>], threads: usize, work: f64) -> bool {
    let barriers = Tree::leaves(phases).map(|(_, times)| times).sum::<f64>() - 1.0;
    threads > 1 && work < SHORT_CALL.min(barriers * SHORT_PHASE)
}

/// Scratch past `used` holds the segment's carries. The outline comes with the times that the segment runs.
fn phases(
    mut segment: Segment,
    stores: &[chain::Store],
    mut used: usize,
    window_bytes: &mut usize,
    settings: &Settings,
    counts: &mut Counts,
    mut outline: Option<(&mut Outline, f64)>,
) -> Vec<Phase> {
    outline.iter_mut().for_each(|(outline, times)| outline.add(&segment.stages, *times, stores));
    let mut stores = stores.to_vec();
    pack::into_windows(&mut segment, &mut stores, settings.layout);
    let (pieces, planes) = blocks::divide(&segment, &stores, settings);
    outline.iter_mut().for_each(|(outline, times)| outline.add_tiling(&segment, *times, &pieces, planes));
    let blocks = carry::connect(&segment, &pieces, &mut stores, &mut used);
    let mut phases: Vec<Vec<Vec<Sweep>>> = Vec::new();
    let lanes = pieces.iter().map(|piece| piece.lane + 1).max().unwrap_or(0);
    for (piece, stages) in pieces.iter().zip(&blocks) {
        let (course, mut bytes) = (Course { order: segment.order, planes, lane: piece.lane }, 0);
        let sweep = Sweep::new(stages, &stores, course, &mut bytes, settings, counts);
        outline.iter_mut().for_each(|(outline, _)| outline.add_windows(stages, &sweep));
        *window_bytes = bytes.max(*window_bytes);
        phases.resize_with(phases.len().max(piece.phase + 1), Vec::new);
        let lanes = &mut phases[piece.phase];
        lanes.resize_with(lanes.len().max(piece.lane + 1), Vec::new);
        lanes[piece.lane].push(sweep);
    }
    let (longest, all) = share::load(&segment.stages, &pieces, settings);
    let (critical_work, work) = (longest as usize, all as usize);
    *counts = counts.add(Counts {
        segments: 1,
        threads: lanes.min(settings.threads),
        scratch_bytes: used,
        critical_work,
        work,
        ..Counts::default()
    });
    phases.into_iter().map(Phase::Sweeps).collect()
}
