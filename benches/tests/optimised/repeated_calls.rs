//! A second call finds its plan and its scratch memory ready.

use foehn::testing::{Counts, Tuning, counted, tuned};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};

use crate::allocations::allocated_by;

#[test]
fn a_repeated_call_makes_no_plan_and_allocates_no_array() {
    // Rayon allocates a job for each helper, and now and then a block of its queue.
    for (threads, most_bytes) in [(1, 0), (3, 2048)] {
        for workload in WORKLOADS {
            for layout in [Layout::File, Layout::Fortran, Layout::Tuned] {
                let at = format!("{}, {layout:?} layout, {threads} threads", workload.name);
                let mut case = Case::seeded(workload, [37, 41, 19], 3, layout);
                tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || {
                    let first = counted(|| case.call());
                    assert!(first.compiled > 0 && first.declined == 0, "{at}: {first:?}");

                    let mut second = Counts::default();
                    let bytes = allocated_by(|| second = counted(|| case.call()));
                    assert_eq!(second, Counts { plans: 0, ..first }, "{at}");
                    assert!(bytes <= most_bytes, "{at}: {bytes} bytes");
                });
            }
        }
    }
}
