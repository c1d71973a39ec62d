//! Runs a block along its outermost dimension, a few planes at a time, each stage trailing what it reads.

use super::chain::{Access, Code, Placement, Stage, Store};
use super::cut::{Cut, Side};
use super::reductions::own_args;
use super::segment::LONG_ROW_BYTES;
use super::windows::{Held, hold};
use super::{FIRST_OUTER_SLOT, Job, Settings};
use crate::bounds::{Bounds, DIMS, Order};
use crate::kernel::{Arg, Axis, Entry, ScalarBytes, copy};
use crate::link::Mode;
use crate::machine::Isa;
use crate::memory::{CACHE_LINE, finish_streaming};
use crate::testing::Counts;

pub struct Sweep {
    /// For each stage, its arguments and its box, both in the kernel's order.
    stages: Vec<(Box<[Arg]>, Bounds, Job)>,
    calls: Vec<Call>,
    streams: bool,
}

/// How a block is swept, and by which lane.
#[derive(Clone, Copy)]
pub struct Course {
    pub order: Order,
    pub planes: isize,
    pub lane: usize,
}

struct Call {
    entry: Entry,
    stage: usize,
    lo: isize,
    hi: isize,
}

impl Sweep {
    /// The windows take scratch past `used`.
    pub fn new(
        stages: &[Stage],
        stores: &[Store],
        Course { order, planes, lane }: Course,
        used: &mut usize,
        settings: &Settings,
        counts: &mut Counts,
    ) -> Self {
        let cuts = cuts(stages, stores.len(), order[0], planes);
        let held = hold(stages, stores, &cuts, order, used);
        let mut sweep = Self { stages: Vec::new(), calls: Vec::new(), streams: false };
        let mut entries = Vec::new();
        for (number, stage) in stages.iter().enumerate() {
            let place = |access: &Access| arg(access, held[access.store].as_ref().expect("the stages use it"), order);
            let mut args: Box<[Arg]> =
                stage.accesses.iter().map(place).chain(own_args(stage, order, lane, settings.threads)).collect();
            let code = Entries::of(stage, &args, stores, order, settings, counts);
            let streams = settings.streaming && fills_lines_promptly(stage, code.planes.min(planes), settings.isa);
            entries.push(code);
            let bounds = with_rows_joined(stage, &args, order);
            let prefetches = settings.prefetching && reaches_memory(stage, &stages[..number], stores);
            for (arg, access) in args.iter_mut().zip(&stage.accesses) {
                arg.prefetches = prefetches;
                if streams && access.mode == Mode::Write && suits_streaming(arg, &bounds) {
                    (arg.streams_if_clear, sweep.streams) = (0, true);
                }
            }
            sweep.stages.push((args, bounds, Job::of(stage, stores)));
        }
        for step in cuts.windows(2) {
            for (stage, Entries { single, jammed, planes }) in entries.iter().enumerate() {
                let (lo, hi) = (step[0][stage], step[1][stage]);
                let rest = hi - (hi - lo) % planes;
                let calls =
                    [Call { entry: *jammed, stage, lo, hi: rest }, Call { entry: *single, stage, lo: rest, hi }];
                sweep.calls.extend(calls.into_iter().filter(|call| call.lo < call.hi));
            }
        }
        sweep
    }

    /// Those of each stage.
    pub fn args(&self) -> impl Iterator<Item = &[Arg]> {
        self.stages.iter().map(|(args, ..)| &args[..])
    }

    /// # Safety
    /// See `Phase::run`.
    pub unsafe fn run(&self, bases: &[*mut u8], scalars: &ScalarBytes, done: &mut impl FnMut(Job)) {
        for call in &self.calls {
            let (args, bounds, job) = &self.stages[call.stage];
            unsafe { (call.entry)(args, bases, &bounds.with(0, call.lo, call.hi), scalars) }
            done(*job);
        }
        if self.streams {
            finish_streaming();
        }
    }
}

/// A stage's box in the kernel's order. Rows that follow each other without a gap in every array are taken as one.
fn with_rows_joined(stage: &Stage, args: &[Arg], order: Order) -> Bounds {
    let bounds = stage.bounds.in_order(order);
    let is_free = [2, 3].iter().all(|&role| stage.axis(order[role]) == Axis::Free);
    let is_gapless = args.iter().all(|arg| arg.strides[2] == bounds.extent(3) * arg.strides[3]);
    if is_free && is_gapless && stage.kernel().is_some_and(|kernel| !kernel.uses_indices) {
        let length = bounds.extent(2) * bounds.extent(3);
        bounds.with(2, bounds.lo[2], bounds.lo[2] + 1).with(3, bounds.lo[3], bounds.lo[3] + length)
    } else {
        bounds
    }
}

/// Narrow code streams a line in two halves. With many rows under way, the first would leave for memory by itself.
fn fills_lines_promptly(stage: &Stage, planes: isize, isa: Isa) -> bool {
    isa == Isa::Avx512 || planes as usize * stage.accesses.iter().filter(|own| own.mode == Mode::Write).count() <= 2
}

/// A line that is partly streamed and partly stored costs a trip to memory, so rows must be whole lines, or long.
fn suits_streaming(arg: &Arg, bounds: &Bounds) -> bool {
    let [outer @ .., step] = arg.strides;
    let (first, bytes) = (arg.offset + bounds.lo[DIMS - 1] * step, bounds.extent(DIMS - 1) * step);
    let is_whole = outer.into_iter().chain([first, bytes]).all(|edge| edge % CACHE_LINE as isize == 0);
    arg.slot >= FIRST_OUTER_SLOT && (is_whole || bytes >= LONG_ROW_BYTES)
}

/// Whether a stage is the first to touch much of some whole array.
fn reaches_memory(stage: &Stage, earlier: &[Stage], stores: &[Store]) -> bool {
    let large = || earlier.iter().filter(|other| 2.0 * other.bounds.volume() > stage.bounds.volume());
    let is_cached = |store: usize| large().flat_map(|other| &other.accesses).any(|access| access.store == store);
    stage.accesses.iter().any(|access| stores[access.store].placement().is_some() && !is_cached(access.store))
}

/// How far each stage has come before the first step, and after each.
fn cuts(stages: &[Stage], stores: usize, dim: usize, planes: isize) -> Vec<Vec<isize>> {
    let parts: Vec<_> = stages.iter().map(|stage| stage.bounds).collect();
    let hull = Bounds::hull(parts.iter().copied()).expect("a block is not empty");
    let ends: Vec<_> = parts.iter().map(|part| part.hi[dim]).collect();
    let mut cuts = vec![parts.iter().map(|part| part.lo[dim]).collect()];
    let first = stages.iter().find(|stage| stage.kernel().is_some()).map_or(hull.lo[dim], |stage| stage.bounds.lo[dim]);
    let start = hull.lo[dim] + (first - hull.lo[dim]) % planes + planes;
    for limit in (start..hull.hi[dim]).step_by(planes as usize) {
        cuts.push(Cut::new(stores, dim, Side::BelowInOrder, limit).all(stages, &parts));
    }
    cuts.push(ends);
    cuts
}

pub fn arg(access: &Access, Held { placement, mask }: &Held, order: Order) -> Arg {
    let Placement { slot, offset, strides: own_strides } = *placement;
    let mut arg = Arg::linear(slot, offset, own_strides);
    let mut strides = [0; DIMS];
    for (dim, (subscript, stride)) in access.subscripts.iter().zip(placement.strides).enumerate() {
        strides[subscript.dim] += subscript.scale * stride;
        match (dim == order[0] && *mask != -1, subscript.scale) {
            (true, 0) => arg.offset += (subscript.offset & mask) * stride,
            (true, _) => (arg.phase, arg.mask) = (subscript.offset, *mask),
            (false, _) => arg.offset += subscript.offset * stride,
        }
    }
    Arg { strides: order.map(|dim| strides[dim]), ..arg }
}

/// The code for a stage: `jammed` for multiples of `planes`, and `single` for the rest.
pub struct Entries {
    pub single: Entry,
    jammed: Entry,
    planes: isize,
}

impl Entries {
    pub fn of(
        stage: &Stage,
        args: &[Arg],
        stores: &[Store],
        order: Order,
        settings: &Settings,
        counts: &mut Counts,
    ) -> Self {
        let only = |entry| Self { single: entry, jammed: entry, planes: 1 };
        let element = |access: &Access| stores[access.store].element;
        let Some(variant) = stage.variant(settings.layout) else {
            return only(match stage.code {
                Code::Accumulate { reduction, .. } => reduction.reducer.accumulate(settings.isa),
                Code::Finish(reduction) => reduction.reducer.finish,
                _ => copy::entry(element(&stage.accesses[0]), args, &stage.bounds.in_order(order), settings.isa),
            });
        };
        let contiguous = |dim: usize| {
            let fits = |(access, arg): (&Access, &Arg)| {
                let step = |dim: usize| access.subscripts[dim].scale * element(access) as isize;
                access.needs_contiguous(dim).is_none_or(|dim| arg.strides[DIMS - 1] == step(dim))
            };
            stage.accesses.iter().zip(args).all(fits)
        };
        let points = stage.bounds.volume() as usize;
        let Some(vector) =
            variant.vector.filter(|_| stage.vector_dim(&stage.bounds, settings.layout).is_some_and(contiguous))
        else {
            counts.scalar_points += points;
            return only(variant.scalar);
        };
        counts.vector_points += points;
        let is_narrow = stage.lanes(&stage.bounds, settings.layout) != stage.kernel().map(|kernel| kernel.lanes);
        let isa = if is_narrow { settings.isa.min(Isa::Avx2) } else { settings.isa };
        let single = vector.pick(isa);
        variant.jammed.map_or(only(single), |(planes, jammed)| Self {
            single,
            jammed: jammed.pick(isa),
            planes: planes as isize,
        })
    }
}
