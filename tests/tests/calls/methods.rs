//! Methods and `impl` blocks.

use foehn::program;
use foehn_test_library::{Grid, limiter};
use ndarray::prelude::*;

use crate::{FUSED, SHAPE, compare, pointwise};

fn grid() -> Grid {
    Grid::new(SHAPE.0, SHAPE.1)
}

pointwise! {
    #[program(strict)]
    fn gradient(a, j, i, grid: &Grid) { if grid.umask(j, i) { (a[[j, i]] - a[[j, i - 1]]) / grid.dx(i) } else { 0.0 } }
}

#[test]
fn small_methods_of_another_crate_are_inlined() {
    assert_eq!(compare(|a, out| gradient(a, out, &grid())), FUSED);
}

#[test]
fn a_method_inlines_its_siblings_and_free_functions() {
    assert_eq!(compare(|_, out| grid().per_metre(out)), FUSED);
}

struct Model<'a> {
    grid: &'a Grid,
    u: Array2<f64>,
    flux: Array2<f64>,
}

#[program(strict)]
impl<'a> Model<'a> {
    const fn rate() -> f64 {
        0.25
    }

    fn of(grid: &'a Grid, u: &Array2<f64>) -> Model<'a> {
        Model { grid, u: u.clone(), flux: u.clone() }
    }

    fn u(&self) -> &Array2<f64> {
        &self.u
    }

    fn fluxes(&mut self) {
        let grid: &Grid = self.grid;
        for j in 0..self.u.nrows() {
            for i in 0..self.u.ncols() {
                self.flux[[j, i]] = self.u()[[j, i]] * grid.dx(i);
            }
        }
    }

    #[program(strict)]
    fn update(&mut self) {
        for j in 0..self.u.nrows() {
            for i in 1..self.u.ncols() {
                self.u[[j, i]] -= Self::rate() * (self.flux[[j, i]] - self.flux[[j, i - 1]]);
            }
        }
    }

    fn run(&mut self, steps: usize) {
        for _ in 0..steps {
            self.fluxes();
            self.update();
        }
    }

    #[cfg(any())]
    fn absent(&self) {
        missing();
    }
}

#[test]
fn methods_that_write_fields_fuse_across_a_time_loop() {
    let ran = compare(|a, out| {
        let grid = grid();
        let mut model = Model::of(&grid, a);
        model.run(4);
        *out = model.u;
    });
    assert_eq!(ran, FUSED);
}

trait Filter {
    fn filter(&self, a: &mut Array2<f64>);
}

#[program(strict)]
impl Filter for Grid {
    fn filter(&self, a: &mut Array2<f64>) {
        for j in 0..a.nrows() {
            for i in 0..a.ncols() {
                a[[j, i]] *= self.dx(i);
            }
        }
    }
}

struct Clip<T>(f64, T);

impl<T> Filter for Clip<T> {
    #[program(strict)]
    fn filter(&self, a: &mut Array2<f64>) {
        for j in 0..a.nrows() {
            for i in 0..a.ncols() {
                a[[j, i]] = limiter(a[[j, i]], self.0);
            }
        }
    }
}

impl Clip<()> {
    #[program(strict)]
    fn halve(a: &mut Array2<f64>) {
        for j in 0..a.nrows() {
            a[[j, 0]] *= 0.5;
        }
    }
}

#[test]
fn trait_methods_lone_methods_and_associated_functions_are_programs() {
    assert_eq!(compare(|_, out| grid().filter(out)), FUSED);
    assert_eq!(compare(|_, out| Clip(0.4, ()).filter(out)), FUSED);
    assert_eq!(compare(|_, out| Clip::halve(out)), FUSED);
}

struct Limits(f64);

#[program(strict)]
impl Limits {
    fn limiter(&self, x: f64) -> f64 {
        limiter(x, self.0)
    }

    fn scaled(&self, x: f64, limiter: f64) -> f64 {
        limiter * self.limiter(x)
    }

    fn apply(&self, a: &mut Array2<f64>) {
        a.mapv_inplace(|x| self.scaled(x, 2.0));
    }
}

#[test]
fn a_function_a_method_and_a_parameter_may_share_a_name() {
    assert_eq!(compare(|_, out| Limits(0.6).apply(out)), FUSED);
}
