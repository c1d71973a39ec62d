//! Calls that overlap in time share no scratch memory, and none waits for a helper that cannot come.

use foehn::program;
use foehn::testing::{Tuning, tuned};
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// Checks a program with temporaries that asks for helpers. Calls differ in their data, and often in their shape.
fn call(number: usize) {
    let twin = twin!(
        #[program(strict)]
        fn smooth(a: &mut ArrayRef2<f64>) {
            let (ny, nx) = a.dim();
            for _ in 0..4 {
                let old = a.to_owned();
                for j in 1..ny - 1 {
                    for i in 1..nx {
                        a[[j, i]] = 0.5 * (old[[j - 1, i]] + old[[j + 1, i - 1]]);
                    }
                }
            }
        }
    );
    let counts = twin.compare(&Data::new(number as u64, Layout::C), |smooth, data| {
        let mut a = data.field((60 + number % 3, 12));
        tuned(Tuning { threads: Some(3), ..Tuning::default() }, || smooth(&mut a));
        a
    });
    assert_eq!((counts.declined, counts.threads), (0, 3));
}

#[test]
fn from_many_threads_at_once() {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || (0..20).for_each(|number| call(20 * thread + number)));
        }
    });
}

#[test]
fn from_inside_a_busy_pool() {
    for threads in [1, 2, 5] {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..60).into_par_iter().with_max_len(1).for_each(call));
    }
}

#[test]
fn from_a_thread_that_is_ending() {
    struct LastWords;
    impl Drop for LastWords {
        fn drop(&mut self) {
            call(1);
        }
    }
    thread_local!(static LAST_WORDS: LastWords = const { LastWords });
    std::thread::spawn(|| LAST_WORDS.with(|_| call(0))).join().unwrap();
}

#[test]
fn on_views_that_interleave_in_one_buffer() {
    let twin = twin!(
        #[program(strict)]
        fn halve(a: &mut ArrayRef2<f64>) {
            for _ in 0..20 {
                for j in 0..a.nrows() {
                    for i in 0..a.ncols() {
                        a[[j, i]] *= 0.5;
                    }
                }
            }
        }
    );
    twin.check(|halve, data| {
        let mut whole = data.field((30, 42));
        let (mut even, mut odd) = whole.multi_slice_mut((s![.., ..;2], s![.., 1..;2]));
        rayon::join(|| halve(&mut even), || halve(&mut odd));
        whole
    });
}
