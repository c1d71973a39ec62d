//! Shares a plan's phases between the calling thread and helpers from the current rayon pool.
//!
//! Entering the pool costs more than a small call, so the caller works too, and helpers stay a moment for the next
//! call. Lanes are claimed, each thread's own first, so a helper that is slow or never comes costs only time.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::plan::{Phase, Tree};

/// How long a helper waits for the next call.
const LINGER: Duration = Duration::from_micros(200);
/// How long it serves one call after another before it returns to rayon, which may have been waiting for it.
const SHIFT: Duration = Duration::from_millis(20);

/// Keeps a value off the cache lines of its neighbours.
#[derive(Default)]
#[repr(align(128))]
struct Alone<T>(T);

#[derive(Default)]
struct Seat {
    /// Whether a helper has been spawned for this seat, and has not left.
    taken: AtomicBool,
    /// Whether that helper may be looking at the job.
    busy: AtomicBool,
    /// The turn after the last of this seat's lanes to be claimed. Turns are numbered across phases and calls.
    claimed: AtomicU64,
}

#[derive(Default)]
struct Notice {
    job: AtomicPtr<Job<'static>>,
    calls: AtomicU64,
}

#[derive(Default)]
struct Board {
    notice: Alone<Notice>,
    /// Lanes finished, over all calls.
    finished: Alone<AtomicU64>,
    seats: Vec<Alone<Seat>>,
}

/// Runs a lane of a phase, on the thread with that seat.
type Work<'a> = dyn Fn(&Phase, usize, usize) + Sync + 'a;

struct Job<'a> {
    threads: usize,
    phases: &'a [Tree<Phase>],
    work: &'a Work<'a>,
    start: Progress,
    failed: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    turns: u64,
    lanes: u64,
}

#[derive(Default)]
pub struct Team {
    board: Arc<Board>,
    progress: Progress,
}

impl Team {
    /// Calls `work` once for each lane of each phase, finishing a phase before the next starts. Passes on a panic.
    pub fn run(&mut self, threads: usize, phases: &[Tree<Phase>], work: &Work) {
        if threads == 1 {
            return Tree::replay(phases, &mut |phase| (0..phase.lanes()).for_each(|lane| work(phase, lane, 0)));
        }
        if self.board.seats.len() < threads {
            let seats = (0..threads).map(|_| Alone::default()).collect();
            *self = Self { board: Arc::new(Board { seats, ..Board::default() }), progress: Progress::default() };
        }
        let board = &self.board;
        let job = Job { threads, phases, work, start: self.progress, failed: false.into(), panic: Mutex::new(None) };
        board.notice.0.job.store(std::ptr::from_ref(&job).cast_mut().cast(), SeqCst);
        board.notice.0.calls.fetch_add(1, SeqCst);
        for (number, seat) in board.seats[..threads].iter().enumerate().skip(1) {
            if !seat.0.taken.load(SeqCst) && !seat.0.taken.swap(true, SeqCst) {
                let board = Arc::clone(board);
                rayon::spawn(move || board.help(number));
            }
        }
        self.progress = board.work(&job, 0);
        board.notice.0.job.store(std::ptr::null_mut(), SeqCst);
        wait(|| board.seats.iter().all(|seat| !seat.0.busy.load(SeqCst)));
        if let Some(panic) = job.panic.into_inner().expect("nothing panics under this lock") {
            resume_unwind(panic);
        }
    }
}

impl Board {
    fn help(self: Arc<Self>, number: usize) {
        let (seat, notice) = (&self.seats[number].0, &self.notice.0);
        let arrived = Instant::now();
        let served = loop {
            let served = notice.calls.load(SeqCst);
            seat.busy.store(true, SeqCst);
            // SAFETY: the caller withdraws the job, and then waits until no seat is busy, before the job goes away.
            if let Some(job) = unsafe { notice.job.load(SeqCst).as_ref() }.filter(|job| number < job.threads) {
                self.work(job, number);
            }
            seat.busy.store(false, SeqCst);
            if arrived.elapsed() > SHIFT || !self.linger(served) {
                break served;
            }
        };
        seat.taken.store(false, SeqCst);
        // A call that began just now may have found the seat still taken.
        if notice.calls.load(SeqCst) != served && !seat.taken.swap(true, SeqCst) {
            rayon::spawn(move || self.help(number));
        }
    }

    /// Whether another call came soon, and before any other work for the pool.
    fn linger(&self, served: u64) -> bool {
        let since = Instant::now();
        loop {
            for _ in 0..64 {
                if self.notice.0.calls.load(Acquire) != served {
                    return true;
                }
                std::hint::spin_loop();
            }
            if since.elapsed() > LINGER || rayon::yield_now() == Some(rayon::Yield::Executed) {
                return false;
            }
        }
    }

    fn work(&self, job: &Job, number: usize) -> Progress {
        let mut progress = job.start;
        Tree::replay(job.phases, &mut |phase| {
            let (first_turn, each) = (progress.turns, phase.lanes().div_ceil(job.threads));
            progress.turns += each as u64;
            progress.lanes += phase.lanes() as u64;
            let empty = |seat: usize| {
                let end = first_turn + phase.lanes().saturating_sub(seat * each).min(each) as u64;
                let next = |claimed: u64| Some(claimed.max(first_turn) + 1).filter(|&next| next <= end);
                let mut finished = 0;
                while let Ok(claimed) = self.seats[seat].0.claimed.fetch_update(Relaxed, Relaxed, next) {
                    job.run(phase, seat * each + claimed.saturating_sub(first_turn) as usize, number);
                    finished += 1;
                }
                if finished > 0 {
                    self.finished.0.fetch_add(finished, Release);
                }
            };
            let done = || self.finished.0.load(Acquire) >= progress.lanes;
            empty(number);
            // A lane's data is in its owner's cache, so the owner gets a moment to claim it.
            if !(0..32).any(|_| (done(), std::hint::spin_loop()).0) {
                (1..job.threads).for_each(|step| empty((number + step) % job.threads));
                wait(done);
            }
        });
        progress
    }
}

impl Job<'_> {
    fn run(&self, phase: &Phase, lane: usize, seat: usize) {
        if !self.failed.load(Relaxed)
            && let Err(panic) = catch_unwind(AssertUnwindSafe(|| (self.work)(phase, lane, seat)))
            && !self.failed.swap(true, Relaxed)
        {
            *self.panic.lock().expect("nothing panics under this lock") = Some(panic);
        }
    }
}

/// Spins, since phases can be microseconds apart; then yields, since the awaited thread may need this core.
fn wait(done: impl Fn() -> bool) {
    let mut spins = 0;
    while !done() {
        if spins < 1000 {
            spins += 1;
            std::hint::spin_loop();
        } else {
            std::thread::yield_now();
        }
    }
}
