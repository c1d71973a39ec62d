//! Books where the time of a run goes.
//!
//! Each thread has a stack of timers, and the time of an inner one is taken from the outer. So no moment is booked
//! twice, and a program's entries add up to the time of its calls.

mod lanes;
mod ledger;
mod roofs;
mod rows;
mod trace;

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

pub(crate) use lanes::Stopwatch;
pub(crate) use ledger::{Account, Books, Ledger, Runs};
pub(crate) use roofs::Roofs;
pub(crate) use rows::{Row, table};
pub(crate) use trace::trace;

use crate::link::RegionId;
use crate::state::with_value;
use crate::watch::{self, Decline, Watcher, Wishes};

/// What time is spent on, besides kernels on this processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(dead_code, reason = "only the back ends behind features book some of them")]
pub(crate) enum Activity {
    /// Kernels on the GPU, until they have finished.
    Gpu,
    /// A program's own statements.
    Written,
    /// Copies to and from the caller's arrays.
    Packing,
    /// Copies of temporaries' initial values, and between their windows.
    Filling,
    /// The share of the threads that had no lane to run.
    Waiting,
    /// Finding a region's plan and starting it.
    Launch,
    /// Making a plan, or compiling for the GPU.
    Planning,
    /// A copy from the host to the GPU.
    Upload,
    /// A copy from the GPU to the host.
    Download,
    /// Sending to other ranks, or waiting for them.
    Message,
    Tuning,
    Debugging,
}

impl Activity {
    fn label(self) -> &'static str {
        match self {
            Self::Gpu => "kernels on the GPU",
            Self::Written => "as written",
            Self::Packing => "packing",
            Self::Filling => "fills and carries",
            Self::Waiting => "threads waiting",
            Self::Launch => "launching",
            Self::Planning => "planning",
            Self::Upload => "transfers to the GPU",
            Self::Download => "transfers from the GPU",
            Self::Message => "messages",
            Self::Tuning => "tuning",
            Self::Debugging => "debugging",
        }
    }
}

/// The account of what happens in no program.
pub(crate) const OUTSIDE: u64 = 0;

struct Frame {
    ledger: Ledger,
    program: u64,
    activity: Activity,
    bytes: usize,
    start: Instant,
    /// What has been booked to others since.
    inner: Duration,
}

thread_local! {
    static FRAMES: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
    /// It takes the place of the environment's.
    static OWN: Cell<Option<Ledger>> = const { Cell::new(None) };
    static PAUSED: Cell<bool> = const { Cell::new(false) };
}

#[cold]
fn ledger() -> Option<Ledger> {
    let own = OWN.try_with(|own| {
        let ledger = own.take();
        own.set(ledger.clone());
        ledger
    });
    own.ok()?.or_else(|| Wishes::get().ledger.clone()).filter(|_| !PAUSED.get())
}

/// Work that goes on in the background must be waited for within [`timed`] if this holds.
#[inline]
pub(crate) fn is_on() -> bool {
    watch::is_on() && ledger().is_some()
}

/// Books `work`, and the bytes that it moves, to the program that this thread is in. Calls may nest, and then the inner
/// time is taken from the outer.
#[inline]
pub(crate) fn timed<R>(activity: Activity, bytes: usize, work: impl FnOnce() -> R) -> R {
    let _timer = if watch::is_on() { Timer::start(None, activity, bytes) } else { None };
    work()
}

/// Books `work` as a whole, and nothing within it.
pub(crate) fn timed_as_one<R>(activity: Activity, work: impl FnOnce() -> R) -> R {
    timed(activity, 0, || with_value(&PAUSED, true, work))
}

/// Runs `work` with this thread's bookings going to `ledger`.
pub(crate) fn into<R>(ledger: &Ledger, work: impl FnOnce() -> R) -> R {
    let _watcher = Watcher::new();
    with_value(&OWN, Some(ledger.clone()), work)
}

pub(crate) fn declined(RegionId(program, region): RegionId, why: Decline) {
    if let Some(ledger) = ledger() {
        *ledger.books().account(program).regions.entry(region).or_default().declined.entry(why).or_default() += 1;
    }
}

pub(crate) fn compiled(RegionId(program, region): RegionId) {
    if let Some(ledger) = ledger() {
        ledger.books().account(program).regions.entry(region).or_default().compiled += 1;
    }
}

/// Books the time until it is dropped, which is on the same thread.
pub(crate) struct Timer(());

impl Timer {
    /// Without a `program`, the time goes to that of the timer around this one.
    #[cold]
    pub fn start(program: Option<u64>, activity: Activity, bytes: usize) -> Option<Self> {
        let ledger = ledger()?;
        let push = |frames: &RefCell<Vec<Frame>>| {
            let mut frames = frames.borrow_mut();
            let program = program.or(frames.last().map(|outer| outer.program)).unwrap_or(OUTSIDE);
            frames.push(Frame { ledger, program, activity, bytes, start: Instant::now(), inner: Duration::ZERO });
            Self(())
        };
        FRAMES.try_with(push).ok()
    }

    /// Takes `time`, which has been booked elsewhere, from the innermost timer.
    fn exclude(time: Duration) {
        FRAMES.with_borrow_mut(|frames| frames.last_mut().into_iter().for_each(|frame| frame.inner += time));
    }
}

impl Drop for Timer {
    #[cold]
    fn drop(&mut self) {
        let Some(Frame { ledger, program, activity, bytes, start, inner }) = FRAMES.with_borrow_mut(Vec::pop) else {
            return;
        };
        let (mut books, time) = (ledger.books(), start.elapsed());
        books.account(program).activities.entry(activity).or_default().add(time.saturating_sub(inner), bytes as f64);
        books.note(trace::Event::new(program, trace::What::Activity(activity, bytes), 0, start, time));
        Self::exclude(time);
    }
}
