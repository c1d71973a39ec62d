//! What an expression evaluates to while it is being lifted.

use std::rc::Rc;

use syn::spanned::Spanned;

use super::closures::Closure;
use super::iteration::Iteration;
use super::ragged::Ragged;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, ArrayId, Expr, Kind, Node, Op, Refusal};
use crate::syntax::{Place, name_of_field};

#[derive(Clone)]
pub enum Value<'a> {
    Scalar(Expr),
    /// Also a fixed array, a shape, or `()`.
    Tuple(Vec<Value<'a>>),
    /// Something from outside the region. Its use will tell whether it is a scalar or an array.
    Outer(Place),
    /// An array that the region creates.
    Array(ArrayId),
    View(View),
    /// The place of an element. A variable that a loop assigns is kept as the element of an array of no axes.
    Element(ArrayId, Vec<Expr>),
    Reference(Box<Value<'a>>),
    Closure(Rc<Closure<'a>>),
    Iteration(Iteration<'a>),
    Ragged(Ragged),
    /// The last part of a tuple that stands for a struct: the names of the other parts.
    Fields(Rc<[syn::Member]>),
    /// The value of `continue` and `break`.
    Never,
}

#[derive(Clone)]
pub struct View {
    pub array: ArrayId,
    pub shape: Vec<Affine>,
    /// One for each axis of the array.
    pub subscripts: Vec<Subscript>,
}

/// `offset + step * index[axis]`.
#[derive(Clone)]
pub struct Subscript {
    pub offset: Affine,
    pub along: Option<(usize, i64)>,
}

impl Value<'_> {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::Tuple(parts) if parts.is_empty())
    }

    /// Its methods and operators are the user's, not those of a fixed array.
    pub fn is_struct(&self) -> bool {
        matches!(self, Self::Tuple(parts) if matches!(parts.last(), Some(Self::Fields(_))))
    }

    pub fn parts(self) -> Vec<Self> {
        if let Self::Tuple(parts) = self { parts } else { vec![self] }
    }

    /// The position of a field among the parts of a tuple or struct.
    pub fn position(&self, member: &syn::Member) -> Option<usize> {
        let Self::Tuple(parts) = self else { return None };
        match (parts.last()?, member) {
            (Self::Fields(names), _) => names.iter().position(|name| name_of_field(name) == name_of_field(member)),
            (_, syn::Member::Unnamed(number)) => Some(number.index as usize),
            _ => None,
        }
    }

    /// Behind exactly one reference.
    pub fn borrowed(self) -> Self {
        Self::Reference(self.dereferenced().into())
    }

    /// As a method call or an index would see it.
    pub fn dereferenced(mut self) -> Self {
        while let Self::Reference(inner) = self {
            self = *inner;
        }
        self
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn scalar(&mut self, value: Value<'a>, syntax: &impl Spanned) -> Lift<Expr> {
        match value.dereferenced() {
            Value::Scalar(expr) => Ok(expr),
            Value::Element(array, subscripts) => Ok(self.load(array, &subscripts)),
            Value::Outer(place) => match self.names.assigned_outer(&place) {
                Some(variable) => {
                    let value = self.read(variable);
                    self.scalar(value, syntax)
                }
                None => Ok(self.input(place)),
            },
            _ => Err(unsupported(syntax, "a value is not a number or `bool`")
                .instead("keep each part of it in a variable of its own")),
        }
    }

    pub(super) fn input(&mut self, place: Place) -> Expr {
        let name = place.name.clone();
        // A reference and what it refers to have one name, but not one type.
        let is_same = |own: &Place| own.is(&place) && own.tokens.to_string() == place.tokens.to_string();
        let known = self.links.inputs.iter().find(|(_, (own, _))| is_same(own)).map(|(input, &(_, ty))| (input, ty));
        let (input, ty) = known.unwrap_or_else(|| {
            let ty = self.region.exprs.types.fresh(self.hinted_kind(&place));
            let is_namesake = |own: &Place| place.is_constant() && own.name == place.name;
            let first = self.links.inputs.iter().find(|(_, (own, _))| is_namesake(own)).map(|(input, _)| input);
            let input = self.links.inputs.push((place, ty));
            self.region.namesakes.extend(first.map(|first| (input, first)));
            (input, ty)
        });
        let input = self.region.exprs.intern(Node::Input(input), ty);
        self.guessed(&name, input)
    }

    /// An input that is a `bool`.
    pub(super) fn flag(&mut self, place: Place, syntax: &impl Spanned) -> Lift<Expr> {
        let value = self.input(place);
        self.of_kind(value, Kind::Exactly("bool"), syntax)
    }

    /// The value as it is now, so that later stores and assignments leave it alone.
    pub(super) fn copied(&mut self, value: Value<'a>, syntax: &impl Spanned) -> Lift<Value<'a>> {
        let changes = |place: &Place| {
            self.context.assigned.contains(&place.name) && !self.context.ranks.contains_key(&place.name)
        };
        match value {
            Value::Tuple(parts) => {
                parts.into_iter().map(|part| self.copied(part, syntax)).collect::<Lift<_>>().map(Value::Tuple)
            }
            Value::Element(..) => self.scalar(value, syntax).map(Value::Scalar),
            Value::Outer(ref place) if changes(place) => self.scalar(value, syntax).map(Value::Scalar),
            other => Ok(other),
        }
    }

    /// Joins two values of one type, scalar by scalar.
    pub(super) fn merge(
        &mut self,
        a: Value<'a>,
        b: Value<'a>,
        syntax: &impl Spanned,
        join: &impl Fn(&mut Self, Expr, Expr) -> Expr,
    ) -> Lift<Value<'a>> {
        match (a, b) {
            (Value::Never, other) | (other, Value::Never) => Ok(other),
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                a.into_iter().zip(b).map(|(a, b)| self.merge(a, b, syntax, join)).collect::<Lift<_>>().map(Value::Tuple)
            }
            (fields @ Value::Fields(_), Value::Fields(_)) => Ok(fields),
            (a, b) if self.is_array(&a) || self.is_array(&b) => {
                Err(unsupported(syntax, "it chooses between arrays").instead("index them in each branch"))
            }
            (a, b) => {
                let (a, b) = (self.scalar(a, syntax)?, self.scalar(b, syntax)?);
                self.same_type(a, b, syntax)?;
                Ok(Value::Scalar(join(self, a, b)))
            }
        }
    }

    pub(super) fn select(
        &mut self,
        condition: Expr,
        then: Value<'a>,
        otherwise: Value<'a>,
        syntax: &impl Spanned,
    ) -> Lift<Value<'a>> {
        self.merge(then, otherwise, syntax, &|lifter, a, b| lifter.region.exprs.select(condition, a, b))
    }

    /// An integer that is the same throughout the region.
    pub(super) fn fixed(&mut self, expr: Expr, syntax: &impl Spanned) -> Lift<Affine> {
        self.of_kind(expr, Kind::Integer, syntax)?;
        let exprs = &self.region.exprs;
        exprs.affine(expr).filter(|affine| exprs.is_fixed(affine)).ok_or_else(|| varying_bound(syntax))
    }

    /// The part of a fixed array at `index`, which has been checked.
    pub(super) fn part_at(&mut self, mut parts: Vec<Value<'a>>, index: Expr, syntax: &impl Spanned) -> Lift<Value<'a>> {
        if let Some(number) = self
            .region
            .exprs
            .constant(index)
            .and_then(|number| usize::try_from(number).ok())
            .filter(|&number| number < parts.len())
        {
            return Ok(parts.swap_remove(number));
        }
        let last = parts.pop().ok_or_else(|| unsupported(syntax, "this array is empty"))?;
        parts.into_iter().enumerate().try_rfold(last, |otherwise, (number, part)| {
            let number = self.region.exprs.usize((number as i64).into());
            let is_this = self.region.exprs.compare(Op::Equal, index, number);
            self.select(is_this, part, otherwise, syntax)
        })
    }
}

pub fn varying_bound(syntax: &impl Spanned) -> Refusal {
    let reason = "a bound or size depends on data, or on the index of an outer loop";
    Refusal::new(syntax.span(), reason, "loop over a fixed range, and test the index in an `if`")
}

pub fn part<'a>(value: Value<'a>, number: usize, syntax: &syn::Expr) -> Lift<Value<'a>> {
    match value.dereferenced() {
        Value::Tuple(mut parts) if number < parts.len() => Ok(parts.swap_remove(number)),
        _ => Err(unsupported(syntax, "this part of a value is not known")),
    }
}
