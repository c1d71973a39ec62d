use ndarray::Zip;
use ndarray::prelude::*;

use super::{each, from_shape_fn};
use crate::plain::harris::BINOMIAL;

fn blurred_product(a: &Array2<f32>, b: &Array2<f32>) -> Array2<f32> {
    let ((height, width), image) = (a.dim(), Zip::from(a).and(b).par_map_collect(|a, b| a * b));
    let across = from_shape_fn((height, width), |y, x| {
        (0..5).map(|tap| BINOMIAL[tap] * image[[y, (x + tap).saturating_sub(2).min(width - 1)]]).sum::<f32>()
    });
    from_shape_fn((height, width), |y, x| {
        (0..5).map(|tap| BINOMIAL[tap] * across[[(y + tap).saturating_sub(2).min(height - 1), x]]).sum()
    })
}

pub fn run(photo: &Array3<u8>, corners: &mut Array2<u8>, threshold: f32) {
    let (height, width, _) = photo.dim();
    let grey = from_shape_fn((height, width), |y, x| {
        (0.299 * f32::from(photo[[y, x, 0]])
            + 0.587 * f32::from(photo[[y, x, 1]])
            + 0.114 * f32::from(photo[[y, x, 2]]))
            / 255.0
    });
    let (mut gx, mut gy) = (Array2::zeros((height, width)), Array2::zeros((height, width)));
    Zip::indexed(gx.rows_mut()).and(gy.rows_mut()).par_for_each(|y, mut gx, mut gy| {
        for x in 1..if y == 0 || y == height - 1 { 0 } else { width - 1 } {
            let column = |x: usize| grey[[y - 1, x]] + 2.0 * grey[[y, x]] + grey[[y + 1, x]];
            let row = |y: usize| grey[[y, x - 1]] + 2.0 * grey[[y, x]] + grey[[y, x + 1]];
            gx[x] = column(x + 1) - column(x - 1);
            gy[x] = row(y + 1) - row(y - 1);
        }
    });
    let (xx, yy, xy) = (blurred_product(&gx, &gx), blurred_product(&gy, &gy), blurred_product(&gx, &gy));
    let response =
        Zip::from(&xx).and(&yy).and(&xy).par_map_collect(|xx, yy, xy| xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy));
    each(corners, 0, 1..height - 1, |y, mut corners| {
        for x in 1..width - 1 {
            let mut greatest = threshold;
            for dy in 0..3 {
                for dx in 0..3 {
                    greatest = greatest.max(response[[y + dy - 1, x + dx - 1]]);
                }
            }
            corners[x] = if response[[y, x]] >= greatest { 255 } else { 0 };
        }
    });
}
