//! Rewrites clamped and periodic indices as selects between affine ones, which splitting then resolves.
//!
//! `(i + 1).min(n - 1)` becomes `select(i + 1 < n - 1, i + 1, n - 1)`, and `(i + 1) % n` with `i` in `0..n` becomes
//! `select(i + 1 < n, i + 1, i + 1 - n)`.

use crate::analysis::range;
use crate::ir::{Affine, Axis, Claim, Expr, Exprs, Kind, Node, Op, Region, Step};

pub fn wraps_to_selects(region: &mut Region) {
    for map in Step::maps(&region.body) {
        let map = &mut region.maps[map];
        let (axes, mut needed) = (map.axes.clone(), Vec::new());
        map.rewrite(&mut region.exprs, |exprs, expr| as_select(exprs, expr, &axes, &mut needed).unwrap_or(expr));
        let when = super::checks::not_empty(&mut region.exprs, &axes);
        needed.into_iter().for_each(|value| region.require(when, Claim::NotNegative(value)));
    }
}

/// Adds to `needed` the invariants that must not be negative.
fn as_select(exprs: &mut Exprs, expr: Expr, axes: &[Axis], needed: &mut Vec<Affine>) -> Option<Expr> {
    let Node::Apply(op, operands) = exprs[expr].clone() else { return None };
    let ty = exprs.ty(expr);
    // One limit after another, as in `i.max(0).min(n - 1)`.
    if let (Op::Method("min" | "max"), &[inner, limit]) = (op, &operands[..])
        && let Some(&[condition, a, b]) = exprs.operands_of(Op::Select, inner)
        && (exprs.epoch(condition).is_none() && [a, b, limit].iter().all(|&own| exprs.affine(own).is_some()))
    {
        let [a, b] = [a, b].map(|arm| {
            let limited = exprs.apply(op, &[arm, limit], ty);
            as_select(exprs, limited, axes, needed).unwrap_or(limited)
        });
        return Some(exprs.select(condition, a, b));
    }
    let values: Vec<_> = operands.iter().map(|&operand| exprs.affine(operand)).collect::<Option<_>>()?;
    let choose = |exprs: &mut Exprs, a: &Affine, b: &Affine, then: Expr, otherwise: Expr| {
        let condition = exprs.less(a, b);
        exprs.select(condition, then, otherwise)
    };
    match (op, &values[..]) {
        _ if exprs.is_invariant(expr) => None,
        (Op::Method("min"), [a, b]) if exprs.is_fixed(a) => Some(choose(exprs, a, b, operands[0], operands[1])),
        (Op::Method("min"), [a, b]) => Some(choose(exprs, b, a, operands[1], operands[0])),
        (Op::Method("max"), [a, b]) if exprs.is_fixed(a) => Some(choose(exprs, b, a, operands[0], operands[1])),
        (Op::Method("max"), [a, b]) => Some(choose(exprs, a, b, operands[1], operands[0])),
        (Op::Method("clamp"), [value, low, high]) => {
            let below = choose(exprs, high, value, operands[2], operands[0]);
            Some(choose(exprs, value, low, operands[1], below))
        }
        (Op::Method("saturating_sub"), [a, b]) if exprs.is(expr, Kind::Exactly("usize")) => {
            let (zero, difference) = (exprs.sum(0.into(), ty), exprs.sum(a - b, ty));
            Some(choose(exprs, a, b, zero, difference))
        }
        (Op::Rem | Op::Method("rem_euclid"), [value, period]) if exprs.is_fixed(period) && !period.terms.is_empty() => {
            let [least, most] = range(value, axes);
            let turns = (0..3).find(|&turns| (&least - &(period * turns)).terms.is_empty())?;
            (&(&most - &least) - period).as_constant()?;
            let value = value - &(period * turns);
            let [low, high] = range(&value, axes);
            needed.extend([&low + period, &(&(period * 2) - &high) + -1, period + -1]);
            needed.extend((op == Op::Rem).then_some(least));
            let [below, inside, above] = [1, 0, -1].map(|turns| exprs.sum(&value + &(period * turns), ty));
            let upper = choose(exprs, &value, period, inside, above);
            Some(choose(exprs, &value, &0.into(), below, upper))
        }
        _ => None,
    }
}
