//! Lesson 6: read the report.
//!
//! The report shows the source with a verdict on each loop, and the profile says where the time went. Here they compare
//! two ways to relax a grid. In the first, each point reads what the point before it has just written, so no two can be
//! computed at once. In the second, points of one colour read only those of the other.
//!
//! Try: run any program with `FOEHN_EXPLAIN=report.html`, and open that page.

use foehn::program;
use ndarray::prelude::*;

#[program]
fn in_order(p: &mut ArrayRef2<f64>, sweeps: usize) {
    let (ny, nx) = p.dim();
    for _ in 0..sweeps {
        // Without the label, this loop would get a warning.
        'serial: for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                p[[j, i]] = 0.25 * (p[[j - 1, i]] + p[[j + 1, i]] + p[[j, i - 1]] + p[[j, i + 1]]);
            }
        }
    }
}

#[program]
fn red_black(p: &mut ArrayRef2<f64>, sweeps: usize) {
    let (ny, nx) = p.dim();
    for _ in 0..sweeps {
        for colour in 0..2 {
            for j in 1..ny - 1 {
                for i in 1..nx - 1 {
                    if (i + j) % 2 == colour {
                        p[[j, i]] = 0.25 * (p[[j - 1, i]] + p[[j + 1, i]] + p[[j, i - 1]] + p[[j, i + 1]]);
                    }
                }
            }
        }
    }
}

fn main() {
    let mut p = Array2::from_shape_fn((500, 500), |(j, _)| if j == 0 { 1.0 } else { 0.0 });
    let ((), report) = foehn::explain(|| {
        in_order(&mut p, 50);
        red_black(&mut p, 50);
    });
    println!("{report}\n{}", report.profile());
    assert!(report.to_string().contains("parallel, vectorised"));
}
