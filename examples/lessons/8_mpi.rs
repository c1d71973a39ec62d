//! Lesson 8: many machines. Build it with `--features foehn/mpi`, and start it with `mpirun -n 4`.
//!
//! Every rank runs this same code, with the same global indices, but stores only its part of each field. foehn works
//! out which halos to send. Without the feature there is one rank, and the source stays as it is.
//!
//! Try: other numbers of ranks. The total keeps its last digit.

use foehn::{Cluster, ClusterError, Field2, program};
use ndarray::prelude::*;

/// Blows smoke to the east and the north of a periodic world, and gives its total.
#[program(strict)]
fn blow(smoke: &mut Field2<f64>, steps: usize) -> f64 {
    let (ny, nx) = smoke.dim();
    for _ in 0..steps {
        let moved = Array2::from_shape_fn((ny, nx), |(j, i)| {
            0.5 * smoke[[j, i]] + 0.3 * smoke[[j, (i + nx - 1) % nx]] + 0.2 * smoke[[(j + ny - 1) % ny, i]]
        });
        smoke.assign(&moved);
    }
    smoke.sum()
}

fn main() -> Result<(), ClusterError> {
    let (ny, nx) = (40, 60);
    let puff = |(j, i): (usize, usize)| 1.0 / (1 + j * j + i * i) as f64;
    Cluster::run(|cluster| {
        let mut smoke = cluster.blocks([ny, nx]).from_shape_fn((ny, nx), puff);
        let total = blow(&mut smoke, 50);

        // All ranks take part in `gather`, and rank 0 gets the array.
        if let Some(whole) = smoke.gather() {
            let mut alone = Field2::from_shape_fn((ny, nx), puff);
            assert_eq!((total, whole), (blow(&mut alone, 50), alone.into_array()));
            println!("On {} ranks the total is {total}, as on one", cluster.size());
        }
        Ok(())
    })
}
