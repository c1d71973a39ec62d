//! The vorticity on a globe and on a map. Red turns anticlockwise, and blue clockwise.

use std::f64::consts::{FRAC_PI_2, PI};

use ndarray::{Array2, ArrayRef1};

use crate::cases::Definition;
use crate::earth::{Vector, compass, latitude, longitude, point};
use crate::mesh::Mesh;

/// In pixels.
const RADIUS: usize = 170;
const MARGIN: usize = 12;
pub const SHAPE: (usize, usize) = (2 * RADIUS + 2 * MARGIN, 6 * RADIUS + 3 * MARGIN);

/// The point that the globe faces, and the spacing of the graticule, in degrees.
const LONGITUDE: f64 = -95.0;
const LATITUDE: f64 = 60.0;
const GRATICULE: f64 = 30.0;

/// The palette has so many colours, then the same again for the graticule, and then the background.
const COLOURS: usize = 127;

pub fn palette() -> Vec<[u8; 3]> {
    let colours = (0..COLOURS).rev().map(|n| colorous::RED_BLUE.eval_rational(n, COLOURS).as_array());
    let darker = colours.clone().map(|colour| colour.map(|part| part - part / 6));
    colours.chain(darker).chain([[16, 22, 34]]).collect()
}

pub struct Picture {
    pixels: Array2<Option<Pixel>>,
    strong_vorticity: f64,
}

struct Pixel {
    /// The cells that it lies between, and their weights.
    cells: [usize; 3],
    weights: [f64; 3],
    is_on_graticule: bool,
}

impl Picture {
    pub fn new(mesh: &Mesh, &Definition { strong_vorticity, map_south, .. }: &Definition) -> Self {
        let shown_at = |row, column| shown_at(row, column, map_south);
        let mut triangle = 0;
        let square =
            |place: Vector| [longitude(place), latitude(place)].map(|angle| (angle.to_degrees() / GRATICULE).floor());
        let pixels = Array2::from_shape_fn(SHAPE, |(row, column)| {
            let place = shown_at(row, column)?;
            let weights = locate(mesh, place, &mut triangle);
            let mut beside = [shown_at(row + 1, column), shown_at(row, column + 1)].into_iter().flatten();
            let is_on_graticule = beside.any(|other| square(other) != square(place));
            Some(Pixel { cells: mesh.v2c[triangle], weights, is_on_graticule })
        });
        Self { pixels, strong_vorticity }
    }

    pub fn draw(&self, mesh: &Mesh, vorticity: &ArrayRef1<f64>) -> Array2<u8> {
        let mut in_cells = vec![0.0; mesh.centres.len()];
        for (cells, value) in mesh.v2c.iter().zip(vorticity) {
            cells.iter().for_each(|&c| in_cells[c] += value / mesh.c2e[c].len() as f64);
        }
        let colour = |Pixel { cells, weights, is_on_graticule }: &Pixel| {
            let value: f64 = cells.iter().zip(weights).map(|(&c, weight)| weight * in_cells[c]).sum();
            let shade = (0.5 * (1.0 + value / self.strong_vorticity) * COLOURS as f64) as usize;
            shade.min(COLOURS - 1) + usize::from(*is_on_graticule) * COLOURS
        };
        self.pixels.map(|pixel| pixel.as_ref().map_or(2 * COLOURS, colour) as u8)
    }
}

/// The point of the sphere that a pixel shows. The map runs from longitude 0 to 360.
fn shown_at(row: usize, column: usize, map_south: f64) -> Option<Vector> {
    let from = |middle: usize, pixel: usize| (pixel as f64 + 0.5 - middle as f64) / RADIUS as f64;
    let (x, y) = (from(MARGIN + RADIUS, column), -from(MARGIN + RADIUS, row));
    if x * x + y * y < 1.0 {
        let front = point(LONGITUDE.to_radians(), LATITUDE.to_radians());
        let [east, north] = compass(front);
        return Some(x * east + y * north + (1.0 - x * x - y * y).sqrt() * front);
    }
    let x = from(2 * MARGIN + 4 * RADIUS, column);
    (x.abs() < 2.0 && y.abs() < 1.0)
        .then(|| point(PI + FRAC_PI_2 * x, FRAC_PI_2 - 0.5 * (1.0 - y) * (FRAC_PI_2 - map_south)))
}

/// Walks from one triangle to that which holds the `place`, and gives the weights of its corners.
fn locate(mesh: &Mesh, place: Vector, triangle: &mut usize) -> [f64; 3] {
    loop {
        let [a, b, c] = mesh.triangle(*triangle);
        let weights = [b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(place));
        // A place on a side must not be outside both its triangles.
        let Some(corner) = weights.iter().position(|&weight| weight < -1e-12) else {
            return weights.map(|weight| weight / weights.iter().sum::<f64>());
        };
        let [first, second] = mesh.e2v[mesh.v2e[*triangle][(corner + 1) % 3]];
        *triangle = if *triangle == first { second } else { first };
    }
}
