//! How many launches a program takes.

use std::mem;

use foehn::{Field2, Field3, Target, on, program};
use ndarray::prelude::*;

use crate::{on_gpu, ripples, smooth};

#[program(strict)]
fn periodic(t: &mut Field2<f64>, steps: usize) {
    let (ny, nx) = t.dim();
    let mut next = Field2::zeros((ny, nx));
    for _ in 0..steps {
        for j in 0..ny {
            for i in 0..nx {
                next[[j, i]] = 0.3 * (t[[(j + 1) % ny, i]] + t[[j, (i + nx - 1) % nx]] + t[[(j + ny - 1) % ny, i]]);
            }
        }
        mem::swap(t, &mut next);
    }
}

#[test]
fn the_edges_share_a_launch_with_the_interior_and_a_long_loop_is_a_graph() {
    let [mut t, mut expected] = [(); 2].map(|()| ripples((9, 12)));
    on(Target::Plain, || periodic(&mut expected, 400));
    let counts = on_gpu(|| periodic(&mut t, 400));
    assert!(counts.launches == 400 && counts.graphs >= 5, "{counts:?}");
    assert_eq!(t, expected);
}

#[test]
fn a_repeated_call_is_a_graph_only_while_its_scalars_stay() {
    #[program(strict)]
    fn thrice(t: &mut Field2<f64>, alpha: f64) {
        for _ in 0..3 {
            smooth(t, alpha);
        }
    }
    let [mut t, mut expected] = [(); 2].map(|()| ripples((11, 8)));
    let alphas = [0.1, 0.1, 0.0, -0.0, 0.1, 0.2];
    on(Target::Plain, || alphas.into_iter().for_each(|alpha| thrice(&mut expected, alpha)));
    let graphs = alphas.map(|alpha| on_gpu(|| thrice(&mut t, alpha)).graphs);
    // Another test may move the scratch in between.
    assert!(graphs[1] + graphs[4] > 0 && [0, 2, 3, 5].iter().all(|&call| graphs[call] == 0), "{graphs:?}");
    assert_eq!(t, expected);
}

#[test]
fn a_column_solver_is_one_launch() {
    #[program(strict)]
    fn solve(x: &mut Field3<f64>, a: &Field3<f64>) {
        let (nk, nj, ni) = x.dim();
        for j in 0..nj {
            for i in 0..ni {
                let mut c = vec![0.0; nk];
                for k in 0..nk {
                    c[k] = 1.0 / (3.0 + a[[k, j, i]] * if k > 0 { c[k - 1] } else { 0.0 });
                }
                let mut below = 0.0;
                for k in (0..nk).rev() {
                    below = x[[k, j, i]] - c[k] * below;
                    x[[k, j, i]] = below;
                }
            }
        }
    }
    let a = Field3::from_shape_fn((6, 5, 40), |(k, j, i)| ((k + j * i) % 5) as f64);
    let (mut x, mut expected) = (a.clone(), a.clone());
    on(Target::Plain, || solve(&mut expected, &a));
    assert_eq!(on_gpu(|| solve(&mut x, &a)).launches, 1);
    assert_eq!(x, expected);
}

#[test]
fn other_sizes_need_no_other_module() {
    on_gpu(|| smooth(&mut ripples((10, 10)), 0.1));
    let counts = on_gpu(|| (11..20).for_each(|n| smooth(&mut ripples((n, 2 * n)), 0.1)));
    assert_eq!(counts.compiled_modules + counts.cached_modules, 0);
}

#[test]
fn temporaries_take_turns_in_the_same_memory() {
    #[program(strict)]
    fn often(t: &mut Field2<f64>) {
        smooth(t, 0.1);
        smooth(t, 0.2);
        smooth(t, 0.1);
        smooth(t, 0.2);
        smooth(t, 0.1);
        smooth(t, 0.2);
    }
    let [mut t, mut expected] = [(); 2].map(|()| ripples((32, 32)));
    on(Target::Plain, || often(&mut expected));
    let counts = on_gpu(|| often(&mut t));
    assert!(counts.whole_temporaries == 6 && counts.scratch_bytes <= 2 * 32 * 32 * 8, "{counts:?}");
    assert_eq!(t, expected);
}

#[test]
fn a_sum_of_many_values_and_their_extreme() {
    #[program(strict)]
    fn summary(a: &ArrayRef2<f64>) -> (f64, f64, usize, usize) {
        let (mut least, mut row, mut column) = (f64::INFINITY, 0, 0);
        for j in 0..a.nrows() {
            for i in 0..a.ncols() {
                if a[[j, i]] < least {
                    (least, row, column) = (a[[j, i]], j, i);
                }
            }
        }
        let sum = a.sum();
        (sum, least, row, column)
    }
    // Enough for all three passes, with ties and of very different sizes.
    let a = Array2::from_shape_fn((400, 350).f(), |(j, i)| {
        ((j * 31 + i * 17) % 101) as f64 * (-7.3f64).powi(i as i32 % 40)
    });
    let expected = on(Target::Plain, || summary(&a));
    on_gpu(|| assert_eq!(summary(&a), expected));
}
