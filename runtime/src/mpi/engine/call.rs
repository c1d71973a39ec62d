//! Carries out a schedule.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Mutex;

use rustc_hash::FxBuildHasher;

use super::holder::{Holder, copy_from_all, dot};
use super::mesh::Renumbering;
use super::problem::{Keeping, Views};
use super::schedule::{Action, Fetch, Round, Route, Schedule};
use super::task::{Slot, Task};
use crate::kernel::ScalarBytes;
use crate::mpi::part::{Buffer, Halo, Storage};
use crate::mpi::post::Post;
use crate::plan::Tree;
use crate::plan::chain::{Code, Stage};
use crate::plan::reductions::Reduction;
use crate::reduce::ACCUMULATOR_BYTES;
use crate::state::lock;

/// How many halos a field keeps, and how many temporaries a rank keeps the memory of.
const MOST_HALOS: usize = 16;
const MOST_SPARES: usize = 32;

#[derive(Default)]
pub struct Buffers {
    outbox: Buffer,
    saved: Buffer,
    handover: Buffer,
    /// What this rank has accumulated.
    partials: Buffer,
    zeros: Buffer,
    /// The latest first.
    spares: Vec<Storage>,
}

pub struct Call<'a> {
    schedule: &'a Schedule,
    views: &'a Views<'a>,
    scalars: &'a ScalarBytes,
    post: &'a mut Post,
    buffers: &'a mut Buffers,
    holders: Vec<Option<Holder<'a>>>,
    /// For each of the round's fetches, its place among its field's halos.
    inboxes: Vec<(usize, usize)>,
    /// The reductions that hold only this rank's share so far.
    unmerged: Vec<&'a (Reduction, Option<Renumbering>)>,
}

impl<'a> Call<'a> {
    /// # Safety
    /// The schedule was made for views like these, and `scalars` are the region's.
    pub unsafe fn run(
        schedule: &'a Schedule,
        views: &'a Views<'a>,
        scalars: &'a ScalarBytes,
        post: &'a mut Post,
        buffers: &'a mut Buffers,
    ) {
        let (holders, inboxes, unmerged) = Default::default();
        let mut call = Self { schedule, views, scalars, post, buffers, holders, inboxes, unmerged };
        for (store, keeping) in schedule.keepings.iter().enumerate() {
            let holder = keeping.as_ref().map(|keeping| unsafe { call.hold(store, keeping) });
            call.holders.push(holder);
        }
        for buffer in [&mut call.buffers.handover, &mut call.buffers.partials] {
            buffer.reserve(schedule.reductions * ACCUMULATOR_BYTES);
        }
        Tree::replay(&schedule.actions, &mut |action| match action {
            Action::Round(round) => unsafe { call.round(round) },
            Action::Finish(stage) => unsafe { call.finish(stage) },
        });
        for (store, holder) in call.holders.into_iter().enumerate() {
            match holder {
                Some(Holder::Temporary(storage)) => {
                    call.buffers.spares.insert(0, storage.into_inner().expect("no panic"))
                }
                Some(Holder::Borrowed(part)) if schedule.written[store] => unsafe {
                    copy_from_all(&part, views.arrays[store], call.post)
                },
                _ => {}
            }
        }
        call.buffers.spares.truncate(MOST_SPARES);
        unsafe { crate::run::swap_handles(views.arrays, &schedule.handle_swaps) };
    }

    unsafe fn hold(&mut self, store: usize, keeping: &Keeping) -> Holder<'a> {
        if let Some(&is_written) = self.schedule.written.get(store) {
            let holder = unsafe { Holder::of_array(self.views, store, keeping, is_written, self.post) };
            holder.make_room(keeping);
            if let Some(mut storage) = holder.storage() {
                let excess = storage.halos.len().saturating_sub(MOST_HALOS);
                storage.halos.drain(..excess);
            }
            return holder;
        }
        let (&Keeping { room, element, order, .. }, spares) = (keeping, &mut self.buffers.spares);
        let spare = spares.iter().position(|own| (own.room, own.element, own.order) == (room, element, order));
        let storage = spare.map_or_else(|| Storage::new(room, element, order, 0), |spare| spares.remove(spare));
        Holder::Temporary(Mutex::new(Storage { version: self.post.new_number(), ..storage }).into())
    }

    fn held(&self, store: usize) -> (&Holder<'a>, &'a Keeping) {
        self.holders[store].as_ref().zip(self.schedule.keepings[store].as_ref()).expect("the store is kept")
    }

    fn storage(&self, store: usize) -> std::sync::MutexGuard<'_, Storage> {
        self.held(store).0.storage().expect("the store is divided")
    }

    unsafe fn round(&mut self, round: &'a Round) {
        self.post.begin("in a program", ());
        self.inboxes.clear();
        let stale = Vec::from_iter(round.fetches.iter().enumerate().filter(|(_, fetch)| self.claim_inbox(fetch)));
        let (mut sent, mut expected) = (BTreeMap::<_, Vec<u8>>::new(), BTreeMap::<_, usize>::new());
        for (_, fetch) in &stale {
            unsafe { self.pack(fetch, &mut sent) };
            fetch.receives.iter().for_each(|&(rank, bytes)| *expected.entry(rank).or_default() += bytes);
        }
        let is_waiting = !expected.is_empty();
        self.post.exchange(sent, &expected);

        self.buffers.saved.reserve(round.saved_bytes);
        round.early.iter().for_each(|task| unsafe { self.task(task) });
        for &rank in expected.keys() {
            self.deposit(&stale, rank);
        }
        self.post.flush();
        round.fetches.iter().enumerate().for_each(|(number, fetch)| unsafe { self.unpack(number, fetch) });
        round.late.iter().for_each(|task| unsafe { self.task(task) });

        if is_waiting {
            self.post.traffic.overlapped_points += round.early.iter().map(|task| task.points).sum::<usize>();
            self.post.traffic.waiting_points += round.late.iter().map(|task| task.points).sum::<usize>();
        }
        for &store in &round.written {
            let version = self.post.new_number();
            self.holders[store].iter().filter_map(Holder::storage).for_each(|mut storage| storage.version = version);
        }
        self.unmerged.extend(&round.reductions);
    }

    /// Finds the halo that answers a fetch, or a place for it. Says whether it has to be sent.
    fn claim_inbox(&mut self, fetch: &Fetch) -> bool {
        let request = FxBuildHasher.hash_one((fetch.request, self.views.firsts.get(fetch.store)));
        let mut storage = self.storage(fetch.store);
        let Storage { version, halos, .. } = &mut *storage;
        let fresh = halos.iter().position(|halo| (halo.request, halo.version) == (request, *version));
        let place = fresh.unwrap_or_else(|| {
            let stale = halos.iter().position(|halo| halo.version != *version);
            let mut values = stale.map(|stale| std::mem::take(&mut halos[stale].values)).unwrap_or_default();
            values.reserve(fetch.receives.iter().map(|&(_, bytes)| bytes).sum());
            let (halo, place) =
                (Halo { request, version: *version, placed_for: None, values }, stale.unwrap_or(halos.len()));
            halos.splice(place..halos.len().min(place + 1), [halo]);
            place
        });
        drop(storage);
        self.inboxes.push((fetch.store, place));
        fresh.is_none()
    }

    unsafe fn pack(&mut self, fetch: &Fetch, messages: &mut BTreeMap<usize, Vec<u8>>) {
        match &fetch.route {
            Route::Boxes(None) => {}
            Route::Boxes(Some(task)) => {
                self.buffers.outbox.reserve(fetch.sends.iter().map(|&(_, bytes)| bytes).sum());
                unsafe { self.task(task) };
                let mut rest = self.buffers.outbox.bytes();
                for &(rank, bytes) in &fetch.sends {
                    messages
                        .entry(rank)
                        .or_default()
                        .extend_from_slice(rest.split_off(..bytes).expect("it is reserved"));
                }
            }
            Route::Elements { from, .. } => {
                let (holder, keeping) = self.held(fetch.store);
                for (&(rank, _), selection) in fetch.sends.iter().zip(from) {
                    unsafe { selection.pack(holder.memory(keeping, false), messages.entry(rank).or_default()) }
                }
            }
        }
    }

    /// Deals one rank's message out to the halos.
    fn deposit(&mut self, stale: &[(usize, &Fetch)], sender: usize) {
        let message = self.post.receive(sender);
        let mut rest = &message[..];
        for &(number, fetch) in stale {
            let Some(at) = fetch.receives.iter().position(|&(rank, _)| rank == sender) else { continue };
            let (start, bytes) = (fetch.receives[..at].iter().map(|&(_, bytes)| bytes).sum(), fetch.receives[at].1);
            let values = rest.split_off(..bytes).expect("the message has all the values");
            let (store, place) = self.inboxes[number];
            self.storage(store).halos[place].values.bytes_mut()[start..][..bytes].copy_from_slice(values);
        }
    }

    /// Puts a mesh's halo after the elements that the rank owns, unless it is still there.
    unsafe fn unpack(&self, number: usize, fetch: &Fetch) {
        let (Route::Elements { to, .. }, (store, place)) = (&fetch.route, self.inboxes[number]) else { return };
        let ((holder, keeping), numbering) = (self.held(store), Some(self.schedule.number));
        if self.storage(store).halos[place].placed_for == numbering {
            return;
        }
        let (memory, mut storage) = (holder.memory(keeping, true), self.storage(store));
        let mut values = storage.halos[place].values.bytes();
        to.iter().for_each(|selection| unsafe { selection.unpack(memory, &mut values) });
        storage
            .halos
            .iter_mut()
            .for_each(|halo| halo.placed_for = halo.placed_for.filter(|&own| Some(own) == numbering));
        storage.halos[place].placed_for = numbering;
    }

    unsafe fn task(&mut self, task: &Task) {
        let mut places = Vec::new();
        let arrays = Vec::from_iter(task.slots.iter().map(|slot| match *slot {
            Slot::Kept(store) => {
                let (holder, keeping) = self.held(store);
                let (raw, place) = holder.place(keeping);
                places.push(place);
                raw
            }
            Slot::Inbox(fetch) => self.storage(self.inboxes[fetch].0).halos[self.inboxes[fetch].1].values.raw(),
            Slot::Outbox => self.buffers.outbox.raw(),
            Slot::Saved => self.buffers.saved.raw(),
            Slot::Handover => self.buffers.handover.raw(),
            Slot::Zeros => self.buffers.zeros.raw(),
            Slot::Table(table) => lock(&self.schedule.tables[table].values).raw(),
        }));
        unsafe { task.run(self.views.region, &arrays, places, self.scalars) };
        for reduction in &task.reductions {
            let [total, handed] = [&mut self.buffers.partials, &mut self.buffers.handover]
                .map(|own| &mut own.bytes_mut()[range(reduction)]);
            unsafe { reduction.reducer.merge_bytes(total, handed) };
            handed.fill(0);
        }
    }

    /// One collective serves all the reductions that are ready.
    unsafe fn finish(&mut self, stage: &Stage) {
        let Code::Finish(reduction) = stage.code else { unreachable!("it is a finish") };
        if self.unmerged.iter().any(|(own, _)| own.number == reduction.number) {
            unsafe { self.merge() };
        }
        let results = [0, 1].map(|result| {
            let (access, point) = (&stage.accesses[result], &stage.bounds);
            let (holder, keeping) = self.held(access.store);
            let memory = holder.memory(keeping, true);
            memory.first.wrapping_offset(dot(access.footprint(point).lo, memory.strides))
        });
        let accumulator = &mut self.buffers.partials.bytes_mut()[range(&reduction)];
        unsafe { reduction.reducer.finish_one(accumulator.as_mut_ptr(), results) };
        accumulator.fill(0);
    }

    unsafe fn merge(&mut self) {
        let (reductions, partials) = (std::mem::take(&mut self.unmerged), self.buffers.partials.bytes_mut());
        let mut own = Vec::new();
        for (reduction, renumbering) in &reductions {
            let accumulator = &mut partials[range(reduction)];
            if let Some(renumbering) = renumbering {
                unsafe { (reduction.reducer.renumber)(accumulator.as_mut_ptr(), &|rank| renumbering.global(rank)) };
            }
            own.extend_from_slice(accumulator);
        }
        self.post.begin("in a reduction", ());
        self.post.traffic.reductions += 1;
        let all = self.post.all_reduce(own, |all, more| {
            let pairs = all.chunks_mut(ACCUMULATOR_BYTES).zip(more.chunks(ACCUMULATOR_BYTES));
            pairs.zip(&reductions).for_each(|((all, more), (own, _))| unsafe { own.reducer.merge_bytes(all, more) });
        });
        for ((reduction, _), merged) in reductions.iter().zip(all.chunks(ACCUMULATOR_BYTES)) {
            partials[range(reduction)].copy_from_slice(merged);
        }
    }
}

/// Where its accumulator lies among the others.
fn range(reduction: &Reduction) -> std::ops::Range<usize> {
    reduction.number * ACCUMULATOR_BYTES..(reduction.number + 1) * ACCUMULATOR_BYTES
}
