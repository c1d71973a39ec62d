use foehn::{Field3, program};

/// The explicit heat equation, from `a` to `b` and back, `steps` times. Each keeps its own six faces.
#[program(strict)]
pub fn heat_3d(a: &mut Field3<f64>, b: &mut Field3<f64>, steps: usize) {
    let (ni, nj, nk) = a.dim();
    for _ in 0..steps {
        for i in 1..ni - 1 {
            for j in 1..nj - 1 {
                for k in 1..nk - 1 {
                    let around = a[[i - 1, j, k]]
                        + a[[i + 1, j, k]]
                        + a[[i, j - 1, k]]
                        + a[[i, j + 1, k]]
                        + a[[i, j, k - 1]]
                        + a[[i, j, k + 1]];
                    b[[i, j, k]] = 0.25 * a[[i, j, k]] + 0.125 * around;
                }
            }
        }
        for i in 1..ni - 1 {
            for j in 1..nj - 1 {
                for k in 1..nk - 1 {
                    let around = b[[i - 1, j, k]]
                        + b[[i + 1, j, k]]
                        + b[[i, j - 1, k]]
                        + b[[i, j + 1, k]]
                        + b[[i, j, k - 1]]
                        + b[[i, j, k + 1]];
                    a[[i, j, k]] = 0.25 * b[[i, j, k]] + 0.125 * around;
                }
            }
        }
    }
}
