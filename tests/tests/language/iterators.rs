//! Iterators and ranges visit the items that std's would, no more and no fewer, and panic with them.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::hint::black_box;

use foehn::program;
use foehn_tests::{Twin, catch, twin};
use ndarray::prelude::*;

crate::cases!(
    #[program(strict)]
    fn adapters_in_odd_orders(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for (i, x) in a.iter().enumerate().rev().skip(3).step_by(2) {
            out[i] += x;
        }
        for (x, (i, y)) in out.iter_mut().skip(2).zip(a.iter().rev().enumerate().take(30)).rev() {
            *x += y * i as f64;
        }
        for x in out.iter_mut().skip(40).step_by(3).rev() {
            *x = 0.0;
        }
    }

    #[program]
    fn an_item_that_is_stepped_over_still_stores(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for () in out.iter_mut().zip(a).map(|(x, y)| *x = *y).step_by(2) {}
    }

    #[program]
    fn any_stops_before_an_item_that_panics(a: &ArrayRef1<f64>, _out: &mut ArrayRef1<f64>) -> bool {
        let divisors: Array1<i32> = black_box(Array1::from_shape_fn(a.len(), |i| 5 - i as i32));
        let found = divisors.iter().map(|d| 10 / d).any(|q| q == 10);
        found
    }

    #[program]
    fn any_stops_storing(_a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> bool {
        let found = out.iter_mut().any(|x| {
            *x = 1.0;
            *x > 0.0
        });
        found
    }

    #[program]
    fn an_iterator_that_is_used_in_part(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut indices = 0..a.len();
        for i in (&mut indices).take(5) {
            out[i] += a[i];
        }
        for i in indices {
            out[i] *= 2.0;
        }
    }

    #[program]
    fn bounds_from_data_may_be_negative(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let first = black_box(Array1::from_shape_fn(a.len(), |i| i as isize % 3 - 2));
        for i in 0..a.len() {
            for k in first[i]..3 {
                out[i] += a[(k + 2) as usize];
            }
        }
    }

    #[program]
    fn bounds_from_data_may_be_narrower_than_the_axis(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (depth, long) = black_box((Array1::from_elem(a.len(), 3u8), Array1::from_elem(600, 1.0)));
        for i in 0..a.len() {
            for k in 0..depth[i] {
                out[i] += long[k as usize];
            }
        }
    }

    #[program]
    fn the_only_row_of_a_line(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for (number, row) in a.rows().into_iter().enumerate() {
            out[number] = row[1];
        }
    }
);

fn both_panic(twin: Twin<fn(&ArrayRef1<f64>, &mut ArrayRef1<f64>)>) {
    for version in [twin.plain, twin.compiled] {
        assert!(catch(|| version(&Array1::ones(37), &mut Array1::zeros(37))).is_err());
    }
}

#[test]
fn a_skipped_item_still_panics() {
    both_panic(twin!(
        #[program]
        fn a_skipped_item_still_panics(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
            for (x, y) in out.iter_mut().zip((0..a.len()).map(|i| a[i - 1]).skip(1)) {
                *x = y;
            }
        }
    ));
}

#[test]
fn a_slice_is_not_stretched() {
    both_panic(twin!(
        #[program]
        fn a_slice_is_not_stretched(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
            let (source, mut copy): (Vec<f64>, Vec<f64>) = black_box((a.to_vec(), a.to_vec()));
            copy.copy_from_slice(&source[..1]);
            out[0] = black_box(copy)[5];
        }
    ));
}
