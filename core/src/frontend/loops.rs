//! `for` loops over ranges, `continue` and `break`.

use proc_macro2::Span;
use syn::visit::Visit;

use super::block::Exits;
use super::mentions::root_variable;
use super::value::Value;
use super::{Lift, Lifter, Mentions, Place, unsupported};
use crate::ir::{Affine, ArrayId, Axis, Expr, Id, Kind, LoopId, Node, Op, Step, Ty};
use crate::refusal::Refusal;

/// An inner loop of at most this many iterations is unrolled, so that a longer one around it can be vectorised.
const MOST_UNROLLED: i64 = 32;

/// `count` integers, from `first` by `step`. A negative count means none.
#[derive(Clone)]
pub struct Progression {
    first: Affine,
    step: i64,
    count: Affine,
    ty: Ty,
}

impl Progression {
    fn last(&self) -> Affine {
        &self.first + &(&(&self.count + -1) * self.step)
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn range(&mut self, range: &'a syn::ExprRange) -> Lift<Progression> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return Err(unsupported(range, "this range has no end"));
        };
        let (first, last) = (self.eval_as(start, Kind::Integer)?, self.eval_as(end, Kind::Integer)?);
        self.same_type(first, last, range)?;
        let ty = self.region.exprs.ty(first);
        let (first, last) = (self.fixed(first, start)?, self.fixed(last, end)?);
        let count = &(&last - &first) + i64::from(matches!(range.limits, syn::RangeLimits::Closed(_)));
        Ok(Progression { first, step: 1, count, ty })
    }

    pub(super) fn range_method(&mut self, range: Progression, call: &'a syn::ExprMethodCall) -> Lift<Progression> {
        match (&call.method.to_string()[..], call.args.first()) {
            ("clone" | "into_iter", None) => Ok(range),
            ("rev", None) => Ok(Progression { first: range.last(), step: -range.step, ..range }),
            ("step_by", Some(step)) => {
                let value = self.eval_as(step, Kind::Exactly("usize"))?;
                let by = self
                    .region
                    .exprs
                    .constant(value)
                    .filter(|by| (1..=64).contains(&by.saturating_mul(range.step.abs())));
                let reason = "its step is not a literal from 1 to 64";
                let by = by.ok_or_else(|| Refusal::new(call.method.span(), reason, "write the step as a literal"))?;
                let count = if by == 1 {
                    range.count
                } else {
                    self.region.exprs.symbol("div_euclid", &(&range.count + (by - 1)), &by.into())
                };
                Ok(Progression { step: range.step * by, count, ..range })
            }
            (name, _) => Err(unsupported(&call.method, format!("it calls `{name}` on a range"))),
        }
    }

    pub(super) fn for_loop(&mut self, syntax: &'a syn::ExprForLoop) -> Lift<()> {
        let label = syntax.label.as_ref().map(|label| label.name.ident.to_string());
        if label.as_deref() == Some("serial") {
            return Err(unsupported(&syntax.label, "it holds a loop that is labelled `'serial`"));
        }
        let Value::Range(range) = self.eval(&syntax.expr)? else {
            let span = syn::spanned::Spanned::span(&syntax.expr);
            return Err(Refusal::new(span, "it loops over something other than a range", "loop over indices"));
        };
        let mentions = Mentions::of(|mentions| mentions.visit_block(&syntax.body));
        let never = self.region.exprs.bool(false);
        let exits = Exits { label, skipped: never, stopped: never, unrolled: true };
        let iterate = |lifter: &mut Self, value: Affine| {
            lifter.scoped(|lifter| {
                let variable = lifter.names.variables.len();
                let value = Value::Scalar(lifter.region.exprs.sum(value, range.ty));
                lifter.bind(&syntax.pat, value)?;
                let is_named = variable < lifter.names.variables.len();
                lifter.statements(&syntax.body)?;
                Ok(is_named && lifter.names.variables[variable].is_read)
            })
        };
        let is_short = |count: &i64| {
            (1..=MOST_UNROLLED).contains(count) && mentions.loops.iter().all(|inner| is_literal(&inner.expr))
        };
        let is_inner = !self.block.exits.is_empty()
            || mentions.indexed.iter().all(|index| !matches!(*index.index, syn::Expr::Array(_)));
        if let Some(count) = range.count.as_constant().filter(|count| is_short(count) && is_inner) {
            self.block.exits.push(exits);
            for trip in 0..count {
                iterate(self, &range.first + trip * range.step)?;
                let exits = self.block.exits.last_mut().expect("pushed above");
                exits.skipped = exits.stopped;
            }
            self.block.exits.pop();
            return Ok(());
        }
        self.spill_assigned(&mentions)?;
        let stop = breaks(&syntax.body).then(|| self.cell("break", never));
        let (lo, hi, descending) = match range.step {
            1 => (range.first.clone(), &range.last() + 1, false),
            -1 => (range.last(), &range.first + 1, true),
            _ => (0.into(), range.count.clone(), false),
        };
        self.nest(lo, hi, descending, syntax.for_token.span, |lifter, index| {
            let value = if range.step.abs() == 1 { index } else { &range.first + &(&index * range.step) };
            lifter.with_exits(Exits { unrolled: false, ..exits }, stop, |lifter| iterate(lifter, value))
        })
    }

    /// A `break` sets the cell `stop`, which makes the remaining iterations do nothing.
    fn with_exits(
        &mut self,
        mut exits: Exits,
        stop: Option<ArrayId>,
        body: impl FnOnce(&mut Self) -> Lift<bool>,
    ) -> Lift<bool> {
        if let Some(stop) = stop {
            exits.stopped = self.load(stop, &[]);
            exits.skipped = exits.stopped;
        }
        self.block.exits.push(exits);
        let is_used = body(self)?;
        let exits = self.block.exits.pop().expect("pushed above");
        stop.map_or(Ok(()), |stop| self.store(stop, &[], exits.stopped, &Span::call_site())).map(|()| is_used)
    }

    /// Variables that a loop assigns have to live in cells.
    fn spill_assigned(&mut self, mentions: &Mentions) -> Lift<()> {
        for target in &mentions.assigned {
            let Some(root) = root_variable(target) else { continue };
            let outer = || Place::of(target).filter(|place| !self.context.ranks.contains_key(&place.name));
            match self.names.find(root)? {
                Some(variable) => self.spill(variable, root)?,
                None if !mentions.bound.contains(&root.to_string()) => {
                    if let Some(place) = outer() {
                        let variable = self.outer_variable(place)?;
                        self.spill(variable, root)?;
                    }
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Adds a loop around what `body` lifts. If `body` says that it did not use the index, that is a time loop.
    pub(super) fn nest(
        &mut self,
        lo: Affine,
        hi: Affine,
        descending: bool,
        span: Span,
        body: impl FnOnce(&mut Self, Affine) -> Lift<bool>,
    ) -> Lift<()> {
        self.hoisting_guard(|lifter| {
            let ty = lifter.region.exprs.types.exactly("isize");
            let index = lifter.region.exprs.intern(Node::Index(LoopId::new(lifter.names.loops)), ty);
            lifter.names.loops += 1;
            let first_own = std::mem::replace(&mut lifter.names.first_in_loop, lifter.names.variables.len());
            let (is_used, steps) = lifter.apart(|lifter| body(lifter, Affine::of(index)))?;
            lifter.names.first_in_loop = first_own;
            let axis = Axis { index, lo, hi, descending, span };
            lifter.steps.push(if is_used { Step::Loop(axis, steps) } else { Step::Repeat(axis.extent(), steps) });
            Ok(())
        })
    }

    /// Under an invariant guard, the steps that `work` adds run once or not at all, and need no guard themselves.
    pub(super) fn hoisting_guard(&mut self, work: impl FnOnce(&mut Self) -> Lift<()>) -> Lift<()> {
        let guard = self.guard();
        if !self.region.exprs.is_invariant(guard) || self.region.exprs.truth(guard) == Some(true) {
            return work(self);
        }
        let (always, never) = (self.region.exprs.bool(true), self.region.exprs.bool(false));
        let guards = std::mem::replace(&mut self.block.guards, vec![always]);
        let skips =
            Vec::from_iter(self.block.exits.iter_mut().map(|exits| std::mem::replace(&mut exits.skipped, never)));
        let ((), steps) = self.apart(work)?;
        self.block.guards = guards;
        self.block.exits.iter_mut().zip(skips).for_each(|(exits, skipped)| exits.skipped = skipped);
        self.steps.push(Step::only_if(&mut self.region.exprs, guard, steps));
        Ok(())
    }

    /// The steps that `work` adds.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Lift<T>) -> Lift<(T, Vec<Step>)> {
        self.end_block();
        let outer = std::mem::take(&mut self.steps);
        let result = work(self)?;
        self.end_block();
        Ok((result, std::mem::replace(&mut self.steps, outer)))
    }

    pub(super) fn exit(&mut self, label: Option<&syn::Lifetime>, stops: bool, syntax: &syn::Expr) -> Lift<Value<'a>> {
        let guard = self.guard();
        let is_target =
            |exits: &Exits| label.is_none_or(|label| exits.label.as_ref().is_some_and(|own| label.ident == own));
        let target = self
            .block
            .exits
            .iter_mut()
            .rev()
            .find(|exits| is_target(exits) || !exits.unrolled)
            .filter(|exits| is_target(exits));
        let reason = "it leaves a loop other than the innermost";
        let exits = target.ok_or_else(|| {
            Refusal::new(syn::spanned::Spanned::span(syntax), reason, "keep a flag, and test it in an `if`")
        })?;
        let exprs = &mut self.region.exprs;
        let mut or_guard = |flag: Expr| exprs.apply(Op::Or, &[flag, guard], exprs.ty(guard));
        exits.skipped = or_guard(exits.skipped);
        if stops {
            exits.stopped = or_guard(exits.stopped);
        }
        Ok(Value::Never)
    }
}

/// Whether a range is spelt with numbers alone.
fn is_literal(range: &syn::Expr) -> bool {
    Mentions::in_expr(range).names.is_empty()
}

/// Whether a `break` in this body may leave its loop.
fn breaks(body: &syn::Block) -> bool {
    struct Finder(bool, usize);
    impl Visit<'_> for Finder {
        fn visit_expr_break(&mut self, exit: &syn::ExprBreak) {
            self.0 |= self.1 == 0 || exit.label.is_some();
        }

        fn visit_expr_for_loop(&mut self, inner: &syn::ExprForLoop) {
            self.1 += 1;
            self.visit_block(&inner.body);
            self.1 -= 1;
        }
    }
    let mut finder = Finder(false, 0);
    finder.visit_block(body);
    finder.0
}
