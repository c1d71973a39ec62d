use foehn::{Field3, program};

/// Implicit vertical advection: each column builds a tridiagonal system and solves it by the Thomas algorithm.
#[program(strict)]
pub fn vadv(
    utens_stage: &mut Field3<f64>,
    u_stage: &Field3<f64>,
    u_pos: &Field3<f64>,
    utens: &Field3<f64>,
    wcon: &Field3<f64>,
    dtr_stage: f64,
) {
    let (ni, nj, nk) = utens_stage.dim();
    for i in 0..ni {
        for j in 0..nj {
            // Nothing crosses the ends of the column, so `g` and `f` stay zero there.
            let mut g = vec![0.0; nk + 1];
            let mut f = vec![0.0; nk + 1];
            for k in 1..nk {
                g[k] = 0.125 * (wcon[[i + 1, j, k]] + wcon[[i, j, k]]);
                f[k] = g[k] * (u_stage[[i, j, k]] - u_stage[[i, j, k - 1]]);
            }

            let mut c = vec![0.0; nk];
            let mut d = vec![0.0; nk];
            for k in 0..nk {
                let (c_before, d_before) = if k > 0 { (c[k - 1], d[k - 1]) } else { (0.0, 0.0) };
                let rhs = dtr_stage * u_pos[[i, j, k]] + utens[[i, j, k]] + utens_stage[[i, j, k]] - f[k] - f[k + 1];
                let m = 1.0 / (dtr_stage + g[k] - g[k + 1] + g[k] * c_before);
                c[k] = g[k + 1] * m;
                d[k] = (rhs + g[k] * d_before) * m;
            }

            let mut x = 0.0;
            for k in (0..nk).rev() {
                x = d[k] - c[k] * x;
                utens_stage[[i, j, k]] = dtr_stage * (x - u_pos[[i, j, k]]);
            }
        }
    }
}
