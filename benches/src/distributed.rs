//! Three workloads on fields that each rank makes for itself, to count what they send. Each function gives a closure
//! that takes a step, as a model would: it changes the prognostic field, and calls the program.

use foehn::{Decomposition, Field1};
use icon_diffusion::{Diagnostics, Mesh, Strength};
use ndarray::ShapeBuilder;

fn wave(a: usize, b: usize) -> f64 {
    (a * 7 + b * 13) as f64 % 17.0 / 17.0
}

pub fn hdiff(grid: &Decomposition, [ni, nj, nk]: [usize; 3]) -> impl FnMut() + use<> {
    let mut phi = grid.from_shape_fn((ni + 4, nj + 4, nk), |(i, j, k)| wave(i + k, j));
    let (coeff, mut result) = (grid.from_shape_fn((ni, nj, nk), |_| 0.1), grid.zeros((ni, nj, nk)));
    move || {
        phi.local_mut();
        hdiff::hdiff(&phi, &coeff, &mut result);
    }
}

pub fn jacobi_2d(grid: &Decomposition, [ni, nj]: [usize; 2], steps: usize) -> impl FnMut() + use<> {
    let [mut a, mut b] = [1, 2].map(|phase| grid.from_shape_fn((ni, nj), |(i, j)| wave(i + phase, j)));
    move || jacobi_2d::jacobi_2d(&mut a, &mut b, steps)
}

/// On a torus of triangles, whose vertices form a grid. Each has three edges and two cells, which go with it: the
/// edges to the east and to the north, the one between those two ends, and the cells on either side of that.
pub fn icon_diffusion(
    cluster: &foehn::Cluster,
    grid: &Decomposition,
    [rows, columns, levels]: [usize; 3],
) -> impl FnMut() + use<> {
    let count = rows * columns;
    let kind =
        |each: usize| cluster.by_owner((0..each * count).map(|n| grid.owner([n / each / columns, n / each % columns])));
    let [vertices, cells, edges] = [1, 2, 3].map(kind);
    let at = |vertex: usize, north: isize, east: isize| {
        let (row, column) = ((vertex / columns) as isize + north, (vertex % columns) as isize + east);
        (row.rem_euclid(rows as isize) * columns as isize + column.rem_euclid(columns as isize)) as i32
    };
    let edge = |vertex: usize, (north, east, which): (isize, isize, i32)| 3 * at(vertex, north, east) + which;
    let spokes = [(0, 0, 0), (0, 0, 1), (0, -1, 2), (0, -1, 0), (-1, 0, 1), (-1, 0, 2)];
    let sides = [[(0, 0, 0), (0, 0, 1), (0, 0, 2)], [(0, 0, 2), (0, 1, 1), (1, 0, 0)]];
    let diamonds =
        [[(0, 0), (0, 1), (1, 0), (-1, 1)], [(0, 0), (1, 0), (0, 1), (1, -1)], [(0, 1), (1, 0), (0, 0), (1, 1)]];
    let v2e = vertices.from_shape_fn((count, 6), |(v, j)| edge(v, spokes[j]));
    let c2e = cells.from_shape_fn((2 * count, 3), |(c, j)| edge(c / 2, sides[c % 2][j]));
    let e2c2v = edges.from_shape_fn((3 * count, 4), |(e, j)| at(e / 3, diamonds[e % 3][j].0, diamonds[e % 3][j].1));

    let weights = |on: &Decomposition, shape| on.from_shape_fn(shape, |(n, j)| 0.1 * wave(n, j));
    let (of_vertices, of_cells) = (weights(&vertices, (count, 6)), weights(&cells, (2 * count, 3)));
    let of_corners = [(); 4].map(|()| weights(&edges, (3 * count, 4)));
    let (of_edges, of_levels) = (edges.from_shape_fn(3 * count, |e| 0.1 * wave(e, 0)), Field1::from_elem(levels, 0.1));
    let field =
        |on: &Decomposition, count: usize| on.along([1]).from_shape_fn((levels, count).f(), |(k, n)| wave(k, n));
    let [mut vn, mut kh_smag_e] = [(); 2].map(|()| field(&edges, 3 * count));
    let [wgtfac_c, mut div_ic, mut hdef_ic] = [(); 3].map(|()| field(&cells, 2 * count));
    move || {
        let [primal_normal_vert_x, primal_normal_vert_y, dual_normal_vert_x, dual_normal_vert_y] = &of_corners;
        let mesh = Mesh {
            v2e: &v2e,
            e2c2v: &e2c2v,
            c2e: &c2e,
            rbf_coeff_1: &of_vertices,
            rbf_coeff_2: &of_vertices,
            primal_normal_vert_x,
            primal_normal_vert_y,
            dual_normal_vert_x,
            dual_normal_vert_y,
            inv_primal_edge_length: &of_edges,
            inv_vert_vert_length: &of_edges,
            tangent_orientation: &of_edges,
            area_edge: &of_edges,
            e_bln_c_s: &of_cells,
            geofac_div: &of_cells,
            wgtfac_c: &wgtfac_c,
        };
        let [diff_multfac_smag, diff_multfac_vn, smag_limit] = [&of_levels; 3];
        let strength = Strength { diff_multfac_smag, diff_multfac_vn, smag_limit, smag_offset: 0.0 };
        let mut out = Diagnostics { kh_smag_e: &mut kh_smag_e, div_ic: &mut div_ic, hdef_ic: &mut hdef_ic };
        icon_diffusion::icon_diffusion(&mut vn, &mesh, &strength, &mut out);
    }
}
