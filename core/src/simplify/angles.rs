//! Splits `sin`, `cos` and `tan` by the size of the argument, so that a chunk with no huge one skips the long reduction.
//!
//! ```text
//! sin(x)    =>    select(is_far(x), sin_far(x), sin_near(x))
//! ```

use crate::ir::{Node, Op, Region, Step};

pub fn split_angles(region: &mut Region) {
    // On the GPU each function branches by itself.
    if region.is_for_gpu {
        return;
    }
    for map in Step::maps(&region.body) {
        region.maps[map].rewrite(&mut region.exprs, |exprs, expr| {
            let Node::Apply(op, operands) = &exprs[expr] else { return expr };
            let Some(halves) = op.halves().filter(|_| !exprs.is_invariant(expr)) else { return expr };
            let (x, ty, bool) = (operands[0], exprs.ty(expr), exprs.types.exactly("bool"));
            let is_far = exprs.apply(Op::Method("is_far"), &[x], bool);
            let [near, far] = halves.map(|half| exprs.apply(half, &[x], ty));
            exprs.select(is_far, far, near)
        });
    }
}
