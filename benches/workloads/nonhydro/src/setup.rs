//! A test case: a warm bubble in a light wind, beside a hill.

use foehn::{Field1, Field2, Field3};
use ndarray::ShapeBuilder;

use crate::mesh::SIDE;
use crate::{CP, CV, Diagnostic, GRAVITY, Mesh, Metrics, Prognostic, RD, nonhydro};

const TOP: f64 = 15_000.0;
const HILL: f64 = 1200.0;
/// Of the atmosphere at rest, at every height.
const TEMPERATURE: f64 = 260.0;
/// Short enough for sound not to cross a cell.
const DT: f64 = 1.0;

/// All the arguments of [`nonhydro`].
#[derive(Clone)]
pub struct Model {
    pub mesh: Mesh,
    pub metrics: Metrics,
    pub now: Prognostic,
    pub new: Prognostic,
    pub diagnostic: Diagnostic,
}

impl Model {
    /// `strength` scales the bubble, the wind and the forcing: at 0 the air is at rest. Either the levels or the
    /// elements are contiguous.
    pub fn new(mesh: Mesh, levels: usize, strength: f64, levels_contiguous: bool) -> Self {
        let (cells, edges) = (mesh.c2e.nrows(), mesh.e2c.nrows());
        let field = |shape: (usize, usize), value: &dyn Fn(usize, usize) -> f64| {
            Field2::from_shape_fn(shape.set_f(levels_contiguous), |(k, element)| value(k, element))
        };
        let on_cells = |value: &dyn Fn(usize, usize) -> f64| field((levels, cells), value);
        let on_edges = |value: &dyn Fn(usize, usize) -> f64| field((levels, edges), value);
        let on_half_levels = |value: &dyn Fn(usize, usize) -> f64| {
            field((levels + 1, cells), &|k, c| if (1..levels).contains(&k) { value(k, c) } else { 0.0 })
        };

        let bump = |c: usize, middle: usize| {
            let ([x, y], [x0, y0]) = (mesh.centres[c], mesh.centres[middle]);
            (-((x - x0).powi(2) + (y - y0).powi(2)) / (2.0 * SIDE).powi(2)).exp()
        };
        let face = |k: usize, c: usize| TOP - (TOP - HILL * bump(c, cells / 2)) * k as f64 / levels as f64;
        let z = on_cells(&|k, c| 0.5 * (face(k, c) + face(k + 1, c)));
        let dz = on_cells(&|k, c| face(k, c) - face(k + 1, c));
        let beside = |e: usize, side: usize| mesh.e2c[[e, if e < mesh.walls { 0 } else { side }]] as usize;
        let at_edge = |field: &Field2<f64>, k, e| 0.5 * (field[[k, beside(e, 0)]] + field[[k, beside(e, 1)]]);
        let nearest = |(k, e, side): (usize, usize, usize)| {
            let level = (TOP - at_edge(&z, k, e)) / dz[[k, beside(e, side)]];
            (level as usize).min(levels - 1)
        };
        let sides = (levels, edges, 2).set_f(levels_contiguous);

        let exner_ref = on_cells(&|k, c| (-GRAVITY * z[[k, c]] / (CP * TEMPERATURE)).exp());
        let theta_ref = on_cells(&|k, c| TEMPERATURE / exner_ref[[k, c]]);
        let warmth = |k, c| strength * bump(c, cells / 3) * (-(z[[k, c]] / 2000.0 - 2.0_f64).powi(2)).exp();
        let theta = on_cells(&|k, c| theta_ref[[k, c]] + 2.0 * warmth(k, c));
        let now = Prognostic {
            vn: on_edges(&|_, e| if e < mesh.walls { 0.0 } else { 3.0 * strength * mesh.normals[e][0] }),
            w: on_half_levels(&|_, _| 0.0),
            rho: on_cells(&|k, c| 1e5 * exner_ref[[k, c]].powf(CV / RD) / (RD * theta[[k, c]])),
            exner: exner_ref.clone(),
            theta,
        };
        let diagnostic = Diagnostic {
            vt: on_edges(&|_, _| 0.0),
            mass_moved: on_edges(&|_, _| 0.0),
            vn_forcing: on_edges(&|_, e| 1e-3 * strength * mesh.normals[e][1]),
            exner_forcing: on_cells(&|k, c| 1e-6 * warmth(k, c)),
            exner_before: on_cells(&|_, _| 0.0),
        };
        let metrics = Metrics {
            dz_edge: on_edges(&|k, e| at_edge(&dz, k, e)),
            dz_half: on_half_levels(&|k, c| z[[k - 1, c]] - z[[k, c]]),
            weight_below: on_half_levels(&|k, c| dz[[k - 1, c]] / (dz[[k - 1, c]] + dz[[k, c]])),
            level_offset: Field3::from_shape_fn(sides, |at| nearest(at) as i32 - at.0 as i32),
            height_left: Field3::from_shape_fn(sides, |at @ (k, e, side)| {
                at_edge(&z, k, e) - z[[nearest(at), beside(e, side)]]
            }),
            exner_ref_slope: on_half_levels(&|k, c| {
                (exner_ref[[k - 1, c]] - exner_ref[[k, c]]) / (z[[k - 1, c]] - z[[k, c]])
            }),
            sponge: Field1::from_shape_fn(levels + 1, |k| 0.2 * (1.0 - 4.0 * k as f64 / levels as f64).max(0.0)),
            divergence_damping: Field1::from_shape_fn(levels, |k| {
                0.005 * SIDE * SIDE / DT * (2.0 - k as f64 / levels as f64)
            }),
            dz,
            theta_ref,
            exner_ref,
        };
        Self { mesh, metrics, new: now.clone(), now, diagnostic }
    }

    /// Takes that many steps, and gives the largest vertical Courant number.
    pub fn advance(&mut self, steps: usize) -> f64 {
        nonhydro(&self.mesh, &self.metrics, &mut self.now, &mut self.new, &mut self.diagnostic, DT, steps)
    }
}
