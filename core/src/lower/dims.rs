//! Places all maps and arrays of a region in one space, so that the planner can tile them together.
//!
//! Arrays of the highest rank lie along the last dimensions, in the order of their axes. A loop takes the dimension of
//! the axis that it indexes, and any other array those of the loops that index it. A poor match costs only speed.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::ir::{Access, ArrayId, DIMS, Id, Map, MapId, Region, Role, Table};

type ArrayDims = Table<ArrayId, Vec<usize>>;

pub fn assign(region: &Region, maps: &[MapId]) -> (ArrayDims, FxHashMap<MapId, Vec<usize>>) {
    let groups = region.swap_groups();
    let rank = |array: ArrayId| region.arrays[array].shape.len();
    let is_users = |array: ArrayId| !matches!(region.arrays[array].role, Role::Temporary { added: 1.., .. });
    let mut maps =
        Vec::from_iter(maps.iter().map(|&id| (id, &region.maps[id], region.maps[id].accesses(&region.exprs))));
    maps.sort_by_key(|(_, map, _)| (Reverse(map.axes.len()), map.stores.is_empty()));
    // Tables and weights, such as `w[[e, 0]]`, have an axis that no loop goes along. They say little about the loops.
    let mut is_field = vec![false; region.arrays.len()];
    for access in maps.iter().flat_map(|(.., accesses)| accesses) {
        is_field[access.array.number()] |= access.subscripts.iter().all(|&own| region.exprs.constant(own).is_none());
    }
    let used = || region.arrays.ids().filter(|&array| is_field[array.number()] && is_users(array));
    let highest = used().map(rank).max().unwrap_or(0);
    let mut placed: Vec<Option<Vec<usize>>> = vec![None; region.arrays.len()];
    for array in used().filter(|&array| rank(array) == highest) {
        placed[groups[array].number()] = Some(complete(vec![None; highest]));
    }
    let mut map_dims = FxHashMap::default();
    for (id, map, accesses) in &maps {
        let mut dims = vec![None; map.axes.len()];
        for access in accesses {
            let own = placed[groups[access.array].number()].iter().flatten();
            loops(region, map, access).into_iter().zip(own).for_each(|(axis, &dim)| offer(&mut dims, axis, dim));
        }
        if let Some(store) =
            accesses.iter().find(|access| is_users(access.array)).filter(|_| dims.iter().all(Option::is_none))
        {
            let natural = complete(vec![None; rank(store.array)]);
            loops(region, map, store).into_iter().zip(natural).for_each(|(axis, dim)| offer(&mut dims, axis, dim));
        }
        let dims = complete(dims);
        for access in accesses {
            placed[groups[access.array].number()].get_or_insert_with(|| {
                let mut own = vec![None; rank(access.array)];
                for (position, axis) in loops(region, map, access).into_iter().enumerate() {
                    axis.inspect(|&axis| offer(&mut own, Some(position), dims[axis]));
                }
                complete(own)
            });
        }
        map_dims.insert(*id, dims);
    }
    let mut array_dims = ArrayDims::default();
    for array in region.arrays.ids() {
        array_dims.push(placed[groups[array].number()].clone().unwrap_or_else(|| complete(vec![None; rank(array)])));
    }
    (array_dims, map_dims)
}

/// For each subscript, the map's axis that it follows.
fn loops(region: &Region, map: &Map, access: &Access) -> Vec<Option<usize>> {
    let followed = |&subscript| map.axes.iter().rposition(|axis| region.exprs.uses(subscript, axis.index));
    access.subscripts.iter().map(followed).collect()
}

/// Gives `dim` to `axis`, unless either is spoken for.
fn offer(dims: &mut [Option<usize>], axis: Option<usize>, dim: usize) {
    if let Some(axis) = axis.filter(|_| !dims.contains(&Some(dim))) {
        dims[axis].get_or_insert(dim);
    }
}

/// Gives the remaining axes the last dimensions that are left, in order.
fn complete(mut dims: Vec<Option<usize>>) -> Vec<usize> {
    for axis in (0..dims.len()).rev() {
        (0..DIMS).rev().for_each(|dim| offer(&mut dims, Some(axis), dim));
    }
    dims.into_iter().flatten().collect()
}
