//! The only code that calls MPI.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::ThreadId;
use std::time::Duration;

use mpi::environment::{is_finalized, threading_support};
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};
use mpi::{Rank, Tag, Threading};

use super::post::Wire;
use super::{Cluster, ClusterError};

impl Cluster {
    pub(super) fn run_on_world<T, E: From<ClusterError> + Display>(
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if is_finalized() {
            let way_out = "MPI starts only once in a process, so do all the work in one `Cluster::run`";
            return Err(ClusterError(format!("MPI has been finalised: {way_out}")).into());
        }
        // It is `None` if the user has started MPI, and will end it.
        let _universe = mpi::initialize_with_threading(Threading::Serialized);
        Self::run_on(&SimpleCommunicator::world(), work)
    }

    /// As [`run`](Self::run), on the ranks of your own communicator. foehn's messages use a duplicate of it.
    ///
    /// ```
    /// use mpi::traits::Communicator;
    ///
    /// let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Serialized).unwrap();
    /// let halves = mpi::topology::Color::with_value(universe.world().rank() % 2);
    /// let half = universe.world().split_by_color(halves).unwrap();
    /// let size = foehn::Cluster::run_on(&half, |cluster| Ok::<_, foehn::ClusterError>(cluster.size()))?;
    /// assert_eq!(size, half.size() as usize);
    /// # Ok::<(), foehn::ClusterError>(())
    /// ```
    pub fn run_on<T, E: From<ClusterError> + Display>(
        communicator: &impl Communicator,
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let (rank, size) = (communicator.rank() as usize, communicator.size() as usize);
        let cluster = Self::new(Some(Box::new(Mpi::open(communicator)?)), rank, size);
        #[cfg(feature = "cuda")]
        crate::cuda::DEVICE_NUMBER
            .store(communicator.split_shared(0).rank() as usize, std::sync::atomic::Ordering::Relaxed);
        if size == 1 {
            let result = work(&cluster);
            cluster.close();
            return result;
        }
        let outcome = with_staggered_panics(rank, || work(&cluster).inspect(|_| cluster.close()));
        let message = match outcome {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => {
                std::thread::sleep(stagger(rank));
                format!("error on rank {rank} of {size}: {error:#}")
            }
            Err(_) => format!("rank {rank} of {size} panicked, so all ranks end"),
        };
        eprintln!("{message}");
        // The launcher may drop output that it has not passed on when the ranks end.
        std::thread::sleep(Duration::from_millis(20));
        communicator.abort(1)
    }
}

/// How long a rank that fails keeps silent. If all fail alike, the first has ended the others before they repeat it.
fn stagger(rank: usize) -> Duration {
    Duration::from_millis(if rank == 0 { 0 } else { 1000 + 200 * u64::from(rank.ilog2()) })
}

fn with_staggered_panics<R>(rank: usize, work: impl FnOnce() -> R) -> std::thread::Result<R> {
    let report = std::sync::Arc::new(std::panic::take_hook());
    let (later, first) = (report.clone(), std::sync::Once::new());
    std::panic::set_hook(Box::new(move |panic| {
        first.call_once(|| std::thread::sleep(stagger(rank)));
        later(panic);
    }));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    std::panic::set_hook(Box::new(move |panic| report(panic)));
    outcome
}

struct Mpi {
    communicator: SimpleCommunicator,
    /// The thread that may call MPI, unless any may.
    only_thread: Option<ThreadId>,
    sent: Vec<Transfer>,
    expected: Vec<Transfer>,
}

// SAFETY: the cluster's lock lets one thread in at a time, and `check_thread` turns away those that MPI does not allow.
unsafe impl Send for Mpi {}

/// A message on its way, and the memory that MPI is using for it.
struct Transfer {
    partner: usize,
    tag: u16,
    /// `None` when it is done.
    request: Option<Request<'static, [u8], StaticScope>>,
    bytes: Vec<u8>,
}

impl Transfer {
    fn is_done(&mut self) -> bool {
        self.request = self.request.take().and_then(|request| request.test().err());
        self.request.is_none()
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if !self.is_done() {
            std::mem::forget((self.request.take(), std::mem::take(&mut self.bytes)));
        }
    }
}

impl Mpi {
    fn open(communicator: &impl Communicator) -> Result<Self, ClusterError> {
        if communicator.test_inter() {
            return Err(ClusterError("this is an inter-communicator: `merge` it, or pass one of its sides".into()));
        }
        let threading = threading_support();
        if threading == Threading::Single && rayon::current_num_threads() > 1 {
            let way_out =
                "start it with `initialize_with_threading(Threading::Serialized)`, or set RAYON_NUM_THREADS=1";
            return Err(ClusterError(format!("MPI was started for a single thread: {way_out}")));
        }
        let only_thread = (threading < Threading::Serialized).then(|| std::thread::current().id());
        Ok(Self { communicator: communicator.duplicate(), only_thread, sent: Vec::new(), expected: Vec::new() })
    }

    fn check_thread(&self) {
        assert!(
            self.only_thread.is_none_or(|only| only == std::thread::current().id()),
            "MPI was started for calls from one thread, and this is another: start it with `Threading::Serialized`"
        );
    }
}

impl Wire for Mpi {
    fn send(&mut self, to: usize, tag: u16, bytes: Vec<u8>) {
        self.check_thread();
        // SAFETY: the transfer keeps the memory until the request is done.
        let memory = unsafe { std::slice::from_raw_parts(bytes.as_ptr(), bytes.len()) };
        let request =
            self.communicator.process_at_rank(to as Rank).immediate_send_with_tag(StaticScope, memory, tag.into());
        self.sent.push(Transfer { partner: to, tag, request: Some(request), bytes });
    }

    fn expect(&mut self, from: usize, tag: u16, length: usize) {
        self.check_thread();
        let mut bytes = vec![0; length];
        // SAFETY: as above, and nothing else looks at it meanwhile.
        let memory = unsafe { std::slice::from_raw_parts_mut(bytes.as_mut_ptr(), length) };
        let sender = self.communicator.process_at_rank(from as Rank);
        let request = sender.immediate_receive_into_with_tag(StaticScope, memory, tag.into());
        self.expected.push(Transfer { partner: from, tag, request: Some(request), bytes });
    }

    fn poll(&mut self, from: Option<usize>, tag: u16) -> Option<Vec<u8>> {
        self.check_thread();
        if let Some(at) = self.expected.iter().position(|own| (Some(own.partner), own.tag) == (from, tag)) {
            return self.expected[at].is_done().then(|| std::mem::take(&mut self.expected.remove(at).bytes));
        }
        let found = match from {
            Some(from) => {
                self.communicator.process_at_rank(from as Rank).immediate_matched_probe_with_tag(Tag::from(tag))
            }
            None => self.communicator.any_process().immediate_matched_probe_with_tag(Tag::from(tag)),
        };
        found.map(|found| mpi::point_to_point::MatchedReceiveVec::matched_receive_vec(found).0)
    }

    fn undelivered(&mut self) -> Option<usize> {
        self.check_thread();
        self.sent.retain_mut(|transfer| !transfer.is_done());
        self.sent.first().map(|transfer| transfer.partner)
    }
}
