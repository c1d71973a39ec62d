//! The Euler equations in a plane, with limited slopes and the HLL flux. The state is `[y, x, component]`.

use ndarray::prelude::*;

use super::program;

const GAMMA: f64 = 1.4;

pub type State = [f64; 4];

#[program]
fn minmod(a: f64, b: f64) -> f64 {
    if a * b <= 0.0 {
        0.0
    } else if a.abs() < b.abs() {
        a
    } else {
        b
    }
}

/// The flux along `axis`, the speed along it, and the speed of sound.
#[program]
fn physical(u: State, axis: usize) -> (State, f64, f64) {
    let [density, mx, my, energy] = u;
    let speed = u[1 + axis] / density;
    let pressure = (GAMMA - 1.0) * (energy - 0.5 * (mx * mx + my * my) / density);
    let mut flux = u.map(|conserved| conserved * speed);
    flux[1 + axis] += pressure;
    flux[3] += pressure * speed;
    (flux, speed, (GAMMA * pressure / density).sqrt())
}

/// Through the face between the middle two of four cells.
#[program]
pub fn face_flux(cells: [State; 4], axis: usize) -> State {
    let [a, b, c, d] = cells;
    let left: State = std::array::from_fn(|n| b[n] + 0.5 * minmod(b[n] - a[n], c[n] - b[n]));
    let right: State = std::array::from_fn(|n| c[n] - 0.5 * minmod(c[n] - b[n], d[n] - c[n]));
    let ((from_left, ul, cl), (from_right, ur, cr)) = (physical(left, axis), physical(right, axis));
    let (slowest, fastest) = ((ul - cl).min(ur - cr), (ul + cl).max(ur + cr));
    if slowest >= 0.0 {
        return from_left;
    } else if fastest <= 0.0 {
        return from_right;
    }
    std::array::from_fn(|n| {
        (fastest * from_left[n] - slowest * from_right[n] + slowest * fastest * (right[n] - left[n]))
            / (fastest - slowest)
    })
}

#[program]
pub fn run(u: &mut Array3<f64>, dt_over_dx: f64, steps: usize) {
    let (ny, nx, _) = u.dim();
    let (mut fx, mut fy) = (Array3::zeros((ny, nx, 4)), Array3::zeros((ny, nx, 4)));
    for _ in 0..steps {
        let cell = |j: usize, i: usize| -> State { std::array::from_fn(|n| u[[j, i, n]]) };
        for j in 2..ny - 1 {
            for i in 2..nx - 1 {
                let along_x = face_flux([cell(j, i - 2), cell(j, i - 1), cell(j, i), cell(j, i + 1)], 0);
                let along_y = face_flux([cell(j - 2, i), cell(j - 1, i), cell(j, i), cell(j + 1, i)], 1);
                for n in 0..4 {
                    fx[[j, i, n]] = along_x[n];
                    fy[[j, i, n]] = along_y[n];
                }
            }
        }
        for j in 2..ny - 2 {
            for i in 2..nx - 2 {
                for n in 0..4 {
                    u[[j, i, n]] -=
                        dt_over_dx * (fx[[j, i + 1, n]] - fx[[j, i, n]] + fy[[j + 1, i, n]] - fy[[j, i, n]]);
                }
            }
        }
    }
}
