//! A `let` copies a value or a reference at that moment. `black_box` puts what comes before it outside the region.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::hint::black_box;
use std::mem;

use foehn::program;
use ndarray::prelude::*;

#[derive(Clone, Copy)]
struct Settings {
    gain: f64,
    weights: [f64; 2],
}

const SETTINGS: Settings = Settings { gain: 2.0, weights: [0.25, 0.75] };

crate::cases!(
    #[program]
    fn a_scalar_that_changes_after_its_copy(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut gain = black_box(2.0);
        let before = gain;
        gain += 1.0;
        for i in 0..a.len() {
            out[i] = before * a[i] + gain;
        }
        gain
    }

    #[program]
    fn a_scalar_that_each_time_step_copies_and_changes(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut time = black_box(2.0);
        for _ in 0..3 {
            let before = time;
            time += 1.0;
            for i in 0..a.len() {
                out[i] += before * a[i] + time;
            }
        }
        time
    }

    #[program]
    fn a_copy_of_a_scalar_that_is_changed_itself(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let gain = black_box(2.0);
        for i in 0..a.len() {
            let mut own = gain;
            own += a[i];
            out[i] = own + gain;
        }
        gain
    }

    #[program]
    fn a_struct_that_changes_after_its_copy(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut settings = black_box(SETTINGS);
        let before = settings;
        settings.gain = 5.0;
        for i in 0..a.len() {
            out[i] = before.gain * a[i] + settings.gain;
        }
        settings.gain
    }

    #[program]
    fn a_copy_of_a_struct_that_is_changed_itself(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let settings = black_box(SETTINGS);
        let mut own = settings;
        own.gain = 5.0;
        for i in 0..a.len() {
            out[i] = own.gain * a[i] + settings.gain;
        }
        settings.gain
    }

    #[program]
    fn a_fixed_array_that_changes_after_its_copy(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut values = black_box([0.5; 37]);
        let before = values;
        for i in 0..a.len() {
            values[i] = a[i];
        }
        for i in 0..a.len() {
            out[i] = before[i] + values[i];
        }
        values[3]
    }

    #[program]
    fn a_copy_of_a_fixed_array_that_is_changed_itself(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut settings = black_box(SETTINGS);
        settings.weights.reverse();
        for i in 0..a.len() {
            let mut own = settings.weights;
            own[0] = a[i];
            out[i] = own[0] + own[1] + settings.weights[0];
        }
        settings.weights[0]
    }

    #[program]
    fn a_copy_of_a_long_fixed_array_that_is_changed_itself(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut values = black_box([0.5; 37]);
        values.reverse();
        let mut own = values;
        for i in 0..a.len() {
            own[i] += a[i];
        }
        for i in 0..a.len() {
            out[i] = own[i] * values[i];
        }
        values[3]
    }

    #[program]
    fn a_tuple_that_changes_after_it_is_taken_apart(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut pair = black_box((2.0, 3.0));
        let (first, second) = pair;
        pair.0 = 7.0;
        for i in 0..a.len() {
            out[i] = first * a[i] + second + pair.0;
        }
        pair.0
    }

    #[program]
    fn a_struct_that_a_closure_changes_by_value(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut settings = black_box(SETTINGS);
        settings.weights.reverse();
        let louder = |mut own: Settings| {
            own.weights[1] = 9.0;
            own.weights[1]
        };
        for i in 0..a.len() {
            out[i] = a[i] * louder(settings) + settings.weights[1];
        }
        settings.weights[1]
    }

    #[program]
    fn a_reference_that_is_swapped_after_its_copy(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let other = out.to_owned();
        let (mut p, mut q): (&ArrayRef1<f64>, &ArrayRef1<f64>) = black_box((a, &other));
        let before = p;
        mem::swap(&mut p, &mut q);
        for i in 0..out.len() {
            out[i] = before[i] - 2.0 * p[i] + 4.0 * q[i];
        }
    }

    #[program]
    fn references_to_locals_that_are_swapped(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (mut first, mut second) = (a.to_owned(), out.to_owned());
        let (mut p, mut q) = (&mut first, &mut second);
        for _ in 0..3 {
            for i in 1..a.len() {
                q[i] += p[i - 1];
            }
            mem::swap(&mut p, &mut q);
        }
        out.assign(&(first - second));
    }

    #[program]
    fn a_view_that_is_swapped_after_its_clone(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let other = out.to_owned();
        let (mut p, mut q) = black_box((a.view(), other.view()));
        for _ in 0..3 {
            let before = p.clone();
            mem::swap(&mut p, &mut q);
            for i in 0..out.len() {
                out[i] += before[i] - 2.0 * p[i];
            }
        }
    }

    #[program]
    fn a_length_from_before_a_swap(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let (mut p, mut q) = black_box((a.to_vec(), vec![1.0; 20]));
        let before = p.len();
        mem::swap(&mut p, &mut q);
        for i in 0..p.len() {
            out[i] = p[i] + q[before - 1 - i];
        }
        p.len()
    }

    #[program]
    fn a_scalar_that_is_changed_through_a_reference(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut time = black_box(0.0);
        let clock = &mut time;
        for _ in 0..3 {
            *clock += 0.5;
            for i in 0..a.len() {
                out[i] += *clock * a[i];
            }
        }
        time
    }

    #[program]
    fn references_to_locals_and_elements(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let mut x = a[i];
            let r = &mut x;
            *r += 1.0;
            let cell = &mut out[i];
            *cell += x;
            let old = *cell;
            *cell = 0.5;
            *cell *= old;
        }
    }

    #[program]
    fn an_array_that_a_condition_picks(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (mut p, mut q) = (a.to_owned(), out.to_owned());
        for step in 0..3 {
            let (from, to) = if step % 2 == 0 { (&p, &mut q) } else { (&q, &mut p) };
            for i in 1..a.len() {
                to[i] += from[i - 1];
            }
        }
        for i in 0..a.len() {
            out[i] = (if a[i] > 0.0 { &p } else { &q })[i];
        }
    }

    #[program]
    fn values_of_every_kind_that_outlive_a_region(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let (pair, fixed, range, flag) = ((1.0, 2.0), [3.0, 4.0], 1..a.len(), true);
        let (source, late, at) = (&*a, a[0], |i: usize| a[i] + 1.0);
        for i in range.clone() {
            out[i] = pair.0 * fixed[1] + source[i] + at(i);
        }
        black_box(pair.1 + fixed[0] + range.len() as f64 + source[2] + at(3) + late + f64::from(flag))
    }

    #[program]
    fn a_copy_keeps_its_layout(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> bool {
        let turned = Array2::<f64>::ones((5, 9)).reversed_axes();
        let mut copy = turned.to_owned();
        for j in 0..9 {
            for i in 0..5 {
                copy[[j, i]] += a[i] + out[j];
            }
        }
        copy.is_standard_layout()
    }

    #[program]
    fn a_reference_that_is_pointed_elsewhere(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let (low, high) = black_box((1.0, 2.0));
        let mut limit = black_box(&low);
        for _ in 0..2 {
            for i in 0..a.len() {
                out[i] += *limit * a[i];
            }
            limit = &high;
        }
        low + *limit
    }
);
