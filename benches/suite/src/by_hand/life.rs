use ndarray::parallel::prelude::*;
use ndarray::prelude::*;

use super::each;

pub fn run(board: &mut Array2<u8>, generations: usize) -> usize {
    let (height, width) = board.dim();
    for _ in 0..generations {
        let old = board.clone();
        each(board, 0, 0..height, |y, mut row| {
            for x in 0..width {
                let mut neighbours = 0;
                for dy in [height - 1, 0, 1] {
                    for dx in [width - 1, 0, 1] {
                        neighbours += old[[(y + dy) % height, (x + dx) % width]];
                    }
                }
                row[x] = match (old[[y, x]], neighbours - old[[y, x]]) {
                    (1, 2 | 3) | (0, 3) => 1,
                    _ => 0,
                };
            }
        });
    }
    board.outer_iter().into_par_iter().map(|row| row.iter().filter(|&&cell| cell == 1).count()).sum()
}
