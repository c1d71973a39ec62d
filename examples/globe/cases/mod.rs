//! The initial states.

mod galewsky;
mod williamson;

use clap::ValueEnum;

use crate::earth::{Vector, compass, latitude, longitude, midpoint};
use crate::grid::Grid;
use crate::mesh::Mesh;
use crate::state::State;

#[derive(Clone, Copy, ValueEnum)]
pub enum Case {
    /// A steady flow around the axis, whose errors are known
    Williamson2,
    /// A flow that meets a mountain
    Williamson5,
    /// A Rossby-Haurwitz wave of number four
    Williamson6,
    /// An unstable jet that rolls up into vortices
    Galewsky,
}

/// The fields of a case are functions of the longitude and the latitude.
pub struct Definition {
    /// The height of the fluid's surface.
    surface: fn(f64, f64) -> f64,
    ground: fn(f64, f64) -> f64,
    /// Eastward and northward.
    wind: fn(f64, f64) -> [f64; 2],
    /// Whether the exact solution is the initial state.
    pub is_steady: bool,
    pub days: f64,
    pub viscosity: f64,
    /// The vorticity that pictures give the strongest colour.
    pub strong_vorticity: f64,
    /// The latitude of the map's lower rim.
    pub map_south: f64,
}

impl Case {
    pub fn definition(self) -> Definition {
        match self {
            Self::Williamson2 => williamson::STEADY_FLOW,
            Self::Williamson5 => williamson::MOUNTAIN,
            Self::Williamson6 => williamson::ROSSBY_HAURWITZ,
            Self::Galewsky => galewsky::JET,
        }
    }

    pub fn name(self) -> String {
        self.to_possible_value().expect("no case is hidden").get_name().into()
    }
}

impl Definition {
    pub fn ground_at(&self, point: Vector) -> f64 {
        at(self.ground, point)
    }

    pub fn state(&self, mesh: &Mesh, grid: &Grid) -> State {
        let depth = |c: usize| at(self.surface, mesh.centres[c]) - self.ground_at(mesh.centres[c]);
        // The mean over the edge, by Simpson's rule, keeps a wind without divergence nearly so.
        let wind = |e: usize| {
            let [a, b] = mesh.e2v[e].map(|v| mesh.vertices[v]);
            (self.wind_at(a) + 4.0 * self.wind_at(midpoint(a, b)) + self.wind_at(b)).dot(mesh.normal(e)) / 6.0
        };
        State {
            depth: grid.on_cells.from_shape_fn(grid.cells, depth),
            wind: grid.on_edges.from_shape_fn(grid.edges, wind),
        }
    }

    fn wind_at(&self, point: Vector) -> Vector {
        let ([u, v], [east, north]) = (at(self.wind, point), compass(point));
        u * east + v * north
    }
}

fn at<T>(field: fn(f64, f64) -> T, point: Vector) -> T {
    field(longitude(point), latitude(point))
}

fn flat(_: f64, _: f64) -> f64 {
    0.0
}
