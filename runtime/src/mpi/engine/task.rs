//! A chain for one processor. This is the only place that knows what runs it.

use std::sync::Mutex;

use super::problem::Problem;
use super::schedule::reduction;
use crate::bounds::{Bounds, DIMS, Order};
use crate::kernel::ScalarBytes;
use crate::link::{Mode, RawArray, Region};
use crate::plan::chain::{Access, Chain, Code, Home, Placement, Stage, Store};
use crate::plan::reductions::Reduction;
use crate::plan::{FIRST_OUTER_SLOT, Plan, Tree};
use crate::profile::{self, Activity, timed};
use crate::reduce::ACCUMULATOR_BYTES;
use crate::run::{execute, with_workspace};
use crate::state::lock;
use crate::testing::{Counts, TUNING, Tuning};

/// A field's room may grow, and swaps bring other fields.
const MOST_PLANS: usize = 4;

/// Memory that a task works on.
#[derive(Clone, Copy, PartialEq)]
pub enum Slot {
    /// What this rank keeps of a store. The call says how it is laid out.
    Kept(usize),
    /// The halo that came for one of the round's fetches.
    Inbox(usize),
    Outbox,
    Saved,
    /// Empty accumulators, for the task to hand its own over to.
    Handover,
    Table(usize),
    Zeros,
}

/// A task that is being put together.
#[derive(Default)]
pub struct Draft {
    stores: Vec<(Store, Option<Slot>)>,
    pub stages: Vec<Stage>,
}

pub struct Task {
    chain: Chain,
    /// For its first stores.
    pub slots: Vec<Slot>,
    pub points: usize,
    /// Those that it hands over.
    pub reductions: Vec<Reduction>,
    may_read_tables: bool,
    plans: Mutex<Vec<(Key, Prepared)>>,
}

enum Prepared {
    Cpu(Plan),
    #[cfg(feature = "cuda")]
    Gpu(crate::cuda::Ready),
}

type Key = (Vec<(isize, [isize; DIMS])>, usize, Option<Tuning>, bool);

/// A store for `bounds` alone, without gaps, from `offset` bytes into its slot. Adds its bytes to that.
pub fn packed(bounds: &Bounds, element: usize, order: Order, offset: &mut usize) -> Store {
    let (mut strides, mut bytes) = ([0; DIMS], element as isize);
    for dim in order.into_iter().rev() {
        strides[dim] = bytes;
        bytes *= bounds.extent(dim);
    }
    let first: isize = (0..DIMS).map(|dim| bounds.lo[dim] * strides[dim]).sum();
    let home = Home::Whole(Placement { slot: 0, offset: *offset as isize - first, strides });
    *offset += bytes as usize;
    Store { home, ..window(bounds, element) }
}

pub fn window(bounds: &Bounds, element: usize) -> Store {
    Store { origin: bounds.lo, ..Store::window(std::array::from_fn(|dim| bounds.extent(dim)), element) }
}

impl Draft {
    pub fn add(&mut self, store: Store, slot: Option<Slot>) -> usize {
        self.stores.push((store, slot));
        self.stores.len() - 1
    }

    /// What this rank keeps of a store, which covers `bounds`.
    pub fn kept(&mut self, problem: &Problem, store: usize, bounds: &Bounds) -> usize {
        let known = self.stores.iter().position(|(_, slot)| *slot == Some(Slot::Kept(store)));
        known.unwrap_or_else(|| self.add(window(bounds, problem.stores[store].element), Some(Slot::Kept(store))))
    }

    /// A store for part of a temporary or a constant, which is not kept.
    pub fn passing(&mut self, problem: &Problem, store: usize, bounds: &Bounds) -> usize {
        let Store { element, home, backing, .. } = problem.stores[store];
        let backing = backing.map(|backing| self.passing(problem, backing, bounds));
        self.add(Store { home, backing, ..window(bounds, element) }, None)
    }

    /// Gives a temporary zeros wherever it has no other values.
    pub fn back_by_zeros(&mut self, store: usize) {
        if let Store { backing: None, home: Home::Window, shape, element, .. } = self.stores[store].0 {
            let zeros = Store::whole(shape, element, Placement { slot: 0, offset: 0, strides: [0; DIMS] });
            self.stores[store].0.backing = Some(self.add(zeros, Some(Slot::Zeros)));
        }
    }

    fn hand_over(&mut self, reduction: Reduction) {
        let (words, mut offset) =
            (Bounds::of_shape([1, 1, 1, ACCUMULATOR_BYTES as isize / 8]), reduction.number * ACCUMULATOR_BYTES);
        let store = self.add(packed(&words, 8, [0, 1, 2, 3], &mut offset), Some(Slot::Handover));
        let access = Access { store, mode: Mode::Write, subscripts: Default::default() };
        let code = Code::Finish(Reduction { reducer: reduction.reducer.handing_over(), ..reduction });
        self.stages.push(Stage {
            code,
            accesses: vec![access; 2],
            ..Stage::copy(store, store, Bounds::of_shape([1; DIMS]))
        });
    }

    /// `None` if there is nothing to do.
    pub fn finish(mut self, problem: &Problem) -> Option<Task> {
        self.stages.retain(|stage| !stage.bounds.is_empty());
        let mut reductions = Vec::from_iter(self.stages.iter().filter_map(reduction));
        reductions.sort_by_key(|own| own.number);
        reductions.dedup_by_key(|own| own.number);
        reductions.iter().for_each(|&reduction| self.hand_over(reduction));

        // The planner expects the stores that have slots first.
        let mut stores = Vec::from_iter(self.stores.into_iter().enumerate());
        stores.sort_by_key(|(_, (_, slot))| slot.is_none());
        let mut numbers = vec![0; stores.len()];
        stores.iter().enumerate().for_each(|(new, (old, _))| numbers[*old] = new);
        self.stages.iter_mut().flat_map(|stage| &mut stage.accesses).for_each(|own| own.store = numbers[own.store]);
        let slots = stores.iter().filter_map(|(_, (_, slot))| *slot).collect();
        let renumbered =
            |(_, (store, _)): (_, (Store, _))| Store { backing: store.backing.map(|own| numbers[own]), ..store };
        let mut stores = Vec::from_iter(stores.into_iter().map(renumbered));
        // The planner for meshes counts from zero, and reads a table from the start of its memory.
        let is_mesh = self.stages.iter().filter_map(Stage::kernel).any(|kernel| kernel.mesh.is_some());
        for store in stores.iter_mut().filter(|_| is_mesh && !problem.views.region.is_for_gpu) {
            (store.origin, store.shape) = ([0; DIMS], store.bounds().hi);
        }
        let kernels = self.stages.iter().filter(|stage| stage.kernel().is_some());
        let points = kernels.map(|stage| stage.bounds.volume() as usize).sum();
        (!self.stages.is_empty()).then(|| Task {
            chain: Chain { stages: vec![Tree::Leaf(self.stages)], stores, reductions: problem.reductions },
            slots,
            points,
            may_read_tables: problem.is_mesh(),
            reductions,
            plans: Mutex::default(),
        })
    }
}

impl Task {
    /// `arrays` has the memory of each slot, and `places` the offset and strides of each that is kept.
    ///
    /// # Safety
    /// They cover what the task was drafted for, and `scalars` are the region's.
    pub unsafe fn run(
        &self,
        region: &Region,
        arrays: &[RawArray],
        places: Vec<(isize, [isize; DIMS])>,
        scalars: &ScalarBytes,
    ) {
        let (key, mut plans) =
            ((places, rayon::current_num_threads(), TUNING.get(), profile::is_on()), lock(&self.plans));
        let known = plans.iter().position(|(own, _)| *own == key).map(|at| plans.remove(at).1);
        // Tables that have changed once may do so in every call.
        let reads_tables = known.is_none() && self.may_read_tables;
        let prepare = || unsafe { Prepared::new(self.placed(&key.0), region, arrays, reads_tables) };
        let plan =
            known.filter(|plan| unsafe { plan.suits(arrays) }).unwrap_or_else(|| timed(Activity::Planning, 0, prepare));
        unsafe { plan.run(arrays, scalars) };
        plans.truncate(MOST_PLANS - 1);
        plans.insert(0, (key, plan));
    }

    fn placed(&self, places: &[(isize, [isize; DIMS])]) -> Chain {
        let (mut chain, mut places) = (self.chain.clone(), places.iter());
        for (number, (store, slot)) in chain.stores.iter_mut().zip(&self.slots).enumerate() {
            let own = store.placement().map(|own| (own.offset, own.strides));
            let (offset, strides) =
                if let Slot::Kept(_) = slot { places.next().copied() } else { own }.expect("it has a place");
            store.home = Home::Whole(Placement { slot: FIRST_OUTER_SLOT + number, offset, strides });
        }
        chain
    }
}

/// Each function needs what `Task::run` does.
impl Prepared {
    unsafe fn new(chain: Chain, region: &Region, arrays: &[RawArray], reads_tables: bool) -> Self {
        #[cfg(feature = "cuda")]
        if region.is_for_gpu {
            return Self::Gpu(crate::cuda::Ready::of_chain(chain, arrays));
        }
        arrays.iter().for_each(|array| unsafe { array.fetch(false) });
        let (threads, tuning) = (rayon::current_num_threads(), TUNING.get().unwrap_or_default().or(region.hints));
        let plan = unsafe { Plan::of_chain(chain, region, arrays, threads, tuning, reads_tables) };
        let mut plan = plan.expect("a rank has no more elements than an `i32` counts");
        // A task's stores are not the table's arrays.
        plan.outline.iter_mut().filter_map(std::sync::Arc::get_mut).for_each(|outline| outline.rooms.clear());
        Self::Cpu(plan)
    }

    unsafe fn suits(&self, arrays: &[RawArray]) -> bool {
        match self {
            Self::Cpu(plan) => unsafe {
                arrays.iter().for_each(|array| array.fetch(false));
                plan.tables.iter().all(|table| table.matches(arrays))
            },
            #[cfg(feature = "cuda")]
            Self::Gpu(_) => true,
        }
    }

    unsafe fn run(&self, arrays: &[RawArray], scalars: &ScalarBytes) {
        match self {
            Self::Cpu(plan) => {
                Counts { compiled: 0, ..plan.counts }.record();
                with_workspace(|workspace| unsafe { execute(plan, arrays, scalars, workspace) });
            }
            #[cfg(feature = "cuda")]
            Self::Gpu(ready) => unsafe { ready.run(arrays, scalars) },
        }
    }
}
