//! `tra_adv` as an export, and the time of a call from Rust.

use std::hint::black_box;
use std::time::Instant;

include!(concat!(env!("OUT_DIR"), "/tra_adv.rs"));

/// Microseconds for a call of `tra_adv` from Rust, on a cube with so many points a side.
#[program(export, opaque(tra_adv))]
pub fn time_from_rust(side: usize, calls: usize) -> f64 {
    let cube = || Array3::zeros((side, side, side));
    let (mut t, a, plane, column) = (cube(), cube(), Array2::zeros((side, side)), ndarray::Array1::zeros(side));
    let start = Instant::now();
    for _ in 0..calls {
        let (a, plane) = black_box((&a, &plane));
        tra_adv(&mut t, a, a, a, a, a, a, a, plane, plane, plane, &column, 1);
    }
    1e6 * start.elapsed().as_secs_f64() / calls as f64
}

#[cfg(feature = "python")]
#[pyo3::pymodule]
fn nemo(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
    foehn::add_to_python(module)
}
