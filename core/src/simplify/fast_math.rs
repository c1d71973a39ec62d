//! What `#[program(fast_math)]` changes in scalar arithmetic: `x / c` becomes `x * (1 / c)` where `c` is invariant.

use crate::ir::{Kind, Op, Region, Step};

pub fn reciprocals(region: &mut Region) {
    if !region.fast_math {
        return;
    }
    for map in Step::maps(&region.body) {
        region.maps[map].rewrite(&mut region.exprs, |exprs, expr| match exprs.operands_of(Op::Div, expr) {
            Some(&[a, b]) if exprs.is(expr, Kind::Float) && exprs.is_invariant(b) && !exprs.is_invariant(a) => {
                let ty = exprs.ty(expr);
                let reciprocal = exprs.apply(Op::Method("recip"), &[b], ty);
                exprs.apply(Op::Mul, &[a, reciprocal], ty)
            }
            _ => expr,
        });
    }
}
