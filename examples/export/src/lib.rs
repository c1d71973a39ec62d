//! Heat in a plate, for `main.c`, `main.f90` and `main.py` to call.

use foehn::program;
use ndarray::prelude::*;

/// Spreads the heat in `t` for some steps, and adds `source` in each if it is given. The edges keep their values.
#[program(strict, export)]
pub fn diffuse(t: &mut ArrayRef2<f64>, alpha: f64, steps: usize, source: Option<&ArrayRef2<f64>>) {
    assert!(alpha <= 0.25, "alpha is {alpha}, and the scheme is unstable above 0.25");
    let (m, n) = t.dim();
    let mut change = Array2::zeros((m, n));
    for _ in 0..steps {
        for i in 1..m - 1 {
            for j in 1..n - 1 {
                let lap = t[[i - 1, j]] + t[[i + 1, j]] + t[[i, j - 1]] + t[[i, j + 1]] - 4.0 * t[[i, j]];
                change[[i, j]] = alpha * lap + if let Some(source) = source { source[[i, j]] } else { 0.0 };
            }
        }
        *t += &*change;
    }
}

/// The total heat and the highest temperature.
#[program(strict, export)]
pub fn summary(t: &ArrayRef2<f64>) -> (f64, f64) {
    let total = t.sum();
    let peak = t.fold(f64::NEG_INFINITY, |peak, &value| peak.max(value));
    (total, peak)
}

#[cfg(feature = "python")]
#[pyo3::pymodule]
fn heat(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
    foehn::add_to_python(module)
}
