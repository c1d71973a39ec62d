//! What a thread keeps between calls, so that a repeated call neither plans nor allocates.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::team::Team;
use crate::link::{RawArray, Region};
use crate::memory::Scratch;
use crate::plan::Plan;
use crate::testing::{Counts, TUNING, Tuning};

/// Past this many plans the cache starts afresh, so that ever-changing shapes leave memory flat.
const MOST_PLANS: usize = 1024;

#[derive(Default)]
pub struct Workspace {
    /// `None` records that the call must run as written.
    plans: FxHashMap<Box<[isize]>, Option<Rc<Plan>>>,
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

impl Workspace {
    pub fn plan(&mut self, region: &'static Region, arrays: &[RawArray], ints: &[isize]) -> Option<Rc<Plan>> {
        let (tuning, threads) = (TUNING.get(), rayon::current_num_threads());
        if tuning != self.tuning || self.plans.len() >= MOST_PLANS {
            self.plans.clear();
            self.tuning = tuning;
        }
        self.key.clear();
        self.key.extend([std::ptr::from_ref(region).addr() as isize, threads as isize]);
        self.key.extend_from_slice(ints);
        for array in arrays {
            self.key.extend(array.shape.map(|extent| extent as isize));
            self.key.extend(array.strides);
        }
        if let Some(plan) = self.plans.get(&self.key[..]) {
            return plan.clone();
        }
        Counts { plans: 1, ..Counts::default() }.record();
        let plan = Plan::new(region, arrays, ints, threads, tuning.unwrap_or_default()).map(Rc::new);
        self.plans.insert(self.key[..].into(), plan.clone());
        plan
    }

    pub fn scratch(&mut self, bytes: usize) -> *mut u8 {
        self.scratch.take_if(|scratch| scratch.bytes() < bytes);
        self.scratch.get_or_insert_with(|| Scratch::new(bytes)).start()
    }
}
