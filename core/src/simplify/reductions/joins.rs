//! For each form of update: the reduction that stands for it, and how its result joins the cell.

use proc_macro2::Span;
use rustc_hash::FxHashMap;

use super::forms::{Form, MAX, MIN, end_of_type, identity};
use super::{Nest, points};
use crate::ir::{Axis, Check, Checked, Expr, Fold, Kind, Node, Op, Store};

/// The point whose assignments last, if `found`.
#[derive(Clone)]
struct Winner {
    found: Expr,
    indices: Vec<(Expr, Expr)>,
}

impl Nest<'_> {
    pub(super) fn reduce_all(&mut self, updates: &[Store], forms: &[Form]) -> Option<()> {
        // A cell that is compared picks the winner for all that are assigned with it.
        let (mut winners, mut others) = (FxHashMap::default(), Vec::new());
        for ((store, form), old) in updates.iter().zip(forms).zip(self.running.clone()) {
            match *form {
                Form::Combine { op, ref terms } => self.combine(store, old, op, terms),
                Form::Assign { mask, test, value } => {
                    match test.and_then(|test| self.contest(store, old, mask, test, value)) {
                        Some(winner) => drop(winners.insert((mask, test), winner)),
                        None => others.push((store, old, mask, test, value)),
                    }
                }
            }
        }
        for (store, old, mask, test, value) in others {
            if let (Some(&[term]), None) = (self.region.exprs.operands_of(Op::Accumulate, value), test) {
                self.accumulate(store, mask, term)?;
            } else if test.is_none() && self.region.exprs.truth(mask) == Some(true) {
                self.last_value(store, value);
            } else {
                if test.is_none() {
                    winners.entry((mask, test)).or_insert_with(|| self.last_where(mask));
                }
                self.follow(store, old, value, winners.get(&(mask, test))?)?;
            }
        }
        Some(())
    }

    fn set(&mut self, store: &Store, value: Expr) {
        self.join.stores.push(Store { value, ..store.clone() });
    }

    /// A fold picks the first of equal values, so running backwards picks the last.
    fn axes(&self, backwards: bool) -> Vec<Axis> {
        self.map.axes.iter().map(|axis| Axis { descending: axis.descending != backwards, ..axis.clone() }).collect()
    }

    fn combine(&mut self, store: &Store, old: Expr, op: Op, terms: &FxHashMap<Expr, Expr>) {
        let fold = match op {
            MAX => Fold::Greatest,
            MIN => Fold::Least,
            _ => Fold::Sum,
        };
        let [value, wraps] = self.reduce(fold, terms[&store.value], self.axes(false));
        let new = self.region.exprs.apply(op, &[old, value], self.region.exprs.ty(old));
        self.set(store, new);
        if op == Op::Add
            && let Some(span) = self.take_addition_checks(terms, old)
        {
            let wraps = self.add_last_wrap(wraps, old, value, new);
            self.check_wraps(wraps, old, span);
        }
    }

    /// Counts whether `new = old + value` wrapped around too, upwards or downwards.
    fn add_last_wrap(&mut self, wraps: Expr, old: Expr, value: Expr, new: Expr) -> Expr {
        let exprs = &mut self.region.exprs;
        let (zero, isize) = (exprs.zero(exprs.ty(old)), exprs.ty(wraps));
        let [fell, should_fall] = [(new, old), (value, zero)].map(|(a, b)| {
            let less = exprs.compare(Op::Less, a, b);
            exprs.apply(Op::Cast, &[less], isize)
        });
        let last = exprs.apply(Op::Sub, &[fell, should_fall], isize);
        exprs.apply(Op::Add, &[wraps, last], isize)
    }

    /// A total that wrapped around fails as an addition that overflows does, in the user's build profile.
    fn check_wraps(&mut self, wraps: Expr, like: Expr, span: Span) {
        let exprs = &mut self.region.exprs;
        let (zero, greatest) = (exprs.isize(0.into()), end_of_type(exprs, like, true));
        let fits = exprs.compare(Op::Equal, wraps, zero);
        let nothing = identity(exprs, Op::Add, like);
        let (of, operands) = (Checked::Op(Op::Add, exprs.ty(like)), vec![exprs.select(fits, nothing, greatest); 2]);
        self.join.checks.push(Check { guard: exprs.bool(true), of, operands, span });
    }

    /// `None` if there is a sum for each iteration of some loop.
    fn accumulate(&mut self, store: &Store, mask: Expr, term: Expr) -> Option<()> {
        let exprs = &mut self.region.exprs;
        let zero = identity(exprs, Op::Add, term);
        let term = exprs.select(mask, term, zero);
        if store.subscripts.is_empty() {
            let [value, wraps] = self.reduce(Fold::Sum, term, self.axes(false));
            self.set(store, value);
            if !self.region.exprs.is(value, Kind::Float) {
                self.check_wraps(wraps, value, self.map.axes.first()?.span);
            }
        } else {
            (!self.region.arrays[store.array].role.is_temporary()).then_some(())?;
            let subscripts = vec![self.region.exprs.usize(0.into())];
            self.reduce_into(Fold::AddToSum, Store { subscripts, value: term, ..*store }, self.axes(false));
        }
        Some(())
    }

    /// Any fold of a single point gives its value.
    fn last_value(&mut self, store: &Store, value: Expr) {
        let last = |axis: &Axis| {
            let lo = if axis.descending { axis.lo.clone() } else { &axis.hi + -1 };
            Axis { hi: &lo + 1, lo, ..axis.clone() }
        };
        let [value, _] = self.reduce(Fold::Greatest, value, self.map.axes.iter().map(last).collect());
        self.set(store, value);
    }

    fn last_where(&mut self, mask: Expr) -> Winner {
        let [found, rank] = self.reduce(Fold::Greatest, mask, self.axes(true));
        let axes = self.axes(true);
        Winner { found, indices: points::of_rank(&mut self.region.exprs, &axes, rank) }
    }

    /// `None` unless `test` says that `value` beats the cell, or that the cell is a flag which `value` is first to set.
    fn contest(&mut self, store: &Store, old: Expr, mask: Expr, test: Expr, value: Expr) -> Option<Winner> {
        let exprs = &mut self.region.exprs;
        let is_bool = exprs.is(old, Kind::Exactly("bool"));
        let (order, greatest) = match &exprs[test] {
            Node::Apply(Op::Not, flag) if *flag == [old] && exprs.truth(value) == Some(true) => (Op::Less, true),
            Node::Apply(op @ (Op::Less | Op::LessOrEqual), pair)
                if !is_bool && pair.contains(&old) && pair.contains(&value) =>
            {
                (*op, pair[0] == old)
            }
            _ => return None,
        };
        let is_masked = exprs.truth(mask) != Some(true);
        // Masked points need a value of the type, which only numbers and flags can supply.
        if is_masked && !is_bool {
            exprs.types.require(exprs.ty(old), Kind::Number).ok()?;
        }
        let ignored = if is_masked { identity(exprs, if greatest { MAX } else { MIN }, old) } else { value };
        let (term, ties_win) = (exprs.select(mask, value, ignored), order == Op::LessOrEqual);
        let axes = self.axes(ties_win);
        let [best, mut rank] = self.reduce(if greatest { Fold::Greatest } else { Fold::Least }, term, axes.clone());
        let exprs = &mut self.region.exprs;
        let mut found = if greatest { exprs.compare(order, old, best) } else { exprs.compare(order, best, old) };
        if is_masked && ties_win && !exprs.is(old, Kind::Float) {
            // An integer may tie with the masked points, and then has to be told apart from them.
            let [is_end, all_tie] = [value, best].map(|own| exprs.compare(Op::Equal, own, ignored));
            let counts = exprs.and(mask, is_end);
            let [any, last] = self.reduce(Fold::Greatest, counts, axes.clone());
            let exprs = &mut self.region.exprs;
            let found_among_ties = exprs.and(found, any);
            (found, rank) = (exprs.select(all_tie, found_among_ties, found), exprs.select(all_tie, last, rank));
        }
        let new = self.region.exprs.select(found, best, old);
        self.set(store, new);
        Some(Winner { found, indices: points::of_rank(&mut self.region.exprs, &axes, rank) })
    }

    /// Computes `value` again at the winner. `None` if what it reads may have changed by then.
    fn follow(&mut self, store: &Store, old: Expr, value: Expr, winner: &Winner) -> Option<()> {
        let exprs = &mut self.region.exprs;
        let is_lost = |&expr: &Expr| match &exprs[expr] {
            Node::Load { array, .. } => self.written.contains(array),
            node => matches!(node, Node::Apply(Op::Accumulate, _)),
        };
        if exprs.reachable([value]).iter().any(is_lost) {
            return None;
        }
        let value = points::value_at(exprs, value, &winner.indices);
        let new = exprs.select(winner.found, value, old);
        self.set(store, new);
        Some(())
    }
}
