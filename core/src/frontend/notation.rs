//! Operations on all the elements of arrays. Each becomes a loop nest, and each result a temporary for fusion to remove.

use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

use super::iteration::Iteration;
use super::loops::Body;
use super::value::{Subscript, Value, View};
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, ArrayId, Kind, Op};
use crate::syntax::Mentions;

impl<'a> Lifter<'a> {
    pub(super) fn is_array(&self, value: &Value) -> bool {
        match value {
            Value::Array(_) | Value::View(_) => true,
            Value::Reference(inner) => self.is_array(inner),
            Value::Outer(place) => {
                self.rank_hint(place).is_some() || self.links.arrays.iter().any(|known| known.place.is(place))
            }
            _ => false,
        }
    }

    /// An array whose rank, if it is not known, is taken to be that of its partner.
    pub(super) fn array_beside(&mut self, value: Value<'a>, rank: usize, syntax: &impl Spanned) -> Lift<View> {
        let rank = (!self.is_array(&value)).then_some(rank);
        self.view(value, rank, syntax)
    }

    /// The operands of an operation, of which one at least is an array. Those that are borrowed are taken for arrays too.
    fn operands(&mut self, values: Vec<Value<'a>>, syntax: &impl Spanned) -> Lift<Vec<Value<'a>>> {
        let known = values.iter().find(|value| self.is_array(value)).unwrap_or(&values[0]);
        let rank = self.view(known.clone(), None, syntax)?.shape.len();
        let resolve = |value: Value<'a>| match &value {
            Value::Reference(inner) if matches!(**inner, Value::Outer(_)) => {
                self.array_beside(value, rank, syntax).map(Value::View)
            }
            _ if self.is_array(&value) => self.view(value, None, syntax).map(Value::View),
            _ => self.scalar(value, syntax).map(Value::Scalar),
        };
        values.into_iter().map(resolve).collect()
    }

    /// The operands' elements side by side, with scalars and missing axes stretched to `shape`.
    fn stretched(&mut self, operands: Vec<Value<'a>>, shape: &[Affine], syntax: &impl Spanned) -> Lift<Iteration<'a>> {
        let stretch = |operand| {
            if let Value::View(view) = operand {
                self.broadcast(&view, shape, syntax).map(Value::View)
            } else {
                Ok(operand)
            }
        };
        let operands = operands.into_iter().map(stretch).collect::<Lift<Vec<_>>>()?;
        Ok(Iteration::over(shape, move |lifter, indices| {
            let element = |operand: &Value<'a>| {
                if let Value::View(view) = operand { lifter.element_at(view, indices) } else { operand.clone() }
            };
            Ok(Value::Tuple(operands.iter().map(element).collect()))
        }))
    }

    /// A new array of `function` of the operands' elements.
    pub(super) fn elementwise(
        &mut self,
        operands: Vec<Value<'a>>,
        syntax: &impl Spanned,
        function: impl Fn(&mut Self, Vec<Value<'a>>) -> Lift<Value<'a>> + 'a,
    ) -> Lift<Value<'a>> {
        let operands = self.operands(operands, syntax)?;
        let mut shape: Vec<Affine> = Vec::new();
        for operand in &operands {
            let Value::View(view) = operand else { continue };
            for (from_end, extent) in view.shape.iter().rev().enumerate() {
                match shape.get_mut(from_end) {
                    None => shape.push(extent.clone()),
                    Some(own) if *own == 1.into() => *own = extent.clone(),
                    Some(_) => {}
                }
            }
        }
        shape.reverse();
        let values = self
            .stretched(operands, &shape, syntax)?
            .map(move |lifter, elements, _| function(lifter, elements.parts()));
        self.collect(&values, None, syntax).map(Value::Array)
    }

    /// A new array of the items.
    pub(super) fn collect(
        &mut self,
        values: &Iteration<'a>,
        constructor: Option<&syn::Expr>,
        syntax: &impl Spanned,
    ) -> Lift<ArrayId> {
        let ty = self.region.exprs.types.fresh(Kind::Scalar);
        let zero = self.region.exprs.zero(ty);
        let array = self.create(values.shape(), zero, constructor, syntax)?;
        let whole = self.whole(array);
        self.repeat(&values.loops, Body::new(syntax.span(), Mentions::default()), &mut |lifter, indices| {
            let (value, _) = (values.item)(lifter, indices)?;
            let element = lifter.element_at(&whole, indices);
            lifter.store_element(element, value, syntax).map(|()| true)
        })?;
        Ok(array)
    }

    /// Sets each element of the first operand to `function` of all the operands' elements.
    pub(super) fn update(
        &mut self,
        mut operands: Vec<Value<'a>>,
        syntax: &impl Spanned,
        function: impl Fn(&mut Self, Vec<Value<'a>>) -> Lift<Value<'a>>,
    ) -> Lift<Value<'a>> {
        operands[0] = operands[0].clone().borrowed();
        let operands = self.operands(operands, syntax)?;
        let Value::View(View { shape, .. }) = operands[0].clone() else {
            return Err(unsupported(syntax, "this is not an array"));
        };
        let elements = self.stretched(operands, &shape, syntax)?;
        self.iterate(&elements, Body::new(syntax.span(), Mentions::default()), |lifter, elements| {
            let elements = elements.parts();
            let value = function(lifter, elements.clone())?;
            lifter.store_element(elements[0].clone(), value, syntax).map(|()| true)
        })?;
        Ok(Value::UNIT)
    }

    /// `source` is a scalar, or an array that is stretched to fit.
    pub(super) fn copy_into(&mut self, array: Value<'a>, source: Value<'a>, syntax: &impl Spanned) -> Lift<Value<'a>> {
        self.update(vec![array, source], syntax, |_, elements| Ok(elements[1].clone()))
    }

    /// `None` if arrays have no such method.
    pub(super) fn bulk_method(&mut self, array: Value<'a>, call: &'a syn::ExprMethodCall) -> Lift<Option<Value<'a>>> {
        let (name, syntax) = (call.method.to_string(), &call.method);

        let elements = |lifter: &mut Self| {
            lifter.view(array.clone(), None, syntax).map(|view| Iteration { is_zip: true, ..Iteration::elements(view) })
        };
        Ok(Some(match (name.trim_start_matches("par_"), &Vec::from_iter(&call.args)[..]) {
            ("fill", [value]) => {
                let value = Value::Scalar(self.eval_as(value, Kind::Scalar)?);
                self.copy_into(array, value, syntax)?
            }
            (kind @ ("assign" | "copy_from_slice"), [source]) => {
                let source = self.eval(source)?.borrowed();
                if kind == "copy_from_slice" {
                    let (to, from) =
                        (self.view(array.clone(), Some(1), syntax)?, self.view(source.clone(), Some(1), syntax)?);
                    self.require_shape(&to.shape, &from.shape);
                }
                self.copy_into(array, source, syntax)?
            }
            ("scaled_add", [factor, source]) => {
                let (factor, source) =
                    (Value::Scalar(self.eval_as(factor, Kind::Number)?), self.eval(source)?.borrowed());
                self.update(vec![array, source], syntax, |lifter, elements| {
                    let scaled = lifter.arithmetic(Op::Mul, factor.clone(), elements[1].clone(), syntax)?;
                    lifter.arithmetic(Op::Add, elements[0].clone(), Value::Scalar(scaled), syntax).map(Value::Scalar)
                })?
            }
            ("clone", []) if matches!(array, Value::View(_)) => array,
            ("to_owned" | "into_owned" | "clone" | "to_vec", []) => {
                self.elementwise(vec![array.borrowed()], syntax, |_, mut elements| Ok(elements.remove(0)))?
            }
            (kind @ ("mapv" | "mapv_into" | "map"), [function]) => {
                let (function, by_reference) = (self.eval(function)?, kind == "map");
                self.elementwise(vec![array.borrowed()], syntax, move |lifter, mut elements| {
                    let element = elements.remove(0);
                    lifter.call_value(
                        &function,
                        vec![if by_reference { Value::Reference(element.into()) } else { element }],
                        syntax,
                    )
                })?
            }
            ("mapv_inplace", [function]) => {
                let function = self.eval(function)?;
                self.update(vec![array], syntax, |lifter, elements| lifter.call_value(&function, elements, syntax))?
            }
            ("map_inplace" | "for_each", [function]) => {
                elements(self).and_then(|elements| self.for_each(&elements, function, |element| vec![element]))?
            }
            ("zip_mut_with", [source, function]) => {
                let operands = vec![array.borrowed(), self.eval(source)?.borrowed()];
                let operands = self.operands(operands, syntax)?;
                let shape = self.view(operands[0].clone(), None, syntax)?.shape;
                let pairs = Iteration { is_zip: true, ..self.stretched(operands, &shape, syntax)? };
                self.for_each(&pairs, function, |pair| {
                    pair.parts().into_iter().map(|element| Value::Reference(element.into())).collect()
                })?
            }
            ("fold", [initial, function]) => {
                let (elements, initial, function) = (elements(self)?, self.eval_copy(initial)?, self.eval(function)?);
                self.fold(&elements, initial, syntax, |lifter, total, element| {
                    lifter.call_value(&function, vec![total, element], syntax)
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// `azip!((a in &mut x, &b in &y) body)`, perhaps with `index i` in front.
    pub(super) fn azip(&mut self, call: &'a syn::Macro) -> Lift<Value<'a>> {
        let parse = |input: ParseStream| {
            let inner;
            syn::parenthesized!(inner in input);
            let is_indexed =
                inner.fork().parse::<syn::Ident>().is_ok_and(|word| word == "index") && !inner.peek2(syn::Token![in]);
            let mut patterns = Vec::new();
            if is_indexed {
                inner.parse::<syn::Ident>()?;
                patterns.push(syn::Pat::parse_single(&inner)?);
                inner.parse::<syn::Token![,]>()?;
            }
            let part = |input: ParseStream| {
                Ok((
                    syn::Pat::parse_single(input)?,
                    input.parse::<syn::Token![in]>().and_then(|_| input.parse::<syn::Expr>())?,
                ))
            };
            let (own, producers): (Vec<_>, Vec<_>) = inner.parse_terminated(part, syn::Token![,])?.into_iter().unzip();
            let (body, start) = (input.parse::<syn::Expr>()?, if is_indexed { "indexed" } else { "from" });
            let (span, [first, rest @ ..]) = (call.path.span(), &producers[..]) else {
                return Err(input.error("no producer"));
            };
            let start = syn::Ident::new(start, span);
            syn::parse2(
                quote::quote_spanned!(span=> Zip::#start(#first) #(.and(#rest))* .for_each(|#(#patterns,)* #(#own),*| #body)),
            )
        };
        let zip = parse.parse2(call.tokens.clone()).map_err(|_| super::calls::unknown_macro(call))?;
        // A constructor within a macro is out of rustc's sight, as it is within a closure from further up.
        let outer = std::mem::replace(&mut self.names.in_outer_closure, true);
        let result = self.eval(self.context.keep(zip));
        self.names.in_outer_closure = outer;
        result
    }

    /// Missing axes, and those known to have one element, are stretched. The others are required to match.
    pub(super) fn broadcast(&mut self, view: &View, shape: &[Affine], syntax: &impl Spanned) -> Lift<View> {
        let missing =
            shape.len().checked_sub(view.shape.len()).ok_or_else(|| unsupported(syntax, "these ranks do not fit"))?;
        let stretches = |axis: usize| view.shape[axis] == 1.into();
        for axis in (0..view.shape.len()).filter(|&axis| !stretches(axis)) {
            self.require_shape(&view.shape[axis..=axis], &shape[missing + axis..]);
        }
        let moved = |subscript: &Subscript| Subscript {
            along: subscript.along.filter(|&(axis, _)| !stretches(axis)).map(|(axis, step)| (axis + missing, step)),
            ..subscript.clone()
        };
        Ok(View { array: view.array, shape: shape.to_vec(), subscripts: view.subscripts.iter().map(moved).collect() })
    }
}
