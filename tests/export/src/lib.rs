//! Exports of every kind. `run` calls them from C, C++, Fortran and Python.

#![forbid(unsafe_code)]

use std::sync::Barrier;

use foehn::program;
use foehn::testing::{Tuning, counted, tuned};
use ndarray::prelude::*;

type Wp = f32;

/// Sets each element from its indices.
#[program(strict, export)]
pub fn number(a: &mut ArrayRef3<f64>) {
    for ((i, j, k), value) in a.indexed_iter_mut() {
        *value = (100 * i + 10 * j + k) as f64;
    }
}

#[program(strict, export(reversed))]
pub fn number_reversed(a: &mut ArrayRef3<f64>) {
    number(a);
}

/// Adds `x` to `y`, times `factor` and where `mask` holds, if those are given.
#[program(strict, export)]
pub fn add(y: &mut ArrayRef2<f64>, x: &ArrayRef2<f64>, factor: Option<f64>, mask: Option<&ArrayRef2<bool>>) {
    let (m, n) = y.dim();
    let factor = factor.unwrap_or(1.0);
    for i in 0..m {
        for j in 0..n {
            if if let Some(mask) = mask { mask[[i, j]] } else { true } {
                y[[i, j]] += factor * x[[i, j]];
            }
        }
    }
}

/// Whether `add` runs as kernels.
#[program(export, opaque(add))]
pub fn add_is_compiled(y: &mut ArrayRef2<f64>, x: &ArrayRef2<f64>) -> bool {
    let counts = counted(|| add(y, x, None, None));
    counts.compiled == 1 && counts.declined == 0
}

#[program(export)]
pub fn address(a: &ArrayRef2<f64>) -> isize {
    a.as_ptr() as isize
}

#[program(strict, export)]
pub fn exchange<'a>(mut a: ArrayViewMut1<'a, Wp>, mut b: ArrayViewMut1<'a, Wp>) {
    for i in 0..a.len() {
        (a[i], b[i]) = (b[i], a[i]);
    }
}

#[program(strict, export)]
pub fn gather(values: &[f64], table: ArrayView1<i32>, out: &mut [f64]) {
    for i in 0..out.len() {
        out[i] = values[table[i] as usize];
    }
}

/// The same on four threads, so that a panic comes from any of them.
#[program(export, opaque(gather))]
pub fn gather_shared(values: &[f64], table: ArrayView1<i32>, out: &mut [f64]) {
    tuned(Tuning { threads: Some(4), ..Tuning::default() }, || gather(values, table, out));
}

#[program(strict, export)]
pub fn positive(a: &ArrayRef4<i16>, flags: &mut ArrayRef4<bool>) {
    azip!((flag in flags, &value in a) *flag = value > 0);
}

#[program(export)]
pub fn scalars(a: i8, b: u16, c: i64, d: f32, count: usize, shift: isize, negate: bool) -> (f64, usize, bool) {
    let total = f64::from(a) + f64::from(b) + c as f64 + f64::from(d) + shift as f64;
    (if negate { -total } else { total }, count + 1, !negate)
}

#[program(export)]
pub fn advance(time: &mut f64, steps: Option<usize>, back: Option<bool>, calls: Option<&mut i32>) {
    *time += steps.unwrap_or(1) as f64 * if back == Some(true) { -1.0 } else { 1.0 };
    if let Some(calls) = calls {
        *calls += 1;
    }
}

#[program(strict, export)]
pub fn halved(a: &ArrayRef2<f64>) -> Array2<f64> {
    a.mapv(|value| 0.5 * value)
}

#[program(export)]
pub fn count_to(limit: i32) -> Result<Vec<i32>, String> {
    if limit < 0 { Err(format!("cannot count to {limit}")) } else { Ok((1..=limit).collect()) }
}

macro_rules! totals {
    ($($name:ident: $real:ty),*) => {$(
        /// The sum runs as written, and waits for rayon's threads.
        #[program(export)]
        pub fn $name(a: &ArrayRef1<$real>) -> $real {
            std::hint::black_box(a).sum()
        }
    )*};
}
totals!(total_single: f32, total_double: f64);

/// Its kernel divides by zero in the lanes that it discards.
#[program(strict, export)]
pub fn invert(a: &mut ArrayRef1<f64>) {
    a.mapv_inplace(|value| if value == 0.0 { 0.0 } else { 1.0 / value });
}

/// Panics with so many two-byte letters, or with no text at all.
#[program(export)]
pub fn fail(letters: usize) {
    if letters == 0 {
        std::panic::panic_any(7);
    }
    panic!("{}", "ä".repeat(letters));
}

/// Each call waits for another, so one that held the GIL would never end.
#[program(export)]
pub fn meet(times: usize, _held: Option<&mut ArrayRef2<f64>>) {
    static PAIR: Barrier = Barrier::new(2);
    for _ in 0..times {
        PAIR.wait();
    }
}

/// Text stays text: */ /* """ \N @MODULE@ ??/
/// $omp parallel \
#[doc = "first\n#error second\0\r#error third\""]
#[program(export)]
#[allow(non_snake_case, clippy::too_many_arguments)]
pub fn size(int: f64, lambda: f64, t: f64, T: f64, _: f64, Δ: f64, r#in: f64, stat: f64, size: f64) -> f64 {
    [int, lambda, t, T, Δ, r#in, stat, size].iter().fold(0.0, |digits, digit| 10.0 * digits + digit)
}

#[program(export)]
pub fn a_name_that_is_longer_than_any_that_fortran_allows_for_a_subroutine_or_a_variable() {}

#[cfg(feature = "python")]
#[pyo3::pymodule]
fn samples(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
    foehn::add_to_python(module)
}
