use ndarray::Zip;
use ndarray::prelude::*;

use super::each;

fn dot(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    Zip::from(a.rows()).and(b.rows()).par_fold(|| 0.0, |sum, a, b| sum + a.dot(&b), |a, b| a + b)
}

pub fn run(x: &mut Array2<f64>, b: &Array2<f64>, diagonal: &Array2<f64>, tolerance: f64, most: usize) -> f64 {
    let (ny, nx) = b.dim();
    x.fill(0.0);
    let mut r = b.clone();
    let mut p = Zip::from(&r).and(diagonal).par_map_collect(|r, d| r / d);
    let (mut ap, mut z) = (Array2::zeros((ny, nx)), Array2::zeros((ny, nx)));
    let mut rz = dot(&r, &p);
    for _ in 0..most {
        each(&mut ap, 0, 1..ny - 1, |j, mut row| {
            for i in 1..nx - 1 {
                row[i] = diagonal[[j, i]] * p[[j, i]] - (p[[j - 1, i]] + p[[j + 1, i]] + p[[j, i - 1]] + p[[j, i + 1]]);
            }
        });
        let alpha = rz / dot(&p, &ap);
        Zip::from(&mut *x).and(&p).par_for_each(|x, p| *x += alpha * p);
        Zip::from(&mut r).and(&ap).par_for_each(|r, ap| *r -= alpha * ap);
        Zip::from(&mut z).and(&r).and(diagonal).par_for_each(|z, r, d| *z = r / d);
        let next = dot(&r, &z);
        if next < tolerance {
            break;
        }
        let beta = next / rz;
        Zip::from(&mut p).and(&z).par_for_each(|p, z| *p = z + *p * beta);
        rz = next;
    }
    rz
}
