//! Keeps a load inside its array where only a test on data seems to do that, as below the deepest level of a column.
//!
//! ```text
//! map k in 0..n: select(k + 1 < wet, a[k + 1], 0)    =>    select(k + 1 < wet, select(k + 1 < a.0, a[k + 1], 0), 0)
//! ```
//!
//! Splitting then leaves the edge without the load, but with a check that the test fails there.

use super::checks::without_data;
use crate::analysis::range;
use crate::ir::{Affine, ArrayId, Axis, Check, Checked, Expr, Exprs, Node, Op, Region, Step};

pub fn guard_overhangs(region: &mut Region) {
    for map in Step::maps(&region.body) {
        let (exprs, map) = (&mut region.exprs, &mut region.maps[map]);
        let (mut arrays, mut at_edges, axes) = (Vec::<ArrayId>::new(), Vec::new(), map.axes.clone());
        for number in 0..map.checks.len() {
            let Check { guard, of: Checked::Subscripts(array), operands, .. } = map.checks[number].clone() else {
                continue;
            };
            let (subscripts, extents) = operands.split_at(operands.len() / 2);
            let extents = Vec::from_iter(extents.iter().map(|&extent| exprs.affine(extent)));
            if without_data(exprs, guard) != guard
                && let Some(inside) = inside(exprs, subscripts, &extents, &axes)
            {
                arrays.push(array);
                // The subtraction that gives the subscript fails at the same points.
                let is_related = |own: usize, check: &Check, exprs: &mut Exprs| match check.of {
                    Checked::Op(op @ (Op::Sub | Op::Cast), ty) if check.guard == guard => {
                        let value = exprs.apply(op, &check.operands, ty);
                        subscripts.iter().any(|&subscript| {
                            exprs.affine(value).is_some_and(|own| Some(own) == exprs.affine(subscript))
                        })
                    }
                    _ => own == number,
                };
                for own in 0..=number {
                    if is_related(own, &map.checks[own], exprs) {
                        at_edges.push((own, divide(exprs, &mut map.checks[own], inside)));
                    }
                }
            }
        }
        if arrays.is_empty() {
            continue;
        }
        // Each stays beside its own, so that the first to fail is still the one that panics.
        at_edges.sort_by_key(|&(own, _)| own);
        at_edges.into_iter().rev().for_each(|(own, check)| map.checks.insert(own, check));
        let test = |exprs: &mut Exprs, array: ArrayId, subscripts: &[Expr]| {
            let extents = Vec::from_iter(region.arrays[array].shape.iter().cloned().map(Some));
            arrays.contains(&array).then(|| inside(exprs, subscripts, &extents, &axes)).flatten()
        };
        exprs.rewrite(map.roots_mut(), |exprs, expr| {
            let Node::Load { array, subscripts, .. } = exprs[expr].clone() else { return expr };
            let Some(inside) = test(exprs, array, &subscripts) else { return expr };
            let zero = exprs.zero(exprs.ty(expr));
            exprs.select(inside, expr, zero)
        });
        for store in &mut map.stores {
            if let Some(inside) = test(exprs, store.array, &store.subscripts) {
                let old = exprs.load(store.array, &store.subscripts, exprs.ty(store.value), 0);
                store.value = exprs.select(inside, store.value, old);
            }
        }
    }
}

/// A test of the subscripts that look as if they left their axes, if any do. Extents count as equal.
fn inside(exprs: &mut Exprs, subscripts: &[Expr], extents: &[Option<Affine>], axes: &[Axis]) -> Option<Expr> {
    let mut tests = Vec::new();
    for (&subscript, extent) in subscripts.iter().zip(extents) {
        let Some(subscript) = exprs.affine(subscript).filter(|own| !exprs.is_fixed(own)) else { continue };
        let [least, most] = range(&subscript, axes);
        if least.as_constant().is_some_and(|least| least < 0) {
            tests.push(exprs.less(&(-1).into(), &subscript));
        }
        let is_extent = |own: &Affine| matches!(own.terms[..], [(term, 1)] if matches!(exprs[term], Node::Extent(..)));
        let is_beyond = |extent: &&Affine| {
            (most.terms == extent.terms || is_extent(&most) && is_extent(extent)) && most.constant >= extent.constant
        };
        if let Some(extent) = extent.as_ref().filter(is_beyond) {
            tests.push(exprs.less(&subscript, extent));
        }
    }
    tests.into_iter().reduce(|a, b| exprs.and(a, b))
}

/// Leaves `check` the points that are inside, and gives one for the others that no requirement can stand for.
fn divide(exprs: &mut Exprs, check: &mut Check, inside: Expr) -> Check {
    let outside = exprs.not(inside);
    let mut at_edge = Check { guard: exprs.and(check.guard, outside), ..check.clone() };
    let subscripts = if let Checked::Subscripts(_) = check.of { check.operands.len() / 2 } else { 1 };
    for operand in &mut at_edge.operands[..subscripts] {
        let (ty, zero) = (exprs.ty(*operand), exprs.sum(0.into(), exprs.ty(*operand)));
        *operand = exprs.apply(Op::Method("wrapping_add"), &[*operand, zero], ty);
    }
    check.guard = exprs.and(check.guard, inside);
    at_edge
}
