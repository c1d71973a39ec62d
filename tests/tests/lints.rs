//! Programs of every kind draw no lint from rustc or clippy, in a crate that forbids `unsafe`. That rules out
//! ndarray's `s!`, with or without foehn.

#![forbid(unsafe_code)]
#![deny(warnings, clippy::all)]

use foehn::testing::counted;
use foehn::{Real, Sum, Target, on, program};
use ndarray::Zip;
use ndarray::prelude::*;

#[program(strict)]
fn limiter<T: Real>(a: T, b: T) -> T {
    if a * b <= T::zero() {
        return T::zero();
    }
    if a.abs() < b.abs() { a } else { b }
}

#[program(strict, fast_math)]
fn halved(a: &ArrayRef2<f64>) -> Array2<f64> {
    a.mapv(|x| x / 2.0)
}

#[program(strict)]
fn mix(a: &mut ArrayRef2<f64>, b: &ArrayRef2<f64>, mask: Option<&ArrayRef2<bool>>) {
    a.row_mut(1).scaled_add(0.5, &b.row(0));
    Zip::from(&mut *a).and(b).for_each(|x, &y| *x -= y);
    for ((j, i), x) in a.indexed_iter_mut() {
        if let Some(mask) = mask {
            *x *= if mask[[j, i]] { 1.0 } else { 0.5 };
        }
    }
}

#[program(strict)]
fn damp(a: &mut ArrayRef2<f64>, rate: f64) {
    a.mapv_inplace(f64::tanh);
    a.mapv_inplace(|x| (x * rate.ln()).exp().powf(rate) + x.abs().log(3.0).atan2(x));
}

struct Model {
    old: Array2<f64>,
    new: Array2<f64>,
    dx: f64,
}

#[program(strict)]
impl Model {
    fn slope(&self, j: usize, i: usize) -> f64 {
        limiter(self.old[[j, i + 1]] - self.old[[j, i]], self.old[[j, i]] - self.old[[j, i - 1]]) / self.dx
    }

    fn run(&mut self, steps: usize, sources: &[[usize; 2]]) {
        let (ny, nx) = self.old.dim();
        for _ in 0..steps {
            for j in 0..ny {
                for i in 1..nx - 1 {
                    self.new[[j, i]] = self.old[[j, i]] - 0.1 * self.slope(j, i);
                }
            }
            std::mem::swap(&mut self.old, &mut self.new);
        }
        'serial: for &place in sources {
            self.old[place] += 1.0;
        }
    }

    fn report(&self) -> (f64, usize, f64, f64) {
        let (ny, nx) = self.old.dim();
        let mut energy = Sum::default();
        let (mut peak, mut place) = (f64::MIN, 0);
        for j in 0..ny {
            for i in 0..nx {
                let x = self.old[[j, i]];
                energy += x * x;
                if x > peak {
                    peak = x;
                    place = j * nx + i;
                }
            }
        }
        (peak, place, energy.value(), self.old.sum())
    }
}

#[test]
fn the_sample_is_compiled_and_right() {
    let run = || {
        let start = Array2::from_shape_fn((20, 30), |(j, i)| ((j * i) as f64).sin());
        let mut model = Model { old: halved(&start), new: start.clone(), dx: 0.3 };
        mix(&mut model.old, &start, Some(&start.mapv(|x| x > 0.0)));
        damp(&mut model.old, 0.9);
        model.run(3, &[[1, 2]]);
        model.report()
    };
    let plain = on(Target::Plain, run);
    let counts = counted(|| assert_eq!(run(), plain));
    assert!(counts.compiled >= 4 && counts.declined == 0, "{counts:?}");
}
