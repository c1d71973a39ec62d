use std::mem;

use foehn::{Field2, program};
use ndarray::Array2;

/// Incompressible flow in a lid-driven cavity: `nt` time steps, each with `nit` iterations for the pressure.
#[program(strict)]
#[allow(clippy::too_many_arguments)]
pub fn cavity_flow(
    u: &mut Field2<f64>,
    v: &mut Field2<f64>,
    p: &mut Field2<f64>,
    nt: usize,
    nit: usize,
    dt: f64,
    dx: f64,
    dy: f64,
    rho: f64,
    nu: f64,
) {
    let (ny, nx) = u.dim();
    let mut b = Array2::zeros((ny, nx));
    let mut u_new = Field2::zeros((ny, nx));
    let mut v_new = Field2::zeros((ny, nx));
    let mut p_new = Field2::zeros((ny, nx));

    let (rdt, rdx, rdy) = (1.0 / dt, 1.0 / dx, 1.0 / dy);
    let (r2dx, r2dy) = (0.5 * rdx, 0.5 * rdy);
    let (rdx2, rdy2) = (rdx * rdx, rdy * rdy);
    // The weights of the source and of the neighbours in the pressure iteration.
    let wb = 1.0 / (2.0 * rdx2 + 2.0 * rdy2);
    let (wx, wy) = (wb * rdx2, wb * rdy2);
    // The weights of diffusion and of the pressure gradient in the momentum equations.
    let (nux, nuy) = (nu * rdx2, nu * rdy2);
    let (gx, gy) = (r2dx / rho, r2dy / rho);

    for _ in 0..nt {
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                let (ux, uy) = (r2dx * (u[[j, i + 1]] - u[[j, i - 1]]), r2dy * (u[[j + 1, i]] - u[[j - 1, i]]));
                let (vx, vy) = (r2dx * (v[[j, i + 1]] - v[[j, i - 1]]), r2dy * (v[[j + 1, i]] - v[[j - 1, i]]));
                b[[j, i]] = wb * rho * (rdt * (ux + vy) - ux * ux - 2.0 * uy * vx - vy * vy);
            }
        }

        for _ in 0..nit {
            for j in 1..ny - 1 {
                for i in 1..nx - 1 {
                    p_new[[j, i]] =
                        wx * (p[[j, i + 1]] + p[[j, i - 1]]) + wy * (p[[j + 1, i]] + p[[j - 1, i]]) - b[[j, i]];
                }
            }
            for j in 1..ny - 1 {
                p_new[[j, 0]] = p_new[[j, 1]];
                p_new[[j, nx - 1]] = p_new[[j, nx - 2]];
            }
            for i in 0..nx {
                p_new[[0, i]] = p_new[[1, i]];
                p_new[[ny - 1, i]] = 0.0;
            }
            mem::swap(p, &mut p_new);
        }

        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                let (cx, cy) = (rdx * u[[j, i]], rdy * v[[j, i]]);
                let transport = |f: f64, east: f64, west: f64, north: f64, south: f64| {
                    let diffusion = nux * (east - 2.0 * f + west) + nuy * (north - 2.0 * f + south);
                    diffusion - cx * (f - west) - cy * (f - south)
                };
                let tu = transport(u[[j, i]], u[[j, i + 1]], u[[j, i - 1]], u[[j + 1, i]], u[[j - 1, i]]);
                let tv = transport(v[[j, i]], v[[j, i + 1]], v[[j, i - 1]], v[[j + 1, i]], v[[j - 1, i]]);
                u_new[[j, i]] = u[[j, i]] + dt * (tu - gx * (p[[j, i + 1]] - p[[j, i - 1]]));
                v_new[[j, i]] = v[[j, i]] + dt * (tv - gy * (p[[j + 1, i]] - p[[j - 1, i]]));
            }
        }

        for j in 1..ny - 1 {
            u_new[[j, 0]] = 0.0;
            u_new[[j, nx - 1]] = 0.0;
            v_new[[j, 0]] = 0.0;
            v_new[[j, nx - 1]] = 0.0;
        }
        for i in 0..nx {
            u_new[[0, i]] = 0.0;
            u_new[[ny - 1, i]] = 1.0;
            v_new[[0, i]] = 0.0;
            v_new[[ny - 1, i]] = 0.0;
        }
        mem::swap(u, &mut u_new);
        mem::swap(v, &mut v_new);
    }
}
