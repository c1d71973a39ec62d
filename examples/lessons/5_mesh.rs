//! Lesson 5: an unstructured mesh.
//!
//! Neighbours come from a table. The first call reads it, and plans one pass over the mesh for all the loops of a step.
//! That works best if neighbours have nearby numbers, and if each cell's levels lie together in memory.
//!
//! Try: put a number past the last cell into the table. The panic names the table and the row.

use foehn::program;
use ndarray::prelude::*;

/// Mixes each cell with its neighbours. A missing one is -1.
#[program(strict)]
fn mix(neighbours: &ArrayRef2<i32>, heat: &mut ArrayRef2<f64>, steps: usize) {
    let (levels, cells) = heat.dim();
    let mut inflow = Array2::<f64>::zeros((levels, cells));
    for _ in 0..steps {
        for k in 0..levels {
            for c in 0..cells {
                let mut sum = 0.0;
                for slot in 0..3 {
                    let other = neighbours[[c, slot]];
                    if other >= 0 {
                        sum += heat[[k, other as usize]] - heat[[k, c]];
                    }
                }
                inflow[[k, c]] = sum;
            }
        }
        heat.scaled_add(0.2, &inflow);
    }
}

/// Rows of triangles that point up and down in turn, between walls.
fn triangles(rows: i32, columns: i32) -> Array2<i32> {
    Array2::from_shape_fn(((rows * columns) as usize, 3), |(c, slot)| {
        let (row, column) = (c as i32 / columns, c as i32 % columns);
        let across = if (row + column) % 2 == 0 { row - 1 } else { row + 1 };
        let (row, column) = [(row, column - 1), (row, column + 1), (across, column)][slot];
        if (0..rows).contains(&row) && (0..columns).contains(&column) { row * columns + column } else { -1 }
    })
}

fn main() {
    let neighbours = triangles(30, 60);
    // `.f()` makes the first axis, the level, the contiguous one.
    let mut heat = Array2::zeros((16, neighbours.nrows()).f());
    heat.column_mut(930).fill(1.0);
    mix(&neighbours, &mut heat, 100);
    println!("The hot cell has cooled to {:.4}", heat[[0, 930]]);
    assert!(heat[[0, 930]] < 0.01 && (heat.sum() - 16.0).abs() < 1e-9);
}
