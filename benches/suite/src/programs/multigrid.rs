//! A V-cycle for Poisson's equation on a square of 2^n + 1 points, with red-black smoothing.

use ndarray::prelude::*;

use super::program;

#[program]
fn smooth(u: &mut Array2<f64>, f: &Array2<f64>, h: f64, sweeps: usize) {
    let n = u.nrows();
    for _ in 0..sweeps {
        for colour in 0..2 {
            for j in 1..n - 1 {
                for i in 1..n - 1 {
                    if (i + j) % 2 == colour {
                        u[[j, i]] =
                            0.25 * (u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]] + h * h * f[[j, i]]);
                    }
                }
            }
        }
    }
}

#[program]
pub fn run(u: &mut Array2<f64>, f: &Array2<f64>, h: f64) {
    let n = u.nrows();
    smooth(u, f, h, 2);
    if n <= 3 {
        return;
    }
    let mut residual = Array2::zeros((n, n));
    for j in 1..n - 1 {
        for i in 1..n - 1 {
            let around = u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]];
            residual[[j, i]] = f[[j, i]] + (around - 4.0 * u[[j, i]]) / (h * h);
        }
    }
    let m = n / 2 + 1;
    let mut coarse = Array2::zeros((m, m));
    for j in 1..m - 1 {
        for i in 1..m - 1 {
            let row = |y: usize| residual[[y, 2 * i - 1]] + 2.0 * residual[[y, 2 * i]] + residual[[y, 2 * i + 1]];
            coarse[[j, i]] = (row(2 * j - 1) + 2.0 * row(2 * j) + row(2 * j + 1)) / 16.0;
        }
    }
    let mut error = Array2::zeros((m, m));
    run(&mut error, &coarse, 2.0 * h);
    for j in 1..n - 1 {
        for i in 1..n - 1 {
            let (south, north, west, east) = (j / 2, j.div_ceil(2), i / 2, i.div_ceil(2));
            u[[j, i]] +=
                0.25 * (error[[south, west]] + error[[south, east]] + error[[north, west]] + error[[north, east]]);
        }
    }
    smooth(u, f, h, 2);
}
