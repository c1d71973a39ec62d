//! Deriche's recursive smoothing filter in `f32`, as in PolyBench and NPBench: both ways along the rows, then the columns.

use ndarray::prelude::*;

use super::program;

/// The weights of the inputs going forwards, of those going backwards, and of the last two outputs.
pub struct Filter {
    pub forwards: [f32; 2],
    pub backwards: [f32; 2],
    pub feedback: [f32; 2],
}

#[program]
fn along_rows(image: ArrayView2<f32>, mut out: ArrayViewMut2<f32>, filter: &Filter) {
    let (rows, length) = image.dim();
    let Filter { forwards: [a1, a2], backwards: [a3, a4], feedback: [b1, b2] } = *filter;
    for i in 0..rows {
        let (mut x1, mut y1, mut y2) = (0.0, 0.0, 0.0);
        for j in 0..length {
            let y = a1 * image[[i, j]] + a2 * x1 + b1 * y1 + b2 * y2;
            out[[i, j]] = y;
            (x1, y2, y1) = (image[[i, j]], y1, y);
        }
        let (mut x1, mut x2, mut y1, mut y2) = (0.0, 0.0, 0.0, 0.0);
        for j in (0..length).rev() {
            let y = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
            out[[i, j]] += y;
            (x2, x1, y2, y1) = (x1, image[[i, j]], y1, y);
        }
    }
}

#[program]
pub fn run(image: &Array2<f32>, out: &mut Array2<f32>, filter: &Filter) {
    let mut half_done = Array2::zeros(image.dim());
    along_rows(image.view(), half_done.view_mut(), filter);
    along_rows(half_done.t(), out.view_mut().reversed_axes(), filter);
}
