//! The ranks that run a model together.

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, MutexGuard};

use super::post::{Post, Wire};
use crate::scalar::Scalar;
use crate::state::lock;

/// The ranks that run a model together. Every rank runs the same code, and stores only its part of each field.
///
/// ```
/// use foehn::{Cluster, ClusterError, Field1};
///
/// #[foehn::program]
/// fn total(heights: &Field1<f64>) -> f64 {
///     heights.sum()
/// }
///
/// Cluster::run(|cluster| {
///     let heights = cluster.blocks([100]).from_shape_fn(100, |i| i as f64);
///     assert_eq!(total(&heights), 4950.0);
///     Ok::<_, ClusterError>(())
/// })?;
/// # Ok::<(), ClusterError>(())
/// ```
#[derive(Clone)]
pub struct Cluster(Arc<Shared>);

struct Shared {
    rank: usize,
    size: usize,
    post: Mutex<Post>,
    #[cfg(feature = "mpi")]
    engine: Mutex<super::engine::Engine>,
}

/// Why a [`Cluster`] could not start.
///
/// ```
/// if let Err(error) = foehn::Cluster::run(|_| Ok::<_, foehn::ClusterError>(())) {
///     eprintln!("cannot start: {error}");
/// }
/// ```
#[derive(Debug)]
pub struct ClusterError(pub(super) String);

impl Display for ClusterError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for ClusterError {}

impl Cluster {
    /// Runs `work` on all the ranks that `mpirun` started, and starts and ends MPI unless you have started it. Without
    /// the feature `mpi` there is one rank.
    ///
    /// If there are several and `work` fails or panics on one, that rank prints its message and ends them all.
    pub fn run<T, E: From<ClusterError> + Display>(work: impl FnOnce(&Self) -> Result<T, E>) -> Result<T, E> {
        #[cfg(feature = "mpi")]
        return Self::run_on_world(work);
        #[cfg(not(feature = "mpi"))]
        work(&Self::unless_launched()?)
    }

    /// A launcher's copies of a program without MPI would each do all the work, and write the same files.
    #[cfg(not(feature = "mpi"))]
    fn unless_launched() -> Result<Self, ClusterError> {
        let copies = |name| std::env::var(name).ok()?.parse::<usize>().ok().filter(|&copies| copies > 1);
        match ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"].into_iter().find_map(copies) {
            Some(copies) => Err(ClusterError(format!("{copies} ranks were started: build with foehn's feature `mpi`"))),
            None => Ok(Self::alone()),
        }
    }

    /// One rank, without MPI. Its fields are ordinary ones.
    ///
    /// ```
    /// assert_eq!(foehn::Cluster::alone().size(), 1);
    /// ```
    pub fn alone() -> Self {
        Self::new(None, 0, 1)
    }

    pub(super) fn new(wire: Option<Box<dyn Wire>>, rank: usize, size: usize) -> Self {
        Self(Arc::new(Shared {
            rank,
            size,
            post: Mutex::new(Post::new(wire, rank, size)),
            #[cfg(feature = "mpi")]
            engine: Mutex::default(),
        }))
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Rank 0's `value`, on every rank. It returns only when all have called it.
    ///
    /// ```
    /// let cluster = foehn::Cluster::alone();
    /// let is_late = cluster.broadcast(std::time::Instant::now().elapsed().as_secs() > 3600);
    /// assert!(!is_late);
    /// ```
    pub fn broadcast<T: Scalar>(&self, value: T) -> T {
        let mut post = self.post();
        post.begin("in `broadcast`", T::NAME);
        post.combine(value, |first, _| first)
    }

    /// What this rank has sent since the last call of this. It is for foehn's own tests.
    #[doc(hidden)]
    #[cfg(feature = "mpi")]
    pub fn take_traffic(&self) -> super::Traffic {
        std::mem::take(&mut self.post().traffic)
    }

    pub(super) fn post(&self) -> MutexGuard<'_, Post> {
        lock(&self.0.post)
    }

    /// Only for one who holds the post.
    #[cfg(feature = "mpi")]
    pub(super) fn engine(&self) -> MutexGuard<'_, super::engine::Engine> {
        lock(&self.0.engine)
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Waits for the other ranks, so that one which has done something else is found out.
    pub(super) fn close(&self) {
        let mut post = self.post();
        post.begin("ending", ());
        post.meet();
        post.answer_queries();
        post.wire = None;
        // Schedules hold on to the cluster.
        #[cfg(feature = "mpi")]
        drop(std::mem::take(&mut *self.engine()));
    }
}
