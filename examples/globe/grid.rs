//! The neighbour tables and weights of a C-grid, after Ringler, Thuburn, Klemp and Skamarock (2010).

use foehn::{Cluster, Decomposition, Field1, Field2};

use crate::earth::{ROTATION, area, distance};
use crate::mesh::Mesh;

/// `c`, `e` and `v` stand for the cells, edges and vertices of a [`Mesh`]. A pentagon lacks one neighbour, so its
/// row repeats another, with a weight of zero.
pub struct Grid {
    pub cells: usize,
    pub edges: usize,
    pub vertices: usize,
    /// These make fields, of which each rank stores its own part.
    pub on_cells: Decomposition,
    pub on_edges: Decomposition,
    pub on_vertices: Decomposition,

    pub c2e: Field2<i32>,
    pub e2c: Field2<i32>,
    pub e2v: Field2<i32>,
    /// The other edges of an edge's two cells.
    pub e2e: Field2<i32>,
    pub v2c: Field2<i32>,
    pub v2e: Field2<i32>,

    pub cell_area: Field1<f64>,
    /// For each edge, the reciprocals of its length and of the distance between its cells.
    pub inverse_length: Field1<f64>,
    pub inverse_distance: Field1<f64>,
    /// For each vertex.
    pub coriolis: Field1<f64>,

    /// The weights for `c2e`.
    pub divergence: Field2<f64>,
    pub kinetic: Field2<f64>,
    /// The weights for `e2e`.
    pub tangential: Field2<f64>,
    /// The weights for `v2c`.
    pub cell_to_vertex: Field2<f64>,
    /// The weights for `v2e`.
    pub curl: Field2<f64>,
}

impl Grid {
    pub fn new(mesh: &Mesh, cluster: &Cluster) -> Self {
        let Mesh { c2e, e2c, e2v, v2c, v2e, .. } = mesh;
        let (cells, edges, vertices) = (c2e.len(), e2c.len(), v2e.len());
        let length = Vec::from_iter((0..edges).map(|e| mesh.length(e)));
        let span = Vec::from_iter(e2c.iter().map(|&[a, b]| distance(mesh.centres[a], mesh.centres[b])));
        let cell_area = Vec::from_iter((0..cells).map(|c| mesh.cell_area(c)));
        let triangle_area = Vec::from_iter((0..vertices).map(|v| area(mesh.triangle(v))));

        // The flow along an edge is such that each kite gets its share of the cell's divergence.
        let (mut e2e, mut tangential) = (vec![Vec::new(); edges], vec![Vec::new(); edges]);
        for (c, sides) in c2e.iter().enumerate() {
            let shares = Vec::from_iter(sides.iter().map(|&e| mesh.kite(c, mesh.ends(c, e)[0]) / cell_area[c]));
            for (side, &e) in sides.iter().enumerate() {
                let mut passed = 0.0;
                for (&other, share) in sides.iter().zip(&shares).cycle().skip(side + 1).take(sides.len() - 1) {
                    passed += share;
                    e2e[e].push(other);
                    let sign = mesh.outward(c, e) * mesh.outward(c, other);
                    tangential[e].push(sign * (0.5 - passed) * length[other] / span[e]);
                }
            }
        }

        let on_cells = cluster.by_curve(&Vec::from_iter(mesh.centres.iter().map(|centre| centre.to_array())));
        let on_edges = cluster.by_owner(e2c.iter().map(|cells| on_cells.owner([cells[0]])));
        let on_vertices = cluster.by_owner(v2c.iter().map(|cells| on_cells.owner([cells[0]])));
        Self {
            cells,
            edges,
            vertices,
            c2e: table(&on_cells, c2e, 6),
            e2c: table(&on_edges, e2c, 2),
            e2v: table(&on_edges, e2v, 2),
            e2e: table(&on_edges, &e2e, 10),
            v2c: table(&on_vertices, v2c, 3),
            v2e: table(&on_vertices, v2e, 3),
            cell_area: on_cells.from_shape_fn(cells, |c| cell_area[c]),
            inverse_length: on_edges.from_shape_fn(edges, |e| 1.0 / length[e]),
            inverse_distance: on_edges.from_shape_fn(edges, |e| 1.0 / span[e]),
            coriolis: on_vertices.from_shape_fn(vertices, |v| 2.0 * ROTATION * mesh.vertices[v].z),
            divergence: weights(&on_cells, c2e, 6, |c, e| mesh.outward(c, e) * length[e] / cell_area[c]),
            kinetic: weights(&on_cells, c2e, 6, |c, e| 0.25 * length[e] * span[e] / cell_area[c]),
            tangential: weights(&on_edges, &tangential, 10, |_, weight| weight),
            cell_to_vertex: weights(&on_vertices, v2c, 3, |v, c| mesh.kite(c, v) / triangle_area[v]),
            curl: weights(&on_vertices, v2e, 3, |v, e| mesh.turning(v, e) * span[e] / triangle_area[v]),
            on_cells,
            on_edges,
            on_vertices,
        }
    }
}

fn table(on: &Decomposition, rows: &[impl AsRef<[usize]>], slots: usize) -> Field2<i32> {
    on.from_shape_fn((rows.len(), slots), |(row, slot)| {
        let entries = rows[row].as_ref();
        entries[slot % entries.len()] as i32
    })
}

fn weights<T: Copy>(
    on: &Decomposition,
    rows: &[impl AsRef<[T]>],
    slots: usize,
    weight: impl Fn(usize, T) -> f64,
) -> Field2<f64> {
    on.from_shape_fn((rows.len(), slots), |(row, slot)| {
        rows[row].as_ref().get(slot).map_or(0.0, |&entry| weight(row, entry))
    })
}
