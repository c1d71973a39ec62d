//! Harris's corner detector on a photograph of `[y, x, channel]` bytes, with clamped borders.

use ndarray::prelude::*;

use super::program;

pub const BINOMIAL: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];

#[program]
fn blur(image: &Array2<f32>) -> Array2<f32> {
    let (height, width) = image.dim();
    let across = Array2::from_shape_fn((height, width), |(y, x)| {
        (0..5).map(|tap| BINOMIAL[tap] * image[[y, (x + tap).saturating_sub(2).min(width - 1)]]).sum::<f32>()
    });
    Array2::from_shape_fn((height, width), |(y, x)| {
        (0..5).map(|tap| BINOMIAL[tap] * across[[(y + tap).saturating_sub(2).min(height - 1), x]]).sum()
    })
}

#[program]
pub fn run(photo: &Array3<u8>, corners: &mut Array2<u8>, threshold: f32) {
    let (height, width, _) = photo.dim();
    let grey = Array2::from_shape_fn((height, width), |(y, x)| {
        (0.299 * f32::from(photo[[y, x, 0]])
            + 0.587 * f32::from(photo[[y, x, 1]])
            + 0.114 * f32::from(photo[[y, x, 2]]))
            / 255.0
    });
    let mut gx = Array2::zeros((height, width));
    let mut gy = Array2::zeros((height, width));
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let column = |x: usize| grey[[y - 1, x]] + 2.0 * grey[[y, x]] + grey[[y + 1, x]];
            let row = |y: usize| grey[[y, x - 1]] + 2.0 * grey[[y, x]] + grey[[y, x + 1]];
            gx[[y, x]] = column(x + 1) - column(x - 1);
            gy[[y, x]] = row(y + 1) - row(y - 1);
        }
    }
    let (xx, yy, xy) = (blur(&(&gx * &gx)), blur(&(&gy * &gy)), blur(&(&gx * &gy)));
    let response = &xx * &yy - &xy * &xy - (&xx + &yy).mapv(|trace| 0.04 * trace * trace);
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let mut greatest = threshold;
            for dy in 0..3 {
                for dx in 0..3 {
                    greatest = greatest.max(response[[y + dy - 1, x + dx - 1]]);
                }
            }
            corners[[y, x]] = if response[[y, x]] >= greatest { 255 } else { 0 };
        }
    }
}
