//! Loops over an iteration.

use proc_macro2::Span;
use syn::visit::Visit;

use super::exits::{Construct, Exits, label_of};
use super::iteration::{Bounds, Iteration};
use super::value::Value;
use super::{Lift, Lifter};
use crate::ir::{Affine, Axis, Id, LoopId, LoopKind, Node, Step};
use crate::syntax::{Mentions, bare, has_word, name_of, root_variable};

/// An innermost loop of at most this many iterations is unrolled, so that a longer one around it can be vectorised.
const MOST_UNROLLED: i64 = 32;
/// So is a loop this short whose index bounds those within it, as in a sort or an elimination.
const MOST_TRIANGULAR: i64 = 9;
/// And one this short around whole nests, such as one over colours or stages.
const MOST_STAGES: i64 = 4;

/// What has to be known of a loop's body before it is lifted.
pub struct Body<'m> {
    pub span: Span,
    pub mentions: Mentions<'m>,
    pub label: Option<String>,
    pub breaks: bool,
    /// Variables that it assigns, besides those that it mentions.
    pub carried: Vec<usize>,
}

impl<'m> Body<'m> {
    pub fn new(span: Span, mentions: Mentions<'m>) -> Self {
        Self { span, mentions, label: None, breaks: false, carried: Vec::new() }
    }
}

/// Lifts one iteration, and says whether it used its indices.
pub type Trip<'t, 'a> = &'t mut dyn FnMut(&mut Lifter<'a>, &[Affine]) -> Lift<bool>;

impl<'a> Lifter<'a> {
    pub(super) fn for_loop(&mut self, syntax: &'a syn::ExprForLoop) -> Lift<()> {
        let label = label_of(&syntax.label)?;
        let mentions = Mentions::of(|mentions| {
            mentions.visit_pat(&syntax.pat);
            mentions.visit_block(&syntax.body);
        });
        let body = Body {
            breaks: breaks(&syntax.body, label.as_deref()),
            label,
            ..Body::new(syntax.for_token.span, mentions)
        };
        let each = |lifter: &mut Self, item| {
            lifter.scoped(|lifter| {
                let first = lifter.names.variables.len();
                lifter.bind(&syntax.pat, item)?;
                let bound = first..lifter.names.variables.len();
                lifter.statements(&syntax.body)?;
                Ok(lifter.names.variables[bound].iter().any(|variable| variable.is_read))
            })
        };
        let value = self.eval(&syntax.expr)?;
        let iteration = self.iteration(value, &syntax.expr)?;
        let own = LoopKind::Indexed(LoopId::new(self.names.loops));
        self.iterate(&iteration, body, each)?;
        // A loop is noted when it ends, so this one is the last.
        let noted = self.region.trail.loops.last_mut().filter(|noted| noted.kind == own);
        if let (Some(noted), syn::Pat::Ident(pattern), syn::Expr::Range(_)) =
            (noted, &*syntax.pat, range_of(&syntax.expr))
        {
            noted.name = Some(name_of(&pattern.ident));
        }
        Ok(())
    }

    /// `each` lifts the body for one item, and says whether it used the item.
    pub(super) fn iterate(
        &mut self,
        iteration: &Iteration<'a>,
        body: Body,
        mut each: impl FnMut(&mut Self, Value<'a>) -> Lift<bool>,
    ) -> Lift<()> {
        let trip: Trip<'_, 'a> = &mut |lifter, indices| {
            let made = lifter.region.exprs.count();
            let (item, kept) = (iteration.item)(lifter, indices)?;
            // Adapters can have effects of their own, which a plain range cannot.
            let is_plain = matches!(item, Value::Scalar(value) if lifter.region.exprs.affine(value).is_some())
                && lifter.region.exprs.count() <= made + 1;
            Ok(lifter.guarded(kept, |lifter| each(lifter, item))? || !is_plain)
        };
        match &iteration.ragged {
            Some((range, span)) => self.ragged_loop(range, &iteration.loops, body, span, trip),
            None => self.repeat(&iteration.loops, body, trip),
        }
    }

    pub(super) fn repeat(&mut self, loops: &[Bounds], body: Body, trip: Trip<'_, 'a>) -> Lift<()> {
        let never = self.region.exprs.bool(false);
        let exits = |of, stopped| Exits::new(of, body.label.clone(), stopped);
        if let Some(trips) = self.unrolled(loops, &body) {
            self.block.exits.push(exits(Construct::InnerLoop, never));
            // An empty loop gets one trip that never runs, since its body may still decide a type.
            let runs = self.region.exprs.bool(loops.iter().all(|bounds| bounds.count().constant > 0));
            for indices in trips {
                self.guarded(runs, |lifter| trip(lifter, &indices))?;
                let exits = self.block.exits.last_mut().expect("pushed above");
                exits.skipped = exits.stopped;
            }
            self.block.exits.pop();
            self.note_loop(LoopKind::Unrolled);
            return Ok(());
        }
        self.spill_assigned(&body)?;
        // A `break` sets a cell, which makes the remaining iterations do nothing.
        let stop = body.breaks.then(|| self.cell("break", never));
        self.nest_all(loops, body.span, &mut Vec::new(), &mut |lifter, indices| {
            let stopped = stop.map_or(never, |stop| lifter.load(stop, &[]));
            lifter.block.exits.push(exits(Construct::Nest, stopped));
            let is_used = trip(lifter, indices)?;
            let stopped = lifter.block.exits.pop().expect("pushed above").stopped;
            stop.map_or(Ok(()), |stop| lifter.store(stop, &[], stopped, &body.span)).map(|()| is_used)
        })
        .map(drop)
    }

    /// The indices of each iteration, if the loops are to be unrolled.
    fn unrolled(&self, loops: &[Bounds], body: &Body) -> Option<Vec<Vec<Affine>>> {
        let counts: Vec<_> =
            loops.iter().map(|bounds| Some(bounds.count().as_constant()?.max(1))).collect::<Option<_>>()?;
        let total = counts.iter().try_fold(1i64, |total, &count| total.checked_mul(count))?;
        // Its own index is a constant once it is unrolled.
        let index = body.mentions.bound.first().filter(|_| total <= MOST_TRIANGULAR);
        let is_short = |range| Mentions::in_expr(range).names.iter().all(|name| Some(name) == index);
        let is_innermost = body.mentions.loops.iter().all(|inner| is_short(&inner.expr));
        let on_tables = body.mentions.indexed.iter().all(|index| !matches!(*index.index, syn::Expr::Array(_)));
        let is_inner = self.block.is_in_loop() || on_tables && !body.mentions.names.is_empty();
        let is_stages = total <= MOST_STAGES
            && body.mentions.bound.first().is_some_and(|index| body.mentions.names.contains(index));
        (total <= MOST_UNROLLED && is_innermost && is_inner || is_stages).then(|| {
            loops.iter().zip(counts).fold(vec![Vec::new()], |outer, (bounds, count)| {
                let extend = |outer: Vec<Affine>| {
                    (0..count).map(move |trip| [outer.clone(), vec![bounds.index(&trip.into())]].concat())
                };
                outer.into_iter().flat_map(extend).collect()
            })
        })
    }

    /// Variables that a loop assigns have to live in cells.
    pub(super) fn spill_assigned(&mut self, body: &Body) -> Lift<()> {
        body.carried.iter().try_for_each(|&variable| self.spill(variable, &body.span))?;
        for target in &body.mentions.assigned {
            let Some(root) = root_variable(target) else { continue };
            match self.names.find(root)? {
                Some(variable) => self.spill(variable, root)?,
                None if !body.mentions.bound.contains(&name_of(root)) => {
                    let mut places = body.mentions.places_of(target);
                    places.retain(|place| !self.context.ranks.contains_key(&place.name));
                    for place in places {
                        let variable = self.outer_variable(place)?;
                        self.spill(variable, root)?;
                    }
                }
                None => {}
            }
        }
        Ok(())
    }

    fn nest_all(&mut self, loops: &[Bounds], span: Span, indices: &mut Vec<Affine>, trip: Trip<'_, 'a>) -> Lift<bool> {
        let [bounds, inner @ ..] = loops else { return trip(self, indices) };
        self.nest(bounds.clone(), span, |lifter, index| {
            indices.push(index);
            lifter.nest_all(inner, span, indices, trip)
        })?;
        Ok(true)
    }

    /// Adds a loop around what `body` lifts. If `body` says that it did not use the index, that is a time loop.
    pub(super) fn nest(
        &mut self,
        Bounds { lo, hi, descending }: Bounds,
        span: Span,
        body: impl FnOnce(&mut Self, Affine) -> Lift<bool>,
    ) -> Lift<()> {
        self.hoisting_guard(|lifter| {
            let ty = lifter.region.exprs.types.exactly("isize");
            let id = LoopId::new(lifter.names.loops);
            let index = lifter.region.exprs.intern(Node::Index(id), ty);
            lifter.names.loops += 1;
            let first_own = std::mem::replace(&mut lifter.names.first_in_loop, lifter.names.variables.len());
            let (is_used, steps) = lifter.apart(|lifter| body(lifter, Affine::of(index)))?;
            lifter.names.first_in_loop = first_own;
            lifter.note_loop(if is_used { LoopKind::Indexed(id) } else { LoopKind::Time });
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
        let switched_on = self.block.switched_on;
        self.block.switched_on = self.region.exprs.and(switched_on, guard);
        let ((), steps) = self.apart(work)?;
        self.block.switched_on = switched_on;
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
}

/// Without its `rev`, which leaves the variable equal to the index.
fn range_of(expr: &syn::Expr) -> &syn::Expr {
    match bare(expr) {
        syn::Expr::MethodCall(call) if call.method == "rev" => bare(&call.receiver),
        other => other,
    }
}

/// Whether a `break` in this body may leave its loop, which has this label.
fn breaks(body: &syn::Block, label: Option<&str>) -> bool {
    struct Finder<'l> {
        label: Option<&'l str>,
        inner_loops: usize,
        found: bool,
    }
    impl Visit<'_> for Finder<'_> {
        fn visit_expr_break(&mut self, exit: &syn::ExprBreak) {
            let is_own = |named: &syn::Lifetime| self.label.is_some_and(|label| named.ident == label);
            self.found |= exit.label.as_ref().map_or(self.inner_loops == 0, is_own);
            syn::visit::visit_expr_break(self, exit);
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.found |= has_word(&call.tokens, "break");
        }

        fn visit_expr(&mut self, expr: &syn::Expr) {
            let (head, body) = match expr {
                syn::Expr::ForLoop(inner) => (Some(&inner.expr), &inner.body),
                syn::Expr::While(inner) => (Some(&inner.cond), &inner.body),
                syn::Expr::Loop(inner) => (None, &inner.body),
                _ => return syn::visit::visit_expr(self, expr),
            };
            head.inspect(|head| self.visit_expr(head));
            self.inner_loops += 1;
            self.visit_block(body);
            self.inner_loops -= 1;
        }
    }
    let mut finder = Finder { label, inner_loops: 0, found: false };
    finder.visit_block(body);
    finder.found
}
