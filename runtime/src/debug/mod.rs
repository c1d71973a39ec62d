//! `FOEHN_DEBUG`. Both modes work on copies of the arrays, and find lines by running the steps one at a time.

mod compare;
mod copies;
mod replay;
mod trap;

use std::collections::BTreeSet;
use std::sync::Mutex;

pub(crate) use compare::Comparison;
pub(crate) use copies::Copies;
pub(crate) use trap::{note, trap_noted};

use crate::kernel::ScalarBytes;
use crate::link::{Known, RawArray, Region};
use crate::profile::{Activity, timed_as_one};
use crate::state::lock;
use crate::watch::{Check, Wishes, tell};

/// A region with its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Launch<'a> {
    pub region: &'static Region,
    pub arrays: &'a [RawArray],
    pub ints: &'a [isize],
    pub scalars: &'a ScalarBytes,
}

/// Does what is due before a launch. `None` if the code is to run as written.
///
/// # Safety
/// As for the launch.
#[cold]
pub(crate) unsafe fn before(launch: Launch) -> Option<()> {
    let (Some(check), Some(known)) = (Wishes::get().check, Known::find(launch.region.id.0)) else { return Some(()) };
    if launch.arrays.iter().any(|array| unsafe { array.part() }.is_some()) {
        warn_once(known, launch.region, "is not checked: its fields are spread over ranks");
        return Some(());
    }
    launch.arrays.iter().for_each(|array| unsafe { array.fetch(false) });
    timed_as_one(Activity::Debugging, || match check {
        Check::Compare => unsafe { Comparison::begin(launch, known) },
        Check::Nan => unsafe { trap::check(launch, known) },
    })
}

fn warn_once(known: &Known, region: &Region, what: &str) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let warning = format!("foehn: the region at {} {what}\n", known.start_of(region.id.1));
    if lock(&GIVEN).insert(warning.clone()) {
        tell(&warning);
    }
}

fn spelt(array: &str, index: &[usize]) -> String {
    match index {
        [] => format!("`{array}`"),
        [only] => format!("`{array}[{only}]`"),
        _ => format!("`{array}[{index:?}]`"),
    }
}

/// An element as the user would write it. Scratch within loops has leading axes that count their iterations.
fn element_name(known: &Known, region: &Region, array: usize, index: &copies::Index) -> String {
    let facts = &known.table(region)["arrays"][array];
    let (iterations, own) = index[..region.arrays[array].dims.len()].split_at(facts["added"].as_usize().unwrap_or(0));
    let name = spelt(facts["name"].as_str().unwrap_or_default(), own);
    if iterations.is_empty() { name } else { format!("{name} in iteration {iterations:?} of the loops around it") }
}
