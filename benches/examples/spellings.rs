//! Times one stencil, fourth-order diffusion, spelt five ways.

// Slices with negative bounds look like empty ranges.
#![allow(clippy::reversed_empty_ranges)]

use std::time::{Duration, Instant};

use foehn::{Field2, program};
use ndarray::Zip;
use ndarray::prelude::*;

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

#[program(strict)]
fn loops(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, nu: f64) {
    let (ny, nx) = a.dim();
    let mut lap = Array2::zeros((ny, nx));
    for j in 1..ny - 1 {
        for i in 1..nx - 1 {
            lap[[j, i]] = a[[j - 1, i]] + a[[j + 1, i]] + a[[j, i - 1]] + a[[j, i + 1]] - 4.0 * a[[j, i]];
        }
    }
    for j in 2..ny - 2 {
        for i in 2..nx - 2 {
            let twice = lap[[j - 1, i]] + lap[[j + 1, i]] + lap[[j, i - 1]] + lap[[j, i + 1]] - 4.0 * lap[[j, i]];
            out[[j, i]] = a[[j, i]] - nu * twice;
        }
    }
}

#[program(strict)]
fn closures(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, nu: f64) {
    let (ny, nx) = a.dim();
    let lap = |j: usize, i: usize| a[[j - 1, i]] + a[[j + 1, i]] + a[[j, i - 1]] + a[[j, i + 1]] - 4.0 * a[[j, i]];
    let twice = |j: usize, i: usize| lap(j - 1, i) + lap(j + 1, i) + lap(j, i - 1) + lap(j, i + 1) - 4.0 * lap(j, i);
    for j in 2..ny - 2 {
        for i in 2..nx - 2 {
            out[[j, i]] = a[[j, i]] - nu * twice(j, i);
        }
    }
}

#[program(strict)]
fn slices(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, nu: f64) {
    let lap = &a.slice(s![..-2, 1..-1]) + &a.slice(s![2.., 1..-1]) + a.slice(s![1..-1, ..-2]) + a.slice(s![1..-1, 2..])
        - 4.0 * &a.slice(s![1..-1, 1..-1]);
    let across = &lap.slice(s![..-2, 1..-1]) + &lap.slice(s![2.., 1..-1]);
    let twice = across + lap.slice(s![1..-1, ..-2]) + lap.slice(s![1..-1, 2..]) - 4.0 * &lap.slice(s![1..-1, 1..-1]);
    out.slice_mut(s![2..-2, 2..-2]).assign(&(&a.slice(s![2..-2, 2..-2]) - nu * twice));
}

#[program(strict)]
fn zips(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, nu: f64) {
    let cross = |w: ArrayView2<f64>| w[[0, 1]] + w[[2, 1]] + w[[1, 0]] + w[[1, 2]] - 4.0 * w[[1, 1]];
    let lap = Zip::from(a.windows((3, 3))).map_collect(cross);
    Zip::from(out.slice_mut(s![2..-2, 2..-2]))
        .and(a.slice(s![2..-2, 2..-2]))
        .and(lap.windows((3, 3)))
        .for_each(|out, &a, lap| *out = a - nu * cross(lap));
}

#[program(strict)]
fn laplacian(a: &ArrayRef2<f64>, j: usize, i: usize) -> f64 {
    a[[j - 1, i]] + a[[j + 1, i]] + a[[j, i - 1]] + a[[j, i + 1]] - 4.0 * a[[j, i]]
}

#[program(strict)]
fn laplacian_field(a: &ArrayRef2<f64>) -> Array2<f64> {
    let (ny, nx) = a.dim();
    let mut lap = Array2::zeros((ny, nx));
    for j in 1..ny - 1 {
        for i in 1..nx - 1 {
            lap[[j, i]] = laplacian(a, j, i);
        }
    }
    lap
}

#[program(strict)]
fn functions(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, nu: f64) {
    let (ny, nx) = a.dim();
    let lap = laplacian_field(a);
    for j in 2..ny - 2 {
        for i in 2..nx - 2 {
            out[[j, i]] = a[[j, i]] - nu * laplacian(&lap, j, i);
        }
    }
}

type Spelling = fn(&ArrayRef2<f64>, &mut ArrayRef2<f64>, f64);

const SPELLINGS: [(&str, Spelling); 5] =
    [("loops", loops), ("closures", closures), ("slices", slices), ("Zip", zips), ("functions", functions)];

fn main() {
    println!("| side | {} |", SPELLINGS.map(|(name, _)| name).join(" | "));
    for side in [200, 3000] {
        let a = Field2::from_shape_fn((side, side), |(j, i)| ((i * 7 + j * j) % 31) as f64 / 7.0);
        let (mut out, mut expected) = (a.clone(), a.clone());
        foehn::on(foehn::Target::Plain, || loops(&a, &mut expected, 0.01));
        // Taking turns spreads any drift of the machine over all five.
        let (mut samples, start) = (SPELLINGS.map(|_| Vec::new()), Instant::now());
        while start.elapsed() < Duration::from_secs(3) {
            for ((name, spelling), samples) in SPELLINGS.iter().zip(&mut samples) {
                out.assign(&a);
                for _ in 0..8 {
                    let before = Instant::now();
                    spelling(&a, &mut out, 0.01);
                    samples.push(before.elapsed());
                }
                assert!(out == expected, "{name} gives other values");
            }
        }
        let medians = samples.map(|mut samples| {
            samples.sort();
            format!("{:.4}", samples[samples.len() / 2].as_secs_f64() * 1e3)
        });
        println!("| {side} | {} |", medians.join(" | "));
    }
}
