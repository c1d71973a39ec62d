//! Times the kernels of one launch. They take turns, a few planes at a time and on several threads, so each kernel call
//! is timed, and a kernel's share of the launch is its mean over the threads.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::trace::{Event, What};
use super::{Activity, Timer};
use crate::link::RegionId;
use crate::plan::{Job, Outline};
use crate::state::lock;

pub struct Stopwatch<'a> {
    outline: &'a Arc<Outline>,
    start: Instant,
    seats: Vec<Mutex<Seat>>,
}

#[repr(align(128))]
struct Seat {
    /// For each job.
    times: Vec<Duration>,
    lanes: Vec<(Instant, Duration)>,
}

impl<'a> Stopwatch<'a> {
    pub fn start(outline: &'a Arc<Outline>, threads: usize) -> Self {
        let seat = |_| Mutex::new(Seat { times: vec![Duration::ZERO; outline.loads.len()], lanes: Vec::new() });
        Self { outline, seats: (0..threads).map(seat).collect(), start: Instant::now() }
    }

    /// `run` runs a lane, and calls its argument after each call of a kernel.
    pub fn lane(&self, seat: usize, run: impl FnOnce(&mut dyn FnMut(Job))) {
        let mut seat = lock(&self.seats[seat]);
        let start = Instant::now();
        let mut last = start;
        run(&mut |job| {
            let now = Instant::now();
            seat.times[job.0] += now - std::mem::replace(&mut last, now);
        });
        if seat.lanes.len() < super::ledger::MOST_EVENTS {
            seat.lanes.push((start, last - start));
        }
    }

    pub fn book(self) {
        let RegionId(program, region) = self.outline.region;
        let (whole, Some(ledger)) = (self.start.elapsed(), super::ledger()) else { return };
        let seats = self.seats.into_iter().map(|seat| seat.into_inner().unwrap_or_else(PoisonError::into_inner));
        let seats = Vec::from_iter(seats);
        let mut books = ledger.books();
        books.threads = books.threads.max(rayon::current_num_threads());
        for (number, seat) in seats.iter().enumerate() {
            for &(start, time) in &seat.lanes {
                books.note(Event::new(program, What::Lane(region), number, start, time));
            }
        }
        let account = books.account(program);
        let runs = account.regions.entry(region).or_default();
        if runs.outline.as_ref().is_none_or(|known| known.points() <= self.outline.points()) {
            runs.outline = Some(self.outline.clone());
        }
        let mut idle = whole;
        for (job, load) in self.outline.loads.iter().enumerate() {
            let time = seats.iter().map(|seat| seat.times[job]).sum::<Duration>() / seats.len() as u32;
            let entry = match Job(job) {
                _ if load.points == 0.0 && time.is_zero() => continue,
                Job::PACKING => account.activities.entry(Activity::Packing).or_default(),
                Job::FILLING => account.activities.entry(Activity::Filling).or_default(),
                job => {
                    runs.steps.resize(runs.steps.len().max(job.step() + 1), Default::default());
                    &mut runs.steps[job.step()]
                }
            };
            entry.add(time, load.bytes);
            entry.points += load.points;
            idle = idle.saturating_sub(time);
        }
        if seats.len() > 1 {
            account.activities.entry(Activity::Waiting).or_default().add(std::mem::take(&mut idle), 0.0);
        }
        Timer::exclude(whole - idle);
    }
}
