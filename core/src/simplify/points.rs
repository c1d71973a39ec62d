//! Single points of a map, each given as pairs of an index and its value.

use rustc_hash::FxHashMap;

use crate::ir::{Affine, Axis, Expr, Exprs, Node, Op};

/// The point that has `rank` others before it.
pub fn of_rank(exprs: &mut Exprs, axes: &[Axis], mut rank: Expr) -> Vec<(Expr, Expr)> {
    let ty = exprs.ty(rank);
    let index = |axis: &Axis| {
        let extent = exprs.isize(axis.extent());
        let steps = exprs.apply(Op::Rem, &[rank, extent], ty);
        rank = exprs.apply(Op::Div, &[rank, extent], ty);
        let (first, op) = if axis.descending { (&axis.hi + -1, Op::Sub) } else { (axis.lo.clone(), Op::Add) };
        let first = exprs.isize(first);
        (axis.index, exprs.apply(op, &[first, steps], ty))
    };
    axes.iter().rev().map(index).collect()
}

pub fn corners(exprs: &mut Exprs, axes: &[Axis]) -> Vec<Vec<(Expr, Expr)>> {
    let end = |axis: &Axis, high: bool| if high { &axis.hi + -1 } else { axis.lo.clone() };
    let corner = |highs: usize| {
        axes.iter().enumerate().map(|(bit, axis)| (axis.index, exprs.isize(end(axis, highs >> bit & 1 == 1)))).collect()
    };
    (0..1 << axes.len()).map(corner).collect()
}

/// The indices may come from data, so affine values are spelt out.
pub fn value_at(exprs: &mut Exprs, value: Expr, point: &[(Expr, Expr)]) -> Expr {
    let mut rebuilt = FxHashMap::from_iter(point.iter().copied());
    for expr in exprs.down_to_invariants([value]) {
        let new = match exprs[expr].clone() {
            _ if exprs.is_invariant(expr) => expr,
            Node::Index(_) => continue,
            Node::Affine(affine) => {
                let sum = sum_at(exprs, &affine, point);
                exprs.apply(Op::Cast, &[sum], exprs.ty(expr))
            }
            _ => exprs.with_operands(expr, |operand| rebuilt[&operand]),
        };
        rebuilt.insert(expr, new);
    }
    rebuilt[&value]
}

fn sum_at(exprs: &mut Exprs, affine: &Affine, point: &[(Expr, Expr)]) -> Expr {
    let fixed = point.iter().fold(affine.clone(), |rest, &(index, _)| rest.replace(index, &0.into()));
    let moving = point.iter().filter(|&&(index, _)| affine.coefficient(index) != 0);
    moving.fold(exprs.isize(fixed), |sum, &(index, value)| {
        let (factor, ty) = (exprs.isize(affine.coefficient(index).into()), exprs.ty(sum));
        let term = exprs.apply(Op::Mul, &[value, factor], ty);
        exprs.apply(Op::Add, &[sum, term], ty)
    })
}
