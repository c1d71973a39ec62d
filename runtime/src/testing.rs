//! Hooks for foehn's own tests and benchmarks: force a plan, and count what happened. Not a stable interface.

use std::cell::Cell;

use crate::link::Hints;
pub use crate::machine::Isa;
#[cfg(feature = "mpi")]
pub use crate::mpi::{Traffic, engine::trial::on_random_ranks, ranks};
use crate::state::with_value;

pub const HAS_MPI: bool = cfg!(feature = "mpi");

/// Overrides for the planner's choices. None of them can change a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    pub isa: Option<Isa>,
    /// Pieces to share the work into, however little there is.
    pub threads: Option<usize>,
    /// Time steps per segment.
    pub depth: Option<usize>,
    /// The width of a block along every dimension but the swept one. On the GPU, more than one makes tiles.
    pub block: Option<isize>,
    /// The same along just the contiguous dimension, and along those between it and the swept one.
    pub columns: Option<isize>,
    pub rows: Option<isize>,
    /// Planes per step of a sweep, or on the GPU for each thread.
    pub planes: Option<isize>,
    /// Which of the kernels' layouts to use, modulo their number. A mesh has only one, so there an odd number hands
    /// the lanes out in reverse, which shows if they depend on each other.
    pub layout: Option<usize>,
    /// Whether to iterate in aligned copies of the caller's arrays.
    pub realign: Option<bool>,
    /// Whether to treat the arrays as too large for any cache.
    pub streaming: Option<bool>,
}

impl Tuning {
    /// Takes from the hints what it leaves open.
    pub(crate) fn or(self, Hints { tile, time_depth }: Hints) -> Self {
        let size = |position: usize| tile.get(position).map(|&size| size as isize);
        Self {
            depth: self.depth.or((time_depth > 0).then_some(time_depth)),
            planes: self.planes.or(size(0)),
            rows: self.rows.or(size(1).filter(|_| tile.len() > 2)),
            columns: self.columns.or(size(2).or(size(1))),
            ..self
        }
    }
}

/// What the programs called from one thread did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Regions that ran as kernels.
    pub compiled: usize,
    /// Regions that ran as written, because a check failed.
    pub declined: usize,
    pub plans: usize,
    /// Over all calls: temporaries that were stored whole.
    pub whole_temporaries: usize,
    /// Over all calls: passes over the arrays, each of which may hold many kernels and time steps.
    pub segments: usize,
    /// Over all calls: points computed by scalar kernels, and by vector kernels.
    pub scalar_points: usize,
    pub vector_points: usize,
    /// Of the scalar points, those of a flat mesh whose tables the planner had checked.
    pub pointwise_points: usize,
    /// Over all calls: the estimated instructions, and those on the longest way through the phases.
    pub work: usize,
    pub critical_work: usize,
    /// The most of any call.
    pub threads: usize,
    /// The most of any call.
    pub scratch_bytes: usize,
    /// Launches on the GPU, and the graphs that some of them were part of.
    pub launches: usize,
    pub graphs: usize,
    /// Copies to or from the GPU.
    pub transfers: usize,
    pub transferred_bytes: usize,
    /// Modules that NVRTC had to compile, and those that were found on disk.
    pub compiled_modules: usize,
    pub cached_modules: usize,
}

impl Counts {
    pub(crate) fn add(self, other: Self) -> Self {
        Self {
            compiled: self.compiled + other.compiled,
            declined: self.declined + other.declined,
            plans: self.plans + other.plans,
            whole_temporaries: self.whole_temporaries + other.whole_temporaries,
            segments: self.segments + other.segments,
            scalar_points: self.scalar_points.saturating_add(other.scalar_points),
            vector_points: self.vector_points.saturating_add(other.vector_points),
            pointwise_points: self.pointwise_points.saturating_add(other.pointwise_points),
            work: self.work.saturating_add(other.work),
            critical_work: self.critical_work.saturating_add(other.critical_work),
            threads: self.threads.max(other.threads),
            scratch_bytes: self.scratch_bytes.max(other.scratch_bytes),
            launches: self.launches + other.launches,
            graphs: self.graphs + other.graphs,
            transfers: self.transfers + other.transfers,
            transferred_bytes: self.transferred_bytes + other.transferred_bytes,
            compiled_modules: self.compiled_modules + other.compiled_modules,
            cached_modules: self.cached_modules + other.cached_modules,
        }
    }

    pub(crate) fn record(self) {
        COUNTS.set(COUNTS.get().map(|counts| counts.add(self)));
    }
}

thread_local! {
    pub(crate) static TUNING: Cell<Option<Tuning>> = const { Cell::new(None) };
    static COUNTS: Cell<Option<Counts>> = const { Cell::new(None) };
}

/// Runs `work` with the planner's choices overridden on this thread.
pub fn tuned<R>(tuning: Tuning, work: impl FnOnce() -> R) -> R {
    with_value(&TUNING, Some(tuning), work)
}

/// Runs `work`, and says what the programs that it called did.
pub fn counted(work: impl FnOnce()) -> Counts {
    with_value(&COUNTS, Some(Counts::default()), || {
        work();
        COUNTS.get().unwrap_or_default()
    })
}
