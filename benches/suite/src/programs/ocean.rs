//! Vertical mixing in ocean columns of different depths, by the Richardson number. Fields are `[level, y, x]`.

use ndarray::prelude::*;

use super::program;

pub struct Seawater {
    pub expansion: f64,
    pub contraction: f64,
    pub cabbeling: f64,
}

pub struct Ocean {
    pub water: Seawater,
    pub thickness: Array1<f64>,
    /// The wet levels of each column, and 0 on land.
    pub levels: Array2<usize>,
    pub temperature: Array3<f64>,
    pub salinity: Array3<f64>,
    pub u: Array3<f64>,
    pub v: Array3<f64>,
    /// On the upper face of each cell.
    pub diffusivity: Array3<f64>,
}

#[program]
impl Seawater {
    pub fn buoyancy(&self, temperature: f64, salinity: f64) -> f64 {
        let warmth = temperature - 10.0;
        9.81 * (self.expansion * warmth * (1.0 + self.cabbeling * warmth) - self.contraction * (salinity - 35.0))
    }
}

#[program]
impl Ocean {
    pub fn diffusivity_at(&self, k: usize, j: usize, i: usize) -> f64 {
        let water: &Seawater = &self.water;
        let distance = 0.5 * (self.thickness[k - 1] + self.thickness[k]);
        let above = water.buoyancy(self.temperature[[k - 1, j, i]], self.salinity[[k - 1, j, i]]);
        let below = water.buoyancy(self.temperature[[k, j, i]], self.salinity[[k, j, i]]);
        let (du, dv) = (self.u[[k - 1, j, i]] - self.u[[k, j, i]], self.v[[k - 1, j, i]] - self.v[[k, j, i]]);
        let richardson = (above - below) * distance / (du * du + dv * dv + 1e-12);
        if richardson < 0.0 { 0.1 } else { 1e-5 + 1e-2 / (1.0 + 5.0 * richardson).powi(3) }
    }

    pub fn run(&mut self, dt: f64) {
        let (nk, nj, ni) = self.temperature.dim();
        for k in 1..nk {
            for j in 0..nj {
                for i in 0..ni {
                    self.diffusivity[[k, j, i]] =
                        if k < self.levels[[j, i]] { self.diffusivity_at(k, j, i) } else { 0.0 };
                }
            }
        }
        diffuse(&mut self.temperature, &self.diffusivity, &self.thickness, &self.levels, dt);
        diffuse(&mut self.salinity, &self.diffusivity, &self.thickness, &self.levels, dt);
    }
}

/// One implicit step, by the Thomas algorithm.
#[program]
fn diffuse(tracer: &mut Array3<f64>, kappa: &Array3<f64>, dz: &Array1<f64>, levels: &Array2<usize>, dt: f64) {
    let (nk, nj, ni) = tracer.dim();
    for j in 0..nj {
        for i in 0..ni {
            let mut ratio = vec![0.0; nk];
            let wet = levels[[j, i]];
            if wet < 2 {
                continue;
            }
            let coupling = |k: usize| dt * kappa[[k, j, i]] / (0.5 * (dz[k - 1] + dz[k]));
            let pivot = dz[0] + coupling(1);
            ratio[0] = coupling(1) / pivot;
            tracer[[0, j, i]] *= dz[0] / pivot;
            for k in 1..wet {
                let (up, down) = (coupling(k), if k + 1 < wet { coupling(k + 1) } else { 0.0 });
                let pivot = dz[k] + up + down - up * ratio[k - 1];
                ratio[k] = down / pivot;
                tracer[[k, j, i]] = (dz[k] * tracer[[k, j, i]] + up * tracer[[k - 1, j, i]]) / pivot;
            }
            for k in (0..wet - 1).rev() {
                tracer[[k, j, i]] += ratio[k] * tracer[[k + 1, j, i]];
            }
        }
    }
}
