//! The triangular mesh, and the operators on it.
//!
//! An edge's diamond has four corners: the edge's two ends, and then the far corners of its two cells.

use foehn::{Field1, Field2, program};
use ndarray::prelude::*;

/// The tables and the geometry, under ICON's names.
pub struct Mesh<'a> {
    /// The edges around each vertex. A pentagon's sixth is -1.
    pub v2e: &'a Field2<i32>,
    /// The corners of each edge's diamond.
    pub e2c2v: &'a Field2<i32>,
    /// The edges of each cell.
    pub c2e: &'a Field2<i32>,
    pub rbf_coeff_1: &'a Field2<f64>,
    pub rbf_coeff_2: &'a Field2<f64>,
    pub primal_normal_vert_x: &'a Field2<f64>,
    pub primal_normal_vert_y: &'a Field2<f64>,
    pub dual_normal_vert_x: &'a Field2<f64>,
    pub dual_normal_vert_y: &'a Field2<f64>,
    pub inv_primal_edge_length: &'a Field1<f64>,
    pub inv_vert_vert_length: &'a Field1<f64>,
    pub tangent_orientation: &'a Field1<f64>,
    pub area_edge: &'a Field1<f64>,
    pub e_bln_c_s: &'a Field2<f64>,
    pub geofac_div: &'a Field2<f64>,
    /// The weight of each cell in the value on its upper face.
    pub wgtfac_c: &'a Field2<f64>,
}

/// The eastward and northward components that a field of normal components implies at the vertices.
#[program(strict)]
pub fn wind_at_vertices(mesh: &Mesh, normal: &ArrayRef2<f64>, u: &mut ArrayRef2<f64>, v: &mut ArrayRef2<f64>) {
    let (levels, vertices) = u.dim();
    for k in 0..levels {
        for x in 0..vertices {
            let (mut east, mut north) = (0.0, 0.0);
            for j in 0..6 {
                let e = mesh.v2e[[x, j]];
                if e != -1 {
                    east += mesh.rbf_coeff_1[[x, j]] * normal[[k, e as usize]];
                    north += mesh.rbf_coeff_2[[x, j]] * normal[[k, e as usize]];
                }
            }
            u[[k, x]] = east;
            v[[k, x]] = north;
        }
    }
}

/// The wind across edge `e`, at each corner of its diamond.
#[program]
pub fn normal_wind(mesh: &Mesh, u: &ArrayRef2<f64>, v: &ArrayRef2<f64>, k: usize, e: usize) -> [f64; 4] {
    [0, 1, 2, 3].map(|j| {
        let x = mesh.e2c2v[[e, j]] as usize;
        u[[k, x]] * mesh.primal_normal_vert_x[[e, j]] + v[[k, x]] * mesh.primal_normal_vert_y[[e, j]]
    })
}

/// The wind along edge `e`, at each corner of its diamond.
#[program]
pub fn tangential_wind(mesh: &Mesh, u: &ArrayRef2<f64>, v: &ArrayRef2<f64>, k: usize, e: usize) -> [f64; 4] {
    [0, 1, 2, 3].map(|j| {
        let x = mesh.e2c2v[[e, j]] as usize;
        u[[k, x]] * mesh.dual_normal_vert_x[[e, j]] + v[[k, x]] * mesh.dual_normal_vert_y[[e, j]]
    })
}

/// From the values at the corners of the diamond of edge `e`, and at its centre.
#[program]
pub fn laplacian(mesh: &Mesh, e: usize, corner: [f64; 4], centre: f64) -> f64 {
    let along = (corner[0] + corner[1] - 2.0 * centre) * mesh.inv_primal_edge_length[e].powi(2);
    let across = (corner[2] + corner[3] - 2.0 * centre) * mesh.inv_vert_vert_length[e].powi(2);
    4.0 * (along + across)
}

/// From the normal and the tangential wind at the corners of the diamond of edge `e`.
#[program]
pub fn strain_rate(mesh: &Mesh, e: usize, n: [f64; 4], t: [f64; 4]) -> f64 {
    let along = mesh.tangent_orientation[e] * mesh.inv_primal_edge_length[e];
    let across = mesh.inv_vert_vert_length[e];
    let tension = (n[3] - n[2]) * across - (t[1] - t[0]) * along;
    let shear = (n[1] - n[0]) * along + (t[3] - t[2]) * across;
    (tension * tension + shear * shear).sqrt()
}
