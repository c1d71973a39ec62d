//! Lesson 1: a first stencil.
//!
//! Write the loops as you would anyway, and add `#[program]`. foehn sees that no iteration depends on another, so it
//! shares them among threads and computes several at once in vector registers.
//!
//! Try: delete the attribute, and it still compiles. Or read `height[[j, i + 2]]`, and see what the panic tells you.

use foehn::{Target, program};
use ndarray::prelude::*;

/// `ArrayRef2` accepts any array or view with two axes, in any memory order.
#[program]
fn laplacian(height: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    let (ny, nx) = height.dim();
    for j in 1..ny - 1 {
        for i in 1..nx - 1 {
            let around = height[[j - 1, i]] + height[[j + 1, i]] + height[[j, i - 1]] + height[[j, i + 1]];
            out[[j, i]] = around - 4.0 * height[[j, i]];
        }
    }
}

fn main() {
    let bowl = Array2::from_shape_fn((200, 300), |(j, i)| 0.1 * (j * j + i * i) as f64);
    let mut compiled = Array2::zeros(bowl.dim());
    laplacian(&bowl, &mut compiled);
    println!("The bowl's curvature is {:.3}", compiled[[100, 150]]);

    // `Target::Plain` runs the loops as they are written. No tolerance is needed to compare the two.
    let mut plain = Array2::zeros(bowl.dim());
    foehn::on(Target::Plain, || laplacian(&bowl, &mut plain));
    assert_eq!(compiled, plain);
    println!("The plain loops give the same bits");
}
