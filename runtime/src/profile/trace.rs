//! The timeline, in the JSON form of the Trace Event Format, which Perfetto opens.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jzon::object;

use super::ledger::MOST_EVENTS;
use super::{Activity, Books};
use crate::link::Known;

/// Each calling thread has this many tracks, for itself and its helpers.
const SEATS: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Event {
    program: u64,
    what: What,
    track: usize,
    start: Instant,
    time: Duration,
}

#[derive(Clone, Copy)]
pub enum What {
    /// With its bytes.
    Activity(Activity, usize),
    /// Of the region with this number.
    Lane(usize),
}

impl Event {
    /// For this thread, or for the helper in one of its seats.
    pub fn new(program: u64, what: What, seat: usize, start: Instant, time: Duration) -> Self {
        static CALLERS: AtomicUsize = AtomicUsize::new(1);
        thread_local! {
            static CALLER: usize = CALLERS.fetch_add(1, Relaxed);
        }
        Self { program, what, track: CALLER.with(|&caller| caller * SEATS + seat), start, time }
    }
}

pub fn trace(books: &Books) -> String {
    let process = std::process::id();
    let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
    let slice = |&Event { program, what, track, start, time }: &Event| {
        let known = Known::find(program);
        let (name, category, bytes) = match (what, known) {
            (What::Activity(Activity::Written, _), Some(known)) => (known.name().into(), "program", 0),
            (What::Activity(Activity::Launch, _), _) => ("region".into(), "region", 0),
            (What::Activity(activity, bytes), _) => (activity.label().into(), "activity", bytes),
            (What::Lane(region), Some(known)) => (format!("kernels of {}", known.start_of(region).short()), "lane", 0),
            (What::Lane(_), None) => ("kernels".into(), "lane", 0),
        };
        let (ts, dur) = (micros(start - books.opened), micros(time));
        let mut slice = object! { name: name, cat: category, ph: "X", ts: ts, dur: dur, pid: process, tid: track };
        if bytes > 0 {
            slice["args"] = object! { bytes: bytes };
        }
        slice
    };
    let track = |track: usize| {
        let name = match (track / SEATS, track % SEATS) {
            (caller, 0) => format!("caller {caller}"),
            (caller, seat) => format!("caller {caller}, helper {seat}"),
        };
        object! { name: "thread_name", ph: "M", pid: process, tid: track, args: { name: name } }
    };
    let tracks = BTreeSet::from_iter(books.events.iter().map(|event| event.track));
    let events = Vec::from_iter(tracks.into_iter().map(track).chain(books.events.iter().map(slice)));
    let is_complete = books.events.len() < MOST_EVENTS;
    object! { traceEvents: events, displayTimeUnit: "ns", otherData: { complete: is_complete } }.dump()
}
