//! The scheme has the properties that it was designed for, and the cases are in balance.

use std::f64::consts::PI;

use foehn::testing::counted;
use foehn::{Target, on};
use ndarray::Array1;

use super::model;
use crate::diagnostics::{errors, totals};
use crate::earth::RADIUS;
use crate::operators::{curl, divergence, gradient, vorticity_flux};

fn noise(length: usize) -> Array1<f64> {
    Array1::from_shape_fn(length, |n| (n as f64 * 12.9898).sin())
}

#[test]
fn the_cells_cover_the_sphere_at_every_level() {
    for level in 0..4 {
        let grid = model(&format!("--level {level}")).grid;
        assert_eq!((grid.vertices, grid.cells + grid.vertices), (20 << (2 * level), grid.edges + 2));
        assert!((grid.cell_area.sum() / (4.0 * PI * RADIUS * RADIUS) - 1.0).abs() < 1e-13);
    }
}

#[test]
fn a_gradient_has_no_curl_and_a_divergence_no_mean() {
    let grid = model("--level 2").grid;
    let (field, flux) = (noise(grid.cells), noise(grid.edges));
    let slope = Array1::from_shape_fn(grid.edges, |e| gradient(&grid, &field, e));
    assert!((0..grid.vertices).all(|v| curl(&grid, &slope, v).abs() * RADIUS * RADIUS < 1e-12));
    let outflow: f64 = (0..grid.cells).map(|c| grid.cell_area[c] * divergence(&grid, &flux, c)).sum();
    assert!(outflow.abs() < 1e-12 * RADIUS);
}

#[test]
fn the_coriolis_force_does_no_work() {
    let grid = model("--level 2").grid;
    let (flux, pv) = (noise(grid.edges), noise(grid.edges).mapv(f64::exp));
    let work = Array1::from_shape_fn(grid.edges, |e| {
        flux[e] * vorticity_flux(&grid, &flux, &pv, e) / (grid.inverse_length[e] * grid.inverse_distance[e])
    });
    assert!(work.sum().abs() < 1e-13 * work.abs().sum());
}

#[test]
fn the_jet_is_ten_kilometres_deep_before_its_bump() {
    let jet = model("--level 4");
    let depth = totals(&jet.grid, &jet.setting, &jet.state).mass / jet.grid.cell_area.sum();
    // The bump adds a third of a metre.
    assert!((depth - 10_000.33).abs() < 0.1, "{depth}");
}

#[test]
fn every_case_starts_near_balance_and_keeps_its_mass_and_energy() {
    for (case, change) in [("williamson2", 1e-3), ("williamson5", 1e-2), ("williamson6", 1e-2), ("galewsky", 1e-2)] {
        let mut model = model(&format!("--case {case} --level 3 --viscosity 0 --dt 1200"));
        let initial = model.state.clone();
        model.advance(9).unwrap();
        let [before, after] = [&initial, &model.state].map(|state| totals(&model.grid, &model.setting, state));
        assert!((after.mass / before.mass - 1.0).abs() < 1e-14, "{case}");
        assert!((after.energy / before.energy - 1.0).abs() < 1e-7, "{case}");
        assert!(errors(&model.grid, &model.state, &initial).0 < change, "{case}");
    }
}

#[test]
fn steps_are_one_region_with_the_bits_of_plain_rust() {
    let (mut compiled, mut plain) = (model("--level 2"), model("--level 2"));
    let counts = counted(|| on(Target::Cpu, || compiled.advance(5).unwrap()));
    on(Target::Plain, || plain.advance(5).unwrap());
    assert!(compiled.state.depth == plain.state.depth && compiled.state.wind == plain.state.wind);
    // The other region looks for a broken cell.
    assert_eq!((counts.compiled, counts.declined, counts.segments), (2, 0, 2));
    assert!(counts.pointwise_points + 10 > counts.scalar_points, "{counts:?}");
}
