//! Prefetching. The processor cannot guess the order in which tasks touch the elements, but the plan knows it. So each
//! column that is computed also asks for memory that some later task would miss.

use super::schedule::Task;
use super::tables::Reach;
use super::{Work, placed};
use crate::kernel::{HINTS, Hint, Visit};
use crate::machine::CACHES;
use crate::memory::CACHE_LINE;

/// Columns between a hint and its use, at least and at most.
const LEAD: [usize; 2] = [8, 600];

/// Follows the lanes through their tasks, to tell what has left their caches.
pub struct Fetcher<'a> {
    work: &'a Work<'a>,
    /// The bytes that one hint covers: a line for each chunk of a column.
    span: usize,
    /// For each store that has been touched, the latest `clock` at which each element was.
    touched: Vec<Vec<u32>>,
    /// Counts the spans that have been touched. A lane starts with an empty cache.
    clock: u32,
}

impl<'a> Fetcher<'a> {
    pub fn new(work: &'a Work) -> Self {
        let span = (0..work.stages.len()).map(|stage| lines(work, stage)).max().unwrap_or(0).max(1) * CACHE_LINE;
        Self { work, span, touched: vec![Vec::new(); work.memory.stores.len()], clock: 0 }
    }

    /// Fills in the hints of the `visits` that a lane's `tasks` make in one phase.
    pub fn add_hints(&mut self, tasks: &[Task], visits: &mut [Visit]) {
        let patience = (CACHES.private / self.span) as u32;
        self.clock = self.clock.saturating_add(patience + 1);
        // The visits that can give hints, and each miss with the number of those that come before it.
        let (mut carriers, mut misses, mut visit) = (Vec::new(), Vec::new(), 0);
        let carries = Vec::from_iter(
            (0..self.work.stages.len()).map(|stage| 4 * lines(self.work, stage) * CACHE_LINE >= 3 * self.span),
        );
        for task in tasks {
            self.misses(task, patience, &mut |hint| misses.push((carriers.len(), hint)));
            carriers.extend(carries[task.stage as usize].then_some(visit));
            visit += usize::from(placed(&self.work.stages[task.stage as usize]).is_some());
        }
        // From the last to the first, evenly enough to keep the memory busy all the time.
        let gap = (0.8 * (HINTS * carriers.len()) as f64 / misses.len() as f64).max(1.0);
        let mut next = f64::MAX;
        let lead = LEAD[0];
        for &(before, hint) in misses.iter().rev() {
            let slot = (next - gap).min((HINTS * before) as f64 - (HINTS * lead) as f64);
            if slot >= 0.0 && before - slot as usize / HINTS <= LEAD[1] {
                visits[carriers[slot as usize / HINTS]].hints[slot as usize % HINTS] = hint;
                next = slot;
            }
        }
    }

    fn misses(&mut self, task: &Task, patience: u32, miss: &mut impl FnMut(Hint)) {
        let Work { stages, reaches, memory, places } = self.work;
        let (stage, dim) = (&stages[task.stage as usize], memory.division.dim);
        for (access, reach) in stage.accesses.iter().zip(&reaches[task.stage as usize]) {
            let (store, stride) = (&memory.stores[access.store], memory.stride(access.store));
            let Some(placement) = store.placement().filter(|_| stride > 0 && !matches!(reach, Reach::Anywhere)) else {
                continue;
            };
            let (touched, is_paged) = (&mut self.touched[access.store], memory.is_paged(access.store));
            touched.resize(store.shape[dim] as usize, 0);
            // Narrow elements share a span. Those whose values lie apart, as levels in C order do, have one for each.
            let group = (self.span / stride as usize).max(1);
            let apart =
                (0..4).filter(|&own| placement.strides[own] > stride && own != dim).max_by_key(|&own| store.shape[own]);
            let (count, gap) =
                apart.filter(|_| !is_paged).map_or((1, 0), |own| (store.shape[own], placement.strides[own]));
            reach.each(task.elements(), |element| {
                let first = if group > 1 { element - element % group } else { element };
                let latest = std::mem::replace(&mut touched[first], self.clock);
                // A page's room has just been used for another.
                let is_new = latest == 0 && is_paged;
                if self.clock - latest > patience && !is_new {
                    let place = if is_paged { places[access.store][first] } else { first as isize * stride };
                    (0..count)
                        .filter_map(|n| Hint::new(placement.slot, placement.offset + place + n * gap))
                        .for_each(&mut *miss);
                    self.clock = self.clock.saturating_add(count as u32);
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
