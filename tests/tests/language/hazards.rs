//! Traps for an optimiser, beside those of `tests/hazards.rs`. The first word of a name is the kind of fault.

// Some must stay serial, and say so.
#![allow(deprecated)]

use foehn::program;
use foehn_tests::{Data, Layout, assert_same_bits, catch, twin};
use ndarray::prelude::*;

/// Starts `a` with zeros, infinities, a NaN, a subnormal and halves.
fn awkward(a: &mut ArrayRef1<f64>) {
    let values = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 5e-324, 0.5, -2.5, 1e300];
    a.iter_mut().zip(values).for_each(|(element, value)| *element = value);
}

crate::cases! {
    #[program(strict)]
    fn fusion_write_after_read(_: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let n = out.len();
        let mut t = vec![0.0; n];
        for i in 1..n { t[i] = out[i - 1]; }
        for i in 0..n { out[i] = 2.0 * out[i] + t[i]; }
        for i in 1..n { out[i] -= t[i - 1]; }
    }

    #[program]
    fn fusion_read_ahead_of_a_downward_sweep(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let n = out.len();
        let mut t = vec![0.0; n];
        for i in (1..n).rev() { t[i] = a[i] % 0.3; }
        for i in (1..n).rev() { out[i] = t[i - 1]; }
    }

    #[program(strict)]
    fn fusion_waits_for_a_reduction(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut peak = 0.0_f64;
        for i in 0..a.len() { peak = peak.max(a[i].abs()); }
        for i in 0..a.len() { out[i] = a[i] / peak; }
    }

    #[program]
    fn parallel_scatter_keeps_its_order(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() { out[(a[i].abs() * 4.0) as usize] += a[i]; }
        for i in 0..a.len() { out[4 + (a[i].abs() * 4.0) as usize] = a[i]; }
    }

    #[program]
    fn parallel_counter_that_is_read(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let mut n = 0;
        for i in 0..a.len() { if a[i] > 0.0 { out[n] = a[i]; n += 1; } }
        n
    }

    #[program]
    fn private_row_that_is_partly_rewritten(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f64> {
        let mut row = vec![0.0; a.len()];
        for j in 0..out.len() {
            for i in 0..a.len() { if a[i] > a[j] { row[i] = a[j]; } }
            for i in 0..a.len() { out[j] += row[i]; }
        }
        row
    }

    #[program]
    fn reduction_starts_from_the_users_value(a: &ArrayRef1<f64>, _: &mut ArrayRef1<f64>) -> (f64, f64) {
        let (mut total, mut peak) = (1e16, -9.0_f64);
        for i in 0..a.len() { total += 3.0 * a[i]; }
        for i in 0..a.len() { peak = peak.max(a[i] - 2.0); }
        (total, peak)
    }

    #[program]
    fn extent_empty(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let n = a.len();
        let mut t = vec![1.0; n];
        for i in 5..5 { t[i] = a[i + 100]; }
        for i in n..3 { t[i] = a[i]; }
        for i in 1..n { out[i] += t[i]; }
    }

    #[program(strict)]
    fn extent_steps(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in (1..a.len()).step_by(3).rev() { out[i] += a[i]; }
        for i in (1..a.len()).rev().step_by(3) { out[i] *= a[i]; }
    }

    #[program(strict)]
    fn extent_rounding(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..(a.len() + 1) / 2 { out[2 * i] = a[(i + 1) / 2] - a[i / 2 + 1 / 2] + a[2 * i]; }
    }

    #[program(strict)]
    fn dead_store_that_is_partly_overwritten(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        out.fill(1.0);
        for i in 1..a.len() { if a[i] > 0.0 { out[i] = a[i]; } }
        for i in (0..a.len()).step_by(2) { out[i] = 2.0; }
    }

    #[program(strict)]
    fn constant_assignments_are_simultaneous_and_copies_stay(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() - 2 {
            let (mut x, mut y, mut j) = (a[i], out[i], i);
            let k = j + 1;
            j += 2;
            (x, y) = (y, x);
            out[i] = (x - y) * a[k] + a[j];
        }
    }

    #[program]
    fn hoist_no_panic_out_of_a_guard_or_an_empty_loop(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (n, zero) = (a.len(), a.len() - out.len());
        for i in 0..zero { out[i] = (n / zero) as f64 + a[n]; }
        for i in 0..n { if a[i] > 2.0 { out[i] = (n / zero) as f64 + a[n]; } }
    }

    #[program]
    fn inline_arguments_are_evaluated_once(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let difference = |x: f64, y: f64| x * x - y;
        for i in 0..a.len() {
            let (mut x, y) = (a[i], out[i]);
            out[i] = difference({ x += 1.0; y * x }, x);
        }
    }

    #[program(strict)]
    fn guard_short_circuits(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let d = (3.0 * a[i]) as i32;
            if (i == 0 || a[i - 1] < a[i]) && d != 0 && 5 / d > 2 { out[i] = 0.0; }
        }
    }

    #[program]
    fn control_range_is_evaluated_once(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let mut n = a.len();
        for i in 0..n { n -= 1; out[i] = a[i]; }
        n
    }

    #[program(strict)]
    fn integer_division_of_negative_indices(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let k = i as isize - 18;
            out[i] = a[(k / 2 + 18) as usize] + 2.0 * a[(k % 2 + 1) as usize] + 3.0 * a[((k >> 1) + 18) as usize]
                + 5.0 * a[(k.div_euclid(3) + 18) as usize] + 7.0 * a[k.rem_euclid(3) as usize];
        }
    }

    #[program(strict)]
    fn float_identities_do_not_simplify(_: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Array2<f64> {
        awkward(out);
        let mut all = Array2::<f64>::zeros((8, out.len()));
        for i in 0..out.len() {
            let x = out[i];
            all[[0, i]] = 0.0 + x;
            all[[1, i]] = x * 0.0;
            all[[2, i]] = -(x - x);
            all[[3, i]] = if !(x >= 0.5) { 1.0 } else { 2.0 };
            all[[4, i]] += x;
            all[[5, i]] = x.mul_add(x, -(x * x));
            all[[6, i]] = x.round();
            all[[7, i]] = x.clamp(-1.0, 1.0);
        }
        all
    }

    #[program(strict)]
    fn float_constants_keep_their_bits(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let x = a[i];
            out[i] = if x < -0.5 { -0.0 } else if x < 0.0 { -1.0 / 0.0 } else if x < 0.5 { 0.0 / 0.0 } else { x - -0.1 };
        }
    }

    #[program(strict)]
    fn view_stores_reach_the_parent(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut t = a.to_owned();
        t.view_mut().mapv_inplace(f64::recip);
        for i in 1..a.len() { out[i] = t[i] - t[i - 1]; }
    }

    #[program(strict)]
    fn cache_zeros_is_zero_on_every_trip(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for _ in 0..a.len() {
            let mut t = Array1::<f64>::zeros(a.len());
            for i in 0..a.len() { if out[i] > a[i] { t[i] += out[i] % 0.3; } }
            for i in 1..a.len() { out[i] -= t[i] + t[i - 1]; }
        }
    }
}

#[test]
fn cache_tells_zero_from_minus_zero_and_one_stride_from_another() {
    let scale = twin!(
        #[program(strict)]
        fn scale(a: &ArrayRef2<f64>, factor: f64) -> Array2<f64> {
            a.mapv(|x| x * factor + factor * 0.0)
        }
    );
    scale.check(|scale, data| {
        let a = data.field((9, 9));
        let row = a.row(0);
        [scale(&a, 0.0), scale(&a, -0.0), scale(&a.t(), -0.0), scale(&row.broadcast((9, 9)).unwrap(), 2.0)]
    });
}

#[test]
fn integer_division_panics_at_zero_and_at_the_least_value() {
    #[program(strict)]
    fn divide(a: &mut [i32], by: i32) {
        for i in 0..a.len() {
            a[i] /= by;
        }
    }
    assert!(catch(|| divide(&mut [1; 40], 0)).is_err());
    assert!(catch(|| divide(&mut [i32::MIN; 40], -1)).is_err());
    assert_eq!(catch(|| divide(&mut [], 0)), Ok(()));
}

#[test]
fn memory_layout_moves_no_bit() {
    #[program(strict)]
    fn diffuse(a: &mut ArrayRef3<f64>) -> f64 {
        let (nk, nj, ni) = a.dim();
        let old = a.to_owned();
        for k in 1..nk {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    let around = old[[k, j - 1, i]] + old[[k, j + 1, i]] + old[[k, j, i - 1]] + old[[k, j, i + 1]];
                    a[[k, j, i]] = 0.1 * around + a[[k - 1, j, i]] / 3.0;
                }
            }
        }
        a.sum()
    }
    let start = Data::new(1, Layout::C).field((7, 19, 37));
    let run = |layout| {
        let mut a = Data::new(2, layout).field(start.dim());
        a.assign(&start);
        (diffuse(&mut a), Vec::from_iter(a.iter().copied()))
    };
    for layout in Layout::ALL {
        assert_same_bits(run(Layout::C), run(layout), &format!("{layout:?}"));
    }
}

#[test]
fn only_fast_math_multiplies_by_a_reciprocal() {
    #[program(strict)]
    fn exact(a: &ArrayRef1<f64>, by: f64) -> Array1<f64> {
        a.mapv(|x| x / by)
    }
    #[program(strict, fast_math)]
    fn fast(a: &ArrayRef1<f64>, by: f64) -> Array1<f64> {
        a.mapv(|x| x / by)
    }
    let a = Data::new(1, Layout::C).field(100);
    let (quotients, products) = (&a / 3.0, &a * 3.0_f64.recip());
    assert_ne!(quotients, products);
    assert_same_bits((quotients, products), (exact(&a, 3.0), fast(&a, 3.0)), "exact and fast");
}
