//! `Zip`, ndarray's producers, and iterator chains.

use ndarray::prelude::*;
use ndarray::{Zip, azip};

fused! { |a, b, out|
    zip {
        Zip::from(&mut *out).and(a).and_broadcast(b.row(0)).for_each(|out, &a, b| *out += a * b);
        Zip::indexed(out.view_mut()).for_each(|(j, i), out| *out -= b[[j, i]] * i as f64);
    }
    zip_collected {
        let sum = Zip::from(a).and(b).map_collect(|a, b| a + b);
        out.assign(&sum);
    }
    azip {
        azip!((out in &mut *out, &a in a, &b in b) *out = a - b);
        azip!((index (j, _), out in out.view_mut()) { *out += j as f64; });
    }
    windows {
        Zip::from(out.slice_mut(s![1..-1, 1..-1])).and(a.windows((3, 3))).for_each(|out, w| {
            *out = w[[0, 1]] + w[[2, 1]] - w.iter().sum::<f64>();
        });
    }
    indexed_iter {
        for ((j, i), x) in out.indexed_iter_mut() {
            *x = a[[j, i]] + j as f64;
        }
        for (x, &y) in out.iter_mut().zip(b.iter()) {
            *x *= y;
        }
    }
    outer_iter_and_enumerate {
        for (j, mut row) in out.outer_iter_mut().enumerate().skip(1) {
            for (i, x) in row.iter_mut().enumerate().rev() {
                *x = a[[j - 1, i]] - b[[j, i]];
            }
        }
    }
    lanes_with_a_scan {
        for (mut column, source) in out.lanes_mut(Axis(0)).into_iter().zip(a.columns()) {
            let mut total = 0.0;
            for (x, y) in column.iter_mut().zip(source.iter().rev()) {
                total += y;
                *x = total;
            }
        }
    }
    folds_within_a_loop {
        for j in 0..a.nrows() {
            let peak = a.row(j).iter().fold(0.0, |peak: f64, &x| peak.max(x));
            let dot: f64 = a.row(j).iter().zip(b.row(j)).map(|(x, y)| x * y).sum();
            let positive = b.row(j).iter().filter(|&&x| x > 0.0).count();
            let any = b.row(j).iter().take(3).any(|&x| x > 0.5);
            out[[j, 0]] = if any { peak * dot } else { positive as f64 };
        }
    }
    an_empty_sum_is_negative_zero {
        for j in 0..a.nrows() {
            out[[j, 1]] = (0..a.ncols()).filter(|&i| a[[j, i]] > 2.0).map(|i| a[[j, i]]).sum();
        }
    }
    ranges_with_adapters {
        let (ny, nx) = a.dim();
        (0..ny).rev().step_by(3).for_each(|j| {
            for (n, i) in (1..nx).step_by(2).rev().enumerate().take(7) {
                out[[j, i]] = a[[j, n]];
            }
        });
    }
}
