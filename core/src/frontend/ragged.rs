//! Loops whose bounds differ from one point to the next, such as one down to the sea floor.
//!
//! They run over the whole axis of an array that they index, under a guard. That keeps the nest a box.

use syn::spanned::Spanned;

use super::iteration::{Bounds, Iteration};
use super::loops::{Body, Trip};
use super::value::{Value, varying_bound};
use super::{Lift, Lifter};
use crate::ir::{Affine, Check, Checked, Expr, Id, Kind, MapId, Op, Step};

#[derive(Clone)]
pub struct Ragged {
    pub first: Expr,
    pub last: Expr,
    pub inclusive: bool,
    pub step: i64,
    pub descending: bool,
}

impl<'a> Lifter<'a> {
    pub(super) fn ragged_method(&mut self, range: Ragged, call: &'a syn::ExprMethodCall) -> Lift<Ragged> {
        match (&call.method.to_string()[..], call.args.first()) {
            ("rev", None) => Ok(Ragged { descending: !range.descending, ..range }),
            ("step_by", Some(step)) if range.step == 1 && !range.descending => {
                Ok(Ragged { step: self.step(step, Kind::Exactly("usize"))?, ..range })
            }
            _ => Err(varying_bound(&call.method)),
        }
    }

    pub(super) fn ragged_iteration(&mut self, range: Ragged, syntax: &impl Spanned) -> Iteration<'a> {
        let ty = self.region.exprs.ty(range.first);
        // These stand in until the body has shown which array it indexes.
        let loops = vec![Bounds { lo: 0.into(), hi: i64::from(i32::MAX).into(), descending: range.descending }];
        let indices = Iteration::new(loops, move |lifter, index| {
            Ok(Value::Scalar(lifter.region.exprs.sum(index[0].clone(), ty)))
        });
        Iteration { is_filtered: true, ragged: Some((range, syntax.span())), ..indices }
    }

    pub(super) fn ragged_loop(
        &mut self,
        range: &Ragged,
        loops: &[Bounds],
        body: Body,
        syntax: &impl Spanned,
        trip: Trip<'_, 'a>,
    ) -> Lift<()> {
        if body.breaks {
            return Err(varying_bound(syntax));
        }
        let (ty, mut sure) = (self.region.exprs.ty(range.first), None);
        self.repeat(loops, body, &mut |lifter, index| {
            let value = lifter.region.exprs.sum(index[0].clone(), ty);
            let within = lifter.within(range, value);
            lifter.guarded(within, |lifter| {
                let (guard, first_block) = (lifter.guard(), lifter.region.maps.len());
                trip(lifter, index)?;
                lifter.end_block();
                sure = lifter.sure_accesses(&index[0], guard, first_block);
                Ok(true)
            })
        })?;
        let (mut bounds, array) = sure.ok_or_else(|| varying_bound(syntax))?;
        let exprs = &mut self.region.exprs;
        let is_usize = exprs.types.is(ty, Kind::Exactly("usize"));
        if bounds.lo.constant < 0 {
            // The loop starts at zero, since the type may be unsigned. So the range must not start before that.
            if !is_usize && exprs.constant(range.first).is_none_or(|first| first < 0) {
                return Err(varying_bound(syntax));
            }
            bounds.lo = 0.into();
        }
        if !is_usize {
            // The type has to hold every index of the axis.
            let end = exprs.usize(bounds.hi.clone());
            let narrowed = self.apply(Op::Cast, &[end], ty, syntax.span());
            let exprs = &mut self.region.exprs;
            let widened = exprs.apply(Op::Cast, &[narrowed], exprs.ty(end));
            let fits = exprs.compare(Op::Equal, widened, end);
            self.require(fits);
        }
        let mut step = self.steps.last_mut().expect("the loop was just added");
        while let Step::Repeat(_, body) = step {
            step = body.iter_mut().rfind(|step| !matches!(step, Step::Map(_))).expect("the loop is within");
        }
        let Step::Loop(axis, _) = step else { unreachable!("its index is used") };
        (axis.lo, axis.hi) = (bounds.lo.clone(), bounds.hi.clone());
        self.check_ends(range, &bounds, array, syntax)
    }

    fn within(&mut self, range: &Ragged, value: Expr) -> Expr {
        let exprs = &mut self.region.exprs;
        let started = if exprs.constant(range.first) == Some(0) {
            exprs.bool(true)
        } else {
            exprs.compare(Op::LessOrEqual, range.first, value)
        };
        let not_ended = exprs.compare(if range.inclusive { Op::LessOrEqual } else { Op::Less }, value, range.last);
        let (within, ty) = (exprs.and(started, not_ended), exprs.ty(value));
        if range.step == 1 {
            return within;
        }
        let (step, zero) = (exprs.sum(range.step.into(), ty), exprs.sum(0.into(), ty));
        let position = exprs.apply(Op::Sub, &[value, range.first], ty);
        let remainder = exprs.apply(Op::Rem, &[position, step], ty);
        let is_on_step = exprs.compare(Op::Equal, remainder, zero);
        exprs.and(within, is_on_step)
    }

    /// The indices at which the accesses that every iteration makes are in range, and one of the arrays.
    fn sure_accesses(&self, index: &Affine, guard: Expr, first_block: usize) -> Option<(Bounds, Checked)> {
        let exprs = &self.region.exprs;
        let is_own = |map: &MapId| map.number() >= first_block;
        let blocks = self
            .steps
            .iter()
            .filter_map(|step| if let Step::Map(map) = step { Some(*map).filter(is_own) } else { None });
        let checks = blocks.flat_map(|map| &self.region.maps[map].checks);
        let mut limits = checks.filter(|check| check.guard == guard).flat_map(|check: &Check| {
            check.subscripts().filter_map(move |(subscript, extent)| {
                let offset = (&exprs.affine(subscript)? - index).as_constant()?;
                Some((-offset, &exprs.affine(extent)? + -offset, check.of))
            })
        });
        let (lo, hi, array) = limits.next()?;
        let (lo, hi) = limits.fold((lo, hi), |(lo, hi), (own_lo, own_hi, _)| {
            let hi = if own_hi.terms == hi.terms || own_hi.constant < hi.constant {
                Affine { constant: own_hi.constant.min(hi.constant), ..own_hi }
            } else {
                hi
            };
            (lo.max(own_lo), hi)
        });
        Some((Bounds { lo: lo.into(), hi, descending: false }, array))
    }

    /// Where the range goes beyond the bounds, the user's loop would have panicked at one of those accesses.
    fn check_ends(&mut self, range: &Ragged, bounds: &Bounds, array: Checked, syntax: &impl Spanned) -> Lift<()> {
        let exprs = &mut self.region.exprs;
        let (ty, usize) = (exprs.ty(range.first), exprs.types.exactly("usize"));
        let runs = exprs.compare(if range.inclusive { Op::LessOrEqual } else { Op::Less }, range.first, range.last);
        let [back, step] = [i64::from(!range.inclusive), range.step].map(|number| exprs.sum(number.into(), ty));
        let mut last = exprs.apply(Op::Sub, &[range.last, back], ty);
        if range.step > 1 {
            let length = exprs.apply(Op::Sub, &[last, range.first], ty);
            let beyond = exprs.apply(Op::Rem, &[length, step], ty);
            last = exprs.apply(Op::Sub, &[last, beyond], ty);
        }
        let (lo, count) = (exprs.usize(bounds.lo.clone()), bounds.count());
        let count = exprs.symbol("max", &count, &0.into());
        let count = exprs.usize(count);
        let positions = [range.first, last].map(|end| {
            let end = exprs.apply(Op::Cast, &[end], usize);
            exprs.apply(Op::Method("wrapping_sub"), &[end, lo], usize)
        });
        self.guarded(runs, |lifter| {
            positions.into_iter().for_each(|position| lifter.check(array, vec![position, count], syntax.span()));
            Ok(())
        })
    }
}
