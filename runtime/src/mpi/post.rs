//! Messages between ranks, and the collectives that are made of them.
//!
//! Every rank must do the same things in the same order. Each keeps a hash of what it has done, which tags its
//! messages, so none is taken for another. A rank that waits for long asks its partner whether their hashes agree.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::time::{Duration, Instant};

use rustc_hash::FxBuildHasher;

use crate::profile::{Activity, timed};
use crate::scalar::Scalar;

/// The greatest tag that every MPI allows.
const QUERY_TAG: u16 = 32767;
/// MPI counts bytes in an `i32`.
const LONGEST_MESSAGE: usize = 1 << 30;
const FIRST_QUERY: Duration = Duration::from_secs(1);
/// The ranks meet once in so many operations, so that none forgets a hash which another may still ask about.
const REMEMBERED_STAMPS: usize = 4096;

/// A way to reach the other ranks. Messages with one sender and one tag arrive in order.
pub trait Wire: Send {
    /// Does not wait.
    fn send(&mut self, to: usize, tag: u16, message: Vec<u8>);
    /// Says that a message of this length is on its way, so that it can arrive while this rank computes.
    fn expect(&mut self, _from: usize, _tag: u16, _length: usize) {}
    /// The next message, if it comes at once or soon. `None` stands for any sender.
    fn poll(&mut self, from: Option<usize>, tag: u16) -> Option<Vec<u8>>;
    /// A rank that has yet to take a message.
    fn undelivered(&mut self) -> Option<usize> {
        None
    }
}

/// What one rank has sent for programs. Making their plans, and moving whole fields, are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Rounds in which it sent or received halos.
    pub exchanges: usize,
    pub messages: usize,
    pub bytes: usize,
    /// Collectives for reductions.
    pub reductions: usize,
    /// Points computed while halos were on their way, and after they had come.
    pub overlapped_points: usize,
    pub waiting_points: usize,
}

pub struct Post {
    /// `None` once the cluster has closed.
    pub wire: Option<Box<dyn Wire>>,
    pub rank: usize,
    pub size: usize,
    pub traffic: Traffic,
    /// The hash of all that this rank has done.
    history: u64,
    /// How many operations there have been, and what that hash was as the last ones began, the latest first.
    count: usize,
    stamps: VecDeque<u64>,
    doing: &'static str,
    numbers: u64,
}

impl Post {
    pub fn new(wire: Option<Box<dyn Wire>>, rank: usize, size: usize) -> Self {
        let (traffic, history, count, doing, numbers) = Default::default();
        Self { wire, rank, size, traffic, history, count, stamps: [history].into(), doing, numbers }
    }

    /// Records something that every rank must do alike, but for which none waits.
    pub fn note(&mut self, details: impl Hash) {
        self.history = FxBuildHasher.hash_one((self.history, details));
    }

    /// Begins an operation that may wait for other ranks, and whose `details` are the same on all.
    pub fn begin(&mut self, doing: &'static str, details: impl Hash) {
        self.note((doing, details));
        (self.count, self.doing) = (self.count + 1, doing);
        self.stamps.truncate(REMEMBERED_STAMPS);
        self.stamps.push_front(self.history);
        if self.count.is_multiple_of(REMEMBERED_STAMPS) {
            self.meet();
        }
    }

    /// Returns once all ranks have called it.
    pub fn meet(&mut self) {
        self.all_reduce(Vec::new(), |_, _| {});
    }

    /// One that has not been given before, and is the same on every rank.
    pub fn new_number(&mut self) -> u64 {
        self.numbers += 1;
        self.numbers
    }

    fn tag(&self) -> u16 {
        (self.stamps[0] % u64::from(QUERY_TAG)) as u16
    }

    fn wire(&mut self) -> &mut dyn Wire {
        &mut **self.wire.as_mut().expect("a distributed field is used after its `Cluster::run` has returned")
    }

    pub fn send(&mut self, to: usize, mut message: Vec<u8>) {
        let tag = self.tag();
        timed(Activity::Message, message.len(), || {
            while message.len() >= LONGEST_MESSAGE {
                let rest = message.split_off(LONGEST_MESSAGE);
                self.wire().send(to, tag, std::mem::replace(&mut message, rest));
            }
            self.wire().send(to, tag, message);
        });
    }

    /// Starts an exchange of halos, in which so many bytes are `expected` from each rank.
    pub fn exchange(&mut self, sent: BTreeMap<usize, Vec<u8>>, expected: &BTreeMap<usize, usize>) {
        let tag = self.tag();
        self.traffic.exchanges += usize::from(!sent.is_empty() || !expected.is_empty());
        expected.iter().for_each(|(&from, &length)| self.wire().expect(from, tag, length.min(LONGEST_MESSAGE)));
        for (to, message) in sent {
            self.traffic.messages += 1;
            self.traffic.bytes += message.len();
            self.send(to, message);
        }
    }

    pub fn receive(&mut self, from: usize) -> Vec<u8> {
        let tag = self.tag();
        let mut message = self.wait(|wire| wire.poll(Some(from), tag).ok_or(from));
        if message.len() == LONGEST_MESSAGE {
            message.extend(self.receive(from));
        }
        message
    }

    /// Waits until all that was sent has been taken. A message may not move while its sender is outside MPI.
    pub fn flush(&mut self) {
        if self.size > 1 {
            self.wait(|wire| wire.undelivered().map_or(Ok(()), Err));
        }
    }

    /// `attempt` gives the rank that it is waiting for.
    fn wait<R>(&mut self, mut attempt: impl FnMut(&mut dyn Wire) -> Result<R, usize>) -> R {
        let (start, mut next_query) = (Instant::now(), FIRST_QUERY);
        timed(Activity::Message, 0, || {
            loop {
                match attempt(self.wire()) {
                    Ok(result) => return result,
                    Err(_) if start.elapsed() < FIRST_QUERY => {}
                    Err(partner) => {
                        if start.elapsed() > next_query {
                            next_query *= 2;
                            let query = to_bytes(&[self.rank as u64, self.count as u64, self.stamps[0]]);
                            self.wire().send(partner, QUERY_TAG, query);
                        }
                        self.answer_queries();
                    }
                }
            }
        })
    }

    /// Among ranks that wait for each other in a circle, one has come at least as far as the one that asks it.
    pub fn answer_queries(&mut self) {
        while let Some(query) = self.wire().poll(None, QUERY_TAG) {
            let [other, count, stamp] = from_bytes::<u64>(&query)[..] else { unreachable!("`wait` wrote it") };
            let own = self.count.checked_sub(count as usize).and_then(|age| self.stamps.get(age));
            assert!(
                own.is_none_or(|&own| own == stamp),
                "ranks {other} and {} have not done the same things, which the second noticed while {}. Every rank must \
                 make the same calls to programs, `gather`, `local_mut` and the like, with the same fields, sizes and \
                 scalars. So move them out of any test of the rank, and `broadcast` a value that may differ",
                self.rank,
                self.doing,
            );
        }
    }

    /// Merges every rank's bytes in the order of the ranks, and gives all of them the result.
    pub fn all_reduce(&mut self, mut own: Vec<u8>, mut merge: impl FnMut(&mut Vec<u8>, &[u8])) -> Vec<u8> {
        // In a binomial tree, a rank's lowest bit leads to its parent, and the bits below that to its children.
        let (rank, size) = (self.rank, self.size);
        let bits = if rank == 0 { size.next_power_of_two().ilog2() } else { rank.trailing_zeros() };
        let children = || (0..bits).map(|bit| rank + (1 << bit)).filter(|&child| child < size);
        children().for_each(|child| merge(&mut own, &self.receive(child)));
        if rank > 0 {
            self.send(rank - (1 << bits), own);
            own = self.receive(rank - (1 << bits));
        }
        children().rev().for_each(|child| self.send(child, own.clone()));
        self.flush();
        own
    }

    /// Every rank's values, one rank after another.
    pub fn all_gather<T: Scalar>(&mut self, own: &[T]) -> Vec<T> {
        from_bytes(&self.all_reduce(to_bytes(own), |all, more| all.extend_from_slice(more)))
    }

    /// Combines one value of each rank.
    pub fn combine<T: Scalar>(&mut self, own: T, combine: impl Fn(T, T) -> T) -> T {
        let merge =
            |all: &mut Vec<u8>, more: &[u8]| *all = to_bytes(&[combine(from_bytes(all)[0], from_bytes(more)[0])]);
        from_bytes(&self.all_reduce(to_bytes(&[own]), merge))[0]
    }

    /// Sends a message to each of some ranks, which do not expect it. Gives those that came, in the order of the ranks.
    pub fn deliver(&mut self, messages: impl IntoIterator<Item = (usize, Vec<u8>)>) -> Vec<(usize, Vec<u8>)> {
        let messages = Vec::from_iter(messages);
        let pairs = Vec::from_iter(messages.iter().flat_map(|&(to, _)| [self.rank as u32, to as u32]));
        let pairs = self.all_gather(&pairs);
        messages.into_iter().for_each(|(to, message)| self.send(to, message));
        let rank = self.rank;
        let senders = pairs.chunks(2).filter(|pair| pair[1] as usize == rank).map(|pair| pair[0] as usize);
        let received = senders.map(|from| (from, self.receive(from))).collect();
        self.flush();
        received
    }
}

pub fn to_bytes<T: Scalar>(values: &[T]) -> Vec<u8> {
    // SAFETY: scalars have no padding.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast::<u8>(), size_of_val(values)) }.to_vec()
}

/// The bytes come from `to_bytes`, of the same type.
pub fn from_bytes<T: Scalar>(bytes: &[u8]) -> Vec<T> {
    // SAFETY: each chunk is the bytes of a `T`.
    bytes.chunks_exact(size_of::<T>()).map(|one| unsafe { one.as_ptr().cast::<T>().read_unaligned() }).collect()
}
