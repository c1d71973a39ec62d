//! Lesson 2: put the time loop inside.
//!
//! The more a program sees, the less it has to go to memory. Here both nests become one pass, `lap` is never allocated,
//! and each tile of the grid takes several steps while it is in the cache.
//!
//! Try: call `ripple` once for each step, and compare the times.

use std::mem;
use std::time::Instant;

use foehn::{Target, program};
use ndarray::prelude::*;

/// The wave equation in a pond. `strict` makes it an error if a loop over an array stays serial.
#[program(strict)]
fn ripple(now: &mut Array2<f64>, before: &mut Array2<f64>, steps: usize) {
    let (ny, nx) = now.dim();
    let mut lap = Array2::zeros((ny, nx));
    for _ in 0..steps {
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                lap[[j, i]] = now[[j - 1, i]] + now[[j + 1, i]] + now[[j, i - 1]] + now[[j, i + 1]] - 4.0 * now[[j, i]];
            }
        }
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                before[[j, i]] = 2.0 * now[[j, i]] - before[[j, i]] + 0.25 * lap[[j, i]];
            }
        }
        // This only renames the arrays.
        mem::swap(now, before);
    }
}

fn main() {
    let splash = |(j, i): (usize, usize)| 1.0 / (1.0 + 0.01 * (j as f64 - 500.0).hypot(i as f64 - 500.0).powi(2));
    let [compiled, plain] = [Target::Cpu, Target::Plain].map(|target| {
        let mut now = Array2::from_shape_fn((1000, 1000), splash);
        let (mut before, start) = (now.clone(), Instant::now());
        foehn::on(target, || ripple(&mut now, &mut before, 200));
        println!("{target:?}: {:.0?}", start.elapsed());
        now
    });
    assert_eq!(compiled, plain);
}
