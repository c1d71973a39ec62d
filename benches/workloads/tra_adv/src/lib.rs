use foehn::{Field1, Field2, Field3, program};
use ndarray::{Array2, Array3};

/// NEMO's MUSCL advection of the tracer `t`, first in the horizontal and then in the vertical.
#[program(strict)]
#[allow(clippy::too_many_arguments)]
pub fn tra_adv(
    t: &mut Field3<f64>,
    temp: &Field3<f64>,
    u: &Field3<f64>,
    v: &Field3<f64>,
    w: &Field3<f64>,
    tmask: &Field3<f64>,
    umask: &Field3<f64>,
    vmask: &Field3<f64>,
    t_freeze: &Field2<f64>,
    river: &Field2<f64>,
    upwind: &Field2<f64>,
    river_z: &Field1<f64>,
    iterations: usize,
) {
    let (nk, nj, ni) = t.dim();
    let mut carry = Array2::zeros((nk, nj));

    for _ in 0..iterations {
        // The weight of the second-order term, which fades under ice and at river mouths.
        let mut weight = Array3::zeros((nk, nj, ni));
        for k in 0..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    let ice = if temp[[k, j, i]] <= t_freeze[[j, i]] + 0.1 { 1.0 } else { 0.0 };
                    let first_order = (river[[j, i]] * river_z[k]).max(upwind[[j, i]]).max(ice);
                    weight[[k, j, i]] = 1.0 - first_order * tmask[[k, j, i]];
                }
            }
        }

        // Horizontal gradients.
        let mut gx = Array3::zeros((nk, nj, ni));
        let mut gy = Array3::zeros((nk, nj, ni));
        for k in 0..nk - 1 {
            for j in 1..nj - 1 {
                for i in 0..ni - 1 {
                    gx[[k, j, i]] = umask[[k, j, i]] * (t[[k, j, i + 1]] - t[[k, j, i]]);
                }
                gx[[k, j, ni - 1]] = carry[[k, j]];
            }
            for j in 0..nj - 1 {
                for i in 1..ni - 1 {
                    gy[[k, j, i]] = vmask[[k, j, i]] * (t[[k, j + 1, i]] - t[[k, j, i]]);
                }
            }
        }

        // Horizontal slopes.
        let mut sx = Array3::zeros((nk, nj, ni));
        let mut sy = Array3::zeros((nk, nj, ni));
        for k in 0..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni {
                    sx[[k, j, i]] = slope(gx[[k, j, i]], gx[[k, j, i - 1]]);
                }
            }
            for j in 1..nj {
                for i in 1..ni - 1 {
                    sy[[k, j, i]] = slope(gy[[k, j, i]], gy[[k, j - 1, i]]);
                }
            }
        }

        // Horizontal fluxes. On the low edges the gradient stands in for the flux.
        let mut fx = Array3::zeros((nk, nj, ni));
        let mut fy = Array3::zeros((nk, nj, ni));
        for k in 0..nk - 1 {
            for i in 1..ni - 1 {
                fy[[k, 0, i]] = gy[[k, 0, i]];
            }
            for j in 1..nj - 1 {
                fx[[k, j, 0]] = gx[[k, j, 0]];
                for i in 1..ni - 1 {
                    let (here, east, north) = ([k, j, i], [k, j, i + 1], [k, j + 1, i]);
                    fx[here] = flux(u[here], -1.0, weight[here], (t[here], t[east]), (sx[here], sx[east]));
                    fy[here] = flux(v[here], -1.0, weight[here], (t[here], t[north]), (sy[here], sy[north]));
                }
            }
        }

        // Horizontal update.
        for k in 0..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    t[[k, j, i]] -= fx[[k, j, i]] - fx[[k, j, i - 1]] + fy[[k, j, i]] - fy[[k, j - 1, i]];
                }
            }
        }

        // Vertical gradient.
        let mut gz = Array3::zeros((nk, nj, ni));
        for k in 1..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    gz[[k, j, i]] = tmask[[k, j, i]] * (t[[k - 1, j, i]] - t[[k, j, i]]);
                }
            }
        }

        // Vertical slope.
        let mut sz = Array3::zeros((nk, nj, ni));
        for k in 1..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    sz[[k, j, i]] = slope(gz[[k, j, i]], gz[[k + 1, j, i]]);
                }
            }
        }

        // Vertical flux.
        let mut fz = Array3::zeros((nk, nj, ni));
        for j in 1..nj - 1 {
            for i in 1..ni - 1 {
                fz[[0, j, i]] = w[[0, j, i]] * t[[0, j, i]];
            }
        }
        for k in 1..nk {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    let (above, here) = ([k - 1, j, i], [k, j, i]);
                    fz[here] = flux(w[here], 1.0, weight[above], (t[above], t[here]), (sz[above], sz[here]));
                }
            }
        }

        // Vertical update. As in the original, the tendency replaces the tracer.
        for k in 0..nk - 1 {
            for j in 1..nj - 1 {
                for i in 1..ni - 1 {
                    t[[k, j, i]] = -(fz[[k, j, i]] - fz[[k + 1, j, i]]);
                }
            }
        }

        // What the original leaves in the last column of a work array, where its next iteration finds it.
        let i = ni - 1;
        for j in 1..nj - 1 {
            carry[[0, j]] = w[[0, j, i]] * t[[0, j, i]];
        }
        for k in 1..nk - 1 {
            for j in 1..nj - 1 {
                carry[[k, j]] = tmask[[k, j, i]] * (t[[k - 1, j, i]] - t[[k, j, i]]);
            }
        }
    }
}

/// The limited slope of a cell from the gradients on either side. It is zero at an extremum.
#[program]
fn slope(a: f64, b: f64) -> f64 {
    let centred = (a + b) * (0.25 + 0.25_f64.copysign(a * b));
    centred.abs().min(2.0 * a.abs()).min(2.0 * b.abs()).copysign(centred)
}

/// The upwind flux between two cells, from their tracers and slopes. `side` is 1 if a positive flow leaves the second
/// cell, and -1 if it leaves the first.
#[program]
fn flux(courant: f64, side: f64, weight: f64, (t0, t1): (f64, f64), (s0, s1): (f64, f64)) -> f64 {
    let half = 0.5_f64.copysign(courant);
    let alpha = 0.5 + side * half;
    let reach = half - 0.5 * courant;
    courant * (alpha * (t1 + weight * (reach * s1)) + (1.0 - alpha) * (t0 + weight * (reach * s0)))
}
