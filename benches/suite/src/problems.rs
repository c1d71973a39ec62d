//! The data that each program runs on.

use std::time::{Duration, Instant};

use ndarray::prelude::*;

/// Makes the data for a size and calls the program once. Gives the time of the call, and its results.
pub type Run = fn(usize) -> (Duration, Vec<f64>);

pub struct Problem {
    pub name: &'static str,
    /// For a test, one that fits the caches, and one that does not.
    pub sizes: [usize; 3],
    pub plain: Run,
    pub by_hand: Run,
    pub compiled: Run,
}

/// In the body, `own` is the program's module, and `run` the version to call: the module's `run`, or else what follows `or`.
macro_rules! problem {
    ($name:ident $sizes:tt, |$n:ident, $own:ident, $run:ident $(or $method:path)?| $body:block) => {
        Problem {
            name: stringify!($name),
            sizes: $sizes,
            plain: problem!(@run plain::$name, problem!(@own $own $($method)?), |$n, $own, $run| $body),
            by_hand: problem!(@run plain::$name, crate::by_hand::$name::run, |$n, $own, $run| $body),
            compiled: problem!(@run compiled::$name, problem!(@own $own $($method)?), |$n, $own, $run| $body),
        }
    };
    (@own $own:ident) => { $own::run };
    (@own $own:ident $method:path) => { $method };
    (@run $version:ident::$name:ident, $function:expr, |$n:ident, $own:ident, $run:ident| $body:block) => {
        |$n| {
            #[allow(unused_imports)]
            use crate::$version::$name as $own;
            let $run = $function;
            $body
        }
    };
}

fn timed<R>(call: impl FnOnce() -> R) -> Duration {
    let start = Instant::now();
    std::hint::black_box(call());
    start.elapsed()
}

/// Values between `low` and `high`, the same in every call.
fn noise<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, low: f64, high: f64) -> Array<f64, D> {
    let mut random = fastrand::Rng::with_seed((low + 7.0 * high).to_bits());
    Array::from_shape_simple_fn(shape, || low + (high - low) * random.f64())
}

fn single<D: Dimension>(array: Array<f64, D>) -> Array<f32, D> {
    array.mapv(|value| value as f32)
}

fn results<T: Copy + Into<f64>, D: Dimension>(arrays: &[&Array<T, D>]) -> Vec<f64> {
    arrays.iter().flat_map(|array| array.iter().map(|&value| value.into())).collect()
}

fn with_border(mut array: Array2<f64>, value: f64) -> Array2<f64> {
    let (ny, nx) = array.dim();
    array.slice_mut(s![..;ny - 1, ..]).fill(value);
    array.slice_mut(s![.., ..;nx - 1]).fill(value);
    array
}

/// The edges of layers of uneven thickness, from 0 to 1 in each column.
fn edges(layers: usize, columns: usize) -> Array2<f64> {
    let mut edges = noise((layers + 1, columns), 0.5, layers as f64 / 32.0);
    edges.row_mut(0).fill(0.0);
    edges.accumulate_axis_inplace(Axis(0), |above, own| *own += above);
    &edges / &edges.row(layers)
}

pub static PROBLEMS: &[Problem] = &[
    problem!(waves [26, 40, 240], |n, own, run| {
        let [mut now, mut before, courant, sponge] =
            [(-1.0, 1.0), (-0.9, 0.9), (0.2, 0.4), (0.98, 1.0)].map(|(low, high)| single(noise((n, n, n), low, high)));
        (timed(|| run(&mut now, &mut before, &courant, &sponge, &[0.1, 0.5, 1.0, 0.5, -0.5, -0.1])), results(&[&now]))
    }),
    problem!(lattice [19, 64, 1000], |n, own, run| {
        let (mut f, solid) = (noise((9, n, n), 0.1, 0.12), noise((n, n), 0.0, 1.0).mapv(|draw| draw < 0.05));
        (timed(|| run(&mut f, &solid, 1.2, 8)), results(&[&f]))
    }),
    problem!(multigrid [33, 129, 2049], |n, own, run| {
        let (mut u, f) = (with_border(noise((n, n), 0.0, 1.0), 0.0), noise((n, n), -1.0, 1.0));
        (timed(|| run(&mut u, &f, 1.0 / (n - 1) as f64)), results(&[&u]))
    }),
    problem!(krylov [21, 100, 1500], |n, own, run| {
        let (mut x, b) = (noise((n, n), 0.0, 1.0), with_border(noise((n, n), -1.0, 1.0), 0.0));
        let diagonal = noise((n, n), 4.0, 4.2);
        (timed(|| run(&mut x, &b, &diagonal, 1e-20, 10)), results(&[&x]))
    }),
    problem!(riemann [22, 64, 1000], |n, own, run| {
        let mut u = noise((n, n, 4), -0.2, 0.2) + array![1.0, 0.3, -0.2, 2.5];
        (timed(|| run(&mut u, 0.1, 2)), results(&[&u]))
    }),
    problem!(ocean [11, 24, 300], |n, own, run or own::Ocean::run| {
        let field = |low, high| noise((50, n, n), low, high);
        let depth = |(j, i): (usize, usize)| (35.0 + 40.0 * (0.21 * j as f64).sin() * (0.13 * i as f64).cos()).min(50.0);
        let mut ocean = own::Ocean {
            water: own::Seawater { expansion: 1.7e-4, contraction: 7.6e-4, cabbeling: 0.03 },
            thickness: Array1::linspace(5.0, 200.0, 50),
            levels: Array2::from_shape_fn((n, n), |at| depth(at) as usize),
            temperature: field(0.0, 0.5) + Array1::linspace(20.0, 2.0, 50).insert_axis(Axis(1)).insert_axis(Axis(2)),
            salinity: field(34.9, 35.0),
            u: field(-0.2, 0.2),
            v: field(-0.1, 0.1),
            diffusivity: field(0.0, 1.0),
        };
        (timed(|| run(&mut ocean, 1800.0)), results(&[&ocean.temperature, &ocean.salinity]))
    }),
    problem!(remap [19, 400, 100_000], |n, own, run| {
        let (values, old, new, mut out) = (noise((64, n), 0.0, 1.0), edges(64, n), edges(50, n), noise((50, n), 0.0, 1.0));
        (timed(|| run(&values, &old, &new, &mut out)), results(&[&out]))
    }),
    problem!(harris [24, 160, 2400], |n, own, run| {
        let photo = noise((n, 3 * n / 2, 3), 0.0, 256.0).mapv(|value| value as u8);
        let mut corners = Array2::ones((n, 3 * n / 2));
        (timed(|| run(&photo, &mut corners, 0.01)), results(&[&corners]))
    }),
    problem!(maxwell [12, 24, 150], |n, own, run| {
        let field = |size: f64| noise((n, n, n), -size, size);
        let [mut e, mut h] = [1.0, 0.5].map(|size| own::Vector { x: field(size), y: field(0.9 * size), z: field(0.8 * size) });
        let response = noise((n, n, n), 0.2, 0.5);
        (timed(|| run(&mut e, &mut h, &response, 0.5, 8)), results(&[&e.x, &e.y, &e.z]))
    }),
    problem!(adi [20, 100, 1500], |n, own, run| {
        let mut u = with_border(noise((n, n), 0.0, 1.0), 1.0);
        (timed(|| run(&mut u, 0.8, 4)), results(&[&u]))
    }),
    problem!(deriche [21, 200, 3000], |n, own, run| {
        let filter = own::Filter { forwards: [0.06, -0.04], backwards: [0.06, -0.04], feedback: [1.5, -0.6] };
        let [image, mut out] = [1.0, 2.0].map(|high| single(noise((n, 3 * n / 2), 0.0, high)));
        (timed(|| run(&image, &mut out, &filter)), results(&[&out]))
    }),
    problem!(life [70, 200, 4000], |n, own, run| {
        let (mut board, mut alive) = (noise((n, n), 0.0, 1.5).mapv(|draw| draw as u8), 0);
        (timed(|| alive = run(&mut board, 6)), [results(&[&board]), vec![alive as f64]].concat())
    }),
];
