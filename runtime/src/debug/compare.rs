//! Runs a region's kernels on copies, then its code as written on the arrays themselves, and compares the two.

use std::cell::Cell;

use ndarray::Array4;

use super::copies::{Index, Owned, copy_all, indices};
use super::replay::{Observer, Replay};
use super::{Copies, Launch, element_name, warn_once};
use crate::link::{Known, RawArray, Region, Step};
use crate::memory::Scratch;
use crate::run::dispatch;
use crate::watch::Decline;

pub struct Comparison {
    known: &'static Known,
    region: &'static Region,
    ints: Vec<isize>,
    scalars: (Scratch, usize),
    /// The arrays as they were, for a replay.
    initial: Vec<Owned>,
    compiled: Copies,
    /// What the code as written has given, with each array's number.
    plain: Vec<(usize, Owned)>,
    _running: Running,
}

thread_local! {
    /// On its way from the launch to the code as written.
    static BEGUN: Cell<Option<Box<Comparison>>> = const { Cell::new(None) };
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// While this lasts, the programs that the code calls run as written too.
struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        IS_RUNNING.set(false);
    }
}

impl Comparison {
    /// `None` if the code is to run as written, as it is whenever there is something to compare.
    ///
    /// # Safety
    /// As for the launch.
    pub(super) unsafe fn begin(launch: Launch, known: &'static Known) -> Option<()> {
        let Launch { region, arrays, ints, scalars } = launch;
        Decline::Compared.unless(!Self::is_running())?;
        if known.region(region.id.1)["fast_math"] == true {
            warn_once(known, region, "is not compared: `fast_math` lets its results differ");
            return Some(());
        }
        Decline::Aliased.unless(!crate::run::aliased(region, arrays, &region.written()))?;
        let (initial, compiled) = unsafe { (copy_all(region, arrays), Copies::of(launch)) };
        unsafe { dispatch(region, &mut compiled.arrays.clone(), ints, scalars) }?;
        let kept = Scratch::new(scalars.len());
        unsafe { kept.start().copy_from_nonoverlapping(scalars.as_ptr().cast(), scalars.len()) };
        let (ints, scalars, plain) = (ints.to_vec(), (kept, scalars.len()), Vec::new());
        BEGUN.set(Some(Box::new(Self { known, region, ints, scalars, initial, compiled, plain, _running: Running })));
        IS_RUNNING.set(true);
        Decline::Compared.give()
    }

    pub fn is_running() -> bool {
        IS_RUNNING.get()
    }

    pub fn resume() -> Option<Box<Self>> {
        BEGUN.try_with(Cell::take).ok()?
    }

    /// # Safety
    /// `raw` can be read, and is the region's array of this number.
    pub unsafe fn show(&mut self, array: usize, raw: &RawArray) {
        // The numbers are those of the CPU's table, and the GPU's has other temporaries.
        if array < self.initial.len() || !self.region.is_for_gpu {
            self.plain.push((array, unsafe { Owned::copy_of(raw, self.region.arrays[array].element) }));
        }
    }

    pub fn lost(&self, array: usize) {
        let name = &self.known.region(self.region.id.1)["arrays"][array]["name"];
        warn_once(self.known, self.region, &format!("may move `{name}`, which is therefore not compared"));
    }

    /// Panics if the two differ.
    pub fn finish(mut self) {
        let (known, region) = (self.known, self.region);
        let differs = |(array, plain): &(usize, Owned)| {
            self.compiled.held_by(*array).is_some_and(|own| differences(region, *array, plain, own).next().is_some())
        };
        if !self.plain.iter().any(differs) {
            return;
        }
        // SAFETY: these are the bytes and the arrays of a launch that has run.
        let scalars = unsafe { std::slice::from_raw_parts(self.scalars.0.start().cast(), self.scalars.1) };
        let (launch, mut writers) = (Launch { region, arrays: &[], ints: &self.ints, scalars }, Writers::default());
        let replay = unsafe { Replay::run(launch, std::mem::take(&mut self.initial), &mut writers) };

        let mut found = Vec::from_iter(self.plain.iter().filter_map(|&(array, ref plain)| {
            let whole = self.compiled.held_by(array);
            let compiled = whole.or_else(|| replay.as_ref()?.arrays[array].as_ref())?;
            // A temporary's other elements may be of no use, and so be left out.
            let all = differences(region, array, plain, compiled).map(|index| (writers.of(array, &index), index));
            let all = Vec::from_iter(all.filter(|(writer, _)| whole.is_some() || writer.is_some()));
            let &(writer, index) = all.iter().min_by_key(|(writer, _)| writer.map_or(usize::MAX, |own| own.turn))?;
            let [plain, compiled] = [plain, compiled].map(|own| own.get(&region.arrays[array], &index));
            let [plain, compiled] =
                [plain, compiled].map(|value| value.map_or("missing".into(), |own| own.to_string()));
            let (name, count) = (element_name(known, region, array, &index), all.len());
            let place = match writer {
                Some(Writer { step, store, .. }) => {
                    let line = known.line(&known.table(region)["steps"][step]["stores"][store]["at"]);
                    format!("at {line}{}", line.quoted())
                }
                None => format!("where no kernel of the region at {} writes", known.start_of(region.id.1)),
            };
            let text = format!(
                "{name} is {plain} as written and {compiled} compiled, the first of {count} in its array, {place}"
            );
            Some((writer.map_or(usize::MAX, |own| own.turn), text))
        }));
        found.sort();
        let found = Vec::from_iter(found.into_iter().map(|(_, text)| text));
        panic!("FOEHN_DEBUG=compare: {}", found.join("\n  later, "));
    }
}

fn differences<'a>(region: &'a Region, array: usize, a: &'a Owned, b: &'a Owned) -> impl Iterator<Item = Index> {
    indices(a.raw.shape).filter(move |index| {
        let [a, b] = [a, b].map(|own| own.get(&region.arrays[array], index));
        !a.zip(b).is_some_and(|(a, b)| a.agrees_with(b))
    })
}

#[derive(Clone, Copy)]
struct Writer {
    /// Counts the elements as they are stored.
    turn: usize,
    step: usize,
    store: usize,
}

/// The last store to each element.
#[derive(Default)]
struct Writers {
    turns: usize,
    arrays: Vec<Option<Array4<Option<Writer>>>>,
}

impl Writers {
    fn of(&self, array: usize, index: &Index) -> Option<Writer> {
        *self.arrays.get(array)?.as_ref()?.get(*index)?
    }
}

impl Observer for Writers {
    fn after(&mut self, replay: &Replay, number: usize, step: &Step) {
        self.arrays.resize(replay.arrays.len(), None);
        match *step {
            Step::Swap(a, b) => self.arrays.swap(a, b),
            Step::Declare { array, .. } => self.arrays[array] = None,
            _ => replay.stored(step, |_, store, array, index| {
                let Some(values) = &replay.arrays[array] else { return };
                self.turns += 1;
                let writers = self.arrays[array].get_or_insert_with(|| Array4::from_elem(values.raw.shape, None));
                writers[index] = Some(Writer { turn: self.turns, step: number, store });
            }),
        }
    }
}
