//! Finds the loads of a scan that read what the previous trip stored. A thread that has a column to itself holds those
//! in registers.
//!
//! ```text
//! map k: c[k] = a[k] + c[k - 1]    =>    held = c[first - 1]; for k: held = a[k] + held; c[k] = held
//! ```

use super::branches::change;
use crate::ir::{Affine, Axis, Expr, Exprs, Map, Node, Store};

pub struct Carry {
    pub load: Expr,
    /// By its number in the map.
    pub store: usize,
    /// Whether every trip stores to one element that nothing else reads, so that only the last has to.
    pub is_cell: bool,
}

/// `axis` is the innermost that is not free.
pub fn of(exprs: &Exprs, map: &Map, axis: &Axis) -> Vec<Carry> {
    let values = exprs.reachable_through(map.roots(), |expr| exprs.epoch(expr).is_some());
    let next = &Affine::of(axis.index) + if axis.descending { -1 } else { 1 };
    let carry = |(number, store): (usize, &Store)| {
        let is_of_array = |&&load: &&Expr| matches!(exprs[load], Node::Load { array, .. } if array == store.array);
        let loads = Vec::from_iter(values.iter().filter(is_of_array).copied());
        let stored: Vec<_> = store.subscripts.iter().map(|&own| exprs.affine(own)).collect::<Option<_>>()?;
        let reads_it_next = |&load: &Expr| {
            let in_next_trip = |own| exprs.affine(own).map(|own| own.replace(axis.index, &next));
            exprs[load].operands().into_iter().map(in_next_trip).eq(stored.iter().cloned().map(Some))
        };
        let load = loads.iter().copied().find(reads_it_next)?;
        let is_cell = stored.iter().all(|subscript| subscript.coefficient(axis.index) == 0);
        let is_only_store = map.stores.iter().filter(|other| other.array == store.array).count() == 1;
        let is_known = if is_cell { loads.len() == 1 } else { change(exprs, store).is_none() };
        (is_only_store && is_known).then_some(Carry { load, store: number, is_cell })
    };
    map.stores.iter().enumerate().filter_map(carry).collect()
}
