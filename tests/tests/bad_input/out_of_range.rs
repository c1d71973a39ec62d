//! An index out of range panics with the line, the array, the index and the shape.

use foehn::program;
use foehn::testing::{Tuning, tuned};
use foehn_tests::{Data, Layout, catch};
use ndarray::prelude::*;

/// Asserts that `work` panics, on any number of threads, and blames the line of this file that holds `access`.
#[track_caller]
fn assert_blames(access: &str, index: &[isize], shape: &[usize], work: impl FnMut()) {
    assert_blames_for("", access, index, shape, work);
}

/// As `assert_blames`, with `cause` at the end of the message.
#[track_caller]
fn assert_blames_for(cause: &str, access: &str, index: &[isize], shape: &[usize], mut work: impl FnMut()) {
    let (array, _) = access.split_once('[').unwrap();
    let line = include_str!("out_of_range.rs").lines().position(|line| line.contains(access)).unwrap() + 1;
    let message =
        format!("index {index:?} is out of range for `{array}`, whose shape is {shape:?}, at line {line}{cause}");
    for threads in [1, 4] {
        let tuning = Tuning { threads: Some(threads), ..Tuning::default() };
        assert_eq!(catch(|| tuned(tuning, &mut work)), Err(message.clone()), "on {threads} threads");
    }
}

/// Runs `work` on an array in the middle of a larger one, and asserts that the cells around it are left alone.
fn guarded((ny, nx): (usize, usize), work: impl FnOnce(&mut ArrayRef2<f64>)) {
    const GUARD: f64 = -77.0;
    let mut whole = Array2::from_elem((ny + 4, nx + 32), GUARD);
    let inside = s![2..ny + 2, 16..nx + 16];
    work(&mut whole.slice_mut(inside));
    whole.slice_mut(inside).fill(GUARD);
    assert!(whole.iter().all(|&cell| cell == GUARD), "a guard cell was overwritten");
}

#[test]
fn a_read_past_the_end() {
    #[program(strict)]
    fn slope(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
        for j in 0..out.nrows() {
            for i in 0..out.ncols() {
                out[[j, i]] = a[[j, i]];
                out[[j, i]] -= a[[j + 1, i]];
            }
        }
    }
    for layout in Layout::ALL {
        let a = Data::new(1, layout).field((9, 20));
        guarded((9, 20), |out| assert_blames("a[[j + 1, i]]", &[9, 0], &[9, 20], || slope(&a, out)));
    }
}

#[test]
fn a_write_past_either_end() {
    #[program(strict)]
    fn paint(canvas: &mut ArrayRef2<f64>, shift: isize) {
        let (ny, nx) = canvas.dim();
        for j in 0..ny {
            for i in 0..nx {
                canvas[[j, (i as isize + shift) as usize]] = 1.0;
            }
        }
    }
    for (shift, column) in [(1, 20), (-1, -1), (1 << 45, 1 << 45), (isize::MIN, isize::MIN)] {
        guarded((9, 20), |a| assert_blames("canvas[[j, (i", &[0, column], &[9, 20], || paint(a, shift)));
    }
}

#[test]
fn an_argument_of_another_shape() {
    #[program(strict)]
    fn copy(from: &ArrayRef2<f64>, to: &mut ArrayRef2<f64>) {
        for j in 0..from.nrows() {
            for i in 0..from.ncols() {
                to[[j, i]] += from[[j, i]];
            }
        }
    }
    let from = Array2::ones((9, 20));
    guarded((20, 9), |to| assert_blames("to[[j, i]]", &[0, 9], &[20, 9], || copy(&from, to)));
    guarded((0, 20), |to| assert_blames("to[[j, i]]", &[0, 0], &[0, 20], || copy(&from, to)));
}

#[test]
fn a_local_vec_that_is_too_short() {
    #[program(strict)]
    fn reverse(a: &mut ArrayRef2<f64>) {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            let mut row = vec![0.0; nx];
            for i in 0..nx {
                row[i] = a[[j, i]];
            }
            for i in 0..nx {
                a[[j, i]] = row[nx - i];
            }
        }
    }
    guarded((9, 20), |a| assert_blames("row[nx - i]", &[20], &[20], || reverse(a)));
}

#[test]
fn a_read_whose_value_is_never_used() {
    #[program(strict)]
    fn fused(source: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let n = out.len();
        let mut ahead = Array1::zeros(n);
        for i in 0..n {
            ahead[i] = source[i + 1];
        }
        for i in 0..n - 1 {
            out[i] = ahead[i];
        }
    }
    assert_blames("source[i + 1]", &[40], &[40], || fused(&Array1::ones(40), &mut Array1::ones(40)));
}

#[test]
fn a_bad_table_entry_in_any_part_of_the_work() {
    #[program(strict)]
    fn gather(values: &ArrayRef2<f64>, table: &[i32], out: &mut ArrayRef2<f64>) {
        for j in 0..out.nrows() {
            for i in 0..out.ncols() {
                out[[j, i]] = values[[table[j] as usize, i]];
            }
        }
    }
    let (values, mut table) = (Array2::ones((5, 20)), vec![4; 64]);
    for (position, entry) in [(0, 5), (31, -1), (63, i32::MAX)] {
        guarded((64, 20), |out| {
            // A good call comes first, so that the bad one finds a plan for the same addresses.
            table.fill(4);
            gather(&values, &table, out);
            table[position] = entry;
            let cause = format!(": row {position} of `table` holds {entry}");
            assert_blames_for(&cause, "values[[table[j]", &[entry as isize, 0], &[5, 20], || {
                gather(&values, &table, out)
            });
        });
    }
}

#[test]
#[allow(deprecated)]
fn a_bad_table_entry_in_a_write() {
    #[program]
    fn scatter(table: &[usize], bins: &mut ArrayRef2<f64>) {
        for j in 0..bins.nrows() {
            for n in 0..table.len() {
                bins[[j, table[n]]] += 1.0;
            }
        }
    }
    guarded((1, 20), |bins| assert_blames("bins[[j, table[n]]]", &[0, 21], &[1, 20], || scatter(&[3, 21, 0], bins)));
}

#[test]
fn a_table_into_an_empty_array() {
    #[program(strict)]
    fn look_up(entries: &[f64], table: &[usize], out: &mut [f64]) {
        for i in 0..out.len() {
            out[i] = entries[table[i]];
        }
    }
    assert_blames("entries[table[i]]", &[0], &[0], || look_up(&[], &[0; 40], &mut [0.0; 40]));
}

#[test]
fn a_read_under_a_condition_from_data() {
    #[program(strict)]
    fn upwind(wind: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..out.len() {
            out[i] = if wind[i] < 0.0 { wind[i + 1] } else { 2.0 };
        }
    }
    let (mut wind, mut out) = (Array1::ones(40), Array1::zeros(40));
    upwind(&wind, &mut out);
    assert_eq!(out, Array1::from_elem(40, 2.0));
    wind[39] = -1.0;
    assert_blames("wind[i + 1]", &[40], &[40], || upwind(&wind, &mut out));
}

#[test]
fn a_swap_that_brings_in_a_smaller_array() {
    #[program(strict)]
    fn relax(now: &mut Array1<f64>, next: &mut Array1<f64>, n: usize, steps: usize) {
        for _ in 0..steps {
            for i in 0..n {
                next[i + 1] = now[i];
            }
            std::mem::swap(now, next);
        }
    }
    assert_blames("next[i + 1]", &[30], &[30], || relax(&mut Array1::ones(30), &mut Array1::ones(31), 30, 2));
}

#[test]
fn a_read_in_a_closure() {
    #[program(strict)]
    fn slope(height: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let at = |i: usize| height[i];
        for i in 0..out.len() {
            out[i] = at(i + 1) - at(i);
        }
    }
    assert_blames("height[i]", &[40], &[40], || slope(&Array1::ones(40), &mut Array1::ones(40)));
}

#[test]
fn an_index_that_is_a_variable_or_a_literal() {
    #[program(strict)]
    fn weigh(weights: &[f64], offsets: &[f64], pick: usize, out: &mut [f64]) {
        for i in 0..out.len() {
            out[i] = weights[pick] + offsets[2];
        }
    }
    assert_blames("weights[pick]", &[3], &[3], || weigh(&[1.0; 3], &[1.0; 3], 3, &mut [0.0; 40]));
    assert_blames("offsets[2]", &[2], &[2], || weigh(&[1.0; 3], &[1.0; 2], 0, &mut [0.0; 40]));
}

#[test]
fn whole_arrays_whose_shapes_do_not_fit() {
    #[program(strict)]
    fn add(a: &mut ArrayRef2<f64>, b: &ArrayRef2<f64>) {
        a.scaled_add(2.0, b);
    }
    let b = Array2::ones((9, 21));
    guarded((9, 20), |a| assert_eq!(catch(|| add(a, &b)).unwrap_err(), catch(|| a.scaled_add(2.0, &b)).unwrap_err()));
}
