//! Takes a test that is the same along whole rows, such as a level's own switch, out of them.
//!
//! ```text
//! map k, j, i: d[k, j, i] = select(0 < order[k], .., d[k, j, i])    =>    for k, j: if 0 < order[k]: for i: ..
//! ```

use super::branches::{Truth, change};
use crate::ir::{Check, Exprs, Map, Node};

#[derive(Clone, Copy)]
pub struct Switch {
    /// Unless it holds, the map changes nothing.
    pub truth: Truth,
    /// A bit for each dimension that it depends on.
    pub dims: u8,
}

/// `dims` has the dimension of each of the map's axes.
pub fn of(exprs: &Exprs, map: &Map, dims: &[usize]) -> Option<Switch> {
    let truth = change(exprs, map.stores.first()?)?;
    let parts = exprs.reachable([truth.0]);
    let is_written = |&part: &_| matches!(exprs[part], Node::Load { array, .. } if map.stores.iter().any(|store| store.array == array));
    let followed = map.axes.iter().zip(dims).filter(|(axis, _)| parts.contains(&axis.index));
    let own: u8 = followed.map(|(_, dim)| 1 << dim).sum();
    let is_guarded = |check: &Check| exprs.factors(check.guard, true).contains(&truth);
    let guards_all =
        map.checks.iter().all(is_guarded) && map.stores.iter().all(|store| change(exprs, store) == Some(truth));
    (guards_all && (own.count_ones() as usize) < dims.len() && !parts.iter().any(is_written))
        .then_some(Switch { truth, dims: own })
}

#[cfg(test)]
mod tests {
    use crate::simplify::simplify;
    use crate::simplify::tests::lift;

    /// The dimensions that each kernel's switch depends on.
    fn switches(body: &str) -> Vec<Option<u8>> {
        let mut region = lift(&format!("for j in 0..m {{ for i in 0..n {{ {body} }} }}"));
        simplify(&mut region).unwrap();
        crate::lower::lower(&region).kernels.values().map(|kernel| kernel.switch.map(|switch| switch.dims)).collect()
    }

    #[test]
    fn only_a_test_that_guards_whole_rows_is_taken_out() {
        assert_eq!(switches("if on[j] > 0.0 { a[[j, i]] += b[[j, i]]; }"), [Some(0b0100)]);
        assert_eq!(switches("if on[j] > 0.0 { continue; } a[[j, i]] = 1.0;"), [Some(0b0100)]);
        assert_eq!(switches("if b[[j, i]] > 0.0 { a[[j, i]] = 1.0; }"), [None]);
        assert_eq!(switches("if on[j] > 0.0 { a[[j, i]] = 1.0; } b[[j, i]] = 2.0;"), [None]);
    }
}
