//! `FOEHN_DEBUG`, on planted faults and on sound programs.

use foehn::program;
use foehn_tests::{catch, rerun};
use ndarray::prelude::*;

use crate::{diffuse, grid, line_of};

/// The file, the line with this text, and that line again, as a message has them.
fn place(text: &str) -> String {
    let source = include_str!("debugging.rs");
    let line = line_of(source, text);
    format!("{}:{line}\n    {}", file!(), source.lines().nth(line - 1).unwrap().trim())
}

#[program(strict)]
fn root(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    let (ny, nx) = a.dim();
    for j in 0..ny {
        for i in 0..nx {
            out[[j, i]] = a[[j, i]].sqrt();
        }
    }
}

/// A build under `FOEHN_DEBUG=nan` adds `__trap` to every program.
#[program(strict, __trap)]
fn levels(a: &ArrayRef3<f64>, out: &mut ArrayRef3<f64>) {
    let (nz, ny, nx) = a.dim();
    for k in 0..nz {
        let mut speed = Array2::zeros((ny, nx));
        root(&a.index_axis(Axis(0), k), &mut speed);
        for j in 0..ny {
            for i in 1..nx {
                out[[k, j, i]] = 1.0 / (speed[[j, i]] - speed[[j, i - 1]]);
            }
        }
    }
}

#[test]
fn a_nan_in_an_inlined_callee_is_traced_to_its_line_and_index() {
    rerun(&[("FOEHN_DEBUG", "nan")], || {
        let mut a = Array3::from_shape_fn((3, 20, 30), |(_, _, i)| i as f64);
        let mut out = Array3::zeros(a.dim());
        levels(&a, &mut out);
        assert_eq!(out[[2, 5, 1]], 1.0);

        a[[1, 7, 4]] = 3.0;
        let expected = format!("FOEHN_DEBUG=nan: `out[[1, 7, 4]]` becomes inf at {}", place("out[[k, j, i]] ="));
        assert_eq!(catch(|| levels(&a, &mut out)).unwrap_err(), expected);

        a[[1, 6, 9]] = -1.0;
        let element = "`speed[[6, 9]]` in iteration [1] of the loops around it";
        let expected = format!("FOEHN_DEBUG=nan: {element} becomes NaN at {}", place(".sqrt()"));
        assert_eq!(catch(|| levels(&a, &mut out)).unwrap_err(), expected);
    });
}

#[program(strict, __trap)]
fn recurrence(a: &mut ArrayRef2<f64>, names: &mut [String]) {
    'serial: for i in 1..a.ncols() {
        a[[1, i]] /= a[[1, i - 1]] - 0.5;
        names[0] = i.to_string();
    }
}

#[test]
fn code_that_runs_as_written_is_trapped_too() {
    rerun(&[("FOEHN_DEBUG", "nan")], || {
        let message = catch(|| recurrence(&mut array![[0.0, 0.0, 0.0], [2.5, 1.0, 1.0]], &mut [String::new()]));
        let place = place("a[[1, i]] /=");
        assert_eq!(
            message.unwrap_err(),
            format!("FOEHN_DEBUG=nan: `a[[1, 2]]` becomes inf at {}", place.lines().next().unwrap())
        );
    });
}

#[program(strict)]
fn upwards(a: &ArrayRef2<f32>, out: &mut ArrayRef2<f32>, wet: &ArrayRef2<bool>) {
    let (nz, nx) = a.dim();
    let logs = a.mapv(f32::ln);
    for i in 0..nx {
        let mut least = f32::INFINITY;
        for k in (0..nz).rev() {
            if wet[[k, i]] {
                least = if least < logs[[k, i]] { least } else { logs[[k, i]] };
                out[[k, i]] = least;
            }
        }
    }
}

#[test]
fn the_trap_passes_over_fill_values_and_follows_the_order_of_a_scan() {
    rerun(&[("FOEHN_DEBUG", "nan")], || {
        let (mut a, mut out) = (Array2::ones((9, 20)), Array2::from_elem((9, 20), f32::NAN));
        let wet = Array2::from_shape_fn((9, 20), |(k, _)| k < 7);
        upwards(&a, &mut out, &wet);

        (a[[2, 3]], a[[5, 3]]) = (-1.0, 0.0);
        let message = catch(|| upwards(&a, &mut out, &wet)).unwrap_err();
        assert!(
            message.contains(&format!("`out[[5, 3]]` becomes -inf at {}", place("out[[k, i]] = least"))),
            "{message}"
        );
        assert!(message.contains("its kernel also computes `logs`"), "{message}");
    });
}

#[test]
fn a_nan_that_came_in_is_told_from_one_that_was_made() {
    rerun(&[("FOEHN_DEBUG", "nan")], || {
        let mut t = grid(20, 30);
        t[[8, 9]] = f64::NAN;
        let message = catch(|| diffuse(&mut t, 3)).unwrap_err();
        assert!(
            message.contains("`lap[[7, 9]]` becomes NaN") && message.ends_with("`t[[8, 9]]` was NaN already"),
            "{message}"
        );
    });
}

/// foehn takes `scaled_add` to be ndarray's. This one goes astray at one element, so its kernel is a miscompile.
mod astray {
    use super::*;

    pub trait Astray {
        fn scaled_add(&mut self, factor: f64, other: &ArrayRef2<f64>);
    }

    impl Astray for Array2<f64> {
        fn scaled_add(&mut self, factor: f64, other: &ArrayRef2<f64>) {
            (**self).scaled_add(factor, other);
            self[[4, 11]] = self[[4, 11]].next_up();
        }
    }

    #[program(strict)]
    pub fn in_an_output(a: &ArrayRef2<f64>, first: &mut Array2<f64>, second: &mut Array2<f64>) {
        first.assign(a);
        second.scaled_add(2.0, a);
        *first *= 3.0;
    }

    #[program(strict)]
    pub fn in_a_temporary(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
        let (ny, nx) = a.dim();
        let mut sum = Array2::<f64>::zeros((ny, nx));
        sum.assign(a);
        sum.scaled_add(1.0, a);
        for j in 1..ny {
            for i in 0..nx {
                out[[j, i]] = sum[[j, i]] - sum[[j - 1, i]];
            }
        }
    }
}

#[test]
fn a_miscompile_of_one_bit_is_traced_to_its_line_and_index() {
    rerun(&[("FOEHN_DEBUG", "compare")], || {
        let ones = || Array2::ones((9, 20));
        let message = catch(|| astray::in_an_output(&ones(), &mut ones(), &mut ones())).unwrap_err();
        let difference =
            "`second[[4, 11]]` is 3.0000000000000004 as written and 3.0 compiled, the first of 1 in its array";
        assert_eq!(message, format!("FOEHN_DEBUG=compare: {difference}, at {}", place("second.scaled_add")));

        let message = catch(|| astray::in_a_temporary(&ones(), &mut ones())).unwrap_err();
        let (first, later) = message.split_once("\n  later, ").unwrap();
        assert!(first.contains(": `sum[[4, 11]]` is") && first.ends_with(&place("sum.scaled_add")), "{message}");
        assert!(later.starts_with("`out[[4, 11]]`") && later.contains("the first of 2"), "{message}");
    });
}

#[program(strict)]
fn leapfrog(u: &mut Array2<f64>, steps: usize) -> (f64, Array2<f64>) {
    let (ny, nx) = u.dim();
    let mut next = u.to_owned();
    for _ in 0..steps {
        for j in 1..ny - 1 {
            for i in 0..nx {
                next[[j, i]] = 0.5 * (u[[j - 1, i]] + u[[j + 1, i]]);
            }
        }
        std::mem::swap(u, &mut next);
    }
    let mut peak = 0.0_f64;
    for &value in u.iter() {
        peak = peak.max(value);
    }
    (peak, next)
}

#[program(strict)]
fn consuming(mut out: ArrayViewMut1<f64>) {
    out.fill(1.0);
    ndarray::Zip::from(out).for_each(|value| *value *= 2.0);
}

#[test]
fn sound_programs_pass_the_comparison_and_what_cannot_be_compared_is_named() {
    let warnings = rerun(&[("FOEHN_DEBUG", "compare")], || {
        let (mut checked, mut plain) = (grid(20, 30), grid(20, 30));
        let counts = foehn::testing::counted(|| drop(leapfrog(&mut checked, 3)));
        foehn::on(foehn::Target::Plain, || leapfrog(&mut plain, 3));
        assert!(checked == plain && counts.compiled > 0);
        diffuse(&mut checked.slice_mut(s![..;-1, ..;2]), 4);
        (0..2).for_each(|_| consuming(checked.row_mut(0)));
    });
    assert!(
        warnings.ends_with("may move `out`, which is therefore not compared\n") && warnings.lines().count() == 1,
        "{warnings}"
    );
}
