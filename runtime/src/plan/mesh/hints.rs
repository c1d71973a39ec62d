//! Prefetching. The processor cannot guess the order in which tasks touch the elements, but the plan knows it. So each
//! column that is computed also asks for memory that some later task would miss.

use super::schedule::Task;
use super::tables::Reach;
use super::{Work, placed};
use crate::bounds::DIMS;
use crate::kernel::{HINTS, Visit};
use crate::link::Mode;
use crate::machine::CACHES;
use crate::memory::CACHE_LINE;

/// Columns between a hint and its use, at least and at most.
const LEAD: [usize; 2] = [3, 600];

/// The start of as much memory as one hint covers.
#[derive(Clone, Copy)]
struct Span {
    slot: usize,
    offset: isize,
}

/// Follows the lanes through their tasks, to tell what is not in their caches.
pub struct Fetcher<'a> {
    work: &'a Work<'a>,
    /// The bytes that one hint covers: a line for each chunk of a column.
    span: usize,
    /// For each store, when each element was last touched, and by which lane.
    touched: Vec<Vec<(u32, u32)>>,
    is_written: Vec<bool>,
    /// For each lane, how many spans it has brought into its cache.
    clocks: Vec<u32>,
    /// How many a cache holds.
    capacity: u32,
}

impl<'a> Fetcher<'a> {
    pub fn new(work: &'a Work) -> Self {
        let span = (0..work.stages.len()).map(|stage| lines(work, stage)).max().unwrap_or(0).max(1) * CACHE_LINE;
        let (touched, capacity) = (vec![Vec::new(); work.memory.stores.len()], (CACHES.private / span) as u32);
        let is_written = (0..touched.len()).map(|store| work.stages.iter().any(|stage| stage.writes(store))).collect();
        Self { work, span, touched, is_written, clocks: vec![1; work.settings.threads], capacity }
    }

    /// Fills in the hints of the `visits` that a lane's `tasks` make in one phase.
    pub fn add_hints(&mut self, tasks: &[Task], visits: &mut [Visit]) {
        // The visits that can give hints, and each miss with the number of those that come before it.
        let (mut carriers, mut misses, mut visit) = (Vec::new(), Vec::new(), 0);
        let carries = Vec::from_iter(
            (0..self.work.stages.len()).map(|stage| 4 * lines(self.work, stage) * CACHE_LINE >= 3 * self.span),
        );
        for task in tasks {
            self.misses(task, &mut |span| misses.push((carriers.len(), span)));
            carriers.extend(carries[task.stage as usize].then_some(visit));
            visit += usize::from(placed(&self.work.stages[task.stage as usize]).is_some());
        }
        // From the last to the first, evenly enough to keep the memory busy all the time.
        let gap = (0.8 * (HINTS * carriers.len()) as f64 / misses.len() as f64).max(1.0);
        let mut next = f64::MAX;
        for (before, span) in misses.into_iter().rev() {
            let slot = (next - gap).min((HINTS * before) as f64 - (HINTS * LEAD[0]) as f64);
            if slot >= 0.0 && before - slot as usize / HINTS <= LEAD[1] {
                visits[carriers[slot as usize / HINTS]].hint(slot as usize % HINTS, span.slot, span.offset);
                next = slot;
            }
        }
    }

    fn misses(&mut self, task: &Task, miss: &mut impl FnMut(Span)) {
        let Work { stages, reaches, memory, places, crossing, .. } = self.work;
        let (stage, dim, clock) =
            (&stages[task.stage as usize], memory.division.dim, &mut self.clocks[task.lane as usize]);
        for (access, reach) in stage.accesses.iter().zip(&reaches[task.stage as usize]) {
            let (store, stride) = (&memory.stores[access.store], memory.stride(access.store));
            let Some(placement) = store
                .placement()
                .filter(|_| stride > 0 && !self.work.streams(stage, access) && !matches!(reach, Reach::Anywhere))
            else {
                continue;
            };
            let (touched, is_paged) = (&mut self.touched[access.store], memory.is_paged(access.store));
            touched.resize(store.shape[dim] as usize, (0, 0));
            // Narrow elements share a span. Those whose values lie apart, as levels in C order do, have one for each.
            let group = (self.span / stride as usize).max(1);
            let apart = (0..DIMS)
                .filter(|&own| placement.strides[own] > stride && own != dim)
                .max_by_key(|&own| store.shape[own]);
            let (count, gap) =
                apart.filter(|_| !is_paged).map_or((1, 0), |own| (store.shape[own], placement.strides[own]));
            let is_updated = self.is_written[access.store] && access.mode != Mode::Write;
            reach.each(task.elements(), |element| {
                let first = element - element % group;
                let is_missed = match std::mem::replace(&mut touched[first], (*clock, task.lane)) {
                    // Any other page gets a room that has just been used.
                    (0, _) if is_paged => crossing[access.store][element],
                    (0, _) => self.work.is_large || is_updated,
                    (time, lane) => {
                        lane != task.lane && group == 1 || lane == task.lane && *clock - time > self.capacity
                    }
                };
                if is_missed {
                    let place = if is_paged { places[access.store][first] } else { first as isize * stride };
                    (0..count)
                        .map(|n| Span { slot: placement.slot, offset: placement.offset + place + n * gap })
                        .for_each(&mut *miss);
                    *clock = clock.saturating_add(count as u32);
                }
            });
        }
    }
}

/// The chunks in each of a stage's columns, if it takes columns.
fn lines(work: &Work, stage: usize) -> usize {
    let stage = &work.stages[stage];
    let chunks = |dim: usize| Some((stage.bounds.extent(dim) as usize).div_ceil(stage.kernel()?.lanes));
    placed(stage).and(stage.vector_dim(&stage.bounds, 0)).and_then(chunks).unwrap_or(0)
}
