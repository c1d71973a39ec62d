//! Lesson 4: physics in columns.
//!
//! Down a column, each level depends on the one before, but columns do not depend on each other. Write one column's
//! work in the order that you think of it. foehn takes a vector of columns at a time, branches and all.
//!
//! Try: let `falling` start outside the loop over `i`. The columns then depend on each other, and the error says so.

use foehn::program;
use ndarray::prelude::*;

/// Condenses the vapour that the air cannot hold, and lets it fall. Some of it evaporates in drier air below.
/// The arrays are indexed by `[level, column]`, from the top down.
#[program(strict)]
fn rain(temperature: &ArrayRef2<f64>, vapour: &mut ArrayRef2<f64>, at_ground: &mut ArrayRef1<f64>) {
    let (levels, columns) = vapour.dim();
    for i in 0..columns {
        let mut falling = 0.0;
        for k in 0..levels {
            // `exp` is foehn's own, which vectorises and has the same bits on every processor.
            let saturated = 3.8e-3 * (17.27 * (temperature[[k, i]] - 273.15) / (temperature[[k, i]] - 35.85)).exp();
            let excess = vapour[[k, i]] - saturated;
            let condensed = if excess > 0.0 { excess } else { -f64::min(-0.1 * excess, falling) };
            vapour[[k, i]] -= condensed;
            falling += condensed;
        }
        at_ground[i] = falling;
    }
}

fn main() {
    let shape = (40, 1000);
    let temperature = Array2::from_shape_fn(shape, |(k, _)| 250.0 + k as f64);
    let mut vapour = Array2::from_shape_fn(shape, |(_, i)| 1e-5 * i as f64);
    let (before, mut at_ground) = (vapour.sum(), Array1::zeros(shape.1));
    rain(&temperature, &mut vapour, &mut at_ground);
    println!("It rains in {} of {} columns", at_ground.iter().filter(|&&rain| rain > 0.0).count(), shape.1);
    assert!(at_ground[0] == 0.0 && at_ground[999] > 0.0 && (vapour.sum() + at_ground.sum() - before).abs() < 1e-9);
}
