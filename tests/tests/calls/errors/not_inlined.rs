//! Each line of `caller` is one reason, so that the message shows all of its code.
#![allow(unused)]

use foehn::program;

#[program]
fn halve(x: f64) -> f64 { if x > 1.0 { halve(x / 2.0) } else { x } }

#[program]
fn exact(x: f64) -> f64 { x / 3.0 }

#[program]
fn count<const N: usize>(x: [[f64; N]; 1]) -> f64 { x[0][0] }

#[program]
fn apply(f: impl Fn(f64) -> f64, x: f64) -> f64 { f(x) }

#[program]
fn first(mut a: &[f64]) -> f64 { a[0] }

#[program]
fn advance(time: &mut f64) { *time += 1.0; }

struct Grid(f64);

#[program]
impl Grid {
    fn dx(&self) -> f64 { self.0 }
}

impl Grid {
    fn dy(&self) -> f64 { self.0 }
}

#[program(strict)]
fn caller(a: &mut [f64], b: &[f64], grid: &Grid, mut time: f64, n: usize) {
    for i in 0..n { a[i] = halve(a[i]); }
    for i in 0..n { a[i] = count([[a[i]; 2]]); }
    for i in 0..n { a[i] = apply(|x| x, a[i]); }
    for i in 0..n { a[i] = first(b); }
    for i in 0..n { advance(&mut time); a[i] = 0.0; }
    for i in 0..n { a[i] = grid.dy(); }
}

#[program(strict, fast_math)]
fn inexact(a: &mut [f64]) {
    for i in 0..a.len() { a[i] = exact(a[i]); }
}

fn main() {}
