//! Temporaries stay in windows, many time steps share a pass, and the work goes to vector kernels.

use foehn::program;
use foehn::testing::{Counts, Tuning, counted, tuned};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};
use ndarray::prelude::*;

#[program(strict)]
fn diffuse(t: &mut ArrayRef2<f64>, alpha: f64, steps: usize) {
    let (ny, nx) = t.dim();
    let mut lap = Array2::zeros((ny, nx));
    for _ in 0..steps {
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] - 4.0 * t[[j, i]];
            }
        }
        t.scaled_add(alpha, &lap);
    }
}

/// The thread count is fixed, so that the plan does not depend on the machine's.
fn on_threads(threads: usize, work: impl FnOnce()) -> Counts {
    let counts = tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || counted(work));
    assert_eq!((counts.compiled, counts.declined, counts.threads), (1, 0, threads), "{counts:?}");
    counts
}

pub fn case(name: &str, sizes: [usize; 3], steps: usize) -> Case {
    let workload = WORKLOADS.iter().find(|workload| workload.name == name).unwrap();
    Case::seeded(workload, sizes, steps, Layout::Tuned)
}

/// The scratch memory is checked too, since a window as large as the array would be whole in all but name.
#[track_caller]
fn assert_no_whole_temporary(counts: Counts, points: usize) {
    assert_eq!(counts.whole_temporaries, 0, "{counts:?}");
    assert!(counts.scratch_bytes < points * size_of::<f64>() / 2, "{counts:?}");
}

#[test]
fn hdiff_is_one_pass_with_no_whole_temporary() {
    let sizes = [128, 64, 32];
    for threads in [1, 2] {
        let mut case = case("hdiff", sizes, 0);
        let counts = on_threads(threads, || case.call());
        assert_no_whole_temporary(counts, sizes.iter().product());
        assert_eq!(counts.segments, 1);
    }
}

#[test]
fn diffuse_has_no_whole_temporary() {
    for (threads, steps) in [(1, 1), (2, 1), (1, 10), (2, 10)] {
        let mut t = Array2::ones((600, 500));
        assert_no_whole_temporary(on_threads(threads, || diffuse(&mut t, 0.1, steps)), t.len());
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes minutes unless optimised")]
fn a_long_diffusion_on_a_large_grid_has_no_whole_temporary() {
    for threads in [1, 2] {
        let mut t = Array2::ones((2000, 2000));
        let counts = on_threads(threads, || diffuse(&mut t, 0.1, 1000));
        assert_no_whole_temporary(counts, t.len());
        assert!(counts.segments < 1000 / 4, "{counts:?}");
    }
}

#[test]
fn time_steps_share_passes() {
    const STEPS: usize = 12;
    for threads in [1, 2] {
        let mut t = Array2::ones((300, 200));
        assert!(on_threads(threads, || diffuse(&mut t, 0.1, STEPS)).segments < STEPS);
        for (name, sizes) in [("jacobi_2d", [300, 200, 1]), ("heat_3d", [100, 20, 20])] {
            let mut case = case(name, sizes, STEPS);
            let counts = on_threads(threads, || case.call());
            assert!(counts.segments < STEPS, "{name}: {counts:?}");
        }
    }
}

#[test]
fn nearly_all_points_go_to_vector_kernels_in_any_layout() {
    for workload in WORKLOADS {
        for layout in [Layout::File, Layout::Fortran, Layout::Tuned] {
            let mut case = Case::seeded(workload, [67, 61, 35], 2, layout);
            let counts = on_threads(1, || case.call());
            assert!(counts.vector_points > 10 * counts.scalar_points, "{}, {layout:?}: {counts:?}", workload.name);
        }
    }
}
