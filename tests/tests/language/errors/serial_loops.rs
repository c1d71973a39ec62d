//! Each line is one reason, so that the message shows all of its code.
#![allow(unused)]

use std::mem;

use foehn::program;
use ndarray::prelude::*;

#[program(strict)]
fn dependences(a: &mut [f64], b: &mut [f64], bins: &[usize], n: usize, mut x: f64) {
    for i in 1..n { a[i] += a[i - 1]; }
    for i in 0..n { x = 0.5 * x + a[i]; b[i] = x; }
    for i in 0..n { x += a[i]; }
    for i in 0..n { a[bins[i]] += b[i]; }
    for j in 0..n { for i in 0..n { a[i + j] = b[i]; } }
}

#[program(strict)]
fn ranges(a: &mut [f64], q: &mut Array5<f64>, ends: &[usize], n: usize, step: usize) {
    for i in 0.. { a[i] = 0.0; }
    for i in (0..n).step_by(step) { a[i] = 0.0; }
    for j in 0..n { let t = vec![1.0; ends[j]]; a[j] = t[0]; }
    for i in 0..n { q[[i, 0, 0, 0, 0]] = 0.0; }
}

#[program(strict)]
fn control(a: &mut [f64], p: &mut Array2<f64>, n: usize, limit: Option<f64>) -> Option<()> {
    for i in 0..n { while a[i] > 1.0 { for j in 0..n { a[i] -= p[[j, i]]; } } }
    for i in 0..n { if a[i] < 0.0 { return None; } }
    for i in 0..n { a[i] = limit?; }
    for i in 0..n { let Some(x) = limit else { continue }; a[i] = x; }
    'rows: for j in 0..n { for i in 0..n { if p[[j, i]] < 0.0 { break 'rows; } p[[j, i]] = 0.0; } }
    for j in 0..n { 'serial: for i in 0..n { p[[j, i]] = 0.0; } }
    for i in 0..n { assert!(a[i] > 0.0); a[i] = a[i].ln(); }
    for i in 0..n { println!("{i}"); a[i] = 0.0; }
    for i in 0..n { fn half() {} a[i] = 0.5; }
    for i in 0..n { #[cfg(all())] { a[i] = 0.0; } }
    for i in 0..n { a[i] = const { 1.0 + 2.0 }; }
    for i in 0..n { a[i] = unsafe { *a.as_ptr() }; }
    unsafe { for i in 0..n { a[i] = 0.0; } }
    let mut i = 0;
    while i < n { a[i] = 0.0; i += 1; }
    None
}

#[program(strict)]
fn swaps(mut a: &mut Vec<f64>, mut b: &mut Vec<f64>, c: &mut [f64], n: usize) {
    for t in 0..n { c[t] = a[0]; mem::swap(a, b); }
    for i in 0..n { if c[i] > 0.0 { mem::swap(a, b); } }
    for i in 0..n { mem::swap(&mut a[i], &mut b[i]); }
}

#[program(strict)]
fn closures(a: &mut [f64], n: usize, f: fn(f64) -> f64) {
    for i in 0..n { let mut x = a[i]; let old = move || x; x += 1.0; a[i] = old() * x; }
    for i in 0..n { let mut x = a[i]; let mut double = || x *= 2.0; double(); a[i] = x; }
    for i in 0..n { a[i] = [a[i], 1.0].map(f)[0]; }
}

#[program(strict)]
fn sizes(a: &mut [f64], n: usize) {
    for i in 0..n { for k in 0..4 { for j in 0..32 { a[128 * i + 32 * k + j] = 0.0; } } }
    for i in 0..n { let f = |x: f64| x * x; let g = |x| f(f(f(f(f(f(f(f(x)))))))); let h = |x| g(g(g(g(g(g(g(g(x)))))))); let k = |x| h(h(h(h(h(h(h(h(x)))))))); let l = |x| k(k(k(k(k(k(k(k(x)))))))); a[i] = l(l(l(l(l(l(l(l(a[i])))))))); }
}

fn main() {}
