//! Runs a region: finds or makes its plan, then carries it out.

mod cache;
mod team;
mod trial;
mod tuner;

use std::time::Instant;

#[cfg(feature = "mpi")]
pub use cache::with_workspace;
#[cfg(feature = "cuda")]
pub use cache::{MOST_PLANS, extend_key};
pub use tuner::Memory;

use crate::Target;
use crate::debug::{self, Launch};
use crate::gpu::{GpuError, fail};
use crate::kernel::ScalarBytes;
use crate::link::{Kind, RawArray, Region, Slice};
use crate::plan::{FIRST_OUTER_SLOT, Job, Phase, Plan, SCALARS_SLOT, SCRATCH_SLOT, WINDOWS_SLOT};
use crate::profile::{self, Activity, Stopwatch};
use crate::testing::Counts;
use crate::watch::{self, Decline};

/// Runs `region`, unless `prepare` or a check of the runtime's own declines. Then nothing has been touched, and the
/// caller runs the code as written.
///
/// `prepare` works out the region's integers and scalars and passes them to its argument, which gives `None` to decline.
#[inline(always)]
pub fn run<Outputs>(prepare: impl FnOnce(Launcher) -> Option<Outputs>) -> Option<Outputs> {
    match Target::current() {
        Target::Plain => return if watch::is_on() { Decline::Plain.give() } else { None },
        Target::Cuda if !cfg!(feature = "cuda") => fail(GpuError::NotBuilt),
        _ => {}
    }
    let outputs = prepare(Launcher(()));
    if outputs.is_none() {
        // Every other check gives a reason of its own.
        Decline::HugeIndex.give::<()>();
        Counts { declined: 1, ..Counts::default() }.record();
    }
    outputs
}

pub struct Launcher(());

impl Launcher {
    /// # Safety
    /// The table describes its kernels truly, `scalars` is their type of scalars, and `arrays` are valid for the reads
    /// and writes that the table gives them. Those not marked `may_alias` share no element with one that is written.
    #[inline(always)]
    pub unsafe fn launch<S, const N: usize>(
        self,
        region: &'static Region,
        arrays: &[RawArray; N],
        ints: &[isize],
        scalars: &S,
    ) -> Option<()> {
        unsafe {
            launch(
                region,
                &mut { *arrays },
                ints,
                std::slice::from_raw_parts(std::ptr::from_ref(scalars).cast(), size_of::<S>()),
            )
        }
    }
}

unsafe fn launch(
    region: &'static Region,
    arrays: &mut [RawArray],
    ints: &[isize],
    scalars: &ScalarBytes,
) -> Option<()> {
    if !watch::is_on() {
        return unsafe { dispatch(region, arrays, ints, scalars) };
    }
    let checked = unsafe { debug::before(Launch { region, arrays, ints, scalars }) };
    let launch = |()| profile::timed(Activity::Launch, 0, || unsafe { dispatch(region, arrays, ints, scalars) });
    checked.and_then(launch).map(|()| profile::compiled(region.id)).or_else(|| Decline::Unplanned.give())
}

/// # Safety
/// See [`Launcher::launch`].
pub(crate) unsafe fn dispatch(
    region: &'static Region,
    arrays: &mut [RawArray],
    ints: &[isize],
    scalars: &ScalarBytes,
) -> Option<()> {
    #[cfg(feature = "mpi")]
    if unsafe { crate::mpi::engine::trial::launch(region, arrays, ints, scalars) } {
        return Some(());
    }
    for &Slice { array, axis, first, length } in region.slices {
        let (raw, element) = (&mut arrays[array], region.arrays[array].element);
        // A slice that is out of range comes out empty, and the planner declines if anything touches it.
        let first = usize::try_from(first.value(ints)).ok().filter(|first| first + length <= raw.shape[axis]);
        raw.first = raw.first.wrapping_offset((first.unwrap_or(0) * element) as isize * raw.strides[axis]);
        raw.shape[axis] = first.map_or(0, |_| length);
    }
    #[cfg(feature = "mpi")]
    if arrays.iter().any(|array| unsafe { array.part() }.is_some()) {
        return unsafe { crate::mpi::engine::launch(region, arrays, ints, scalars) };
    }
    #[cfg(feature = "cuda")]
    if region.is_for_gpu {
        return unsafe { crate::cuda::launch(region, arrays, &ints[..region.planned_ints], scalars) };
    }
    arrays.iter().for_each(|array| unsafe { array.fetch(false) });
    unsafe { run_plan(region, arrays, ints, scalars) }
}

/// The arrays are those parts that the steps mean.
unsafe fn run_plan(region: &'static Region, arrays: &[RawArray], ints: &[isize], scalars: &ScalarBytes) -> Option<()> {
    cache::with_workspace(|workspace| {
        let plans = unsafe { workspace.plans(Launch { region, arrays, ints, scalars }) }?;
        let plan = plans.alone.as_ref().filter(|_| plans.trial.choice() == 1).unwrap_or(&plans.first);
        Decline::Aliased.unless(!aliased(region, arrays, &plan.written))?;
        // Room for either plan, so that a trial allocates nothing.
        workspace.scratch(plans.scratch_bytes());
        plan.counts.record();
        let start = plans.alone.as_ref().map(|_| Instant::now());
        unsafe { execute(plan, arrays, scalars, workspace) };
        if let Some(start) = start {
            plans.trial.record(start.elapsed());
        }
        unsafe { swap_handles(arrays, &plan.handle_swaps) };
        Some(())
    })
}

/// # Safety
/// The plan was made for arrays like these, and the scalars are its region's.
#[inline]
pub unsafe fn execute(plan: &Plan, arrays: &[RawArray], scalars: &ScalarBytes, workspace: &mut cache::Workspace) {
    arrays.iter().zip(&plan.written).for_each(|(array, &changes)| unsafe { array.fetch(changes) });
    let scratch = workspace.scratch(plan.counts.scratch_bytes);
    // SAFETY: the accumulators are part of the scratch.
    unsafe { scratch.write_bytes(0, plan.accumulator_bytes) };
    let bases = &mut workspace.bases;
    bases.clear();
    for thread in 1..=plan.counts.threads {
        let windows = scratch.wrapping_add(plan.counts.scratch_bytes - thread * plan.window_bytes);
        let mut own = [std::ptr::null_mut(); FIRST_OUTER_SLOT];
        (own[SCALARS_SLOT], own[SCRATCH_SLOT], own[WINDOWS_SLOT]) =
            (scalars.as_ptr().cast_mut().cast(), scratch, windows);
        bases.extend(own.into_iter().chain(arrays.iter().map(|array| array.first)));
    }
    let addresses = Addresses { bases, slots: FIRST_OUTER_SLOT + arrays.len(), scalars };
    let stopwatch = plan.outline.as_ref().map(|outline| Stopwatch::start(outline, plan.counts.threads));
    // SAFETY: the plan has checked every footprint, and the lanes of a phase are independent.
    workspace.team.run(plan.counts.threads, &plan.phases, &|phase, lane, thread| unsafe {
        match &stopwatch {
            None => addresses.run(phase, lane, thread, |_| ()),
            Some(stopwatch) => stopwatch.lane(thread, |done| addresses.run(phase, lane, thread, done)),
        }
    });
    stopwatch.into_iter().for_each(Stopwatch::book);
}

/// # Safety
/// The swaps are those of the call's plan.
pub unsafe fn swap_handles(arrays: &[RawArray], swaps: &[(usize, usize)]) {
    for &(a, b) in swaps {
        let (a, b) = (arrays[a].handle, arrays[b].handle);
        // SAFETY: the user's `mem::swap` shows that these are two variables of one type.
        unsafe { std::ptr::swap_nonoverlapping(a.cast::<u8>(), b.cast(), a.len()) }
    }
}

struct Addresses<'a> {
    /// A table of so many slots for each thread.
    bases: &'a [*mut u8],
    slots: usize,
    scalars: &'a ScalarBytes,
}

// SAFETY: the pointers lead to primitive scalars, and the plan keeps threads from racing on them.
unsafe impl Sync for Addresses<'_> {}

impl Addresses<'_> {
    unsafe fn run(&self, phase: &Phase, lane: usize, thread: usize, done: impl FnMut(Job)) {
        unsafe { phase.run(lane, &self.bases[thread * self.slots..][..self.slots], self.scalars, done) }
    }
}

/// Whether a written array might share memory with another.
pub fn aliased(region: &Region, arrays: &[RawArray], written: &[bool]) -> bool {
    let suspect = |array: usize| matches!(region.arrays[array].kind, Kind::Outer { may_alias: true, .. });
    let span = |array: usize| {
        let RawArray { first, shape, strides, .. } = &arrays[array];
        crate::memory::span(*first, shape, strides, region.arrays[array].element)
    };
    let overlap = |a: usize, b: usize| span(a).start < span(b).end && span(b).start < span(a).end;
    let clash = |a: usize, b: usize| a != b && (suspect(a) || suspect(b)) && overlap(a, b);
    (0..arrays.len()).filter(|&a| written[a]).any(|a| (0..arrays.len()).any(|b| clash(a, b)))
}
