//! Two streams slide past each other, and the layer between them rolls up: the Kelvin-Helmholtz instability.
//!
//! The fluid is slightly compressible, so its pressure needs no global solve. The grid is staggered: `p` and `dye` lie
//! at the centre of cell `[j, i]`, `u` on its west face and `v` on its south face. A cell is one unit wide and a step
//! one unit long. The channel has walls to the north and south, and is periodic from west to east.

use std::f64::consts::TAU;
use std::mem;

use foehn::{Field2, program};
use ndarray::Array2;

pub const WIDTH: usize = 512;
pub const HEIGHT: usize = 208;
/// The cells that lie beyond each edge of the channel.
pub const HALO: usize = 2;

/// Advances the flow, and the dye that it carries, by `steps` time steps.
#[program(strict)]
fn advance(u: &mut Field2<f64>, v: &mut Field2<f64>, p: &mut Field2<f64>, dye: &mut Field2<f64>, steps: usize) {
    let (ny, nx) = p.dim();
    let (stiffness, sound_damping, viscosity) = (0.25, 0.08, 0.012);
    let mut stress = Array2::zeros((ny, nx));
    let mut half_carried = Array2::zeros((ny, nx));
    let mut u_new = Field2::zeros((ny, nx));
    let mut v_new = Field2::zeros((ny, nx));
    // No step writes the rows in the walls, so both time levels need them.
    u_new.assign(u);
    v_new.assign(v);

    // The change of `f` in a step, from advection by `(u, v)` and from viscosity.
    let transport = |u: f64, v: f64, f: f64, west: f64, east: f64, south: f64, north: f64| {
        viscosity * (west + east + south + north - 4.0 * f) - 0.5 * (u * (east - west) + v * (north - south))
    };
    // The middle one of five values in a line, after a step at `speed`. Third order keeps the filaments sharp.
    let carry = |speed: f64, a: f64, b: f64, c: f64, d: f64, e: f64| {
        let upwind = if speed > 0.0 { d - a + 3.0 * (b - c) } else { e - b + 3.0 * (c - d) };
        c - 0.5 * speed * (d - b - speed * (b - 2.0 * c + d) - (1.0 / 3.0) * (1.0 - speed * speed) * upwind)
    };

    for _ in 0..steps {
        // Pressure rises where the flow converges.
        for j in 2..ny - 2 {
            for i in 1..nx - 2 {
                let divergence = u[[j, i + 1]] - u[[j, i]] + v[[j + 1, i]] - v[[j, i]];
                p[[j, i]] -= stiffness * divergence;
                stress[[j, i]] = p[[j, i]] - sound_damping * divergence;
            }
        }

        // The flow carries its own momentum, and pressure pushes it.
        for j in 2..ny - 2 {
            for i in 2..nx - 2 {
                let (here, across) =
                    (u[[j, i]], 0.25 * (v[[j, i - 1]] + v[[j, i]] + v[[j + 1, i - 1]] + v[[j + 1, i]]));
                let change = transport(here, across, here, u[[j, i - 1]], u[[j, i + 1]], u[[j - 1, i]], u[[j + 1, i]]);
                u_new[[j, i]] = here + change - (stress[[j, i]] - stress[[j, i - 1]]);
            }
        }
        for j in 3..ny - 2 {
            for i in 2..nx - 2 {
                let (here, along) = (v[[j, i]], 0.25 * (u[[j - 1, i]] + u[[j - 1, i + 1]] + u[[j, i]] + u[[j, i + 1]]));
                let change = transport(along, here, here, v[[j, i - 1]], v[[j, i + 1]], v[[j - 1, i]], v[[j + 1, i]]);
                v_new[[j, i]] = here + change - (stress[[j, i]] - stress[[j - 1, i]]);
            }
        }

        // The dye moves east or west, and then north or south.
        for j in 0..ny {
            for i in 2..nx - 2 {
                let speed = 0.5 * (u[[j, i]] + u[[j, i + 1]]);
                half_carried[[j, i]] =
                    carry(speed, dye[[j, i - 2]], dye[[j, i - 1]], dye[[j, i]], dye[[j, i + 1]], dye[[j, i + 2]]);
            }
        }
        for j in 2..ny - 2 {
            for i in 2..nx - 2 {
                let speed = 0.5 * (v[[j, i]] + v[[j + 1, i]]);
                let (a, b) = (half_carried[[j - 2, i]], half_carried[[j - 1, i]]);
                let (d, e) = (half_carried[[j + 1, i]], half_carried[[j + 2, i]]);
                dye[[j, i]] = carry(speed, a, b, half_carried[[j, i]], d, e);
            }
        }

        // What leaves at one end comes back at the other.
        for j in 2..ny - 2 {
            u_new[[j, 1]] = u_new[[j, nx - 3]];
            u_new[[j, nx - 2]] = u_new[[j, 2]];
            v_new[[j, 1]] = v_new[[j, nx - 3]];
            v_new[[j, nx - 2]] = v_new[[j, 2]];
            dye[[j, 0]] = dye[[j, nx - 4]];
            dye[[j, 1]] = dye[[j, nx - 3]];
            dye[[j, nx - 2]] = dye[[j, 2]];
            dye[[j, nx - 1]] = dye[[j, 3]];
        }
        mem::swap(u, &mut u_new);
        mem::swap(v, &mut v_new);
    }
}

pub struct Flow {
    u: Field2<f64>,
    v: Field2<f64>,
    p: Field2<f64>,
    /// From 0 in the southern stream to 1 in the northern one.
    pub dye: Field2<f64>,
}

impl Flow {
    /// The two streams, with a ripple between them that grows into three billows.
    pub fn shear_layer() -> Self {
        const SPEED: f64 = 0.12;
        const THICKNESS: f64 = 6.0;
        let shape = (HEIGHT + 2 * HALO, WIDTH + 2 * HALO);
        let north = |j: usize| j as f64 - shape.0 as f64 / 2.0;
        // Velocities that are differences of a stream function start without divergence, and so without sound.
        let stream = |j: usize, i: usize| {
            let (x, y) = (TAU * i as f64 / WIDTH as f64, north(j) / THICKNESS);
            let ripple = 0.45 * (3.0 * x).cos() + 0.06 * (2.0 * x + 0.8).cos() + 0.04 * x.sin();
            SPEED * THICKNESS * (y.cosh().ln() + ripple * (-y * y / 16.0).exp())
        };
        Self {
            u: Field2::from_shape_fn(shape, |(j, i)| stream(j + 1, i) - stream(j, i)),
            v: Field2::from_shape_fn(shape, |(j, i)| stream(j, i) - stream(j, i + 1)),
            p: Field2::zeros(shape),
            dye: Field2::from_shape_fn(shape, |(j, _)| {
                0.5 + 0.25 * ((north(j) / THICKNESS).tanh() + north(j) / north(shape.0))
            }),
        }
    }

    pub fn advance(&mut self, steps: usize) {
        advance(&mut self.u, &mut self.v, &mut self.p, &mut self.dye, steps);
    }

    pub fn bits(&self) -> impl Iterator<Item = u64> {
        [&self.u, &self.v, &self.p, &self.dye].into_iter().flat_map(|field| field.iter().map(|value| value.to_bits()))
    }
}
