//! Programs that hide all they can from their callers. A program in a doctest inlines them too:
//!
//! ```
//! use foehn_test_library::limiter;
//!
//! #[foehn::program(strict)]
//! pub fn limit(a: &mut [f64]) {
//!     for i in 0..a.len() {
//!         a[i] = limiter(a[i], 1.0);
//!     }
//! }
//!
//! assert_eq!(foehn::testing::counted(|| limit(&mut [0.5, 2.0])).compiled, 1);
//! ```

#![forbid(unsafe_code)]
#![deny(missing_docs, warnings)]

use foehn::program;
use ndarray::prelude::*;

type Precision = f32;

const GAIN: f64 = 0.3;
const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];

#[program]
fn rounded(x: f64) -> f64 {
    (x as Precision * 0.1) as f64
}

/// The smaller of two slopes of one sign. See also [`smooth`].
#[program]
pub fn limiter(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        return 0.0;
    }
    GAIN * rounded(if a.abs() < b.abs() { a } else { b })
}

/// Filters the rows of `a`, by way of a temporary.
#[program(strict)]
pub fn smooth(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    let (ny, nx) = a.dim();
    let mut x = Array2::zeros((ny, nx));
    for j in 0..ny {
        for i in 0..nx {
            x[[j, i]] = GAIN * a[[j, i]];
        }
    }
    for j in 0..ny {
        for i in 1..nx - 1 {
            out[[j, i]] = 0.0;
            for k in 0..3 {
                out[[j, i]] += WEIGHTS[k] * x[[j, i + k - 1]];
            }
        }
    }
}

/// A grid whose fields are private.
pub struct Grid {
    spacing: Vec<f64>,
    mask: Array2<bool>,
    scale: f32,
}

#[program(strict)]
impl Grid {
    const HALO: usize = 1;

    /// A stretched grid with some land.
    pub fn new(ny: usize, nx: usize) -> Self {
        let spacing = Vec::from_iter((0..nx).map(|i| 1.0 + 0.1 * i as f64));
        Self { spacing, mask: land(ny, nx), scale: 0.7 }
    }

    /// The width of a column.
    pub fn dx(&self, i: usize) -> f64 {
        self.spacing[i] * self.scale as f64
    }

    /// Whether there is water on both sides of a face.
    pub fn umask(&self, j: usize, i: usize) -> bool {
        self.is_wet(j, i) && self.is_wet(j, i - Self::HALO)
    }

    fn is_wet(&self, j: usize, i: usize) -> bool {
        self.mask[[j, i]]
    }

    /// Divides by the width.
    pub fn per_metre(&self, a: &mut ArrayRef2<f64>) {
        for j in 0..a.nrows() {
            for i in 0..a.ncols() {
                a[[j, i]] = limiter(a[[j, i]], 0.5) / self.dx(i);
            }
        }
    }
}

fn land(ny: usize, nx: usize) -> Array2<bool> {
    Array2::from_shape_fn((ny, nx), |(j, i)| (j + 2 * i) % 5 != 0)
}
