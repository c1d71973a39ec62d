//! Which thread gets which points. Neighbouring threads go along the contiguous dimension, so that their accesses
//! coalesce. A thread takes a few planes whose loads overlap, and a block a tile whose rows do.

use std::cmp::Reverse;
use std::fmt;

use super::launches::Team;
use crate::bounds::{Bounds, DIMS, Order};
use crate::plan::chain::{Access, Chain, Store};
use crate::testing::Tuning;

const WARP: isize = 32;
const ROWS_PER_TILE: isize = 8;
/// With fewer points a large device has threads to spare, so each takes one.
const POINTS_TO_JAM: f64 = 1e6;

/// The order in memory that most of the caller's data has.
pub fn order(chain: &Chain, outer: usize) -> Order {
    let stores = &chain.stores[..outer];
    let rank = |store: &Store| store.shape.iter().filter(|&&extent| extent > 1).count();
    let share = |order| stores.iter().filter(|store| order_of(store) == order).map(Store::bytes).sum::<f64>() as u64;
    stores.iter().rev().max_by_key(|store| (rank(store), share(order_of(store)))).map_or([0, 1, 2, 3], order_of)
}

/// The dimensions that a whole store lacks come first.
pub fn order_of(store: &Store) -> Order {
    let strides = store.placement().map_or([0; DIMS], |placement| placement.strides);
    let mut order = [0, 1, 2, 3];
    order.sort_by_key(|&dim| (strides[dim] != 0, Reverse(strides[dim].abs())));
    order
}

/// The header's template of this name.
#[derive(Clone, Copy)]
struct Along {
    dim: usize,
    tile: isize,
    planes: isize,
}

pub struct Grid {
    axes: Vec<Along>,
    pub threads: usize,
}

/// As the last arguments of a template.
impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.axes.iter().try_for_each(|Along { dim, tile, planes }| write!(out, ", Along<{dim}, {tile}, {planes}>"))
    }
}

impl Grid {
    /// A thread for each point.
    pub fn plain(dims: &[usize], bounds: &Bounds) -> Self {
        Self::new(dims.iter().map(|&dim| Along { dim, tile: 1, planes: 1 }).collect(), bounds)
    }

    fn new(axes: Vec<Along>, bounds: &Bounds) -> Self {
        let threads = |axis: &Along| {
            (bounds.extent(axis.dim) as usize).div_ceil((axis.tile * axis.planes) as usize) * axis.tile as usize
        };
        Self { threads: axes.iter().map(threads).product(), axes }
    }

    pub fn of(team: &Team, tuning: Tuning) -> Self {
        let (bounds, mut axes) = (team[0].shared, Self::plain(&team[0].dims, &team[0].shared).axes);
        let is_large = bounds.volume() >= POINTS_TO_JAM;
        if let [row, others @ ..] = &mut axes[..]
            && team.iter().all(|job| !job.is_scan())
        {
            let cost = team.iter().map(|job| job.stage.kernel().map_or(1, |kernel| kernel.cost)).max();
            let planes = match cost {
                _ if !is_large => 1,
                Some(..=150) => 4,
                Some(..=300) => 2,
                _ => 1,
            };
            let jammed = others.iter_mut().max_by_key(|axis| overlap(team, axis.dim, true)).map(|axis| {
                axis.planes = tuning.planes.unwrap_or(planes);
                axis.dim
            });
            let is_tiled = tuning.block.map_or(is_large && bounds.extent(row.dim) >= 2 * WARP, |rows| rows > 1);
            let crossed = others.iter_mut().find(|axis| Some(axis.dim) != jammed && overlap(team, axis.dim, false) > 0);
            if let Some(axis) = crossed.filter(|_| is_tiled) {
                (row.tile, axis.tile) = (WARP, ROWS_PER_TILE);
            }
        }
        Self::new(axes, &bounds)
    }

    /// The threads that belong in one block.
    pub fn tile(&self) -> usize {
        self.axes.iter().map(|axis| axis.tile as usize).product::<usize>().max(WARP as usize)
    }
}

/// Roughly the loads that a point has in common with its neighbour along `dim`.
fn overlap(team: &Team, dim: usize, with_constants: bool) -> isize {
    let of_access = |access: &Access| {
        let follows = access.subscripts.iter().find(|own| own.dim == dim && own.scale != 0);
        follows.map_or(isize::from(with_constants), |own| own.reach[1] - own.reach[0])
    };
    team.iter().flat_map(|job| &job.stage.accesses).map(of_access).sum()
}
