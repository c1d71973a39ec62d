//! The scheme of Lin and Rood: sweeps along x and y in both orders, averaged.

use foehn::{Field2, Field3, program};
use ndarray::prelude::*;

use crate::HALO;
use crate::corners::fill_corners;
use crate::damping::{Damping, damp};
use crate::ppm::{Flavour, ppm};

/// How much of `q` crosses each face, as `fx` and `fy`. It is carried by the mass fluxes `mfx` and `mfy` if they are
/// given, and else by the swept areas `xfx` and `yfx`.
#[program(strict)]
#[allow(clippy::too_many_arguments)]
pub fn fvtp2d(
    q: &Field3<f64>,
    crx: &Field3<f64>,
    cry: &Field3<f64>,
    xfx: &Field3<f64>,
    yfx: &Field3<f64>,
    area: &Field2<f64>,
    dxa: &Field2<f64>,
    dya: &Field2<f64>,
    flavour: Flavour,
    mfx: Option<&Field3<f64>>,
    mfy: Option<&Field3<f64>>,
    damping: Option<&Damping>,
    fx: &mut Field3<f64>,
    fy: &mut Field3<f64>,
) {
    let (nz, ny, _) = fx.dim();
    let (_, _, nx) = fy.dim();
    for k in 0..nz {
        let q_k = q.index_axis(Axis(0), k);
        let (crx_k, xfx_k) = (crx.index_axis(Axis(0), k), xfx.index_axis(Axis(0), k));
        let (cry_k, yfx_k) = (cry.index_axis(Axis(0), k), yfx.index_axis(Axis(0), k));

        let (inner_x, after_x) = inner_sweep(&q_k, &crx_k, &xfx_k, area, dxa, flavour);
        let (inner_y, after_y) = inner_sweep(&q_k.t(), &cry_k.t(), &yfx_k.t(), &area.t(), &dya.t(), flavour);
        let mean_x = outer_sweep(&after_y.t(), &inner_x, &crx_k, dxa, flavour);
        let mean_y = outer_sweep(&after_x.t(), &inner_y, &cry_k.t(), &dya.t(), flavour);

        for j in 0..ny {
            for i in 0..nx + 1 {
                let carrier = if let Some(mfx) = mfx { mfx[[k, j, i]] } else { xfx_k[[HALO + j, i]] };
                fx[[k, j, i]] = mean_x[[j, i]] * carrier;
            }
        }
        for j in 0..ny + 1 {
            for i in 0..nx {
                let carrier = if let Some(mfy) = mfy { mfy[[k, j, i]] } else { yfx_k[[j, HALO + i]] };
                fy[[k, j, i]] = mean_y[[i, j]] * carrier;
            }
        }
    }

    if let Some(damping) = damping.filter(|damping| damping.is_on()) {
        damp(q, damping, fx, fy);
    }
}

/// The means of `q` at the x faces, and `q` after advection along x alone. Both cover the halo rows too.
#[program(strict)]
fn inner_sweep(
    q: &ArrayRef2<f64>,
    courant: &ArrayRef2<f64>,
    swept: &ArrayRef2<f64>,
    area: &ArrayRef2<f64>,
    width: &ArrayRef2<f64>,
    flavour: Flavour,
) -> (Array2<f64>, Array2<f64>) {
    let (rows, columns) = q.dim();
    let q = fill_corners(q);
    let mean = ppm(&q, courant, width, flavour);

    let nx = columns - 2 * HALO;
    let mut advected = Array2::zeros((rows, nx));
    for j in 0..rows {
        for i in 0..nx {
            let (west, cell, east) = ([j, i], [j, HALO + i], [j, i + 1]);
            let content = q[cell] * area[cell] + swept[west] * mean[west] - swept[east] * mean[east];
            advected[[j, i]] = content / (area[cell] + swept[west] - swept[east]);
        }
    }
    (mean, advected)
}

/// On the tile's own rows, the average of the `inner` means and those of a field that was `advected` along y.
#[program(strict)]
fn outer_sweep(
    advected: &ArrayRef2<f64>,
    inner: &ArrayRef2<f64>,
    courant: &ArrayRef2<f64>,
    width: &ArrayRef2<f64>,
    flavour: Flavour,
) -> Array2<f64> {
    let north = HALO + advected.nrows();
    let outer = ppm(advected, &courant.slice(s![HALO..north, ..]), &width.slice(s![HALO..north, ..]), flavour);
    0.5 * (&outer + &inner.slice(s![HALO..north, ..]))
}
