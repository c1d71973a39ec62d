//! Column physics: costly branches, scans with much to carry, and loops whose trips differ from lane to lane.

mod branches;
mod exits;
mod overhangs;
mod panics;
#[path = "../planner/plans.rs"]
mod plans;
mod scans;
mod whiles;

use foehn::testing::{Isa, Tuning, tuned};
use foehn_tests::{Bits, Data, Layout, Twin};

/// Compares under random plans, and then on each instruction set, where every point of a plane must be in a vector.
#[track_caller]
fn check<F: Copy, B: Bits>(twin: Twin<F>, call: impl Fn(F, &mut Data, [usize; 2]) -> B) {
    plans::any_plan(twin, |version, data, shape, _| call(version, data, shape));
    for isa in Isa::available() {
        let counts = tuned(Tuning { isa: Some(isa), ..Tuning::default() }, || {
            twin.compare(&Data::new(3, Layout::C), |version, data| call(version, data, [19, 83]))
        });
        assert_eq!((counts.compiled, counts.declined), (1, 0), "{isa:?}: {counts:?}");
        // A reduction has one scalar point for its result.
        assert!(counts.scalar_points <= 1, "{isa:?}: {counts:?}");
    }
}

type Planar = fn(&ndarray::ArrayRef2<f64>, &mut ndarray::ArrayRef2<f64>);

/// Checks a function of one input and one output. The input has patches, so that whole chunks take one branch.
#[track_caller]
fn check_planar(twin: Twin<Planar>) {
    check(twin, |program, data, shape| {
        let (mut a, mut out) = (data.field(shape), data.field(shape));
        a.indexed_iter_mut().for_each(|((k, i), x)| *x = [*x, x.abs(), -x.abs(), 0.0][(k + i / 20) % 4]);
        program(&a, &mut out);
        out
    });
}

/// A test for each body, which runs at every `k` and `i` of `a` and `out`.
macro_rules! at_each_point {
    ($a:ident, $out:ident, $k:ident, $i:ident; $($name:ident $body:block)*) => {$(
        #[test]
        fn $name() {
            crate::check_planar(foehn_tests::twin!(
                #[foehn::program(strict)]
                fn run($a: &ndarray::ArrayRef2<f64>, $out: &mut ndarray::ArrayRef2<f64>) {
                    let (levels, cells) = $a.dim();
                    for $k in 0..levels {
                        for $i in 0..cells $body
                    }
                }
            ));
        }
    )*};
}
use at_each_point;
