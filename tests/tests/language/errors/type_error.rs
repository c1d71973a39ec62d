use ndarray::prelude::*;

#[foehn::program]
fn scale(a: &mut ArrayRef1<f64>, factors: &ArrayRef1<f32>) {
    for i in 0..a.len() {
        a[i] = factors[i];
    }
}

fn main() {
    scale(&mut Array1::ones(3), &Array1::ones(3));
}
