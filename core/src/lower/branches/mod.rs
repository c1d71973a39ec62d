//! Turns the selects of a costly body back into branches, which a chunk of lanes skips if none of them needs it.
//!
//! ```text
//! w = select(0 < q, select(t < 273, exp(t), 1) * powf(q, 0.8), 0)    =>    if any(0 < q)
//!                                                                            if any(0 < q & t < 273): a = exp(t)
//!                                                                            b = select(t < 273, a, 1) * powf(q, 0.8)
//!                                                                          w = select(0 < q, b, 0)
//! ```
//!
//! A value is right in the lanes that need it, and arbitrary in the rest. A `while` runs until its last lane is done.

mod either;
mod grouping;
mod needs;
#[cfg(test)]
mod tests;

use std::rc::Rc;

pub use needs::is_repeatable;

use crate::ir::{Expr, Exprs, Map, Node, Op, Store};

/// A `bool`, and the truth that it must have.
pub type Truth = (Expr, bool);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Test {
    Is(Truth),
    /// Its values are repeatable, so it can be made anywhere.
    Either(Rc<either::Either>),
}

pub enum Work {
    Value(Expr),
    /// By their numbers in the map.
    Checks(Vec<usize>),
    /// For the lanes of the enclosing branch that pass the tests too.
    Branch(Vec<Test>, Vec<Work>),
    /// A `Node::While` and its body.
    While(Expr, Vec<Work>),
}

pub struct Branches {
    pub work: Vec<Work>,
    /// The stores by their numbers, in groups that change nothing unless a lane passes their test. Their values are
    /// computed only if one does.
    pub stores: Vec<(Option<Truth>, Vec<usize>)>,
}

/// Cheaper work gains more from straight code, whose values stay in registers and whose planes can be jammed.
const WORTH_BRANCHING: usize = 100;

/// `None` if the body is better off without branches.
pub fn of(exprs: &Exprs, map: &Map) -> Option<Branches> {
    let values = exprs.down_to_invariants(map.roots());
    let has_loop = values.iter().any(|&expr| matches!(exprs[expr], Node::While(_)));
    if !has_loop && map.cost(exprs) < WORTH_BRANCHING && !values.iter().any(|&expr| is_function(exprs, expr)) {
        return None;
    }
    let changes = changes(exprs, map);
    let work = needs::Body::new(exprs, map, &values).work(&changes);
    let is_worthwhile = |own: &Work| matches!(own, Work::Branch(..)) && weight(exprs, own) >= WORTH_BRANCHING;
    (has_loop || work.iter().any(is_worthwhile)).then(|| Branches { work, stores: group_stores(map, &changes) })
}

/// Stores to one array keep their order.
fn group_stores(map: &Map, changes: &[Option<Truth>]) -> Vec<(Option<Truth>, Vec<usize>)> {
    let mut groups: Vec<(Option<Truth>, Vec<usize>)> = Vec::new();
    for (number, &change) in changes.iter().enumerate() {
        let is_to_same_array = |&other: &usize| map.stores[other].array == map.stores[number].array;
        let earliest = groups.iter().rposition(|(_, stores)| stores.iter().any(is_to_same_array)).unwrap_or(0);
        match groups[earliest..].iter_mut().find(|(own, _)| *own == change) {
            Some((_, stores)) => stores.push(number),
            None => groups.push((change, vec![number])),
        }
    }
    groups
}

/// Whether it is a call of `exp`, `powf` or their like.
pub fn is_function(exprs: &Exprs, expr: Expr) -> bool {
    matches!(exprs[expr], Node::Apply(op, _) if op.is_elementary()) && !exprs.is_invariant(expr)
}

fn weight(exprs: &Exprs, work: &Work) -> usize {
    match work {
        Work::Value(value) if is_function(exprs, *value) => WORTH_BRANCHING,
        Work::Branch(_, body) => body.iter().map(|work| weight(exprs, work)).sum(),
        other => other.own_cost(exprs),
    }
}

impl Work {
    fn own_cost(&self, exprs: &Exprs) -> usize {
        match self {
            Self::Value(value) => exprs[*value].cost(exprs),
            _ => 0,
        }
    }
}

/// The [`change`] of each store, but for those that might undo an earlier one by putting the old value back.
pub fn changes(exprs: &Exprs, map: &Map) -> Vec<Option<Truth>> {
    let is_first = |number: usize| map.stores[..number].iter().all(|own| own.array != map.stores[number].array);
    map.stores.iter().enumerate().map(|(number, store)| change(exprs, store).filter(|_| is_first(number))).collect()
}

/// What must hold for a store to change its target.
pub fn change(exprs: &Exprs, store: &Store) -> Option<Truth> {
    let &[condition, then, otherwise] = exprs.operands_of(Op::Select, store.value)? else { return None };
    [(otherwise, true), (then, false)]
        .into_iter()
        .find_map(|(kept, truth)| store.is_old_value(exprs, kept).then_some((condition, truth)))
}
