//! Long chains of stages and calls become one pass.

use foehn::testing::{Tuning, counted, tuned};

use crate::fusion::case;

#[test]
fn transport_has_no_whole_temporary() {
    // With a count of 3, `fvtp2d` is monotone and has every option. Its damping is a pass of its own.
    for (name, count, passes) in [("tra_adv", 1, 1), ("fvtp2d", 0, 1), ("fvtp2d", 3, 2)] {
        for threads in [1, 2] {
            let mut case = case(name, [40, 32, 32], count);
            let counts = tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || counted(|| case.call()));
            assert_eq!((counts.declined, counts.whole_temporaries), (0, 0), "{name}: {counts:?}");
            assert_eq!((counts.segments, counts.threads), (passes, threads), "{name}: {counts:?}");
        }
    }
}

#[test]
fn graupel_is_one_pass_of_vectors() {
    let mut case = case("graupel", [20, 200, 1], 0);
    let counts = tuned(Tuning { threads: Some(2), ..Tuning::default() }, || counted(|| case.call()));
    assert_eq!((counts.declined, counts.whole_temporaries, counts.scalar_points), (0, 0, 0), "{counts:?}");
    assert_eq!((counts.segments, counts.threads), (1, 2), "{counts:?}");
}
