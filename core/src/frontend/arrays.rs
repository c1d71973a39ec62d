//! Arrays: creating them, asking their shapes, and reaching their elements.

use proc_macro2::Span;
use syn::spanned::Spanned;

use super::iteration::Iteration;
use super::links::{Constructor, OuterArray};
use super::value::{Subscript, Value, View};
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{Affine, Array, ArrayId, Checked, DIMS, Expr, Id, Kind, Node, Op, Refusal, Role, Step};
use crate::syntax::{Place, bare, rank_of_type, spelling, words};

impl<'a> Lifter<'a> {
    pub(super) fn whole(&self, array: ArrayId) -> View {
        let shape = self.region.arrays[array].shape.clone();
        let subscripts = (0..shape.len()).map(|axis| Subscript { offset: 0.into(), along: Some((axis, 1)) }).collect();
        View { array, shape, subscripts }
    }

    /// The value as an array, which must have `rank` axes if that is given.
    pub(super) fn view(&mut self, value: Value<'a>, rank: Option<usize>, syntax: &impl Spanned) -> Lift<View> {
        let view = match value.dereferenced() {
            Value::View(view) => view,
            Value::Array(array) => self.whole(array),
            Value::Outer(place) => {
                let array = self.outer_array(place, rank)?;
                self.whole(array)
            }
            _ => return Err(unsupported(syntax, "this is not an array that foehn knows")),
        };
        if rank.is_some_and(|rank| rank != view.shape.len()) {
            Err(unsupported(
                syntax,
                "an array has a rank that foehn does not support there, as in a product of matrices",
            ))
        } else {
            Ok(view)
        }
    }

    pub(super) fn rank_hint(&self, place: &Place) -> Option<usize> {
        self.context
            .ranks
            .get(&place.name)
            .or(self.names.ranks.get(&place.name).filter(|_| place.name.contains('.')))
            .copied()
    }

    pub(super) fn outer_array(&mut self, place: Place, rank: Option<usize>) -> Lift<ArrayId> {
        if let Some(known) = self.links.arrays.iter().find(|known| known.place.is(&place)) {
            return Ok(known.id);
        }
        let rank = rank.or(self.rank_hint(&place)).ok_or_else(|| {
            let reason = format!("cannot tell whether `{}` is an array, or of which rank", place.name);
            Refusal::new(place.span, reason, "take its shape apart first, as in `let (ny, nx) = a.dim()`")
        })?;
        within_rank(rank, &place.span)?;
        let (id, exprs) = (ArrayId::new(self.region.arrays.len()), &mut self.region.exprs);
        let usize = exprs.types.exactly("usize");
        let shape = (0..rank).map(|axis| Affine::of(exprs.intern(Node::Extent(id, axis), usize))).collect();
        let kind = self.hinted_kind(&place);
        let ty = self.region.exprs.types.fresh(kind);
        self.region.arrays.push(Array { name: place.name.clone(), ty, shape, role: Role::Outer });
        self.links.arrays.push(OuterArray { id, place, swapped: None });
        Ok(id)
    }

    pub(super) fn element_at(&mut self, view: &View, indices: &[Affine]) -> Value<'a> {
        let indices = Vec::from_iter(indices.iter().map(|index| self.region.exprs.usize(index.clone())));
        self.element(view, &indices, None)
    }

    /// With a span, the indices are the user's and need a check.
    pub(super) fn element(&mut self, view: &View, indices: &[Expr], span: Option<Span>) -> Value<'a> {
        let exprs = &mut self.region.exprs;
        let subscript = |Subscript { offset, along }: &Subscript| {
            let Some((axis, step)) = *along else { return exprs.usize(offset.clone()) };
            let index = indices[axis];
            if let Some(index) = exprs.affine(index) {
                return exprs.usize(offset + &(&index * step));
            }
            let (ty, start, by) = (exprs.ty(index), exprs.usize(offset.clone()), exprs.usize(step.into()));
            let scaled = if step == 1 { index } else { exprs.apply(Op::Mul, &[index, by], ty) };
            if *offset == Affine::default() { scaled } else { exprs.apply(Op::Add, &[start, scaled], ty) }
        };
        let subscripts = view.subscripts.iter().map(subscript).collect();
        if let Some(span) = span {
            let mut operands = Vec::from_iter(indices.iter().map(|&index| exprs.subscript(index)));
            operands.extend(view.shape.iter().map(|extent| exprs.usize(extent.clone())));
            self.check(Checked::Subscripts(view.array), operands, span);
        }
        Value::Element(view.array, subscripts)
    }

    pub(super) fn shape(&mut self, value: Value<'a>, syntax: &impl Spanned) -> Lift<Vec<Affine>> {
        let extents = value.parts();
        within_rank(extents.len(), syntax)?;
        let extent = |extent| {
            let extent = self.scalar(extent, syntax)?;
            self.of_kind(extent, Kind::Exactly("usize"), syntax)?;
            self.fixed(extent, syntax)
        };
        extents.into_iter().map(extent).collect()
    }

    pub(super) fn constructor(
        &mut self,
        call: &'a syn::ExprCall,
        whole: &'a syn::Expr,
        name: &syn::Ident,
    ) -> Lift<Value<'a>> {
        let arguments = self.arguments(&call.args)?;
        let words = words(&call.func);
        let kind = words.iter().find_map(|word| Kind::primitive(word)).unwrap_or(Kind::Scalar);
        let ty = self.region.exprs.types.fresh(kind);
        let value = match (&name.to_string()[..], &arguments[..]) {
            ("zeros" | "default", [_]) | ("from_shape_fn", [_, _]) => self.region.exprs.zero(ty),
            ("ones", [_]) => {
                let one = self.region.exprs.usize(1.into());
                mismatch(self.region.exprs.types.require(ty, Kind::Number), name)?;
                self.region.exprs.apply(Op::Cast, &[one], ty)
            }
            ("from_elem", [_, value]) => {
                self.scalar(value.clone(), call).and_then(|value| self.of_kind(value, kind, call))?
            }
            _ => {
                return Err(unsupported(name, format!("it creates an array with `{name}`"))
                    .instead("use `zeros`, `from_elem` or `from_shape_fn`"));
            }
        };
        let shape = match (&arguments[0], words.iter().find_map(|word| rank_of_type(word))) {
            (Value::Outer(place), Some(2..) | None) => {
                return Err(Refusal::new(
                    place.span,
                    "a shape is passed as one value",
                    "spell it out, as in `(ny, nx)`",
                ));
            }
            (shape, _) => self.shape(shape.clone(), &call.args[0])?,
        };
        if name != "from_shape_fn" {
            return self.create(shape, value, Some(whole), whole).map(Value::Array);
        }
        let function = arguments[1].clone();
        let values = Iteration::over(&shape, move |lifter, indices| {
            let index = lifter.index_value(indices);
            lifter.call_value(&function, vec![index], call)
        });
        self.collect(&values, Some(whole), whole).map(Value::Array)
    }

    /// A new array with `value` everywhere. rustc is asked to confirm the type of `constructor`.
    pub(super) fn create(
        &mut self,
        shape: Vec<Affine>,
        value: Expr,
        constructor: Option<&syn::Expr>,
        syntax: &impl Spanned,
    ) -> Lift<ArrayId> {
        let (ty, is_fixed) = (self.region.exprs.ty(value), self.region.exprs.is_invariant(value));
        let array = self.region.arrays.push(Array {
            name: format!("a{}", self.region.arrays.len()),
            ty,
            shape,
            role: Role::TEMPORARY,
        });
        if let Some(constructor) = constructor {
            if self.names.in_outer_closure {
                return Err(unsupported(constructor, "a closure from further up creates an array"));
            }
            self.links.constructors.push(Constructor {
                address: constructor,
                array,
                rank: self.region.arrays[array].shape.len(),
            });
        }
        self.steps.push(Step::Declare(array, if is_fixed { value } else { self.region.exprs.zero(ty) }));
        if !is_fixed {
            self.copy_into(Value::Array(array), Value::Scalar(value), syntax)?;
        }
        Ok(array)
    }

    /// `None` if arrays have no such method.
    pub(super) fn array_method(
        &mut self,
        receiver: Value<'a>,
        call: &'a syn::ExprMethodCall,
    ) -> Lift<Option<Value<'a>>> {
        let (name, arguments) = (&call.method, &Vec::from_iter(&call.args)[..]);
        let extent = |lifter: &mut Self, extent: &Affine| Value::Scalar(lifter.region.exprs.usize(extent.clone()));
        if let (Value::Tuple(parts), true) = (&receiver, name == "len" && arguments.is_empty()) {
            return Ok(Some(extent(self, &(parts.len() as i64).into())));
        }
        Ok(Some(match (&name.to_string()[..], arguments) {
            ("dim", []) => self.view(receiver, None, name).map(|view| self.index_value(&view.shape))?,
            ("raw_dim" | "shape", []) => {
                let shape = self.view(receiver, None, name)?.shape;
                Value::Tuple(shape.iter().map(|own| extent(self, own)).collect())
            }
            (query @ ("nrows" | "ncols"), []) => {
                let shape = self.view(receiver, Some(2), name)?.shape;
                extent(self, &shape[usize::from(query == "ncols")])
            }
            ("len_of", [axis]) => {
                let shape = self.view(receiver, None, name)?.shape;
                let axis = self.axis(axis, shape.len())?;
                extent(self, &shape[axis])
            }
            ("len", []) => {
                let shape = self.view(receiver, None, name)?.shape;
                let exprs = &mut self.region.exprs;
                let extents = Vec::from_iter(shape.into_iter().map(|extent| exprs.usize(extent)));
                Value::Scalar(
                    extents
                        .into_iter()
                        .reduce(|a, b| exprs.apply(Op::Mul, &[a, b], exprs.ty(a)))
                        .expect("an array has an axis"),
                )
            }
            ("map", [function]) if matches!(receiver, Value::Tuple(_)) => {
                let function = self.eval(function)?;
                Value::Tuple(
                    receiver
                        .parts()
                        .into_iter()
                        .map(|part| self.call_value(&function, vec![part], name))
                        .collect::<Lift<_>>()?,
                )
            }
            _ => match (self.view_method(&receiver, call)?, self.producer(&receiver, call)?) {
                (Some(view), _) => Value::View(view),
                (_, Some(producer)) => Value::Iteration(producer),
                _ => return self.bulk_method(receiver, call),
            },
        }))
    }

    pub(super) fn axis(&mut self, syntax: &'a syn::Expr, rank: usize) -> Lift<usize> {
        let axis = match bare(syntax) {
            syn::Expr::Call(call) if call.args.len() == 1 && spelling(&call.func).ends_with("Axis") => {
                self.constant_index(&call.args[0]).ok()
            }
            _ => None,
        };
        axis.filter(|&axis| axis < rank)
            .ok_or_else(|| Refusal::new(syntax.span(), "an axis is not known", "write it as in `Axis(0)`"))
    }
}

pub fn within_rank(rank: usize, syntax: &impl Spanned) -> Lift<()> {
    let refusal = || Refusal::new(syntax.span(), format!("an array has {rank} axes"), "use one to four axes");
    (1..=DIMS).contains(&rank).then_some(()).ok_or_else(refusal)
}
