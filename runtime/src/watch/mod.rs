//! Where generated code reports to the profiler and the debugger. While neither is on, a report is one relaxed load.

mod decline;
mod wishes;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use decline::Decline;
pub use decline::unmet;
pub(crate) use wishes::{Check, Wishes, tell};

use crate::debug::Comparison;
use crate::link::{Facts, Known, Leaf, RawArray, RegionId, Typed, Unknown};
use crate::profile::{self, Activity, Timer};

/// The calls of `explain` that are under way, and the environment until it turns out to ask for nothing.
static WATCHERS: AtomicUsize = AtomicUsize::new(1);

#[inline(always)]
pub(crate) fn is_on() -> bool {
    WATCHERS.load(Relaxed) != 0
}

pub(crate) struct Watcher(());

impl Watcher {
    pub fn new() -> Self {
        WATCHERS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        WATCHERS.fetch_sub(1, Relaxed);
    }
}

/// A call of a program, which ends when this is dropped.
pub struct Call(#[expect(dead_code, reason = "it is kept for its `Drop`")] Option<Timer>);

#[inline(always)]
pub fn enter(facts: &'static Facts) -> Call {
    #[cold]
    fn enter(facts: &'static Facts) -> Option<Timer> {
        // A bad variable is reported by the first call.
        Wishes::get();
        Known::add(facts);
        Timer::start(Some(facts.id), Activity::Written, 0)
    }
    Call(if is_on() { enter(facts) } else { None })
}

/// The code of a region, while it runs as written.
pub struct Written(Option<Box<Comparison>>);

#[inline(always)]
pub fn as_written(region: RegionId) -> Written {
    #[cold]
    fn as_written(region: RegionId) -> Option<Box<Comparison>> {
        let why = Decline::take();
        if why != Decline::Compared {
            profile::declined(region, why);
        }
        Comparison::resume()
    }
    Written(if is_on() { as_written(region) } else { None })
}

/// A leaf that may be an array.
pub trait Shown {
    fn raw(self) -> Option<RawArray>;
}

impl<T, R> Shown for Typed<T, R> {
    #[inline]
    fn raw(self) -> Option<RawArray> {
        Some(self.0)
    }
}

impl Shown for Unknown {
    fn raw(self) -> Option<RawArray> {
        None
    }
}

/// Generated code shows what it has computed, each array under its number in the region's table.
impl Written {
    #[inline(always)]
    pub fn compares(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn array(&mut self, number: usize, leaf: impl Shown) {
        self.show(number, leaf.raw());
    }

    #[inline]
    pub fn scalar<T>(&mut self, number: usize, leaf: Leaf<*const T>) {
        self.show(number, Some(RawArray::new(leaf.0, &[], &[])));
    }

    #[cold]
    fn show(&mut self, number: usize, raw: Option<RawArray>) {
        if let (Some(comparison), Some(raw)) = (&mut self.0, raw) {
            // SAFETY: the variable has just been borrowed, and the kernels have accepted its type.
            unsafe { comparison.show(number, &raw) }
        }
    }

    /// The code may have moved this array away.
    #[cold]
    pub fn lost(&mut self, number: usize) {
        self.0.iter().for_each(|comparison| comparison.lost(number));
    }

    #[cold]
    pub fn finish(&mut self) {
        self.0.take().into_iter().for_each(|comparison| comparison.finish());
    }
}
