//! The planner for meshes, where a footprint is not a box but whatever the neighbour tables say.
//!
//! 1. `forms` gives each stage its arrays with the right dimension contiguous.
//! 2. `tables` reads the tables, to learn which elements each element of a stage needs.
//! 3. `schedule` computes an element as soon as those are ready, so that values are used while they are in the cache.
//! 4. `pages` lets the elements of the temporaries take turns in the same memory.
//! 5. `route` turns each thread's tasks into calls, and `hints` has them fetch what later calls will miss.
//!
//! `flat` has what differs on a mesh without levels.

mod flat;
mod forms;
mod hints;
mod pages;
mod route;
mod schedule;
mod tables;

use std::ops::Range;

pub use route::Route;
pub use tables::Snapshot;

use super::chain::{Access, Chain, Code, Stage};
use super::{FIRST_OUTER_SLOT, Plan, Settings, Tree, reductions};
use crate::bounds::Order;
use crate::kernel::{Axis, Mesh};
use crate::link::{Mode, RawArray};
use crate::machine::CACHES;
use crate::testing::Counts;

/// The elements in a page, for stages that run along the elements.
const PAGE: usize = 16;

/// The division of the stages into tasks.
#[derive(Clone, Copy)]
pub struct Division {
    /// The dimension that numbers the elements.
    dim: usize,
    /// A page has two to this power elements.
    shift: u32,
    is_flat: bool,
}

impl Division {
    /// `None` unless the chain's kernels are for a mesh.
    pub fn of(chain: &Chain, settings: &Settings) -> Option<Self> {
        let Mesh { dim, is_flat, .. } = chain.stages().find_map(|(stage, _)| stage.kernel()?.mesh)?;
        let page =
            settings.tuning.block.map_or(if is_flat { flat::page(chain, dim) } else { PAGE }, |block| block as usize);
        Some(Self { dim, shift: page.next_power_of_two().ilog2(), is_flat })
    }

    fn divides(self, stage: &Stage) -> bool {
        stage.axis(self.dim) == Axis::Free
    }

    /// A kernel that takes columns has a task for each element, and any other stage one for each page.
    fn tasks(self, stage: &Stage) -> impl Iterator<Item = Range<isize>> {
        let (lo, hi) = (stage.bounds.lo[self.dim], stage.bounds.hi[self.dim]);
        let shift = self.divides(stage).then_some(if placed(stage).is_some() { 0 } else { self.shift });
        let task = move |start: isize| start..shift.map_or(hi, |shift| (((start >> shift) + 1) << shift).min(hi));
        std::iter::successors(Some(task(lo)), move |last| (last.end < hi).then(|| task(last.end)))
    }

    /// The order in memory that has `contiguous` last, and keeps an element's values together if it can.
    fn order(self, contiguous: Option<usize>) -> Order {
        let mut order: Order = std::array::from_fn(|dim| dim);
        order.sort_by_key(|&dim| (Some(dim) == contiguous, dim != self.dim));
        order
    }
}

/// See [`Mesh::placed`](crate::kernel::Mesh::placed).
fn placed(stage: &Stage) -> Option<&'static [usize]> {
    stage.kernel()?.mesh?.placed
}

/// A plan that lacks only what the caller knows: `written`, `handle_swaps`, `may_be_better_alone` and `outline`.
/// Without `arrays` it reads no table, and suits any. `None` if the elements are too many to list.
///
/// # Safety
/// The arrays are the call's, and can be read.
pub unsafe fn plan(
    mut chain: Chain,
    division: Division,
    arrays: Option<&[RawArray]>,
    settings: &Settings,
) -> Option<Plan> {
    let ends = chain.stages().flat_map(|(stage, _)| [stage.bounds.lo, stage.bounds.hi]);
    ends.chain(chain.stores.iter().map(|store| store.shape))
        .all(|end| i32::try_from(end[division.dim]).is_ok())
        .then_some(())?;
    let accumulator_bytes = reductions::accumulator_bytes(chain.reductions, settings.threads);
    let mut counts = Counts { compiled: 1, threads: 1, scratch_bytes: accumulator_bytes, ..Counts::default() };
    Tree::for_each_mut(&mut chain.stages, &mut reductions::defer_finishes);
    let outer = chain.stores.iter().filter(|store| store.placement().is_some_and(|own| own.slot >= FIRST_OUTER_SLOT));
    let bytes: f64 = outer.map(|store| store.bytes()).sum();
    let is_large = settings.tuning.streaming.unwrap_or(bytes > (2 * settings.threads * CACHES.private) as f64);
    let (mut stages, forms) = forms::arrange(chain, settings.layout);
    if division.is_flat {
        Tree::for_each_mut(&mut stages, &mut |stages| flat::take_turns(stages, &forms));
    }
    let mut tables = tables::Tables::new(&stages, &forms, arrays);
    let memory = pages::Memory::new(&stages, forms, &tables, division, &mut counts);
    let mut listed_bytes = 0;
    let phases = Tree::flat_map(stages, &mut |stages| {
        let reaches =
            Vec::from_iter(stages.iter().map(|stage| unsafe { tables.reaches(stage, &memory.stores, division) }));
        let tasks = schedule::tasks(&stages, &reaches, &memory.stores, division, settings);
        let (places, crossing) = memory.place(&stages, &reaches, &tasks, &mut counts);
        let work = Work { stages, reaches, memory: &memory, places, crossing, is_large, settings };
        listed_bytes += size_of_val(&tasks[..]);
        route::phases(&work, &tasks, &mut counts)
    });
    let tables = unsafe { tables.into_snapshots() };
    Some(Plan {
        phases,
        written: Vec::new(),
        handle_swaps: Vec::new(),
        accumulator_bytes,
        window_bytes: 0,
        tables,
        listed_bytes,
        may_be_better_alone: false,
        counts,
        outline: None,
    })
}

/// A run of stages, and where its values are.
struct Work<'a> {
    stages: Vec<Stage>,
    /// For each stage and access.
    reaches: Vec<Vec<tables::Reach>>,
    memory: &'a pages::Memory,
    places: Vec<pages::PlaceList>,
    /// For each element of a store with pages, whether its page passes from one lane to another.
    crossing: Vec<Vec<bool>>,
    /// Whether the caller's arrays are too large to be in the lanes' own caches when a call begins.
    is_large: bool,
    settings: &'a Settings,
}

impl Work<'_> {
    /// Whether the access is a copy's write to the caller's array, and should go past the cache.
    fn streams(&self, stage: &Stage, access: &Access) -> bool {
        let is_outer = self.memory.stores[access.store].placement().is_some_and(|own| own.slot >= FIRST_OUTER_SLOT);
        self.settings.streaming && is_outer && access.mode == Mode::Write && matches!(stage.code, Code::Copy)
    }
}
