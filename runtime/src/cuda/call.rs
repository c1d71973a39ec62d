//! One call on the GPU: finds its plan, moves what it needs, and launches. It waits only if the host needs a result.

use rustc_hash::FxHashMap;

use super::batch::{Batch, Bindings};
use super::driver::Memory;
use super::failures::{Failure, Failures};
use super::{Device, GpuError, device, fail};
use crate::kernel::ScalarBytes;
use crate::link::{RawArray, Region};
use crate::plan::gpu::{Plan, Use};
use crate::plan::{FIRST_OUTER_SLOT, SCRATCH_SLOT, Tree};
use crate::profile::{self, Activity, timed};
use crate::run::{MOST_PLANS, aliased, extend_key, swap_handles};
use crate::state::lock;
use crate::testing::{Counts, TUNING};
use crate::watch::{self, Decline};

#[derive(Default)]
pub struct Session {
    /// `None` records that the call must run as written.
    plans: FxHashMap<Vec<isize>, Option<Ready>>,
    resources: Resources,
}

#[derive(Default)]
struct Resources {
    /// As large as the largest call has needed.
    scratch: Option<Memory>,
    failures: Option<Failures>,
}

/// A plan whose module is loaded.
pub struct Ready {
    plan: Plan,
    batches: Vec<Tree<Batch>>,
    written: Vec<bool>,
}

/// `None` if the region has to run as written.
///
/// # Safety
/// As for `Launcher::launch`.
pub unsafe fn launch(
    region: &'static Region,
    arrays: &[RawArray],
    ints: &[isize],
    scalars: &ScalarBytes,
) -> Option<()> {
    let (device, tuning) = (device().unwrap_or_else(fail), TUNING.get().unwrap_or_default());
    let mut key = Vec::from([tuning.planes, tuning.block].map(|choice| choice.unwrap_or(0)));
    key.extend(arrays.iter().map(|array| isize::from(array.residence.is_null())));
    extend_key(&mut key, region, arrays, ints);
    let mut session = lock(&device.session);
    // A watcher is told why a call declines, which only the planner knows.
    if session.plans.get(&key).is_none_or(|known| known.is_none() && watch::is_on()) {
        // Other threads need not wait for the compiler.
        drop(session);
        Counts { plans: 1, ..Counts::default() }.record();
        let ready = timed(Activity::Planning, 0, || Plan::new(region, arrays, ints, tuning).map(Ready::new));
        session = lock(&device.session);
        if session.plans.len() >= MOST_PLANS {
            session.plans.clear();
        }
        session.plans.insert(key.clone(), ready);
    }
    let Session { plans, resources } = &mut *session;
    let ready = plans[&key].as_ref()?;
    Decline::Aliased.unless(!aliased(region, arrays, &ready.written))?;
    let failures = unsafe { resources.run(device, ready, arrays, scalars) };
    if failures.is_ok() {
        unsafe { swap_handles(arrays, &ready.plan.handle_swaps) };
    }
    // A panic hook may call programs.
    drop(session);
    failures.unwrap_or_else(fail).iter().for_each(Failure::report);
    Some(())
}

impl Ready {
    fn new(mut plan: Plan) -> Self {
        let functions = device().and_then(|device| device.module(std::mem::take(&mut plan.source), plan.entries));
        let (functions, launches) = (functions.unwrap_or_else(fail), std::mem::take(&mut plan.launches));
        let batches = Tree::flat_map(launches, &mut |own| vec![Batch::new(own, &functions)]);
        Self { batches, written: plan.uses.iter().map(|own| own.writes).collect(), plan }
    }
}

/// For a rank's part of a region, whose plan its caller keeps.
#[cfg(feature = "mpi")]
impl Ready {
    pub fn of_chain(chain: crate::plan::chain::Chain, arrays: &[RawArray]) -> Self {
        let plan = Plan::of_chain(chain, arrays, TUNING.get().unwrap_or_default());
        Self::new(Plan { counts: Counts { compiled: 0, ..plan.counts }, ..plan })
    }

    /// # Safety
    /// The arrays are laid out as those that it was made for, and the scalars are the region's.
    pub unsafe fn run(&self, arrays: &[RawArray], scalars: &ScalarBytes) {
        let device = device().unwrap_or_else(fail);
        let failures = unsafe { lock(&device.session).resources.run(device, self, arrays, scalars) };
        failures.unwrap_or_else(fail).iter().for_each(Failure::report);
    }
}

impl Resources {
    /// All memory is found before any value changes, so running out of it loses nothing.
    unsafe fn run(
        &mut self,
        Device { driver, .. }: &'static Device,
        Ready { plan, batches, .. }: &Ready,
        arrays: &[RawArray],
        scalars: &ScalarBytes,
    ) -> Result<Vec<Failure>, GpuError> {
        self.scratch.take_if(|scratch| scratch.bytes < plan.scratch_bytes);
        let scratch = get_or_make(&mut self.scratch, || driver.allocate(plan.scratch_bytes))?;
        let failures = get_or_make(&mut self.failures, || Failures::new(driver))?;
        let mut addresses = vec![0; FIRST_OUTER_SLOT + arrays.len()];
        addresses[SCRATCH_SLOT] = scratch.address;
        let used = || arrays.iter().zip(&plan.uses).enumerate().filter(|(_, (_, own))| own.reads || own.writes);
        for (number, (array, &Use { reads, bytes, ref staging, .. })) in used() {
            match (staging, unsafe { array.mirror() }) {
                (Some(staging), _) if reads => unsafe { staging.upload(array.first, scratch) }?,
                // The call may see only a slice of the field.
                (None, Some(mirror)) => {
                    addresses[FIRST_OUTER_SLOT + number] =
                        mirror.send(driver, array.first, reads || bytes < mirror.bytes())?
                }
                _ => {}
            }
        }
        // SAFETY: the scalars of a region for the GPU are words, with no padding.
        let scalars = scalars.chunks(8).map(|word| unsafe { word.as_ptr().cast::<u64>().read_unaligned() }).collect();
        let bindings =
            Bindings { addresses, scalars, claims: failures.claims.address, records: failures.records_on_device };

        plan.counts.record();
        let mut outcome = Ok(());
        timed(Activity::Gpu, 0, || {
            Tree::replay(batches, &mut |batch| {
                outcome = outcome.clone().and_then(|()| unsafe { batch.run(driver, &bindings) })
            });
            outcome.and_then(|()| if profile::is_on() { driver.wait() } else { Ok(()) })
        })?;
        for (_, (array, Use { staging, .. })) in used().filter(|(_, (_, own))| own.writes) {
            match staging {
                Some(staging) => unsafe { staging.download(array.first, scratch) }?,
                None => unsafe { array.mirror() }.into_iter().for_each(super::Mirror::changed_on_device),
            }
        }
        if plan.kernels.is_empty() { Ok(Vec::new()) } else { failures.take(&plan.kernels) }
    }
}

fn get_or_make<T>(place: &mut Option<T>, make: impl FnOnce() -> Result<T, GpuError>) -> Result<&mut T, GpuError> {
    let value = place.take().map_or_else(make, Ok)?;
    Ok(place.insert(value))
}
