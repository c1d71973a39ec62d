//! Finds room for the temporaries. An element needs it only from its first use to its last, so most take turns in
//! memory that is still in the cache. Room is given a page at a time, which is a single element if the kernels allow.

use std::sync::Arc;

use super::super::chain::{Home, Placement, Stage, Store};
use super::super::{FIRST_OUTER_SLOT, Tree};
use super::forms::Form;
use super::schedule::Task;
use super::tables::{Reach, Tables, gather};
use super::{Division, placed};
use crate::bounds::Bounds;
use crate::memory::CACHE_LINE;
use crate::testing::Counts;

/// For each element of a store, how many bytes from its placement it lies.
pub type PlaceList = Arc<[isize]>;

pub struct Memory {
    pub division: Division,
    /// All that are used are placed, those with pages as if they began the scratch.
    pub stores: Vec<Store>,
    pagings: Vec<Option<Paging>>,
    /// The sizes of the pages, in bytes.
    sizes: Vec<usize>,
    /// The first slot of a call's table of addresses that none of the caller's arrays has.
    pub first_slot: usize,
    /// The scratch before this holds whole stores.
    start: usize,
}

#[derive(Clone, Copy)]
struct Paging {
    /// A page has two to this power elements.
    shift: u32,
    /// Among the `sizes`.
    size: usize,
}

#[derive(Clone, Copy, Default)]
struct Page {
    uses_left: u32,
    /// The first lane to use it, and whether another does.
    lane: Option<u32>,
    crosses: bool,
    room: Option<usize>,
}

impl Memory {
    pub fn new(
        stages: &[Tree<Vec<Stage>>],
        forms: Vec<Form>,
        tables: &Tables,
        division: Division,
        counts: &mut Counts,
    ) -> Self {
        let slots = forms.iter().filter_map(|form| Some(form.store.placement()?.slot + 1));
        let first_slot = slots.fold(FIRST_OUTER_SLOT, usize::max);
        let mut needs = vec![Vec::new(); forms.len()];
        for stage in Tree::leaves(stages).flat_map(|(stages, _)| stages) {
            for (arg, access) in stage.accesses.iter().enumerate() {
                needs[access.store].push(least_page(stage, arg, tables, division));
            }
        }
        let mut sizes = Vec::new();
        let place = |(Form { store, contiguous, lasts }, needs): (Form, Vec<Option<u32>>)| {
            if store.placement().is_some() || needs.is_empty() {
                return (store, None);
            }
            let shift = needs
                .into_iter()
                .try_fold(0, |shift, own| Some(own?.max(shift)))
                .filter(|_| !lasts && !division.is_flat);
            let (whole, mut bytes) = (Bounds::of_shape(store.shape), 0);
            counts.whole_temporaries += usize::from(shift.is_none() && whole.volume() > 1.0);
            let (bounds, used) = match shift {
                Some(shift) => (whole.with(division.dim, 0, 1 << shift), &mut bytes),
                None => (whole, &mut counts.scratch_bytes),
            };
            let placement = Placement::in_scratch(used, &bounds, None, store.element, division.order(contiguous));
            let paging = shift.map(|shift| {
                let size = sizes.iter().position(|&own| own == bytes).unwrap_or(sizes.len());
                sizes.extend((size == sizes.len()).then_some(bytes));
                Paging { shift, size }
            });
            (Store { home: Home::Whole(placement), ..store }, paging)
        };
        let (stores, pagings) = forms.into_iter().zip(needs).map(place).unzip();
        Self { division, stores, pagings, sizes, first_slot, start: counts.scratch_bytes }
    }

    pub fn is_paged(&self, store: usize) -> bool {
        self.pagings[store].is_some()
    }

    /// The bytes from one element of a store to the next, within a page.
    pub fn stride(&self, store: usize) -> isize {
        self.stores[store].placement().map_or(0, |placement| placement.strides[self.division.dim])
    }

    /// A list for each store, which is empty if no stage needs it. Those without pages share one for each stride.
    /// Also gives `Work::crossing`.
    pub fn place(
        &self,
        stages: &[Stage],
        reaches: &[Vec<Reach>],
        tasks: &[Task],
        counts: &mut Counts,
    ) -> (Vec<PlaceList>, Vec<Vec<bool>>) {
        let (dim, pages) = (self.division.dim, self.rooms(stages, reaches, tasks, counts));
        let mut listed = Vec::new();
        for stage in stages {
            let accesses = stage.accesses.iter().enumerate();
            listed.extend(accesses.filter(|&(arg, _)| looks_up(stage, arg, dim)).map(|(_, access)| access.store));
        }
        listed.sort_by_key(|&store| -self.stores[store].shape[dim]);
        let mut lists = vec![PlaceList::default(); self.stores.len()];
        let mut crossing = vec![Vec::new(); self.stores.len()];
        let mut evenly: Vec<(isize, PlaceList)> = Vec::new();
        for store in listed.into_iter().filter(|&store| !self.is_paged(store)) {
            let stride = self.stride(store);
            if evenly.iter().all(|(own, _)| *own != stride) {
                evenly.push((stride, (0..self.stores[store].shape[dim]).map(|element| element * stride).collect()));
            }
            lists[store] = evenly.iter().find(|(own, _)| *own == stride).expect("just added").1.clone();
        }
        for (store, pages) in pages.iter().enumerate().filter(|(_, pages)| !pages.is_empty()) {
            let (shift, stride) = (self.pagings[store].map_or(0, |paging| paging.shift), self.stride(store));
            let place = |element: isize| {
                pages[element as usize >> shift].room.unwrap_or(0) as isize + element % (1 << shift) * stride
            };
            lists[store] = (0..self.stores[store].shape[dim]).map(place).collect();
            crossing[store] = (0..lists[store].len()).map(|element| pages[element >> shift].crosses).collect();
        }
        (lists, crossing)
    }

    /// The pages of each store, with their rooms.
    fn rooms(&self, stages: &[Stage], reaches: &[Vec<Reach>], tasks: &[Task], counts: &mut Counts) -> Vec<Vec<Page>> {
        let mut pages = vec![Vec::new(); self.stores.len()];
        let paged = Vec::from_iter(stages.iter().zip(reaches).map(|(stage, reaches)| {
            let paged = stage
                .accesses
                .iter()
                .zip(reaches)
                .filter_map(|(access, reach)| Some((access.store, self.pagings[access.store]?, reach)));
            Vec::from_iter(paged)
        }));
        for &(store, Paging { shift, .. }, _) in paged.iter().flatten() {
            pages[store]
                .resize((self.stores[store].shape[self.division.dim] as usize).div_ceil(1 << shift), Page::default());
        }
        let touch = |task: &Task, pages: &mut [Vec<Page>], visit: &mut dyn FnMut(&mut Page, usize)| {
            for &(store, Paging { shift, size }, reach) in &paged[task.stage as usize] {
                reach.each(task.elements(), |element| visit(&mut pages[store][element >> shift], size));
            }
        };
        for task in tasks {
            touch(task, &mut pages, &mut |page, _| {
                page.uses_left += 1;
                page.crosses |= *page.lane.get_or_insert(task.lane) != task.lane;
            });
        }

        // Each lane's rooms, by size. The one that was freed last is the likeliest to be in its cache. Pages that
        // cross between lanes have rooms of their own, which change hands only between phases.
        let (mut used, lanes) = (self.start, tasks.iter().map(|task| task.lane as usize + 1).max().unwrap_or(0));
        let mut free = vec![Vec::new(); 2 * lanes * self.sizes.len()];
        for phase in tasks.chunk_by(|a, b| a.phase == b.phase) {
            let (mut after_task, mut after_phase) = (Vec::new(), Vec::new());
            for task in phase {
                touch(task, &mut pages, &mut |Page { uses_left, lane, crosses, room }, size| {
                    let pool = (size * lanes + lane.unwrap_or(0) as usize) * 2 + usize::from(*crosses);
                    let room = *room.get_or_insert_with(|| {
                        free[pool].pop().unwrap_or_else(|| {
                            used = used.next_multiple_of(CACHE_LINE) + self.sizes[size];
                            used - self.sizes[size]
                        })
                    });
                    *uses_left -= 1;
                    if *uses_left == 0 {
                        if *crosses { &mut after_phase } else { &mut after_task }.push((pool, room));
                    }
                });
                after_task.drain(..).for_each(|(pool, room)| free[pool].push(room));
            }
            after_phase.into_iter().for_each(|(pool, room)| free[pool].push(room));
        }
        counts.scratch_bytes = counts.scratch_bytes.max(used);
        pages
    }
}

/// Whether the kernel finds this argument's elements in a [`PlaceList`].
pub fn looks_up(stage: &Stage, arg: usize, dim: usize) -> bool {
    let is_flat = stage.kernel().and_then(|kernel| kernel.mesh).is_some_and(|mesh| mesh.is_flat);
    !is_flat && gather(stage, arg, dim).is_some() || placed(stage).is_some_and(|placed| placed.contains(&arg))
}

/// The power of two of the smallest pages that an access can work with, if any.
fn least_page(stage: &Stage, arg: usize, tables: &Tables, division: Division) -> Option<u32> {
    let own = stage.accesses[arg].subscripts[division.dim];
    let keeps_to_page =
        division.divides(stage) && own.translates(division.dim) && (own.offset, own.reach) == (0, [0, 0]);
    match (gather(stage, arg, division.dim), placed(stage)) {
        (Some(gather), _) => tables.tell(stage, gather).then_some(0),
        (_, Some(placed)) => placed.contains(&arg).then_some(0),
        _ => keeps_to_page.then_some(division.shift),
    }
}
