//! ICON's Smagorinsky and fourth-order diffusion of the wind. Fields are indexed `[level, element]`.

mod mesh;

use foehn::{Field1, Field2, program};
pub use mesh::Mesh;
use mesh::{laplacian, normal_wind, strain_rate, tangential_wind, wind_at_vertices};
use ndarray::prelude::*;

/// How strongly each level is diffused.
pub struct Strength<'a> {
    pub diff_multfac_smag: &'a Field1<f64>,
    pub diff_multfac_vn: &'a Field1<f64>,
    pub smag_limit: &'a Field1<f64>,
    pub smag_offset: f64,
}

/// What the turbulence scheme takes from the diffusion.
pub struct Diagnostics<'a> {
    /// The Smagorinsky coefficient on the edges.
    pub kh_smag_e: &'a mut Field2<f64>,
    /// The divergence on the cells' upper faces.
    pub div_ic: &'a mut Field2<f64>,
    /// The square of the deformation there.
    pub hdef_ic: &'a mut Field2<f64>,
}

/// Diffuses the normal wind `vn`.
#[program(strict)]
pub fn icon_diffusion(vn: &mut Field2<f64>, mesh: &Mesh, strength: &Strength, out: &mut Diagnostics) {
    let (levels, edges) = vn.dim();
    let (_, cells) = mesh.wgtfac_c.dim();
    let vertices = mesh.v2e.nrows();
    let mut u = Array2::zeros((levels, vertices));
    let mut v = Array2::zeros((levels, vertices));
    let mut nabla2 = Array2::zeros((levels, edges));
    let mut strain = Array2::zeros((levels, edges));

    wind_at_vertices(mesh, vn, &mut u, &mut v);
    for k in 0..levels {
        for e in 0..edges {
            let normal = normal_wind(mesh, &u, &v, k, e);
            nabla2[[k, e]] = laplacian(mesh, e, normal, vn[[k, e]]);
            strain[[k, e]] = strain_rate(mesh, e, normal, tangential_wind(mesh, &u, &v, k, e));
            let kh = strength.diff_multfac_smag[k] * strain[[k, e]];
            out.kh_smag_e[[k, e]] = (kh - strength.smag_offset).max(0.0).min(strength.smag_limit[k]);
        }
    }

    let mut divergence = Array2::<f64>::zeros((levels, cells));
    let mut deformation = Array2::<f64>::zeros((levels, cells));
    for k in 0..levels {
        for c in 0..cells {
            for j in 0..3 {
                let e = mesh.c2e[[c, j]] as usize;
                divergence[[k, c]] += mesh.geofac_div[[c, j]] * vn[[k, e]];
                deformation[[k, c]] += mesh.e_bln_c_s[[c, j]] * strain[[k, e]];
            }
        }
    }
    for k in 1..levels {
        for c in 0..cells {
            let w = mesh.wgtfac_c[[k, c]];
            out.div_ic[[k, c]] = w * divergence[[k, c]] + (1.0 - w) * divergence[[k - 1, c]];
            out.hdef_ic[[k, c]] = (w * deformation[[k, c]] + (1.0 - w) * deformation[[k - 1, c]]).powi(2);
        }
    }

    wind_at_vertices(mesh, &nabla2, &mut u, &mut v);
    for k in 0..levels {
        for e in 0..edges {
            let nabla4 = laplacian(mesh, e, normal_wind(mesh, &u, &v, k, e), nabla2[[k, e]]);
            let area = mesh.area_edge[e];
            vn[[k, e]] += area * (out.kh_smag_e[[k, e]] * nabla2[[k, e]] - strength.diff_multfac_vn[k] * nabla4 * area);
        }
    }
}
