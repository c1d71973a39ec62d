//! Conjugate gradients for a Helmholtz equation with a varying coefficient, in array notation.

use ndarray::prelude::*;

use super::program;

#[program]
pub fn run(x: &mut Array2<f64>, b: &Array2<f64>, diagonal: &Array2<f64>, tolerance: f64, most: usize) -> f64 {
    x.fill(0.0);
    let mut r = b.clone();
    let mut p = &r / diagonal;
    let mut ap = Array2::zeros(b.raw_dim());
    let mut rz = (&r * &p).sum();
    for _ in 0..most {
        let around =
            &p.slice(s![..-2, 1..-1]) + &p.slice(s![2.., 1..-1]) + p.slice(s![1..-1, ..-2]) + p.slice(s![1..-1, 2..]);
        let centre = &diagonal.slice(s![1..-1, 1..-1]) * &p.slice(s![1..-1, 1..-1]);
        ap.slice_mut(s![1..-1, 1..-1]).assign(&(centre - around));
        let alpha = rz / (&p * &ap).sum();
        x.scaled_add(alpha, &p);
        r.scaled_add(-alpha, &ap);
        let z = &r / diagonal;
        let next = (&r * &z).sum();
        if next < tolerance {
            break;
        }
        p = z + &p * (next / rz);
        rz = next;
    }
    rz
}
