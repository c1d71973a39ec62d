//! At the large sizes, the plans have balanced work for far more threads than this machine may have.

use foehn::testing::{Tuning, counted, tuned};

use crate::fusion::case;

/// Each workload's large size, and its count of steps.
const LARGE: [(&str, [usize; 3], usize); 7] = [
    ("hdiff", [256, 256, 160], 0),
    ("vadv", [256, 256, 160], 0),
    ("jacobi_2d", [2800, 2800, 1], 20),
    ("heat_3d", [200, 200, 200], 10),
    ("cavity_flow", [1001, 1001, 1], 14),
    ("fvtp2d", [79, 192, 192], 0),
    ("tra_adv", [75, 256, 256], 1),
];

#[test]
#[cfg_attr(debug_assertions, ignore = "takes minutes unless optimised")]
fn large_plans_keep_64_and_128_threads_busy() {
    for (name, sizes, count) in LARGE {
        let mut case = case(name, sizes, count);
        for threads in [64, 128] {
            let counts = tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || counted(|| case.call()));
            let busy = counts.work as f64 / counts.critical_work as f64 / threads as f64;
            assert!(busy > 0.8 && counts.declined == 0, "{name} keeps {busy:.2} of {threads} threads busy: {counts:?}");
        }
    }
}
