//! Measures the two limits of this machine: the speed of its memory, and that of its arithmetic.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use crate::machine::{CACHES, Isa};

const ROUNDS: usize = 3;
const MOST_BYTES: usize = 1 << 30;
/// Enough independent values to hide the wait for each.
const VALUES: usize = 96;

#[derive(Clone, Copy)]
pub struct Roofs {
    pub threads: usize,
    pub bytes_per_second: f64,
    /// Additions and multiplications of `f64`, not fused, since kernels do not fuse them.
    pub operations_per_second: f64,
}

impl Roofs {
    /// It takes about a tenth of a second.
    pub fn measure(threads: usize) -> Self {
        let half = (4 * CACHES.shared).min(MOST_BYTES / 2) / threads;
        // The C library's loops are optimised whatever this build's profile is.
        let [copying, reading] = best_rates(
            threads,
            || (vec![1_u8; half], vec![1_u8; half]),
            |(from, to), reads| {
                if reads == 1 {
                    assert!(black_box(&*from) == to)
                } else {
                    black_box(to).copy_from_slice(from)
                }
                2 * half
            },
        );
        let isa = Isa::widest(None);
        let [operations_per_second] = best_rates(
            threads,
            || [1.0; VALUES],
            |values, _| {
                let (start, mut done) = (Instant::now(), 0);
                while start.elapsed() < Duration::from_millis(3) {
                    done += compute_with(isa, values);
                }
                done
            },
        );
        Self { threads, bytes_per_second: copying.max(reading), operations_per_second }
    }
}

/// For each kind of `work`, the best rate at which all threads together get through what it counts.
fn best_rates<T, const KINDS: usize>(
    threads: usize,
    prepare: impl Fn() -> T + Sync,
    work: impl Fn(&mut T, usize) -> usize + Sync,
) -> [f64; KINDS] {
    let barrier = Barrier::new(threads);
    let rounds = || {
        let mut own = prepare();
        Vec::from_iter((0..ROUNDS * KINDS).map(|round| {
            barrier.wait();
            (Instant::now(), work(&mut own, round % KINDS), Instant::now())
        }))
    };
    let runs = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..threads).map(|_| scope.spawn(rounds)));
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().expect("measuring does not panic")))
    });
    let rate = |round: usize| {
        let all = runs.iter().map(|run| run[round]);
        let (start, done, end) = all.reduce(|a, b| (a.0.min(b.0), a.1 + b.1, a.2.max(b.2))).expect("there is a thread");
        done as f64 / (end - start).as_secs_f64()
    };
    std::array::from_fn(|kind| (0..ROUNDS).map(|round| rate(round * KINDS + kind)).fold(0.0, f64::max))
}

/// Gives the number of operations.
#[inline(always)]
fn compute(values: &mut [f64; VALUES]) -> usize {
    const TRIPS: usize = 1000;
    let (factor, term, mut own) = (black_box(0.5), black_box(1.0), *values);
    for _ in 0..TRIPS {
        own.iter_mut().for_each(|value| *value = *value * factor + term);
    }
    *values = black_box(own);
    2 * TRIPS * VALUES
}

#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
fn compute_with(isa: Isa, values: &mut [f64; VALUES]) -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512(values: &mut [f64; VALUES]) -> usize {
            compute(values)
        }
        #[target_feature(enable = "avx2")]
        fn avx2(values: &mut [f64; VALUES]) -> usize {
            compute(values)
        }
        // SAFETY: the instruction set is one that is available.
        match isa {
            Isa::Avx512 => return unsafe { avx512(values) },
            Isa::Avx2 => return unsafe { avx2(values) },
            Isa::Baseline => {}
        }
    }
    compute(values)
}
