//! Recognises what a store does to its cell.

use rustc_hash::FxHashMap;

use crate::ir::{Expr, Exprs, Kind, Node, Op, Store};

pub const MAX: Op = Op::Method("max");
pub const MIN: Op = Op::Method("min");

pub enum Form {
    /// `cell = op(cell, term)`. `terms` has the term of the stored value, and of each value on the way to it.
    Combine { op: Op, terms: FxHashMap<Expr, Expr> },
    /// `if mask && test { cell = value }`. Only the test reads cells.
    Assign { mask: Expr, test: Option<Expr>, value: Expr },
}

pub fn old_value(exprs: &mut Exprs, store: &Store) -> Expr {
    exprs.load(store.array, &store.subscripts, exprs.ty(store.value), 0)
}

pub fn uses_any(exprs: &Exprs, root: Expr, loads: &[Expr]) -> bool {
    exprs.reachable_through([root], |expr| exprs.epoch(expr).is_some()).iter().any(|expr| loads.contains(expr))
}

/// Whether the store adds to its cell, in an order that has to be kept.
pub fn adds_floats(exprs: &mut Exprs, store: &Store) -> bool {
    let old = old_value(exprs, store);
    !exprs.is(old, Kind::Integer) && combined(exprs, Op::Add, store.value, old, &[old]).is_some()
}

/// The operation by which a store combines its cell with a term, if such stores can run in any order.
pub fn commuting_op(exprs: &mut Exprs, store: &Store) -> Option<Op> {
    let old = old_value(exprs, store);
    match Form::of(exprs, store, &[old])? {
        Form::Combine { op, .. } => Some(op),
        Form::Assign { test, value, .. } => {
            exprs.truth(value).filter(|_| test.is_none()).map(|sets| if sets { Op::Or } else { Op::And })
        }
    }
}

impl Form {
    pub fn of(exprs: &mut Exprs, store: &Store, running: &[Expr]) -> Option<Self> {
        let old = old_value(exprs, store);
        let ops = [
            (MAX, Kind::Number),
            (MIN, Kind::Number),
            (Op::Add, Kind::Integer),
            (Op::Method("wrapping_add"), Kind::Integer),
        ];
        for (op, kind) in ops {
            if exprs.is(old, kind)
                && let Some(terms) = combined(exprs, op, store.value, old, running)
            {
                return Some(Self::Combine { op, terms });
            }
        }
        let (when, value) = assigned(exprs, store.value, old, running)?;
        let is_and = |expr: Expr| exprs.operands_of(Op::And, expr).is_some();
        let conditions = exprs.conjuncts([when]).into_iter().filter(|&expr| !is_and(expr));
        let (tests, masks): (Vec<_>, Vec<_>) = conditions.partition(|&part| uses_any(exprs, part, running));
        let mask = masks.into_iter().fold(exprs.bool(true), |all, part| exprs.and(all, part));
        (tests.len() <= 1).then(|| Self::Assign { mask, test: tests.first().copied(), value })
    }

    pub fn ignores_order(&self, exprs: &Exprs) -> bool {
        match *self {
            Self::Combine { .. } => true,
            Self::Assign { test, value, .. } => {
                test.is_none() && (exprs.is_invariant(value) || exprs.operands_of(Op::Accumulate, value).is_some())
            }
        }
    }
}

/// The greatest or least value of the type of `like`: an infinity, if that is a float.
pub fn end_of_type(exprs: &mut Exprs, like: Expr, greatest: bool) -> Expr {
    let (end, double) = (if greatest { f64::INFINITY } else { f64::NEG_INFINITY }, exprs.types.exactly("f64"));
    let end = exprs.intern(Node::Real { double: end.to_bits(), single: (end as f32).to_bits() }, double);
    exprs.apply(Op::Cast, &[end], exprs.ty(like))
}

/// The term that changes nothing.
pub fn identity(exprs: &mut Exprs, op: Op, like: Expr) -> Expr {
    let ty = exprs.ty(like);
    if op != MAX && op != MIN || exprs.is(like, Kind::Exactly("bool")) {
        return exprs.zero(ty);
    }
    // The type may not be known. This is NaN for a float, and the end itself for an integer.
    let end = end_of_type(exprs, like, op == MIN);
    let nothing = exprs.apply(Op::Sub, &[end, end], ty);
    exprs.apply(Op::Add, &[end, nothing], ty)
}

fn combined(exprs: &mut Exprs, op: Op, value: Expr, old: Expr, running: &[Expr]) -> Option<FxHashMap<Expr, Expr>> {
    let identity = identity(exprs, op, old);
    let mut terms = FxHashMap::from_iter([(old, identity)]);
    for expr in exprs.reachable_through([value], |expr| expr > old) {
        let Node::Apply(own, operands) = exprs[expr].clone() else { continue };
        let known = Vec::from_iter(operands.iter().map(|operand| terms.get(operand).copied()));
        let term = match (&operands[..], &known[..]) {
            (&[_, new], &[Some(term), None]) | (&[new, _], &[None, Some(term)])
                if own == op && !uses_any(exprs, new, running) =>
            {
                if term == identity {
                    new
                } else {
                    exprs.apply(op, &[term, new], exprs.ty(expr))
                }
            }
            (&[condition, ..], &[_, Some(then), Some(otherwise)])
                if own == Op::Select && !uses_any(exprs, condition, running) =>
            {
                exprs.select(condition, then, otherwise)
            }
            _ => continue,
        };
        terms.insert(expr, term);
    }
    terms.contains_key(&value).then_some(terms)
}

/// When the cell gets a value that owes nothing to any cell, and that value.
fn assigned(exprs: &mut Exprs, value: Expr, old: Expr, running: &[Expr]) -> Option<(Expr, Expr)> {
    let (always, never) = (exprs.bool(true), exprs.bool(false));
    let mut known = FxHashMap::from_iter([(old, (never, None))]);
    let find = |exprs: &Exprs, known: &FxHashMap<_, _>, expr: Expr| {
        known.get(&expr).copied().or_else(|| (!uses_any(exprs, expr, running)).then_some((always, Some(expr))))
    };
    for expr in exprs.reachable_through([value], |expr| expr > old) {
        let Node::Apply(op, operands) = exprs[expr].clone() else { continue };
        let [condition, then, otherwise] = match (op, &operands[..]) {
            _ if !operands.iter().any(|operand| known.contains_key(operand)) => continue,
            (Op::Select, &[condition, then, otherwise]) => [condition, then, otherwise],
            (Op::Or | Op::And, &[a, b]) if exprs.is(expr, Kind::Exactly("bool")) => {
                let (flag, other) = if known.contains_key(&a) { (a, b) } else { (b, a) };
                if op == Op::Or { [other, always, flag] } else { [exprs.not(other), never, flag] }
            }
            _ => continue,
        };
        let Some((then, otherwise)) = find(exprs, &known, then).zip(find(exprs, &known, otherwise)) else { continue };
        let opposite = exprs.not(condition);
        let arms = [exprs.and(condition, then.0), exprs.and(opposite, otherwise.0)];
        let when = if then.0 == otherwise.0 { then.0 } else { exprs.or(arms[0], arms[1]) };
        let value = then.1.zip(otherwise.1).map(|(a, b)| exprs.select(condition, a, b));
        known.insert(expr, (when, value.or(then.1).or(otherwise.1)));
    }
    let (when, value) = find(exprs, &known, value)?;
    Some((when, value.filter(|&value| !uses_any(exprs, value, running))?))
}
