//! Runs a region on distributed fields. Every rank unrolls the same chain, with global shapes, and then:
//!
//! 1. `spread` says who owns what of the temporaries, and refuses what cannot be divided.
//! 2. `rounds` cuts the chain where halos are to be exchanged, and at reductions.
//! 3. `grid` or `mesh` goes back through each round from what this rank owns, to find what it must compute and fetch.
//!    The ranks then tell each other what to send.
//! 4. `call` carries the `schedule` out. Each `task` in it is a chain for the planner of one processor.

mod call;
mod grid;
mod holder;
mod mesh;
mod problem;
mod rounds;
mod schedule;
mod selection;
mod spread;
mod task;
pub mod trial;

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use self::call::{Buffers, Call};
use self::problem::{Problem, Views};
use self::schedule::Schedule;
use super::strays::InUse;
use crate::kernel::ScalarBytes;
use crate::link::{RawArray, Region};
use crate::profile::{Activity, timed};
use crate::testing::{Counts, TUNING};
use crate::watch::Decline;

/// Past this many the cache starts afresh, on all ranks at once.
const MOST_SCHEDULES: usize = 256;

/// What a rank keeps between calls.
#[derive(Default)]
pub struct Engine {
    schedules: FxHashMap<(usize, Vec<isize>), Arc<Schedule>>,
    buffers: Buffers,
}

/// `None` if the region declines, which it does on all ranks or on none.
///
/// # Safety
/// As for `Launcher::launch`. The arrays have been sliced, and at least one is distributed.
pub unsafe fn launch(
    region: &'static Region,
    arrays: &[RawArray],
    ints: &[isize],
    scalars: &ScalarBytes,
) -> Option<()> {
    let views = unsafe { Views::new(region, arrays, ints) };
    let cluster = views.cluster();
    let (mut post, mut engine) = (cluster.post(), cluster.engine());
    post.note(unsafe { arguments(&views, ints, scalars) });
    let (ints, depth) = (&ints[..region.planned_ints], TUNING.get().and_then(|tuning| tuning.depth));
    let mut key = Vec::from_iter(ints.iter().copied().chain(depth.map(|depth| depth as isize)));
    views.add_to(&mut key);
    post.begin("in a program", (region.id, region.is_for_gpu, &key));

    let key = (std::ptr::from_ref(region).addr(), key);
    let suits = |schedule: &&Arc<Schedule>| schedule.tables.iter().all(|table| table.suits(&views));
    let schedule = match engine.schedules.get(&key).filter(suits) {
        Some(schedule) => schedule.clone(),
        None => {
            Counts { plans: 1, ..Counts::default() }.record();
            let plan = || Some(Schedule::new(Problem::new(&views, ints, depth, &mut post)?, &mut post));
            let schedule = Arc::new(timed(Activity::Planning, 0, plan)?);
            if engine.schedules.len() >= MOST_SCHEDULES {
                engine.schedules.clear();
            }
            engine.schedules.insert(key, schedule.clone());
            schedule
        }
    };
    Decline::Aliased.unless(!views.are_aliased(&schedule.written))?;
    schedule.limits.iter().for_each(|limit| limit.check(scalars));
    views.parts.iter().flatten().for_each(|part| _ = part.is_on_gpu.fetch_or(region.is_for_gpu, Relaxed));
    Counts { compiled: 1, ..Counts::default() }.record();
    let _strays = Vec::from_iter(schedule.tables.iter().map(|table| InUse::new(&table.strays)));
    unsafe { Call::run(&schedule, &views, scalars, &mut post, &mut engine.buffers) };
    Some(())
}

/// What must be the same on every rank, though the schedule does not depend on it.
///
/// # Safety
/// The scalars are the region's.
unsafe fn arguments<'a>(views: &Views, ints: &'a [isize], scalars: &ScalarBytes) -> impl Hash + use<'a> {
    let bytes = views.region.scalars.iter().flat_map(|&(at, size)| unsafe { scalars[at..at + size].assume_init_ref() });
    let versions = views.parts.iter().flatten().map(|part| part.version());
    (ints, Vec::from_iter(bytes.copied()), Vec::from_iter(versions))
}
