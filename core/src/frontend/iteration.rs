//! Iterators and ndarray's producers. All come down to a box of indices, and an item for each.

use std::rc::Rc;

use proc_macro2::Span;
use syn::spanned::Spanned;

use super::ragged::Ragged;
use super::value::{Value, View};
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, Check, Expr, Exprs, Kind, Op, Refusal};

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

    fn position(&self, index: &Affine) -> Affine {
        if self.descending { &(&self.hi + -1) - index } else { index - &self.lo }
    }

    /// The iterations from position `from` up to `until`.
    fn part(&self, from: &Affine, until: &Affine) -> Self {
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
            let (before, checks) = (effects(lifter), lifter.block.checks().len());
            let item = old(lifter, indices)?;
            let is_safe = effects(lifter) == before
                && lifter.block.checks()[checks..].iter().all(|check| harmless(&lifter.region.exprs, check));
            if is_safe { Ok(item) } else { Err(refusal.clone()) }
        };
        Self { item: Rc::new(item), ..self }
    }

    /// For an adapter that drops items. std may work those out all the same, and a kernel does not.
    fn droppable(self, syntax: &impl Spanned) -> Self {
        let reason = "it drops items after a `map` that might panic or store";
        self.without_effects(|_, _| false, Refusal::new(syntax.span(), reason, "call `map` last"))
    }

    /// With ndarray's index in front of each item.
    pub fn indexed(self) -> Self {
        self.map(|lifter, value, indices| Ok(Value::Tuple(vec![lifter.pattern(indices), value])))
    }
}

impl<'a> Lifter<'a> {
    /// Indices or extents as ndarray passes them: a tuple, or for one axis a number.
    pub(super) fn pattern(&mut self, indices: &[Affine]) -> Value<'a> {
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
                    let part = lifter.choose(parts.clone(), index, &span)?;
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

    /// `None` if the method does not make one iterator of another.
    pub(super) fn adapt(
        &mut self,
        iteration: Iteration<'a>,
        call: &'a syn::ExprMethodCall,
    ) -> Lift<Option<Iteration<'a>>> {
        let (name, syntax) = (call.method.to_string(), &call.method);
        let only_loop = || match &iteration.loops[..] {
            [bounds] if !iteration.is_filtered => Ok(bounds.clone()),
            _ => Err(unsupported(syntax, format!("it calls `{name}` after a filter, or over several axes"))
                .instead("loop over indices")),
        };
        Ok(Some(match (&name[..], call.args.first()) {
            ("clone" | "into_iter", None) => iteration,
            ("copied" | "cloned", None) => {
                iteration.map(move |lifter, value, _| lifter.copied(value.dereferenced(), syntax))
            }
            ("rev", None) if iteration.ragged.is_none() => Iteration {
                loops: iteration
                    .loops
                    .iter()
                    .map(|own| Bounds { descending: !own.descending, ..own.clone() })
                    .collect(),
                ..iteration
            },
            ("map", Some(function)) => {
                let function = self.eval(function)?;
                iteration.map(move |lifter, value, _| lifter.call_value(&function, vec![value], syntax))
            }
            ("filter", Some(test)) => {
                let (test, old) = (self.eval(test)?, iteration.item.clone());
                let item = move |lifter: &mut Lifter<'a>, indices: &[Affine]| {
                    let (value, kept) = old(lifter, indices)?;
                    let passes = lifter.guarded(kept, |lifter| {
                        lifter.call_test(&test, vec![Value::Reference(value.clone().into())], syntax)
                    })?;
                    Ok((value, lifter.region.exprs.and(kept, passes)))
                };
                Iteration { item: Rc::new(item), is_filtered: true, ..iteration }
            }
            ("enumerate", None) if !iteration.is_filtered => {
                let loops = iteration.loops.clone();
                iteration.map(move |lifter, value, indices| {
                    Ok(Value::Tuple(vec![Value::Scalar(lifter.ordinal(&loops, indices)), value]))
                })
            }
            (kind @ ("skip" | "take"), Some(number)) => {
                let (bounds, value) = (only_loop()?, self.eval_as(number, Kind::Exactly("usize"))?);
                let (number, count) = (self.fixed(value, number)?, bounds.count());
                let part = if kind == "skip" {
                    bounds.part(&number, &count)
                } else {
                    bounds.part(&0.into(), &self.least(&number, &count))
                };
                Iteration { loops: vec![part], ..iteration.droppable(syntax) }
            }
            ("step_by", Some(step)) => {
                let (bounds, step, old) =
                    (only_loop()?, self.step(step, Kind::Exactly("usize"))?, iteration.clone().droppable(syntax).item);
                let loops = vec![Bounds::up_to(self.divide_up(&bounds.count(), step))];
                Iteration {
                    loops,
                    item: Rc::new(move |lifter, index| old(lifter, &[bounds.index(&(&index[0] * step))])),
                    ..iteration
                }
            }
            ("zip", Some(other)) => {
                let value = self.eval(other)?;
                let other = self.iteration(value, other)?;
                self.join(iteration.droppable(syntax), other.droppable(syntax), syntax, |a, b| {
                    Value::Tuple(vec![a, b])
                })?
            }
            (kind @ ("and" | "and_broadcast"), Some(other)) if iteration.is_zip => {
                let (shape, value) = (iteration.shape(), self.eval(other)?);
                let other = match self.zip_part(value.clone(), shape.len(), other) {
                    Ok(part) if kind == "and" => part,
                    _ => self
                        .array_beside(value, shape.len(), other)
                        .and_then(|view| self.broadcast(&view, &shape, other))
                        .map(Iteration::elements)?,
                };
                self.join(iteration, other, syntax, |parts, part| Value::Tuple([parts.parts(), vec![part]].concat()))?
            }
            _ => return Ok(None),
        }))
    }

    /// `Zip::from` and `Zip::indexed`.
    pub(super) fn zip_from(&mut self, first: Iteration<'a>, indexed: bool) -> Iteration<'a> {
        Iteration {
            is_zip: true,
            ..if indexed { first.indexed() } else { first.map(|_, value, _| Ok(Value::Tuple(vec![value]))) }
        }
    }

    pub(super) fn zip_part(&mut self, value: Value<'a>, rank: usize, syntax: &impl Spanned) -> Lift<Iteration<'a>> {
        match value {
            Value::Iteration(producer) => Ok(producer),
            array => self.view(array, Some(rank), syntax).map(Iteration::elements),
        }
    }

    /// Pairs the items by position. Iterators over one axis stop with the shorter; all others must have one shape.
    pub(super) fn join(
        &mut self,
        a: Iteration<'a>,
        b: Iteration<'a>,
        syntax: &impl Spanned,
        pair: fn(Value<'a>, Value<'a>) -> Value<'a>,
    ) -> Lift<Iteration<'a>> {
        if a.loops.len() != b.loops.len() || a.is_filtered || b.is_filtered {
            return Err(unsupported(syntax, "it zips iterators of different shapes").instead("loop over indices"));
        }
        let mut loops = a.loops.clone();
        match (&mut loops[..], &b.loops[..]) {
            ([own], [other]) if !a.is_zip => *own = own.part(&0.into(), &self.least(&own.count(), &other.count())),
            _ => self.require_shape(&a.shape(), &b.shape()),
        }
        let own = a.loops.clone();
        let joined = a.map(move |lifter, first, indices| {
            let same_place =
                own.iter().zip(&b.loops).zip(indices).map(|((own, other), index)| other.index(&own.position(index)));
            Ok(pair(first, (b.item)(lifter, &Vec::from_iter(same_place))?.0))
        });
        Ok(Iteration { loops, ..joined })
    }

    /// How many iterations come before this one.
    fn ordinal(&mut self, loops: &[Bounds], indices: &[Affine]) -> Expr {
        let exprs = &mut self.region.exprs;
        let (mut ordinal, ty) = (exprs.usize(loops[0].position(&indices[0])), exprs.types.exactly("usize"));
        for (bounds, index) in loops.iter().zip(indices).skip(1) {
            let (count, position) = (exprs.usize(bounds.count()), exprs.usize(bounds.position(index)));
            let before = exprs.apply(Op::Mul, &[ordinal, count], ty);
            ordinal = exprs.apply(Op::Add, &[before, position], ty);
        }
        ordinal
    }

    fn least(&mut self, a: &Affine, b: &Affine) -> Affine {
        [(a, b), (b, a)]
            .into_iter()
            .find(|(a, b)| a.at_most(b))
            .map_or_else(|| self.region.exprs.symbol("min", a, b), |(a, _)| a.clone())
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
