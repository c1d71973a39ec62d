//! What the code says about types, which sorts its values into classes.

use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{Expr, Kind, Ty};
use crate::syntax::{Place, spelling};

impl<'a> Lifter<'a> {
    pub(super) fn same_type(&mut self, a: Expr, b: Expr, syntax: &impl Spanned) -> Lift<()> {
        let exprs = &mut self.region.exprs;
        let (a, b) = (exprs.ty(a), exprs.ty(b));
        mismatch(exprs.types.unify(a, b), syntax)
    }

    pub(super) fn of_kind(&mut self, expr: Expr, kind: Kind, syntax: &impl Spanned) -> Lift<Expr> {
        let ty = self.region.exprs.ty(expr);
        mismatch(self.region.exprs.types.require(ty, kind), syntax).map(|()| expr)
    }

    pub(super) fn hinted_kind(&self, place: &Place) -> Kind {
        self.context.elements.get(&place.name).copied().unwrap_or(Kind::Scalar)
    }

    /// Notes that code outside the region may decide this class.
    pub(super) fn share_type(&mut self, ty: Ty) {
        self.names.shared_types.push((ty, self.statement));
    }

    pub(super) fn share_types_of(&mut self, value: Value<'a>) {
        self.scalar_types(value).into_iter().for_each(|ty| self.share_type(ty));
    }

    /// Records what a declared type says of a value.
    pub(super) fn annotate(&mut self, value: Value<'a>, ty: &syn::Type) -> Lift<Value<'a>> {
        match (ty, value) {
            (syn::Type::Paren(syn::TypeParen { elem, .. }) | syn::Type::Group(syn::TypeGroup { elem, .. }), value) => {
                self.annotate(value, elem)
            }
            (syn::Type::Reference(inner), Value::Reference(value)) => {
                Ok(Value::Reference(self.annotate(*value, &inner.elem)?.into()))
            }
            (syn::Type::Tuple(types), Value::Tuple(parts)) if types.elems.len() == parts.len() => parts
                .into_iter()
                .zip(&types.elems)
                .map(|(part, ty)| self.annotate(part, ty))
                .collect::<Lift<_>>()
                .map(Value::Tuple),
            (syn::Type::Array(array), Value::Tuple(parts)) => {
                parts.into_iter().map(|part| self.annotate(part, &array.elem)).collect::<Lift<_>>().map(Value::Tuple)
            }
            (syn::Type::Infer(_), value) => Ok(value),
            (_, value) if value.is_struct() => Ok(value),
            // An alias, which may decide the types of literals.
            (syn::Type::Path(_), value @ Value::Tuple(_)) => {
                self.share_types_of(value.clone());
                Ok(value)
            }
            (_, value @ (Value::Scalar(_) | Value::Element(..))) => {
                let (expr, declared) = (self.scalar(value, ty)?, self.named_type(ty));
                let own = self.region.exprs.ty(expr);
                mismatch(self.region.exprs.types.unify(own, declared), ty).map(|()| Value::Scalar(expr))
            }
            // rustc confirms the types of these.
            (_, value @ (Value::Outer(_) | Value::Array(_) | Value::View(_))) => Ok(value),
            (_, Value::Reference(value)) if !matches!(*value, Value::Scalar(_) | Value::Tuple(_)) => {
                Ok(Value::Reference(value))
            }
            _ => Err(unsupported(ty, "this type is not supported")),
        }
    }

    /// The class of a type that the code spells out.
    pub(super) fn named_type(&mut self, ty: &syn::Type) -> Ty {
        let name = spelling(ty);
        if let Some(class) = self.type_in_callee(ty, &name) {
            return class;
        }
        self.links.types.iter().find(|(own, _)| spelling(own) == name).map(|&(_, class)| class).unwrap_or_else(|| {
            let class = self.region.exprs.types.fresh(Kind::primitive(&name).unwrap_or(Kind::Scalar));
            self.links.types.push((ty.clone(), class));
            class
        })
    }

    /// The class of a type that an inlined callee names. Its home supplies a value of the type.
    fn type_in_callee(&mut self, ty: &syn::Type, name: &str) -> Option<Ty> {
        self.context.callers.last()?;
        self.context.generic(name).or_else(|| {
            let witness = quote!(::core::marker::PhantomData::<#ty>);
            let witness = self.input(self.context.at_home(Place::named(format!("(type {name})"), witness, ty.span())));
            let class = self.region.exprs.ty(witness);
            self.region.exprs.types.require(class, Kind::primitive(name).unwrap_or(Kind::Scalar)).ok().map(|()| class)
        })
    }

    pub(super) fn scalar_types(&mut self, value: Value<'a>) -> Vec<Ty> {
        match value {
            Value::Tuple(parts) => parts.into_iter().flat_map(|part| self.scalar_types(part)).collect(),
            Value::Reference(inner) if matches!(*inner, Value::Outer(_)) => Vec::new(),
            Value::Reference(inner) => self.scalar_types(*inner),
            Value::Element(array, _) => vec![self.region.arrays[array].ty],
            array if self.is_array(&array) => Vec::new(),
            other => Vec::from_iter(self.scalar(other, &Span::call_site()).map(|expr| self.region.exprs.ty(expr))),
        }
    }
}
