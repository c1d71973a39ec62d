//! Conway's game of life on a torus of bytes.

use ndarray::prelude::*;

use super::program;

/// Gives the number of cells that are alive at the end.
#[program]
pub fn run(board: &mut Array2<u8>, generations: usize) -> usize {
    let (height, width) = board.dim();
    for _ in 0..generations {
        let old = board.clone();
        for ((y, x), cell) in board.indexed_iter_mut() {
            let mut neighbours = 0;
            for dy in [height - 1, 0, 1] {
                for dx in [width - 1, 0, 1] {
                    neighbours += old[[(y + dy) % height, (x + dx) % width]];
                }
            }
            *cell = match (old[[y, x]], neighbours - old[[y, x]]) {
                (1, 2 | 3) | (0, 3) => 1,
                _ => 0,
            };
        }
    }
    board.iter().filter(|&&cell| cell == 1).count()
}
