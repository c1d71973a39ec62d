use foehn::{Field2, program};

/// Five-point averaging from `a` to `b` and back, `steps` times. Each keeps its own border.
#[program(strict)]
pub fn jacobi_2d(a: &mut Field2<f64>, b: &mut Field2<f64>, steps: usize) {
    let (ni, nj) = a.dim();
    for _ in 0..steps {
        for i in 1..ni - 1 {
            for j in 1..nj - 1 {
                b[[i, j]] = 0.2 * (a[[i, j]] + a[[i, j - 1]] + a[[i, j + 1]] + a[[i + 1, j]] + a[[i - 1, j]]);
            }
        }
        for i in 1..ni - 1 {
            for j in 1..nj - 1 {
                a[[i, j]] = 0.2 * (b[[i, j]] + b[[i, j - 1]] + b[[i, j + 1]] + b[[i + 1, j]] + b[[i - 1, j]]);
            }
        }
    }
}
