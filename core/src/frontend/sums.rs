//! The sums that do not depend on order: ndarray's `.sum()` and `.dot()`, and `+=` on a `foehn::Sum`.

use quote::quote;
use syn::spanned::Spanned;

use super::assignments::Destination;
use super::iteration::Bounds;
use super::value::{Value, View};
use super::{Lift, Lifter};
use crate::ir::{ArrayId, Expr, Kind, Node, Op};
use crate::syntax::Place;

impl<'a> Lifter<'a> {
    /// `None` if the call is no sum of an array.
    pub(super) fn sum_method(
        &mut self,
        receiver: &Value<'a>,
        call: &'a syn::ExprMethodCall,
    ) -> Lift<Option<Value<'a>>> {
        let (receiver, name) = (receiver.clone().dereferenced(), &call.method);
        if !matches!(receiver, Value::Outer(_) | Value::Array(_) | Value::View(_)) || call.turbofish.is_some() {
            return Ok(None);
        }
        let factors = match (&name.to_string()[..], &Vec::from_iter(&call.args)[..]) {
            ("sum", []) => vec![self.view(receiver.clone(), None, name)?],
            ("dot", [other]) => {
                let other = self.eval(other)?;
                vec![self.vector(receiver.clone(), name)?, self.vector(other, name)?]
            }
            _ => return Ok(None),
        };
        if let Value::Outer(place) = receiver {
            self.require_ndarray(&place)?;
        }
        if let [a, b] = &factors[..] {
            let equal = self.region.equality(&a.shape[0], &b.shape[0], true);
            self.region.require_always(equal);
        }
        let zero = self.region.exprs.zero(self.region.arrays[factors[0].array].ty);
        let total = self.cell("sum", zero);
        self.add_elements(total, &factors, &mut Vec::new(), name)?;
        Ok(Some(Value::Scalar(self.load(total, &[]))))
    }

    /// Whether a value comes from a loop, as a sum or a fold does.
    pub(super) fn reads_cell(&self, value: Expr) -> bool {
        let exprs = &self.region.exprs;
        let is_cell = |expr| matches!(&exprs[expr], Node::Load { subscripts, .. } if subscripts.is_empty());
        exprs.reachable([value]).into_iter().any(is_cell)
    }

    /// The rank must be known, since a wrong guess would warn about a product of matrices.
    fn vector(&mut self, value: Value<'a>, syntax: &impl Spanned) -> Lift<View> {
        let view = self.view(value, None, syntax)?;
        self.view(Value::View(view), Some(1), syntax)
    }

    /// On a slice or a `Vec`, such a method would be the user's own.
    fn require_ndarray(&mut self, place: &Place) -> Lift<()> {
        // What an ndarray dereferences to is one too, and a `Field` should not be dereferenced.
        let tokens = place.pointer.as_deref().into_iter().chain([place]).map(|own| &own.tokens);
        let test = quote!(::core::convert::identity({
            use ::foehn::__private::NotNdarray as _;
            #(::foehn::__private::Leaf(&#tokens).is_ndarray())||*
        }));
        self.require_true(place.derived("is an ndarray", test))
    }

    fn add_elements(
        &mut self,
        total: ArrayId,
        factors: &[View],
        indices: &mut Vec<Expr>,
        name: &syn::Ident,
    ) -> Lift<()> {
        if let Some(extent) = factors[0].shape.get(indices.len()) {
            return self.nest(Bounds::up_to(extent.clone()), name.span(), |lifter, index| {
                indices.push(lifter.region.exprs.usize(index));
                lifter.add_elements(total, factors, indices, name).map(|()| true)
            });
        }
        let mut term = self.element(&factors[0], indices, None);
        for factor in &factors[1..] {
            let element = self.element(factor, indices, None);
            term = Value::Scalar(self.arithmetic(Op::Mul, term, element, name)?);
        }
        self.accumulate(total, &[], term, Kind::Number, name)
    }

    /// Says whether `destination op= term` adds to a `Sum`, which the context knows as an array of no axes.
    pub(super) fn add_to_sum(
        &mut self,
        destination: &Destination<'a>,
        op: Op,
        term: &Value<'a>,
        syntax: &impl Spanned,
    ) -> Lift<bool> {
        let Destination::Other(Value::Outer(place)) = destination else { return Ok(false) };
        if op != Op::Add || self.context.ranks.get(&place.name) != Some(&0) {
            return Ok(false);
        }
        let tokens = &place.tokens;
        let memory = quote!(::core::convert::identity({
            use ::foehn::__private::NotSum as _;
            ::foehn::__private::Leaf(#tokens.__foehn_mut()).accumulator()
        }));
        let sum = self.view(Value::Outer(place.derived("sum", memory)), Some(1), syntax)?.array;
        // Additions commute, so each gets an element of its own, and none seems to depend on another.
        let own = self.region.exprs.usize((self.visited as i64).into());
        self.accumulate(sum, &[own], term.clone(), Kind::Float, syntax).map(|()| true)
    }

    fn accumulate(
        &mut self,
        sum: ArrayId,
        subscripts: &[Expr],
        term: Value<'a>,
        kind: Kind,
        syntax: &impl Spanned,
    ) -> Lift<()> {
        let term = self.scalar(term, syntax)?;
        self.of_kind(term, kind, syntax)?;
        let added = self.region.exprs.apply(Op::Accumulate, &[term], self.region.exprs.ty(term));
        self.store(sum, subscripts, added, syntax)
    }
}
