//! Iterators and ndarray's producers. All come down to a box of indices, and an item for each.

use std::rc::Rc;

use proc_macro2::Span;
use syn::spanned::Spanned;

use super::ragged::Ragged;
use super::value::{Value, View};
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, Check, Expr, Exprs, Kind, Refusal};

#[derive(Clone)]
pub struct Iteration<'a> {
    /// The outermost first.
    pub loops: Vec<Bounds>,
    pub item: Item<'a>,
    /// It is a `Zip`, whose closures take the parts of an item as separate arguments, in an order left open.
    pub is_zip: bool,
    pub is_filtered: bool,
    /// The range, if its bounds vary, and its place. It then stands for the `loops`, and counts as a filter.
    pub ragged: Option<(Ragged, Span)>,
}

#[derive(Clone)]
pub struct Bounds {
    pub lo: Affine,
    pub hi: Affine,
    pub descending: bool,
}

/// For one index of each loop: the item, and whether the filters keep it.
pub type Item<'a> = Rc<dyn Fn(&mut Lifter<'a>, &[Affine]) -> Lift<(Value<'a>, Expr)> + 'a>;

impl Bounds {
    pub fn up_to(hi: Affine) -> Self {
        Self { lo: 0.into(), hi, descending: false }
    }

    pub fn count(&self) -> Affine {
        &self.hi - &self.lo
    }

    /// The index of the iteration at `position`.
    pub fn index(&self, position: &Affine) -> Affine {
        if self.descending { &(&self.hi + -1) - position } else { &self.lo + position }
    }

    pub fn position(&self, index: &Affine) -> Affine {
        if self.descending { &(&self.hi + -1) - index } else { index - &self.lo }
    }

    /// The iterations from position `from` up to `until`.
    pub fn part(&self, from: &Affine, until: &Affine) -> Self {
        let (lo, hi) =
            if self.descending { (&self.hi - until, &self.hi - from) } else { (&self.lo + from, &self.lo + until) };
        Self { lo, hi, descending: self.descending }
    }
}

impl<'a> Iteration<'a> {
    pub fn new(loops: Vec<Bounds>, item: impl Fn(&mut Lifter<'a>, &[Affine]) -> Lift<Value<'a>> + 'a) -> Self {
        let item = move |lifter: &mut Lifter<'a>, indices: &[Affine]| {
            Ok((item(lifter, indices)?, lifter.region.exprs.bool(true)))
        };
        Self { loops, item: Rc::new(item), is_zip: false, is_filtered: false, ragged: None }
    }

    pub fn over(shape: &[Affine], item: impl Fn(&mut Lifter<'a>, &[Affine]) -> Lift<Value<'a>> + 'a) -> Self {
        Self::new(shape.iter().cloned().map(Bounds::up_to).collect(), item)
    }

    /// References to the elements, in logical order.
    pub fn elements(view: View) -> Self {
        Self::over(&view.shape.clone(), move |lifter, indices| {
            Ok(Value::Reference(lifter.element_at(&view, indices).into()))
        })
    }

    pub fn shape(&self) -> Vec<Affine> {
        self.loops.iter().map(Bounds::count).collect()
    }

    pub fn map(self, new: impl Fn(&mut Lifter<'a>, Value<'a>, &[Affine]) -> Lift<Value<'a>> + 'a) -> Self {
        let old = self.item.clone();
        let item = move |lifter: &mut Lifter<'a>, indices: &[Affine]| {
            let (value, kept) = old(lifter, indices)?;
            Ok((lifter.guarded(kept, |lifter| new(lifter, value, indices))?, kept))
        };
        Self { item: Rc::new(item), ..self }
    }

    /// Gives `refusal` for an item that stores, loops, or makes a check that is not `harmless`.
    pub fn without_effects(self, harmless: fn(&Exprs, &Check) -> bool, refusal: Refusal) -> Self {
        let old = self.item.clone();
        let item = move |lifter: &mut Lifter<'a>, indices: &[Affine]| {
            let effects = |lifter: &Lifter| (lifter.region.maps.len(), lifter.block.body.stores.clone());
            let (before, checks) = (effects(lifter), lifter.block.body.checks.len());
            let item = old(lifter, indices)?;
            let is_safe = effects(lifter) == before
                && lifter.block.body.checks[checks..].iter().all(|check| harmless(&lifter.region.exprs, check));
            if is_safe { Ok(item) } else { Err(refusal.clone()) }
        };
        Self { item: Rc::new(item), ..self }
    }

    /// With ndarray's index in front of each item.
    pub fn indexed(self) -> Self {
        self.map(|lifter, value, indices| Ok(Value::Tuple(vec![lifter.index_value(indices), value])))
    }
}

impl<'a> Lifter<'a> {
    /// Indices or extents as ndarray passes them: a tuple, or for one axis a number.
    pub(super) fn index_value(&mut self, indices: &[Affine]) -> Value<'a> {
        let mut parts =
            Vec::from_iter(indices.iter().map(|index| Value::Scalar(self.region.exprs.usize(index.clone()))));
        if parts.len() == 1 { parts.remove(0) } else { Value::Tuple(parts) }
    }

    pub(super) fn range(&mut self, range: &'a syn::ExprRange) -> Lift<Value<'a>> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return Err(unsupported(range, "a range has no end").instead("give it one"));
        };
        let (first, last) = (self.eval_as(start, Kind::Integer)?, self.eval_as(end, Kind::Integer)?);
        self.same_type(first, last, range)?;
        let (exprs, inclusive) = (&self.region.exprs, matches!(range.limits, syn::RangeLimits::Closed(_)));
        let ends = exprs.affine(first).zip(exprs.affine(last).map(|last| &last + i64::from(inclusive)));
        let Some((lo, hi)) = ends.filter(|(lo, hi)| exprs.is_fixed(&(hi - lo))) else {
            return Ok(Value::Ragged(Ragged { first, last, inclusive, step: 1, descending: false }));
        };
        let (shift, ty) = (if exprs.is_fixed(&lo) { 0.into() } else { lo.clone() }, exprs.ty(first));
        let bounds = Bounds { lo: &lo - &shift, hi: &hi - &shift, descending: false };
        Ok(Value::Iteration(Iteration::new(vec![bounds], move |lifter, index| {
            Ok(Value::Scalar(lifter.region.exprs.sum(&index[0] + &shift, ty)))
        })))
    }

    /// As `into_iter` would see it.
    pub(super) fn iteration(&mut self, value: Value<'a>, syntax: &impl Spanned) -> Lift<Iteration<'a>> {
        let by_reference = matches!(value, Value::Reference(_));
        let value = if by_reference { value.dereferenced() } else { self.copied(value, syntax)? };
        let is_struct = value.is_struct();
        match value {
            Value::Iteration(_) if by_reference => Err(used_in_part(syntax)),
            Value::Iteration(iteration) => Ok(iteration),
            Value::Tuple(parts) if !is_struct => {
                let span = syntax.span();
                Ok(Iteration::over(&[(parts.len() as i64).into()], move |lifter, index| {
                    let index = lifter.region.exprs.usize(index[0].clone());
                    let part = lifter.part_at(parts.clone(), index, &span)?;
                    Ok(if by_reference { Value::Reference(part.into()) } else { part })
                }))
            }
            Value::Ragged(_) if by_reference => Err(used_in_part(syntax)),
            Value::Ragged(range) => Ok(self.ragged_iteration(range, syntax)),
            array => self.view(array, None, syntax).map(Iteration::elements),
        }
    }

    /// `None` if arrays have no such method.
    pub(super) fn producer(&mut self, array: &Value<'a>, call: &'a syn::ExprMethodCall) -> Lift<Option<Iteration<'a>>> {
        let (name, argument) = (call.method.to_string(), call.args.first());
        let view = |lifter: &mut Self| lifter.view(array.clone(), None, &call.method);
        Ok(Some(match (name.trim_end_matches("_mut"), argument) {
            ("into_iter", None) => self.iteration(array.clone(), &call.method)?,
            ("iter", None) => self.iteration(Value::Reference(array.clone().into()), &call.method)?,
            ("indexed_iter", None) => Iteration::elements(view(self)?).indexed(),
            ("windows", Some(size)) => {
                let (view, value) = (view(self)?, self.eval(size)?);
                let size = self.shape(value, size)?;
                self.windows(view, size, &call.method)?
            }
            (kind @ ("outer_iter" | "rows" | "columns"), None) | (kind @ ("axis_iter" | "lanes"), Some(_)) => {
                let view = view(self)?;
                let rank = view.shape.len();
                super::arrays::within_rank(rank - 1, &call.method)?;
                let axis =
                    argument.map_or(Ok(if kind == "rows" { rank - 1 } else { 0 }), |axis| self.axis(axis, rank))?;
                let outer = Vec::from_iter((0..rank).filter(|&own| (own == axis) == kind.ends_with("iter")));
                Iteration::over(
                    &Vec::from_iter(outer.iter().map(|&axis| view.shape[axis].clone())),
                    move |_, indices| {
                        Ok(Value::View(
                            outer
                                .iter()
                                .zip(indices)
                                .rev()
                                .fold(view.clone(), |view, (&axis, index)| view.at(axis, index)),
                        ))
                    },
                )
            }
            _ => return Ok(None),
        }))
    }

    fn windows(&mut self, view: View, size: Vec<Affine>, syntax: &impl Spanned) -> Lift<Iteration<'a>> {
        if size.len() != view.shape.len() || !size.iter().all(|size| size.as_constant().is_some_and(|size| size > 0)) {
            return Err(Refusal::new(syntax.span(), "the size of its windows is not known", "write it with literals"));
        }
        let counts = Vec::from_iter(view.shape.iter().zip(&size).map(|(extent, size)| &(extent - size) + 1));
        counts.iter().for_each(|count| self.require_between(count, None, syntax));
        Ok(Iteration::over(&counts, move |_, corner| {
            Ok(Value::View(
                (0..size.len()).fold(view.clone(), |view, axis| view.part(axis, &corner[axis], 1, size[axis].clone())),
            ))
        }))
    }

    pub(super) fn divide_up(&mut self, count: &Affine, step: i64) -> Affine {
        if step == 1 {
            count.clone()
        } else {
            self.region.exprs.symbol("div_euclid", &(count + (step - 1)), &step.into())
        }
    }

    pub(super) fn step(&mut self, syntax: &'a syn::Expr, kind: Kind) -> Lift<i64> {
        let value = self.eval_as(syntax, kind)?;
        let step = self.region.exprs.constant(value).filter(|step| (1..=16).contains(&step.abs()));
        step.ok_or_else(|| {
            Refusal::new(
                syntax.span(),
                "its step is not a literal from 1 to 16",
                "use such a step, or multiply the index",
            )
        })
    }
}

pub fn used_in_part(syntax: &impl Spanned) -> Refusal {
    unsupported(syntax, "it may use an iterator in part").instead("take the iterator by value")
}
