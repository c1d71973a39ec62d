//! Places the stages of reductions. A finish needs a barrier on either side, so finishes wait to share theirs.

use super::SCRATCH_SLOT;
use super::chain::{Code, Stage};
use crate::bounds::{Bounds, DIMS, Order};
use crate::kernel::Arg;
use crate::link::Mode;
use crate::reduce::{ACCUMULATOR_BYTES, Reducer};

/// What the two stages of a reduction have in common.
#[derive(Clone, Copy)]
pub struct Reduction {
    pub reducer: Reducer,
    /// The scratch starts with an accumulator for each reduction and lane.
    pub number: usize,
}

/// `offset + x . strides` points come before `x` in the user's loops.
#[derive(Clone, Copy)]
pub struct Ranking {
    pub offset: isize,
    pub strides: [isize; DIMS],
}

impl Ranking {
    /// `loops` has each one's dimension and whether it descends, the outermost first.
    pub fn new(bounds: &Bounds, loops: &[(usize, bool)]) -> Self {
        let (mut ranking, mut inner) = (Self { offset: 0, strides: [0; DIMS] }, 1isize);
        for &(dim, descending) in loops.iter().rev() {
            let (first, stride) = if descending { (bounds.hi[dim] - 1, -inner) } else { (bounds.lo[dim], inner) };
            ranking.strides[dim] = stride;
            ranking.offset = ranking.offset.wrapping_sub(first.wrapping_mul(stride));
            inner = inner.saturating_mul(bounds.extent(dim));
        }
        ranking
    }
}

pub fn accumulator_bytes(reductions: usize, lanes: usize) -> usize {
    reductions * lanes * ACCUMULATOR_BYTES
}

/// The arguments that follow those of a stage's accesses.
pub fn own_args(stage: &Stage, order: Order, lane: usize, lanes: usize) -> Vec<Arg> {
    let accumulator = |number: usize, lane: usize| {
        Arg::linear(SCRATCH_SLOT, (accumulator_bytes(number, lanes) + lane * ACCUMULATOR_BYTES) as isize, [0; DIMS])
    };
    match stage.code {
        Code::Accumulate { reduction, ranking, .. } => {
            let ranks = Arg::linear(SCRATCH_SLOT, ranking.offset, order.map(|dim| ranking.strides[dim]));
            vec![ranks, accumulator(reduction.number, lane)]
        }
        Code::Finish(reduction) => vec![accumulator(reduction.number, 0), accumulator(reduction.number, lanes)],
        _ => Vec::new(),
    }
}

/// Moves each finish, and the scalar code that follows from it, down to the first larger stage that needs it.
pub fn defer_finishes(stages: &mut Vec<Stage>) {
    let mut deferred: Vec<Stage> = Vec::new();
    for stage in std::mem::take(stages) {
        let waits = deferred.iter().any(|earlier| depends(&stage, earlier));
        if stage.starts_step || waits && !is_scalar(&stage) {
            stages.append(&mut deferred);
        }
        let defers = is_finish(&stage) || waits && !deferred.is_empty();
        if defers { &mut deferred } else { &mut *stages }.push(stage);
    }
    stages.append(&mut deferred);
}

/// How many stages may share a segment with the first.
pub fn until_barrier(stages: &[Stage]) -> usize {
    let ends = |stage: &Stage| if is_finish(&stages[0]) { !is_scalar(stage) } else { is_finish(stage) };
    stages.iter().position(ends).unwrap_or(stages.len())
}

fn is_finish(stage: &Stage) -> bool {
    matches!(stage.code, Code::Finish(_))
}

fn is_scalar(stage: &Stage) -> bool {
    stage.bounds.volume() == 1.0 && !matches!(stage.code, Code::Accumulate { .. })
}

pub fn depends(stage: &Stage, earlier: &Stage) -> bool {
    let reuses = matches!((stage.code, earlier.code),
        (Code::Accumulate { reduction, .. }, Code::Finish(finished)) if reduction.number == finished.number);
    let mut pairs = stage.accesses.iter().flat_map(|a| earlier.accesses.iter().map(move |b| (a, b)));
    reuses || pairs.any(|(a, b)| a.store == b.store && (a.mode == Mode::Write || b.mode == Mode::Write))
}
