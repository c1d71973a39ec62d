//! Applies a function to each arm of a select if one is invariant, so that lanes which take that arm do not need it.
//!
//! ```text
//! powf(select(c, x, 1e10), 0.5)    =>    select(c, powf(x, 0.5), powf(1e10, 0.5))
//! ```

use crate::ir::{Expr, Exprs, Node, Op, Region, Step};

pub fn precompute_defaults(region: &mut Region) {
    for map in Step::maps(&region.body) {
        let (map, exprs) = (&mut region.maps[map], &mut region.exprs);
        if exprs.reachable(map.roots()).into_iter().any(|expr| chosen_operand(exprs, expr).is_some()) {
            map.rewrite(exprs, |exprs, expr| {
                let Some((chosen, [condition, then, otherwise])) = chosen_operand(exprs, expr) else { return expr };
                let [then, otherwise] =
                    [then, otherwise].map(|arm| exprs.with_operands(expr, |own| if own == chosen { arm } else { own }));
                exprs.select(condition, then, otherwise)
            });
        }
    }
}

/// The only operand of a function that varies, and its parts, if that is such a select.
fn chosen_operand(exprs: &Exprs, expr: Expr) -> Option<(Expr, [Expr; 3])> {
    let Node::Apply(op, operands) = &exprs[expr] else { return None };
    let mut varying = operands.iter().copied().filter(|&operand| !exprs.is_invariant(operand));
    let chosen = varying.next().filter(|_| varying.next().is_none())?;
    let parts: [Expr; 3] = exprs.operands_of(Op::Select, chosen)?.try_into().ok()?;
    (op.is_elementary() && parts[1..].iter().any(|&arm| exprs.is_invariant(arm))).then_some((chosen, parts))
}
