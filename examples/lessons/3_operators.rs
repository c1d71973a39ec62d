//! Lesson 3: build a model from parts.
//!
//! A call from one program to another is inlined, also across modules and crates, so small functions cost nothing.
//! Structs of arrays and ndarray's notation are compiled too, and so are sums and maxima.
//!
//! Try: take `#[program]` off `minmod`. The error says why the loop that calls it would be serial.

use foehn::program;
use ndarray::prelude::*;

/// A periodic channel, with the wind on the west face of each cell as a Courant number.
struct Channel {
    wind: Array1<f64>,
    dye: Array1<f64>,
}

#[program]
fn minmod(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        return 0.0;
    }
    if a.abs() < b.abs() { a } else { b }
}

/// What a wind from the west carries through each face. The caller never allocates this array.
#[program(strict)]
fn fluxes(wind: &ArrayRef1<f64>, dye: &ArrayRef1<f64>) -> Array1<f64> {
    let n = dye.len();
    Array1::from_shape_fn(n, |i| {
        let (far, upwind) = (dye[(i + n - 2) % n], dye[(i + n - 1) % n]);
        wind[i] * (upwind + 0.5 * (1.0 - wind[i]) * minmod(upwind - far, dye[i] - upwind))
    })
}

/// Gives the total of the dye, and its peak.
#[program(strict)]
fn advect(channel: &mut Channel, steps: usize) -> (f64, f64) {
    let n = channel.dye.len();
    for _ in 0..steps {
        let flux = fluxes(&channel.wind, &channel.dye);
        for i in 0..n {
            channel.dye[i] -= flux[(i + 1) % n] - flux[i];
        }
    }
    // In a program `.sum()` is exact, so it does not depend on the number of threads.
    let total = channel.dye.sum();
    let peak = channel.dye.fold(0.0, |peak: f64, &dye| peak.max(dye));
    (total, peak)
}

fn main() {
    let dye = Array1::from_shape_fn(1000, |i| if (100..200).contains(&i) { 1.0 } else { 0.0 });
    let mut channel = Channel { wind: Array1::from_elem(1000, 0.5), dye };
    let (total, peak) = advect(&mut channel, 2000);
    println!("After one lap, the total is {total:.6} and the peak {peak:.6}");
    assert!((total - 100.0).abs() < 1e-9 && peak <= 1.0 && channel.dye[150] > 0.99);
}
