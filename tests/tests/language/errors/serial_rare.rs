#![allow(non_snake_case, unused)]

use foehn::program;
use ndarray::prelude::*;

#[program(strict)]
fn capital_in_pattern(a: &mut [f64], surface: Option<f64>) {
    for i in 0..a.len() {
        if let Some(T) = surface {
            a[i] = T;
        }
    }
}

#[program(strict)]
fn dropped_items(a: &mut [f64], b: &[f64], table: &[usize]) {
    for (i, x) in table.iter().map(|&n| b[n]).skip(1).enumerate() {
        a[i] = x;
    }
}

#[program(strict)]
fn filtered(a: &mut [f64], b: &[f64]) {
    for (i, x) in b.iter().filter(|x| **x > 0.0).skip(1).enumerate() {
        a[i] = *x;
    }
}

#[program(strict)]
fn taken_by_value(a: &[f64], out: Option<&mut ArrayRef1<f64>>) {
    for i in 0..a.len() {
        if let Some(out) = out {
            out[i] = a[i];
            break;
        }
    }
}

#[program(strict)]
fn kept_operand(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) -> Array2<f64> {
    let doubled = a.t().mapv(|x| 2.0 * x);
    out.assign(&doubled);
    doubled
}

#[program(strict)]
fn tuple_as_element(a: &mut [(f64, f64)]) {
    for i in 0..a.len() {
        a[i] = (1.0, 2.0);
    }
}

#[program(strict)]
fn compared_rows(a: &ArrayRef2<f64>, out: &mut [bool]) {
    for j in 0..out.len() {
        out[j] = a.row(j) == a.row(0);
    }
}

#[program(strict)]
fn typed_closure(a: &mut [f64]) {
    for i in 0..a.len() {
        let twice: fn(f64) -> f64 = |x| 2.0 * x;
        a[i] = twice(a[i]);
    }
}

#[program(strict)]
fn assigned_in_a_macro(a: &mut [f64]) {
    let mut last = std::hint::black_box(0.0);
    for i in 0..a.len() {
        if matches!(last = a[i], _) {
            a[i] = last;
        }
    }
}

#[program(strict)]
fn declared_before_a_macro(a: &mut ArrayRef2<f64>) {
    let (ny, nx) = a.dim();
    for j in 0..ny {
        let mut last = 0.0;
        for i in 0..nx {
            if matches!(last += a[[j, i]], _) {
                a[[j, i]] = last;
            }
        }
    }
}

#[program(strict)]
fn closure_makes_an_array(a: &mut [f64]) {
    let scratch = |n: usize| vec![1.0; n][0];
    std::hint::black_box(&scratch);
    for i in 0..a.len() {
        a[i] = scratch(3);
    }
}

#[program(strict)]
fn empty_table(a: &mut [f64]) {
    for i in 0..a.len() {
        let table: [f64; 0] = [];
        a[i] = table[i];
    }
}

fn main() {}
