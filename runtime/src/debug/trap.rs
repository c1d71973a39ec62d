//! Stops at the first NaN or infinity that is stored, by a kernel or by code that runs as written.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::copies::{Index, Value, address, copy_all, indices};
use super::replay::{Observer, Point, Replay};
use super::{Copies, Launch, element_name, spelt};
use crate::bounds::DIMS;
use crate::link::{Kind, Known, Mode, RawArray, Step};
use crate::run::dispatch;
use crate::watch::{self, Check, Wishes};

thread_local! {
    /// The index that code as written is about to assign to, and its length.
    static NOTED: Cell<Option<(Index, usize)>> = const { Cell::new(None) };
}

pub fn note(index: &[usize]) {
    if watch::is_on() && Wishes::get().check == Some(Check::Nan) && index.len() <= DIMS {
        NOTED.set(Some((std::array::from_fn(|axis| index.get(axis).copied().unwrap_or(0)), index.len())));
    }
}

/// Panics if the element at the noted index is not finite.
///
/// # Safety
/// `raw` can be read, and the type of its elements has this name.
#[track_caller]
pub unsafe fn trap_noted(name: &str, raw: &RawArray, type_name: &str) {
    let is_inside = |(index, _): &(Index, usize)| index.iter().zip(raw.shape).all(|(&own, extent)| own < extent);
    let Some((index, rank)) = NOTED.take().filter(is_inside) else { return };
    let value = match type_name {
        "f64" => Value::Double(unsafe { address(raw, 8, &index).cast::<f64>().read() }),
        "f32" => Value::Single(unsafe { address(raw, 4, &index).cast::<f32>().read() }),
        _ => return,
    };
    if !value.is_finite() {
        let (name, place) = (spelt(name, &index[..rank]), std::panic::Location::caller());
        panic!("FOEHN_DEBUG=nan: {name} becomes {value} at {}:{}", place.file(), place.line());
    }
}

/// Panics if the launch would store one. `None` if it declines.
///
/// # Safety
/// As for the launch.
pub unsafe fn check(launch: Launch, known: &'static Known) -> Option<()> {
    // A step by itself cannot tell whether the region declines.
    unsafe { dispatch(launch.region, &mut Copies::of(launch).arrays, launch.ints, launch.scalars) }?;
    let mut trap = Trap { known, old: FxHashSet::default() };
    unsafe { Replay::run(launch, copy_all(launch.region, launch.arrays), &mut trap) }.map(drop)
}

struct Trap {
    known: &'static Known,
    /// The elements that are not finite before a step which may put them back, as one with an `if` does.
    old: FxHashSet<(usize, Index)>,
}

fn not_finite(replay: &Replay, array: usize, index: &Index) -> Option<Value> {
    replay.arrays[array].as_ref()?.get(&replay.launch.region.arrays[array], index).filter(|value| !value.is_finite())
}

impl Observer for Trap {
    fn before(&mut self, replay: &Replay, step: &Step) {
        let Step::Launch { accesses, .. } = step else { return };
        let is_read = |array| accesses.iter().any(|access| access.array == array && access.mode == Mode::Read);
        self.old.clear();
        replay.stored(step, |_, _, array, index| {
            if not_finite(replay, array, &index).is_some() && is_read(array) {
                self.old.insert((array, index));
            }
        });
    }

    fn after(&mut self, replay: &Replay, number: usize, step: &Step) {
        let region = replay.launch.region;
        let facts = self.known.table(region);
        // The scalars that loops carry often start as an infinity, and show only their last value.
        let is_array = |array: usize| {
            let own = &region.arrays[array];
            matches!(own.kind, Kind::Outer { .. }) || facts["arrays"][array]["added"] != own.dims.len()
        };
        replay.stored(step, |point, store, array, index| {
            let Some(value) = not_finite(replay, array, &index) else { return };
            if !is_array(array) || self.old.contains(&(array, index)) {
                return;
            }
            let kernel = &facts["steps"][number];
            let (line, name) =
                (self.known.line(&kernel["stores"][store]["at"]), element_name(self.known, region, array, &index));
            let mut message = format!("FOEHN_DEBUG=nan: {name} becomes {value} at {line}{}", line.quoted());
            message.extend(self.inherited(replay, step, point));
            for fused in kernel["fused"].members() {
                let line = self.known.line(&fused["at"]);
                message += &format!("\n  its kernel also computes `{}`, of {line}", fused["name"]);
            }
            if !kernel["fused"].is_empty()
                && !self.known.facts.built_for.is_some_and(|mode| mode.parse() == Ok(Check::Nan))
            {
                message += "\n  build with FOEHN_DEBUG=nan too, and these are stored and checked by themselves";
            }
            panic!("{message}");
        });
    }
}

impl Trap {
    /// A line that names an input near this point which was not finite already.
    fn inherited(&self, replay: &Replay, step: &Step, point: &Point) -> Option<String> {
        let Step::Launch { accesses, .. } = step else { return None };
        let is_written = |array| accesses.iter().any(|access| access.array == array && access.mode == Mode::Write);
        accesses.iter().filter(|access| access.mode != Mode::Write).find_map(|access| {
            let (array, (first, shape)) = (access.array, replay.footprint(access, point)?);
            let near = indices(shape).map(|offset| std::array::from_fn(|axis| first[axis].wrapping_add(offset[axis])));
            let mut earlier = near.filter(|&index| !is_written(array) || self.old.contains(&(array, index)));
            let (index, value) = earlier.find_map(|index| Some((index, not_finite(replay, array, &index)?)))?;
            let name = element_name(self.known, replay.launch.region, array, &index);
            Some(format!("\n  its input {name} was {value} already"))
        })
    }
}
