//! The sums that a profile is made from.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Activity;
use super::trace::Event;
use crate::plan::Outline;
use crate::state::lock;
use crate::watch::Decline;

/// Some twenty megabytes of a trace. The sums go on after that.
pub const MOST_EVENTS: usize = 200_000;

/// Books that any thread can write to.
#[derive(Clone)]
pub struct Ledger(Arc<Mutex<Books>>);

#[derive(Clone)]
pub struct Books {
    pub opened: Instant,
    pub accounts: BTreeMap<u64, Account>,
    pub events: Vec<Event>,
    /// The most threads that a pool offered.
    pub threads: usize,
}

/// Of one program.
#[derive(Clone, Default)]
pub struct Account {
    /// That of [`Activity::Written`] counts the program's calls.
    pub activities: BTreeMap<Activity, Entry>,
    pub regions: BTreeMap<usize, Runs>,
}

/// Of one region.
#[derive(Clone, Default)]
pub struct Runs {
    pub compiled: usize,
    pub declined: BTreeMap<Decline, usize>,
    /// For each step of its table.
    pub steps: Vec<Entry>,
    /// The plan with the most work.
    pub outline: Option<Arc<Outline>>,
}

#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub calls: usize,
    pub time: Duration,
    pub bytes: f64,
    pub points: f64,
}

impl Entry {
    pub fn add(&mut self, time: Duration, bytes: f64) {
        (self.calls, self.time, self.bytes) = (self.calls + 1, self.time + time, self.bytes + bytes);
    }
}

impl Ledger {
    pub fn new() -> Self {
        let books = Books { opened: Instant::now(), accounts: BTreeMap::new(), events: Vec::new(), threads: 1 };
        Self(Arc::new(Mutex::new(books)))
    }

    pub fn books(&self) -> MutexGuard<'_, Books> {
        lock(&self.0)
    }
}

impl Books {
    pub fn account(&mut self, program: u64) -> &mut Account {
        self.accounts.entry(program).or_default()
    }

    pub fn note(&mut self, event: Event) {
        if self.events.len() < MOST_EVENTS {
            self.events.push(event);
        }
    }
}

impl Account {
    pub fn time(&self) -> Duration {
        let steps = self.regions.values().flat_map(|runs| &runs.steps);
        self.activities.values().chain(steps).map(|entry| entry.time).sum()
    }
}
