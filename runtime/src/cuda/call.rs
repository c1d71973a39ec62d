//! One call on the GPU: finds its plan, moves what it needs, and launches. It waits only if the host needs a result.

use std::sync::{Arc, PoisonError};

use rustc_hash::FxHashMap;

use super::batch::{Batch, Bindings};
use super::driver::{Function, Memory};
use super::failures::{Failure, Failures};
use super::{Device, GpuError, binaries, device, fail};
use crate::kernel::ScalarBytes;
use crate::link::{RawArray, Region};
use crate::plan::gpu::{Plan, Use};
use crate::plan::{FIRST_OUTER_SLOT, SCRATCH_SLOT, Tree};
use crate::profile::{self, Activity, timed};
use crate::run::{MOST_PLANS, aliased, extend_key, swap_handles};
use crate::testing::{Counts, TUNING};

#[derive(Default)]
pub struct Session {
    /// `None` records that the call must run as written.
    plans: FxHashMap<Vec<isize>, Option<Ready>>,
    resources: Resources,
}

#[derive(Default)]
struct Resources {
    /// By their text.
    modules: FxHashMap<String, Arc<[Function]>>,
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
    let device = device().unwrap_or_else(fail);
    let mut session = device.session.lock().unwrap_or_else(PoisonError::into_inner);
    let failures = unsafe { session.launch(device, region, arrays, ints, scalars) };
    drop(session);
    failures.unwrap_or_else(fail).map(|failures| failures.iter().for_each(Failure::report))
}

/// For a rank's part of a region, whose plan its caller keeps.
#[cfg(feature = "mpi")]
impl Ready {
    pub fn of_chain(chain: crate::plan::chain::Chain, arrays: &[RawArray]) -> Self {
        let (device, stays) =
            (device().unwrap_or_else(fail), Vec::from_iter(arrays.iter().map(|own| !own.residence.is_null())));
        let plan = Plan::of_chain(chain, &stays, TUNING.get().unwrap_or_default());
        let plan = Plan { counts: Counts { compiled: 0, ..plan.counts }, ..plan };
        let ready = device.session.lock().unwrap_or_else(PoisonError::into_inner).resources.load(device, plan);
        ready.unwrap_or_else(fail)
    }

    /// # Safety
    /// The arrays are laid out as those that it was made for, and the scalars are the region's.
    pub unsafe fn run(&self, arrays: &[RawArray], scalars: &ScalarBytes) {
        let device = device().unwrap_or_else(fail);
        let mut session = device.session.lock().unwrap_or_else(PoisonError::into_inner);
        let failures = unsafe { session.resources.run(device, self, arrays, scalars) };
        drop(session);
        failures.unwrap_or_else(fail).iter().for_each(Failure::report);
    }
}

impl Session {
    unsafe fn launch(
        &mut self,
        device: &'static Device,
        region: &'static Region,
        arrays: &[RawArray],
        ints: &[isize],
        scalars: &ScalarBytes,
    ) -> Result<Option<Vec<Failure>>, GpuError> {
        let tuning = TUNING.get().unwrap_or_default();
        let mut key = Vec::from([tuning.planes, tuning.block].map(|choice| choice.unwrap_or(0)));
        key.extend(arrays.iter().map(|array| isize::from(array.residence.is_null())));
        extend_key(&mut key, region, arrays, ints);
        if !self.plans.contains_key(&key) {
            Counts { plans: 1, ..Counts::default() }.record();
            let ready = timed(Activity::Planning, 0, || {
                Plan::new(region, arrays, ints, tuning).map(|plan| self.resources.load(device, plan)).transpose()
            })?;
            if self.plans.len() >= MOST_PLANS {
                self.plans.clear();
            }
            self.plans.insert(key.clone(), ready);
        }
        let Some(ready) = self.plans[&key].as_ref().filter(|ready| !aliased(region, arrays, &ready.written)) else {
            return Ok(None);
        };
        let failures = unsafe { self.resources.run(device, ready, arrays, scalars) }?;
        unsafe { swap_handles(arrays, &ready.plan.handle_swaps) };
        Ok(Some(failures))
    }
}

impl Resources {
    fn load(&mut self, Device { driver, compiler, .. }: &Device, mut plan: Plan) -> Result<Ready, GpuError> {
        let source = std::mem::take(&mut plan.source);
        if plan.entries > 0 && !self.modules.contains_key(&source) {
            let text = format!("// {}\n{source}", compiler.describe(&driver.architecture));
            let binary = binaries::cached(&text, || compiler.compile(&text, &driver.architecture))?;
            // SAFETY: NVRTC made it, now or for an entry whose checksum is right.
            self.modules.insert(source.clone(), unsafe { driver.load(&binary, plan.entries) }?.into());
        }
        let functions = self.modules.get(&source).cloned().unwrap_or_default();
        let batches = Tree::flat_map(std::mem::take(&mut plan.launches), &mut |own| vec![Batch::new(own, &functions)]);
        Ok(Ready { batches, written: plan.uses.iter().map(|own| own.writes).collect(), plan })
    }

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
