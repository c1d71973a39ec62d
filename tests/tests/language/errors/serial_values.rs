//! Each line is one reason, so that the message shows all of its code.
#![allow(unused)]

use std::sync::LazyLock;

use foehn::program;
use ndarray::prelude::*;

static GAIN: LazyLock<f64> = LazyLock::new(|| 2.0);

#[derive(Clone, Copy, PartialEq)]
enum Cell { Land, Sea, Ice { depth: u8 } }

#[derive(Clone, Copy)]
struct Point { x: f64 }

#[program(strict)]
fn numbers(a: &mut [f64], n: usize) {
    for i in 0..n { a[i] = 'x' as u8 as f64; }
    for i in 0..n { a[i] = i as _; }
    for i in 0..n { if a[i] > 0.0 { a[i] *= *GAIN; } }
    for i in 0..n { let x: Option<f64> = Some(a[i]); }
    for i in 0..n { a[i] = a[i].next_up(); }
    let mut peak;
    if n > 1 { peak = 0.0; } else { return; }
    for i in 0..n { if a[i] > peak { peak = a[i]; } }
}

#[program(strict)]
fn enums(a: &mut [f64], cells: &mut [Cell], mask: Option<Vec<f64>>, n: usize) {
    for i in 0..n { if let Cell::Land = cells[i] { a[i] = 0.0; } }
    for i in 0..n { if cells[i] == Cell::Sea { a[i] = 0.0; } }
    for i in 0..n { cells[i] = Cell::Ice { depth: 1 }; }
    for i in 0..n { if let Some(mask) = mask.as_ref() { a[i] *= mask[i]; } }
    for i in 0..n { let [first, ..] = [a[i], 0.0, 1.0]; a[i] = first; }
}

#[program(strict)]
fn structs(a: &mut [f64], points: &[Point], mut point: Point, n: usize) {
    for i in 0..n { a[i] = points[i].x; }
    for i in 0..n { let old = point; point.x = a[i]; a[i] = old.x; }
}

#[program(strict)]
fn local_arrays(a: &mut [f64], b: &[f64], c: &[f64], n: usize, shape: (usize, usize)) {
    for i in 0..n { let from = if a[i] > 0.0 { b } else { c }; a[i] = from[i]; }
    for i in 0..n { let t = [a[i]; 100]; a[i] = t[0]; }
    for i in 0..n { let t = std::array::from_fn(|k| b[i + k]); let [x, y] = t; a[i] = x + y; }
    for i in 0..n { let t = vec![a[i]; n]; let u = t; a[i] = u[0]; }
    for i in 0..n { let mut from = b; a[i] = from[i]; }
    for i in 0..n { let t = Array2::<f64>::eye(n); a[i] = t[[i, i]]; }
    for i in 0..n { let t = Array2::<f64>::zeros(shape); a[i] = t[[0, 0]]; }
}

macro_rules! hygiene {
    ($outer:ident) => {
        #[program(strict)]
        fn two_variables_of_one_name(a: &mut [f64]) {
            for i in 0..a.len() { let $outer = 1.0; let x = 2.0; a[i] = x + $outer; }
        }
    };
}
hygiene!(x);

fn main() {}
