//! What lies where, and what touches what. The triangles' corners are the centres of *cells*, which are hexagons and
//! twelve pentagons. Each triangle holds a *vertex*, where three cells meet, and each of its sides crosses an *edge*.

use std::collections::HashMap;

use crate::earth::{Vector, area, circumcentre, distance, midpoint};
use crate::triangles::Triangles;

pub struct Mesh {
    pub centres: Vec<Vector>,
    pub vertices: Vec<Vector>,
    /// Anticlockwise.
    pub c2e: Vec<Vec<usize>>,
    /// An edge's normal points from its first cell to its second.
    pub e2c: Vec<[usize; 2]>,
    /// Its tangent points from its first vertex to its second, a quarter turn anticlockwise from the normal.
    pub e2v: Vec<[usize; 2]>,
    /// Anticlockwise.
    pub v2c: Vec<[usize; 3]>,
    /// Each edge lies between the cell in the same slot of `v2c` and the next.
    pub v2e: Vec<[usize; 3]>,
}

impl Mesh {
    pub fn new(level: u8) -> Self {
        let Triangles { points: centres, corners: v2c } = Triangles::new(level);
        let vertices = v2c.iter().map(|cells| circumcentre(cells.map(|c| centres[c]))).collect();
        let (mut c2e, mut e2c, mut e2v) = (vec![Vec::new(); centres.len()], Vec::new(), Vec::new());
        let mut unpaired = HashMap::new();
        let mut edge = |v: usize, from: usize, to: usize| {
            let e = unpaired.remove(&[to, from]).unwrap_or_else(|| {
                unpaired.insert([from, to], e2c.len());
                e2c.push([from, to]);
                e2v.push([v, v]);
                e2c.len() - 1
            });
            e2v[e][0] = v;
            c2e[from].push(e);
            e
        };
        let v2e = v2c.iter().enumerate().map(|(v, &[a, b, c])| [edge(v, a, b), edge(v, b, c), edge(v, c, a)]).collect();
        let mesh = Self { centres, vertices, c2e, e2c, e2v, v2c, v2e };
        Self { c2e: (0..mesh.centres.len()).map(|c| mesh.edges_in_order(c)).collect(), ..mesh }
    }

    fn edges_in_order(&self, c: usize) -> Vec<usize> {
        let edges = &self.c2e[c];
        let next = |&e: &usize| edges.iter().copied().find(|&next| self.ends(c, next)[0] == self.ends(c, e)[1]);
        std::iter::successors(Some(edges[0]), next).take(edges.len()).collect()
    }

    /// The vertices of an edge, anticlockwise around one of its cells.
    pub fn ends(&self, c: usize, e: usize) -> [usize; 2] {
        let [first, second] = self.e2v[e];
        if self.e2c[e][0] == c { [first, second] } else { [second, first] }
    }

    /// 1 if the edge's normal points out of the cell, and -1 if in.
    pub fn outward(&self, c: usize, e: usize) -> f64 {
        if self.e2c[e][0] == c { 1.0 } else { -1.0 }
    }

    /// 1 if the edge's normal points anticlockwise around the vertex, and -1 if clockwise.
    pub fn turning(&self, v: usize, e: usize) -> f64 {
        if self.e2v[e][1] == v { 1.0 } else { -1.0 }
    }

    pub fn normal(&self, e: usize) -> Vector {
        (self.centres[self.e2c[e][1]] - self.centres[self.e2c[e][0]]).normalize()
    }

    /// The corners of the triangle around a vertex.
    pub fn triangle(&self, v: usize) -> [Vector; 3] {
        self.v2c[v].map(|c| self.centres[c])
    }

    pub fn length(&self, e: usize) -> f64 {
        distance(self.vertices[self.e2v[e][0]], self.vertices[self.e2v[e][1]])
    }

    /// The area that a cell shares with the triangle around one of its vertices.
    pub fn kite(&self, c: usize, v: usize) -> f64 {
        let corner = self.v2c[v].iter().position(|&own| own == c).expect("the vertex is the cell's");
        let [own, next, last] = [0, 1, 2].map(|n| self.centres[self.v2c[v][(corner + n) % 3]]);
        area([own, midpoint(own, next), self.vertices[v]]) + area([own, self.vertices[v], midpoint(own, last)])
    }

    pub fn cell_area(&self, c: usize) -> f64 {
        self.c2e[c].iter().map(|&e| self.kite(c, self.ends(c, e)[0])).sum()
    }
}
