//! Each line is one reason, so that the message shows all of its code.
#![allow(unused)]

use foehn::program;
use ndarray::prelude::*;
use ndarray::{SliceInfo, SliceInfoElem, Zip};

struct State { u: Array2<f64>, v: Array2<f64> }

#[program(strict)]
fn views(a: &mut Array2<f64>, b: &Array2<f64>, state: &mut State, axis: Axis, order: [usize; 2], rows: &[usize], part: SliceInfo<[SliceInfoElem; 2], Ix2, Ix2>) {
    state.u.assign(&state.v);
    a.index_axis_mut(axis, 0).fill(0.0);
    a.assign(&b.view().permuted_axes(order));
    a.slice_mut(part).fill(0.0);
    a.assign(&b.dot(b));
    for j in 0..a.nrows() { let row = b.row(rows[j]); a[[j, 0]] = row[0]; }
}

#[program(strict)]
fn iterators(a: &mut Array1<f64>, b: &Array1<f64>, p: &Array2<f64>, table: &[usize], n: usize) {
    for (x, window) in a.iter_mut().zip(b.windows(n)) { *x = window[0]; }
    for (i, x) in b.iter().filter(|x| **x > 0.0).enumerate() { a[i] = *x; }
    for (x, y) in a.iter_mut().zip(p.iter()) { *x = *y; }
    for j in 0..n { a[j] = p.row(j).fold(0.0, |x, y| 0.5 * x + y); }
    for j in 0..n { a[j] = p.row(j).sum(); }
    for j in 0..n { if (0..n).any(|i| p[[j, table[i]]] > 0.0) { a[j] = 0.0; } }
    for j in 0..n { let mut rest = 0..n; for i in &mut rest { a[j] += b[i]; } }
}

#[program(strict)]
fn without_a_loop(a: &mut Array2<f64>, b: &Array2<f64>, v: &mut [f64], f: fn(f64) -> f64) -> Array2<f64> {
    a.mapv_inplace(f);
    Zip::from(&mut *a).and(b).for_each(|x, y| *x = f(*y));
    v.iter_mut().for_each(|x| *x = f(*x));
    (1..v.len()).for_each(|i| v[i] += v[i - 1]);
    let columns = b.sum_axis(Axis(0));
    for x in &mut *v { *x = f(*x); }
    Array2::from_shape_fn(b.dim(), |(j, i)| f(b[[j, i]]))
}

fn main() {}
