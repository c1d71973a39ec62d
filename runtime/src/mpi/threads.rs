//! Ranks as threads of one process, so that tests can try many clusters, and large ones, without starting MPI.

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use super::Cluster;
use super::post::Wire;
use crate::state::lock;

#[derive(Default)]
struct Letterbox {
    /// The sender, the tag and the message.
    letters: Mutex<VecDeque<(usize, u16, Vec<u8>)>>,
    bell: Condvar,
}

struct Town {
    letterboxes: Vec<Letterbox>,
    first_panic: Mutex<Option<Box<dyn Any + Send>>>,
}

struct Resident {
    town: Arc<Town>,
    rank: usize,
}

/// Runs `work` on `size` ranks, and gives what each returned. A panic ends them all, and is passed on.
pub fn ranks<R: Send>(size: usize, work: impl Fn(&Cluster) -> R + Sync) -> Vec<R> {
    let letterboxes = (0..size).map(|_| Letterbox::default()).collect();
    let town = Arc::new(Town { letterboxes, first_panic: Mutex::default() });
    let run = |rank: usize| {
        let cluster = Cluster::new(Some(Box::new(Resident { town: town.clone(), rank })), rank, size);
        let outcome = catch_unwind(AssertUnwindSafe(|| (work(&cluster), cluster.close()).0));
        let fail = |panic| {
            lock(&town.first_panic).get_or_insert(panic);
            town.letterboxes.iter().for_each(|letterbox| letterbox.bell.notify_one());
        };
        outcome.map_err(fail).ok()
    };
    let results: Option<Vec<R>> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..size).map(|rank| scope.spawn(move || run(rank))));
        threads.into_iter().map(|thread| thread.join().expect("its panics are caught")).collect()
    });
    results.unwrap_or_else(|| resume_unwind(lock(&town.first_panic).take().expect("a rank has panicked")))
}

impl Wire for Resident {
    fn send(&mut self, to: usize, tag: u16, message: Vec<u8>) {
        let Letterbox { letters, bell } = &self.town.letterboxes[to];
        lock(letters).push_back((self.rank, tag, message));
        bell.notify_one();
    }

    fn poll(&mut self, from: Option<usize>, tag: u16) -> Option<Vec<u8>> {
        if lock(&self.town.first_panic).is_some() {
            resume_unwind(Box::new("another rank has panicked"));
        }
        let Letterbox { letters, bell } = &self.town.letterboxes[self.rank];
        let mut letters = lock(letters);
        let found = letters.iter().position(|letter| from.is_none_or(|from| from == letter.0) && letter.1 == tag);
        if found.is_none() && from.is_some() {
            drop(bell.wait_timeout(letters, Duration::from_millis(200)));
            return None;
        }
        Some(letters.remove(found?)?.2)
    }
}
