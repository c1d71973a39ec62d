//! What a thread keeps between calls, so that a repeated call neither plans nor allocates.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::team::Team;
use super::trial::Trial;
use super::tuner;
use crate::debug::Launch;
use crate::link::{RawArray, Region};
use crate::memory::Scratch;
use crate::plan::Plan;
use crate::profile::{self, Activity};
use crate::testing::{Counts, TUNING, Tuning};
use crate::watch;

/// Past this many plans the cache starts afresh, so that ever-changing shapes leave memory flat.
pub const MOST_PLANS: usize = 1024;
/// The plans for a mesh are large, so a region keeps only a few of them once they take this many bytes.
const MOST_LISTED_BYTES: usize = 256 << 20;
const FEW_PLANS: usize = 8;

pub struct Plans {
    pub first: Plan,
    /// One for a single thread, if it is in doubt whether sharing pays.
    pub alone: Option<Plan>,
    pub trial: Trial,
}

impl Plans {
    pub fn scratch_bytes(&self) -> usize {
        self.alone.iter().fold(self.first.counts.scratch_bytes, |bytes, plan| bytes.max(plan.counts.scratch_bytes))
    }
}

#[derive(Default)]
pub struct Workspace {
    /// `None` records that the call must run as written.
    plans: FxHashMap<Box<[isize]>, Option<Rc<Plans>>>,
    tuning: Option<Tuning>,
    key: Vec<isize>,
    scratch: Option<Scratch>,
    pub bases: Vec<*mut u8>,
    pub team: Team,
}

thread_local! {
    static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// The workspace is taken away for the call, so a call that starts meanwhile on this thread gets another.
pub fn with_workspace<R>(work: impl FnOnce(&mut Workspace) -> R) -> R {
    let mut workspace = WORKSPACE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut workspace);
    // This fails only while the thread is ending.
    let _ = WORKSPACE.try_with(|cell| cell.set(Some(workspace)));
    result
}

/// Adds what every plan depends on, the region first.
pub fn extend_key(key: &mut Vec<isize>, region: &'static Region, arrays: &[RawArray], ints: &[isize]) {
    key.push(std::ptr::from_ref(region).addr() as isize);
    key.extend_from_slice(ints);
    for array in arrays {
        key.extend(array.shape.map(|extent| extent as isize));
        key.extend(array.strides);
    }
}

impl Workspace {
    /// # Safety
    /// As for the launch, whose slices have been taken.
    pub unsafe fn plans(&mut self, launch: Launch) -> Option<Rc<Plans>> {
        let (Launch { region, arrays, .. }, ints) = (launch, &launch.ints[..launch.region.planned_ints]);
        let (tuning, threads) = (TUNING.get(), rayon::current_num_threads());
        if tuning != self.tuning || self.plans.len() >= MOST_PLANS {
            self.plans.clear();
            self.tuning = tuning;
        }
        self.key.clear();
        self.key.extend([threads as isize, profile::is_on().into()]);
        extend_key(&mut self.key, region, arrays, ints);
        let known = self.plans.get(&self.key[..]);
        let suits = |plans: &Rc<Plans>| plans.first.tables.iter().all(|table| unsafe { table.matches(arrays) });
        // A watcher is told why a call declines, which only the planner knows.
        if let Some(plan) = known.filter(|plan| plan.as_ref().map_or_else(|| !watch::is_on(), suits)) {
            return plan.clone();
        }
        // Tables that have changed once may do so in every call.
        let reads_tables = known.is_none();
        Counts { plans: 1, ..Counts::default() }.record();
        let chosen = tuning.or_else(|| watch::is_on().then(|| unsafe { tuner::choose(launch) })?);
        let chosen = chosen.unwrap_or_default().or(region.hints);
        let plan = |threads| {
            profile::timed(Activity::Planning, 0, || unsafe {
                Plan::new(region, arrays, ints, threads, chosen, reads_tables)
            })
        };
        let plans = plan(threads).map(|first| {
            if first.listed_bytes > 0 {
                self.make_room(self.key[2]);
            }
            let alone = (first.may_be_better_alone && chosen.threads.is_none()).then(|| plan(1));
            Rc::new(Plans { first, alone: alone.flatten(), trial: Trial::default() })
        });
        self.plans.insert(self.key[..].into(), plans.clone());
        plans
    }

    fn make_room(&mut self, region: isize) {
        let own = self.plans.iter().filter(|(key, _)| key[2] == region).filter_map(|(_, plan)| plan.as_ref());
        if own.clone().count() >= FEW_PLANS
            && own.map(|plans| plans.first.listed_bytes).sum::<usize>() > MOST_LISTED_BYTES
        {
            self.plans.retain(|key, _| key[2] != region);
        }
    }

    pub fn scratch(&mut self, bytes: usize) -> *mut u8 {
        self.scratch.take_if(|scratch| scratch.bytes() < bytes);
        self.scratch.get_or_insert_with(|| Scratch::new(bytes)).start()
    }
}
