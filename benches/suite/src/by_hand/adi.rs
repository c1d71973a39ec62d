use ndarray::Zip;
use ndarray::prelude::*;

pub fn run(u: &mut Array2<f64>, r: f64, steps: usize) {
    let n = u.nrows();
    let [mut v, mut p, mut q] = [1.0, 0.0, 1.0].map(|value| Array2::from_elem((n, n), value));
    let mut half_step = |from: ArrayView2<f64>, mut to: ArrayViewMut2<f64>| {
        Zip::indexed(to.rows_mut()).and(p.rows_mut()).and(q.rows_mut()).par_for_each(|i, mut to, mut p, mut q| {
            if i == 0 || i == n - 1 {
                return;
            }
            for j in 1..n - 1 {
                let pivot = 1.0 + 2.0 * r - r * p[j - 1];
                p[j] = r / pivot;
                q[j] =
                    (r * (from[[i - 1, j]] + from[[i + 1, j]]) + (1.0 - 2.0 * r) * from[[i, j]] + r * q[j - 1]) / pivot;
            }
            for j in (1..n - 1).rev() {
                to[j] = p[j] * to[j + 1] + q[j];
            }
        });
    };
    for _ in 0..steps {
        half_step(u.t(), v.view_mut().reversed_axes());
        half_step(v.view(), u.view_mut());
    }
}
