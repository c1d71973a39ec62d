//! Structs, patterns and results keep the meaning that rustc gives them.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::hint::black_box;

use foehn::program;
use ndarray::prelude::*;

/// Its fields are not in order of name.
struct Point {
    y: f64,
    x: f64,
}

impl Point {
    fn len(&self) -> usize {
        2
    }
}

impl std::ops::Index<usize> for Point {
    type Output = f64;

    fn index(&self, axis: usize) -> &f64 {
        [&self.y, &self.x][axis]
    }
}

struct Clock {
    ticks: usize,
}

const DOUBLE: usize = 2;

crate::cases!(
    #[program]
    fn a_struct_has_its_own_methods(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            out[i] = Point { y: a[i], x: out[i] }.len() as f64;
        }
    }

    #[program]
    fn a_struct_has_its_own_index(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            out[i] = Point { y: a[i], x: out[i] }[0];
        }
    }

    #[program]
    fn a_pattern_sees_a_field_change(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut clock = black_box(Clock { ticks: 0 });
        for _ in 0..black_box(1) {
            clock.ticks += 1;
            for i in 0..a.len() {
                if let Clock { ticks: 1 } = clock {
                    out[i] = a[i];
                }
            }
            for i in 0..a.len() {
                out[i] += a[i];
                clock.ticks += 1;
            }
            for i in 0..a.len() {
                if let Clock { ticks: 2.. } = clock {
                    out[i] *= 2.0;
                }
            }
        }
    }

    #[program(strict)]
    fn a_constant_as_a_pattern(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mode = black_box(2);
        for i in 0..a.len() {
            out[i] = match mode {
                DOUBLE => 2.0 * a[i],
                _ => a[i],
            };
        }
    }

    #[program]
    #[allow(non_snake_case, unused_variables)]
    fn a_capital_in_a_pattern_may_be_a_variable(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (T, surface) = black_box((1.0, Some(288.0)));
        for i in 0..a.len() {
            if let Some(T) = surface {
                out[i] = T * a[i];
            }
        }
    }

    #[program]
    fn a_break_within_a_macro(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            if matches!(if i == 2 { break } else { i }, 0..) {
                out[i] = a[i];
            }
        }
    }

    #[program]
    fn a_tuple_from_outside_is_assigned(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut pair = black_box((1.0, 2.0));
        for i in 0..a.len() {
            pair = (pair.1, pair.0 + a[i]);
            out[i] = pair.0;
        }
        for i in 0..a.len() {
            let old = pair;
            pair = (a[i], out[i]);
            out[i] = old.0 - pair.1;
        }
    }

    #[program]
    fn the_result_type_reaches_a_literal(a: &ArrayRef1<f64>, _out: &mut ArrayRef1<f64>) -> f64 {
        a.iter().fold(0.0, |peak, x| peak.max(x.abs()))
    }

    #[program(strict)]
    fn a_final_expression_without_a_value(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        out.assign(&a.mapv(|x| 2.0 * x))
    }
);
