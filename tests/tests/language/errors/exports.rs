use foehn::{Field2, Real, program};
use ndarray::prelude::*;

struct Grid;
type Pair = (f64, f64);

#[program(export)]
fn generic<T: Real>(_a: &ArrayRef1<T>) {}

#[program(export)]
impl Grid {
    fn method(&self) {}
}

#[program(export(backwards))]
fn unknown_option() {}

#[program(export)]
fn owned(_a: &mut Field2<f64>) {}

#[program(export)]
fn text() -> String {
    String::new()
}

#[program(export)]
fn alias() -> Pair {
    (0.0, 0.0)
}

#[program(export)]
fn keeps(_a: &'static [f64]) {}

fn main() {}
