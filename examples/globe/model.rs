//! One run of one case.

use anyhow::{Result, bail};
use foehn::Cluster;
use ndarray::Array1;

use crate::cases::Case;
use crate::diagnostics::{FASTEST_WIND, broken_cell, vorticity};
use crate::dynamics::advance;
use crate::earth::{DAY, latitude, longitude};
use crate::grid::Grid;
use crate::mesh::Mesh;
use crate::options::Options;
use crate::state::{Setting, State};

pub struct Model {
    pub case: Case,
    pub level: u8,
    pub mesh: Mesh,
    pub grid: Grid,
    pub setting: Setting,
    pub state: State,
    /// How many steps the state is from the initial one.
    pub step: usize,
}

impl Model {
    pub fn new(&Options { case, level, dt, viscosity, .. }: &Options, cluster: &Cluster) -> Self {
        let (mesh, definition) = (Mesh::new(level), case.definition());
        let grid = Grid::new(&mesh, cluster);
        let setting = Setting {
            ground: grid.on_cells.from_shape_fn(grid.cells, |c| definition.ground_at(mesh.centres[c])),
            viscosity: viscosity.unwrap_or(definition.viscosity),
            dt: dt.unwrap_or((23_040.0 / f64::from(1 << level)).min(2400.0)),
        };
        Self { state: definition.state(&mesh, &grid), step: 0, case, level, mesh, grid, setting }
    }

    pub fn day(&self) -> f64 {
        self.step as f64 * self.setting.dt / DAY
    }

    /// The whole number of steps that comes nearest.
    pub fn steps_in(&self, days: f64) -> usize {
        (days * DAY / self.setting.dt).round() as usize
    }

    /// Steps are checked only at the end. If one went wrong, taking them again gives the same bits, and finds which.
    pub fn advance(&mut self, steps: usize) -> Result<()> {
        let before = self.state.clone();
        advance(&self.grid, &self.setting, &mut self.state, steps);
        let Some(cell) = broken_cell(&self.grid, &self.state) else {
            self.step += steps;
            return Ok(());
        };
        if steps > 1 {
            self.state = before;
            return (0..steps).try_for_each(|_| self.advance(1));
        }
        self.step += 1;
        let (day, centre) = (self.day(), self.mesh.centres[cell]);
        bail!(
            "the model blew up in step {}, on day {day:.2}, in cell {cell} at latitude {:.1} and longitude {:.1}: the \
             fluid ran dry or passed {FASTEST_WIND} m/s. Try a shorter --dt than {}",
            self.step,
            latitude(centre).to_degrees(),
            longitude(centre).to_degrees(),
            self.setting.dt,
        )
    }

    /// Every rank must ask for it, and rank 0 gets it.
    pub fn snapshot(&self) -> Option<Snapshot> {
        let mut curl = self.grid.on_vertices.zeros(self.grid.vertices);
        vorticity(&self.grid, &self.state, &mut curl);
        let [depth, wind, vorticity] = [&self.state.depth, &self.state.wind, &curl].map(|field| field.gather());
        Some(Snapshot { depth: depth?, wind: wind?, vorticity: vorticity? })
    }
}

/// Whole fields, in the memory of one process.
pub struct Snapshot {
    pub depth: Array1<f64>,
    pub wind: Array1<f64>,
    pub vorticity: Array1<f64>,
}
