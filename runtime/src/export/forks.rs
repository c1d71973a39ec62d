//! Keeps programs working after `fork`, which Python's `multiprocessing` uses. The child has rayon's global pool but
//! none of its threads, so work that waits for them would never end.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::state::lock;

/// The forks that lie between the first call of an export and this process.
static FORKS: AtomicUsize = AtomicUsize::new(0);

pub fn with_live_threads<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    #[cfg(target_os = "linux")]
    {
        extern "C" fn in_child() {
            FORKS.fetch_add(1, Relaxed);
        }
        static WATCH: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only counts.
        WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    }
    match FORKS.load(Relaxed) {
        0 => work(),
        forks => pool_after(forks).install(work),
    }
}

/// It is leaked, since a later child could not end its threads.
fn pool_after(forks: usize) -> &'static ThreadPool {
    static POOL: Mutex<Option<(usize, &ThreadPool)>> = Mutex::new(None);
    let mut pool = lock(&POOL);
    pool.take_if(|&mut (own, _)| own != forks);
    let start = || ThreadPoolBuilder::new().build().unwrap_or_else(|error| panic!("cannot start threads: {error}"));
    pool.get_or_insert_with(|| (forks, Box::leak(Box::new(start())))).1
}
