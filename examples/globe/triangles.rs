//! Covers the sphere with triangles, by splitting those of an icosahedron.

use std::collections::{HashMap, VecDeque};
use std::f64::consts::TAU;

use crate::earth::{Vector, circumcentre, midpoint, point};

/// Rounds of Lloyd's method after each split. The coarser levels have already done the long moves.
const RELAXATIONS: usize = 20;

pub struct Triangles {
    pub points: Vec<Vector>,
    /// Anticlockwise. Triangles and points are numbered from north to south, so that neighbours share a cache.
    pub corners: Vec<[usize; 3]>,
}

impl Triangles {
    /// `20 * 4^level` of them.
    pub fn new(level: u8) -> Self {
        let mut triangles = Self::icosahedron();
        for _ in 0..level {
            triangles.split();
            (0..RELAXATIONS).for_each(|_| triangles.relax());
        }
        triangles.wind_into_spiral();
        triangles.renumber_points();
        triangles
    }

    /// The first corner of the first triangle is the north pole.
    fn icosahedron() -> Self {
        let ring = |n: usize| point(TAU * n as f64 / 10.0, [0.5, -0.5_f64][n % 2].atan());
        let (north, south) = (10, 11);
        let strip = |number: usize| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|n| (2 * number + n) % 10);
            [[north, a, c], [a, b, c], [c, b, d], [b, south, d]]
        };
        Self {
            points: (0..10).map(ring).chain([Vector::Z, -Vector::Z]).collect(),
            corners: (0..5).flat_map(strip).collect(),
        }
    }

    fn split(&mut self) {
        let (points, mut middles) = (&mut self.points, HashMap::new());
        let mut middle = |a: usize, b: usize| {
            *middles.entry((a.min(b), a.max(b))).or_insert_with(|| {
                points.push(midpoint(points[a], points[b]));
                points.len() - 1
            })
        };
        let quarters = |&[a, b, c]: &[usize; 3]| {
            let (ab, bc, ca) = (middle(a, b), middle(b, c), middle(c, a));
            [[a, ab, ca], [ab, bc, ca], [ab, b, bc], [ca, bc, c]]
        };
        self.corners = self.corners.iter().flat_map(quarters).collect();
    }

    /// Sorts the triangles by a breadth-first search, which goes round and round the north pole.
    fn wind_into_spiral(&mut self) {
        let mut third_corners = HashMap::new();
        for &[a, b, c] in &self.corners {
            third_corners.extend([([a, b], c), ([b, c], a), ([c, a], b)]);
        }
        let [pole, first, _] = self.corners[0];
        let mut queue = VecDeque::from([[pole, first]]);
        self.corners.clear();
        while let Some([centre, mut from]) = queue.pop_front() {
            while let Some(to) = third_corners.remove(&[centre, from]) {
                third_corners.remove(&[from, to]);
                third_corners.remove(&[to, centre]);
                self.corners.push([centre, from, to]);
                queue.push_back([to, from]);
                from = to;
            }
        }
    }

    /// Numbers the points in the order in which the triangles reach them.
    fn renumber_points(&mut self) {
        let (mut numbers, mut points) = (vec![None; self.points.len()], Vec::new());
        for corner in self.corners.as_flattened_mut() {
            *corner = *numbers[*corner].get_or_insert_with(|| {
                points.push(self.points[*corner]);
                points.len() - 1
            });
        }
        self.points = points;
    }

    /// Moves each point to the centroid of the region that is nearest to it.
    fn relax(&mut self) {
        let mut moments = vec![Vector::ZERO; self.points.len()];
        for &[a, b, c] in &self.corners {
            let centre = circumcentre([a, b, c].map(|corner| self.points[corner]));
            for [own, other] in [[a, b], [a, c], [b, c], [b, a], [c, a], [c, b]] {
                let (point, middle) = (self.points[own], 0.5 * (self.points[own] + self.points[other]));
                moments[own] += (middle - point).cross(centre - point).length() * (point + middle + centre);
            }
        }
        self.points = moments.into_iter().map(Vector::normalize).collect();
    }
}
