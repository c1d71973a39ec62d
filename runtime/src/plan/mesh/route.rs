//! One thread's calls in one phase.

use std::sync::Arc;

use super::super::chain::Stage;
use super::super::reductions::own_args;
use super::super::sweep::{Entries, arg};
use super::super::windows::Held;
use super::super::{Job, Phase, SCRATCH_SLOT};
use super::flat::pointwise_entry;
use super::hints::Fetcher;
use super::pages::{Memory, PlaceList, looks_up};
use super::schedule::Task;
use super::{Work, placed};
use crate::bounds::{Bounds, DIMS, Order};
use crate::kernel::{Arg, Entry, Places, ScalarBytes, Visit};
use crate::memory::finish_streaming;
use crate::testing::Counts;

pub struct Route {
    lane: Arc<Lane>,
    calls: Vec<Call>,
    /// The elements of the calls that take columns.
    visits: Vec<Visit>,
}

/// One thread's view of the stages.
struct Lane {
    launches: Vec<Launch>,
    /// What the arguments point to.
    places: Vec<PlaceList>,
    /// Where in the scratch the lane has a table of addresses of its own: the call's, then those of the pages in use,
    /// and last that of the visits.
    table: usize,
    slots: usize,
}

/// In the kernel's order.
struct Launch {
    order: Order,
    args: Box<[Arg]>,
    bounds: Bounds,
    /// The position of the elements' dimension.
    role: usize,
    /// The stores whose page needs a slot, and their strides along the elements.
    paged: Vec<(usize, isize)>,
    job: Job,
}

/// Computes the elements, or else the visits, from `lo` to `hi`.
struct Call {
    entry: Entry,
    stage: usize,
    lo: isize,
    hi: isize,
}

pub(super) fn phases(work: &Work, tasks: &[Task], counts: &mut Counts) -> Vec<Phase> {
    let lanes = Vec::from_iter((0..work.settings.threads).map(|lane| Arc::new(Lane::new(work, lane, counts))));
    let mut fetcher = Fetcher::new(work);
    counts.segments += 1;
    let phase = |tasks: &[Task]| {
        let (used, mut longest) = (tasks.last().map_or(0, |task| task.lane as usize + 1), 0);
        counts.threads = counts.threads.max(used);
        let mut routes = Vec::from_iter(lanes[..used].iter().zip(0..).map(|(lane, number)| {
            let tasks = &tasks
                [tasks.partition_point(|task| task.lane < number)..tasks.partition_point(|task| task.lane <= number)];
            let before = counts.work;
            let mut route = Route::new(lane, work, tasks, counts);
            longest = longest.max(counts.work - before);
            if !route.visits.is_empty() && (work.is_large || work.settings.threads > 1) {
                fetcher.add_hints(tasks, &mut route.visits);
            }
            route
        }));
        counts.critical_work += longest;
        if work.settings.tuning.layout.is_some_and(|layout| layout % 2 == 1) {
            routes.reverse();
        }
        Phase::Routes(routes)
    };
    tasks.chunk_by(|a, b| a.phase == b.phase).map(phase).collect()
}

impl Lane {
    fn new(work: &Work, number: usize, counts: &mut Counts) -> Self {
        let launches = Vec::from_iter(work.stages.iter().map(|stage| Launch::new(stage, work, number)));
        let slots = work.memory.first_slot + launches.iter().map(|launch| launch.paged.len()).max().unwrap_or(0) + 1;
        let table = counts.scratch_bytes.next_multiple_of(128);
        counts.scratch_bytes = (table + slots * size_of::<*mut u8>()).next_multiple_of(128);
        Self { launches, places: work.places.clone(), table, slots }
    }
}

impl Launch {
    fn new(stage: &Stage, work: &Work, lane: usize) -> Self {
        let Work { memory, places, .. } = work;
        let (dim, mut paged) = (memory.division.dim, Vec::new());
        let order = stage.order(work.settings.layout).unwrap_or_else(|| order_of_copy(stage, memory));
        let args = stage.accesses.iter().enumerate().map(|(number, access)| {
            let placement = *memory.stores[access.store].placement().expect("all stores are placed");
            let mut arg = arg(access, &Held { placement, mask: -1 }, order);
            if looks_up(stage, number, dim) {
                arg.places = Places(places[access.store].as_ptr());
            } else if memory.is_paged(access.store) {
                arg.slot = memory.first_slot + paged.len();
                paged.push((access.store, memory.stride(access.store)));
            }
            if work.streams(stage, access) {
                arg.streams_if_clear = 0;
            }
            arg
        });
        let args = args.chain(own_args(stage, order, lane, work.settings.threads)).collect();
        let role = order.iter().position(|&own| own == dim).expect("an order has every dimension");
        Self { order, args, bounds: stage.bounds.in_order(order), role, paged, job: Job::of(stage, &memory.stores) }
    }
}

/// A copy's rows follow a temporary, if it has one.
fn order_of_copy(stage: &Stage, memory: &Memory) -> Order {
    let stores = stage.accesses.iter().map(|access| &memory.stores[access.store]);
    let placed = stores.filter_map(|store| Some((store, store.placement()?)));
    let (store, placement) = placed.min_by_key(|(_, own)| own.slot != SCRATCH_SLOT).expect("all stores are placed");
    let is_contiguous = |&dim: &usize| placement.strides[dim] == store.element as isize && store.shape[dim] > 1;
    memory.division.order((0..DIMS).find(is_contiguous))
}

impl Route {
    fn new(lane: &Arc<Lane>, work: &Work, tasks: &[Task], counts: &mut Counts) -> Self {
        let mut route = Self { lane: Arc::clone(lane), calls: Vec::new(), visits: Vec::new() };
        let takes_columns = |task: &Task| placed(&work.stages[task.stage as usize]).is_some();
        for tasks in tasks.chunk_by(|a, b| a.stage == b.stage && takes_columns(a)) {
            let (stage, mut range) = (tasks[0].stage as usize, tasks[0].elements());
            if takes_columns(&tasks[0]) {
                range = route.visits.len() as isize..(route.visits.len() + tasks.len()) as isize;
                route.visits.extend(tasks.iter().map(|task| Visit::new(task.elements().start as i32, lane.slots - 1)));
            }
            let (whole, Launch { args, order, .. }) = (&work.stages[stage], &lane.launches[stage]);
            let part =
                Stage { bounds: whole.bounds.with(work.memory.division.dim, range.start, range.end), ..whole.clone() };
            let entry = Entries::of(&part, args, &work.memory.stores, *order, work.settings, counts).single;
            let pointwise = pointwise_entry(work, stage).inspect(|_| counts.pointwise_points += range.len());
            let entry = pointwise.unwrap_or(entry);
            counts.work += part.work(&part.bounds, work.settings.layout) as usize;
            route.calls.push(Call { entry, stage, lo: range.start, hi: range.end });
        }
        route
    }

    /// # Safety
    /// See `Phase::run`.
    pub unsafe fn run(&self, bases: &[*mut u8], scalars: &ScalarBytes, done: &mut impl FnMut(Job)) {
        let (Lane { launches, places, table, slots }, scratch) = (&*self.lane, bases[SCRATCH_SLOT]);
        let visits = self.visits.as_ptr().cast_mut().cast();
        // SAFETY: this part of the scratch is the lane's own, and is filled before it is borrowed.
        let table = unsafe {
            let table = scratch.add(*table).cast::<*mut u8>();
            (0..*slots).for_each(|slot| table.add(slot).write(*bases.get(slot).unwrap_or(&visits)));
            std::slice::from_raw_parts_mut(table, *slots)
        };
        for &Call { entry, stage, lo, hi } in &self.calls {
            let Launch { args, bounds, role, paged, job, .. } = &launches[stage];
            for (slot, &(store, stride)) in table[bases.len()..].iter_mut().zip(paged) {
                *slot = scratch.wrapping_offset(places[store][lo as usize] - lo * stride);
            }
            unsafe { entry(args, table, &bounds.with(*role, lo, hi), scalars) }
            done(*job);
        }
        finish_streaming();
    }
}
