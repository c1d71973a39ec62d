//! The methods that make one iterator or `Zip` of another.

use std::rc::Rc;

use syn::spanned::Spanned;

use super::iteration::{Bounds, Iteration};
use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, Expr, Kind, Op, Refusal};

impl<'a> Lifter<'a> {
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

    fn zip_part(&mut self, value: Value<'a>, rank: usize, syntax: &impl Spanned) -> Lift<Iteration<'a>> {
        match value {
            Value::Iteration(producer) => Ok(producer),
            array => self.view(array, Some(rank), syntax).map(Iteration::elements),
        }
    }

    /// Pairs the items by position. Iterators over one axis stop with the shorter; all others must have one shape.
    fn join(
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
}

impl Iteration<'_> {
    /// For an adapter that drops items. std may work those out all the same, and a kernel does not.
    fn droppable(self, syntax: &impl Spanned) -> Self {
        let reason = "it drops items after a `map` that might panic or store";
        self.without_effects(|_, _| false, Refusal::new(syntax.span(), reason, "call `map` last"))
    }
}
