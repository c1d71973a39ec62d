use ndarray::Zip;
use ndarray::prelude::*;

use crate::plain::deriche::Filter;

fn along_rows(image: ArrayView2<f32>, mut out: ArrayViewMut2<f32>, filter: &Filter) {
    let Filter { forwards: [a1, a2], backwards: [a3, a4], feedback: [b1, b2] } = *filter;
    Zip::from(image.rows()).and(out.rows_mut()).par_for_each(|image, mut out| {
        let (mut x1, mut y1, mut y2) = (0.0, 0.0, 0.0);
        for j in 0..image.len() {
            let y = a1 * image[j] + a2 * x1 + b1 * y1 + b2 * y2;
            out[j] = y;
            (x1, y2, y1) = (image[j], y1, y);
        }
        let (mut x1, mut x2, mut y1, mut y2) = (0.0, 0.0, 0.0, 0.0);
        for j in (0..image.len()).rev() {
            let y = a3 * x1 + a4 * x2 + b1 * y1 + b2 * y2;
            out[j] += y;
            (x2, x1, y2, y1) = (x1, image[j], y1, y);
        }
    });
}

pub fn run(image: &Array2<f32>, out: &mut Array2<f32>, filter: &Filter) {
    let mut half_done = Array2::zeros(image.dim());
    along_rows(image.view(), half_done.view_mut(), filter);
    along_rows(half_done.t(), out.view_mut().reversed_axes(), filter);
}
