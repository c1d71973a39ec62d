use ndarray::Zip;
use ndarray::prelude::*;

use super::each;

/// Every second row at once, since a row that is being written cannot be read as a neighbour.
fn smooth(u: &mut Array2<f64>, f: &Array2<f64>, h: f64, sweeps: usize) {
    let n = u.nrows();
    for (colour, first) in
        (0..sweeps).flat_map(|_| [(0, 1), (0, 2), (1, 1), (1, 2)]).filter(|&(_, first)| first < n - 1)
    {
        let (mut rows, others) = u.multi_slice_mut((s![first..n - 1;2, ..], s![first - 1..;2, ..]));
        Zip::indexed(rows.rows_mut()).par_for_each(|at, mut row| {
            let j = first + 2 * at;
            for i in 1..n - 1 {
                if (i + j) % 2 == colour {
                    row[i] =
                        0.25 * (others[[at, i]] + others[[at + 1, i]] + row[i - 1] + row[i + 1] + h * h * f[[j, i]]);
                }
            }
        });
    }
}

pub fn run(u: &mut Array2<f64>, f: &Array2<f64>, h: f64) {
    let n = u.nrows();
    smooth(u, f, h, 2);
    if n <= 3 {
        return;
    }
    let mut residual = Array2::zeros((n, n));
    each(&mut residual, 0, 1..n - 1, |j, mut row| {
        for i in 1..n - 1 {
            let around = u[[j - 1, i]] + u[[j + 1, i]] + u[[j, i - 1]] + u[[j, i + 1]];
            row[i] = f[[j, i]] + (around - 4.0 * u[[j, i]]) / (h * h);
        }
    });
    let m = n / 2 + 1;
    let mut coarse = Array2::zeros((m, m));
    each(&mut coarse, 0, 1..m - 1, |j, mut own| {
        for i in 1..m - 1 {
            let row = |y: usize| residual[[y, 2 * i - 1]] + 2.0 * residual[[y, 2 * i]] + residual[[y, 2 * i + 1]];
            own[i] = (row(2 * j - 1) + 2.0 * row(2 * j) + row(2 * j + 1)) / 16.0;
        }
    });
    let mut error = Array2::zeros((m, m));
    run(&mut error, &coarse, 2.0 * h);
    each(u, 0, 1..n - 1, |j, mut row| {
        for i in 1..n - 1 {
            let (south, north, west, east) = (j / 2, j.div_ceil(2), i / 2, i.div_ceil(2));
            row[i] +=
                0.25 * (error[[south, west]] + error[[south, east]] + error[[north, west]] + error[[north, east]]);
        }
    });
    smooth(u, f, h, 2);
}
