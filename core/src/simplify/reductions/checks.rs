//! The checks that read a running value, which no longer exists.

use proc_macro2::Span;
use rustc_hash::FxHashMap;

use super::{Nest, points};
use crate::ir::{Check, Checked, Claim, Expr, Exprs, Op};
use crate::simplify::checks::{hoist, not_empty};

impl Nest<'_> {
    /// Leaves only the checks of the additions within one term. Gives the place of an addition to the cell.
    pub(super) fn take_addition_checks(&mut self, terms: &FxHashMap<Expr, Expr>, old: Expr) -> Option<Span> {
        let mut span = None;
        self.map.checks.retain_mut(|check| {
            let Checked::Op(op @ Op::Add, ty) = check.of else { return true };
            if !terms.contains_key(&self.region.exprs.apply(op, &check.operands, ty)) {
                return true;
            }
            span = Some(check.span);
            let is_first = check.operands.contains(&old);
            check.operands.iter_mut().for_each(|operand| *operand = *terms.get(operand).unwrap_or(operand));
            !is_first
        });
        span
    }

    /// A check that a running value guards is required to pass everywhere. `None` if invariants cannot say that.
    pub(super) fn free_checks(&mut self, when: Expr) -> Option<()> {
        for check in std::mem::take(&mut self.map.checks) {
            if !self.is_running(check.guard) && !check.operands.iter().any(|&operand| self.is_running(operand)) {
                self.map.checks.push(check);
            } else if !hoist(self.region, &check, &self.map.axes, when) {
                self.require_at_corners(check, when)?;
            }
        }
        Some(())
    }

    /// A location such as `j * nx + i` is not affine, but it too is greatest and least at corners.
    fn require_at_corners(&mut self, check: Check, when: Expr) -> Option<()> {
        let exprs = &mut self.region.exprs;
        let Checked::Op(op, ty) = check.of else { return None };
        if op == Op::Cast {
            // It cannot panic, so it needs no guard.
            self.map.checks.push(Check { guard: exprs.bool(true), ..check });
            return Some(());
        }
        let value = exprs.apply(op, &check.operands, ty);
        is_linear(exprs, value).then_some(())?;
        let runs = not_empty(exprs, &self.map.axes);
        let when = exprs.and(when, runs);
        for corner in points::corners(exprs, &self.map.axes) {
            let at_corner = |&operand: &Expr| points::value_at(&mut self.region.exprs, operand, &corner);
            let operands = check.operands.iter().map(at_corner).collect();
            self.region.require(when, Claim::Safe(op, operands));
        }
        Some(())
    }
}

/// Whether it is a sum of indices times invariants.
fn is_linear(exprs: &Exprs, value: Expr) -> bool {
    let is_leaf = |expr: Expr| exprs.affine(expr).is_some();
    let keeps_linear = |expr: Expr| {
        let scales =
            exprs.operands_of(Op::Mul, expr).is_some_and(|pair| pair.iter().any(|&own| exprs.is_invariant(own)));
        scales || [Op::Add, Op::Sub].into_iter().any(|op| exprs.operands_of(op, expr).is_some())
    };
    exprs.reachable_through([value], |expr| !is_leaf(expr)).into_iter().all(|expr| is_leaf(expr) || keeps_linear(expr))
}
