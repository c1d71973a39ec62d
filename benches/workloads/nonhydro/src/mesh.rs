//! A patch of equilateral triangles between walls.

use std::collections::BTreeMap;

use foehn::{Field1, Field2};

/// A missing neighbour is -1. The edges on the walls come first, and have only their first cell.
#[derive(Clone)]
pub struct Mesh {
    /// The number of edges on the walls.
    pub walls: usize,
    pub e2c: Field2<i32>,
    /// The tangent points from the first vertex to the second, a quarter turn anticlockwise from the normal.
    pub e2v: Field2<i32>,
    pub c2e: Field2<i32>,
    pub c2c: Field2<i32>,
    pub v2e: Field2<i32>,
    pub v2c: Field2<i32>,
    /// For each edge, the reciprocals of its length and of the distance between its cells.
    pub inv_length: Field1<f64>,
    pub inv_distance: Field1<f64>,
    pub coriolis: Field1<f64>,
    /// The weights for `e2c`.
    pub cell_to_edge: Field2<f64>,
    /// The weights for `c2e` of each cell of `e2c`, which give the tangential wind.
    pub tangential: Field2<f64>,
    /// The weights for `c2e`.
    pub edge_to_cell: Field2<f64>,
    pub divergence: Field2<f64>,
    /// The weights for `c2c`.
    pub laplacian: Field2<f64>,
    /// The weights for `v2e`.
    pub curl: Field2<f64>,
    /// The weights for `v2c`.
    pub cell_to_vertex: Field2<f64>,
    /// Eastward and northward, in metres.
    pub centres: Vec<[f64; 2]>,
    pub normals: Vec<[f64; 2]>,
}

/// The side of a triangle, in metres.
pub const SIDE: f64 = 2000.0;

impl Mesh {
    /// A parallelogram of `2 * rows * columns` cells.
    pub fn patch(rows: usize, columns: usize) -> Self {
        let (height, vertices) = (SIDE * 0.75_f64.sqrt(), (rows + 1) * (columns + 1));
        let (area, distance) = (0.5 * SIDE * height, 2.0 / 3.0 * height);
        let place = |v: usize| {
            let (row, column) = ((v / (columns + 1)) as f64, (v % (columns + 1)) as f64);
            [SIDE * (column + 0.5 * row), height * row]
        };
        let mean = |corners: &[usize]| {
            [0, 1].map(|axis| corners.iter().map(|&v| place(v)[axis]).sum::<f64>() / corners.len() as f64)
        };
        let pair = |number: usize| {
            let (v, up) = (number + number / columns, columns + 1);
            [[v, v + 1, v + up], [v + 1, v + up + 1, v + up]]
        };
        let c2v = Vec::from_iter((0..rows * columns).flat_map(pair));
        let (e2v, e2c) = edges(&c2v);
        let (cells, edges) = (c2v.len(), e2v.len());
        let (c2e, v2e, v2c) = (inverse(&e2c, cells), inverse(&e2v, vertices), inverse(&c2v, vertices));
        let across = |c: usize| Vec::from_iter(c2e[c].iter().flat_map(|&e| &e2c[e]).copied().filter(|&own| own != c));

        let centres = Vec::from_iter(c2v.iter().map(|corners| mean(corners)));
        let tangent = |e: usize| [0, 1].map(|axis| (place(e2v[e][1])[axis] - place(e2v[e][0])[axis]) / SIDE);
        let outward = |c: usize, e: usize| if e2c[e][0] == c { 1.0 } else { -1.0 };
        let tangential = |(e, slot): (usize, usize)| {
            let Some(&c) = e2c[e].get(slot / 3) else { return f64::NAN };
            let side = c2e[c][slot % 3];
            let arm: f64 = (0..2).map(|axis| (mean(&e2v[side])[axis] - centres[c][axis]) * tangent(e)[axis]).sum();
            0.5 * outward(c, side) * SIDE * arm / area
        };
        let turning = |v: usize, e: usize| if e2v[e][1] == v { 1.0 } else { -1.0 };
        // The weight of a missing neighbour is NaN, so that using it would show.
        let around = |rows: &[Vec<usize>], weight: &dyn Fn(usize, usize) -> f64| {
            Field2::from_shape_fn((vertices, 6), |(v, j)| rows[v].get(j).map_or(f64::NAN, |&own| weight(v, own)))
        };
        Self {
            walls: e2c.iter().filter(|cells| cells.len() == 1).count(),
            e2c: table(&e2c, 2),
            e2v: table(&e2v, 2),
            c2e: table(&c2e, 3),
            c2c: table(&Vec::from_iter((0..cells).map(across)), 3),
            v2e: table(&v2e, 6),
            v2c: table(&v2c, 6),
            inv_length: Field1::from_elem(edges, 1.0 / SIDE),
            inv_distance: Field1::from_elem(edges, 1.0 / distance),
            coriolis: Field1::from_shape_fn(edges, |e| 1e-4 + 1.6e-11 * mean(&e2v[e])[1]),
            cell_to_edge: Field2::from_elem((edges, 2), 0.5),
            tangential: Field2::from_shape_fn((edges, 6), tangential),
            edge_to_cell: Field2::from_elem((cells, 3), 1.0 / 3.0),
            divergence: Field2::from_shape_fn((cells, 3), |(c, j)| outward(c, c2e[c][j]) * SIDE / area),
            laplacian: Field2::from_elem((cells, 3), SIDE / (distance * area)),
            curl: around(&v2e, &|v, e| turning(v, e) * distance / (2.0 * area)),
            cell_to_vertex: around(&v2c, &|v, _| 1.0 / v2c[v].len() as f64),
            normals: (0..edges).map(|e| [tangent(e)[1], -tangent(e)[0]]).collect(),
            centres,
        }
    }
}

/// The ends and the cells of each edge, from the anticlockwise corners of each cell.
fn edges(c2v: &[[usize; 3]]) -> (Vec<[usize; 2]>, Vec<Vec<usize>>) {
    let mut edges = BTreeMap::new();
    for (c, &[u, v, w]) in c2v.iter().enumerate() {
        for [from, to] in [[u, v], [v, w], [w, u]] {
            edges.entry((from.min(to), from.max(to))).or_insert(([from, to], Vec::new())).1.push(c);
        }
    }
    let mut edges = Vec::from_iter(edges.into_values());
    edges.sort_by_key(|(_, cells)| cells.len());
    edges.into_iter().unzip()
}

/// For each of `count` elements, the rows that list it.
fn inverse(rows: &[impl AsRef<[usize]>], count: usize) -> Vec<Vec<usize>> {
    let mut inverse = vec![Vec::new(); count];
    for (number, row) in rows.iter().enumerate() {
        row.as_ref().iter().for_each(|&element| inverse[element].push(number));
    }
    inverse
}

fn table(rows: &[impl AsRef<[usize]>], slots: usize) -> Field2<i32> {
    Field2::from_shape_fn((rows.len(), slots), |(row, j)| rows[row].as_ref().get(j).map_or(-1, |&entry| entry as i32))
}
