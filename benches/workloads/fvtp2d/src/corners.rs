//! Only three tiles meet at a corner of the cube, so the corner blocks of the halo have no owner.

use foehn::program;
use ndarray::prelude::*;

use crate::HALO;

/// A copy of `q` for differences along x: each corner block holds the adjacent halo, turned through a right angle.
#[program(strict)]
pub fn fill_corners(q: &ArrayRef2<f64>) -> Array2<f64> {
    let (rows, columns) = q.dim();
    let (north, east) = (rows - HALO, columns - HALO);
    let mut filled = q.to_owned();
    filled.slice_mut(s![..HALO, ..HALO]).assign(&q.slice(s![HALO..2 * HALO;-1, ..HALO]).t());
    filled.slice_mut(s![..HALO, east..]).assign(&q.slice(s![HALO..2 * HALO, east..;-1]).t());
    filled.slice_mut(s![north.., ..HALO]).assign(&q.slice(s![north - HALO..north, ..HALO;-1]).t());
    filled.slice_mut(s![north.., east..]).assign(&q.slice(s![north - HALO..north;-1, east..]).t());
    filled
}
