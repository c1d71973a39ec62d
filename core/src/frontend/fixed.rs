//! Fixed arrays and small constants whose lengths and values only a name or a type elsewhere gives.

use quote::quote;
use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter};
use crate::attribute::length_of;
use crate::ir::{Claim, Expr, Kind, Op, Refusal};
use crate::syntax::{Place, bare, segments};

impl<'a> Lifter<'a> {
    /// An input as the literal that it is guessed to be, which the region then requires.
    pub(super) fn guessed(&mut self, name: &str, input: Expr) -> Expr {
        let name = name.rsplit("::").next().unwrap_or(name);
        let (exprs, guesses) = (&mut self.region.exprs, &self.context.guesses);
        let Some(&(_, value)) = guesses.iter().find(|(place, _)| place == name) else { return input };
        if exprs.types.require(exprs.ty(input), Kind::Integer).is_err() {
            return input;
        }
        let guess = exprs.sum(value.into(), exprs.ty(input));
        let is_right = exprs.compare(Op::Equal, input, guess);
        let fits = Claim::Fits(value.into(), exprs.ty(input));
        [Claim::True(is_right), fits].into_iter().for_each(|claim| self.region.require_always(claim));
        guess
    }

    pub(super) fn length_of_alias(&mut self, ty: &syn::Type) -> Option<usize> {
        let syn::Type::Path(alias) = ty else { return None };
        let name = length_of(&alias.path.get_ident()?.to_string());
        self.context.guesses.iter().find(|(place, _)| *place == name)?;
        let tokens = quote!(::foehn::__private::Leaf(::core::marker::PhantomData::<#ty>).length());
        let length = self.input(self.context.at_home(Place::named(name, tokens, ty.span())));
        usize::try_from(self.region.exprs.constant(length)?).ok()
    }

    /// Notes the declared type of each `array::from_fn` whose value `expr` may give.
    pub(super) fn expect_type(&mut self, expr: &'a syn::Expr, ty: &'a syn::Type) {
        match (bare(expr), ty) {
            (syn::Expr::Call(call), _) if segments(&call.func) == ["array", "from_fn"] => {
                self.names.expected.push((call, ty));
            }
            (syn::Expr::Block(own), _) => self.expect_type_of_block(&own.block, ty),
            (syn::Expr::If(branch), _) => {
                self.expect_type_of_block(&branch.then_branch, ty);
                branch.else_branch.iter().for_each(|(_, otherwise)| self.expect_type(otherwise, ty));
            }
            (syn::Expr::Match(matched), _) => matched.arms.iter().for_each(|arm| self.expect_type(&arm.body, ty)),
            (syn::Expr::Tuple(parts), syn::Type::Tuple(types)) => {
                parts.elems.iter().zip(&types.elems).for_each(|(part, ty)| self.expect_type(part, ty));
            }
            _ => {}
        }
    }

    pub(super) fn expect_type_of_block(&mut self, block: &'a syn::Block, ty: &'a syn::Type) {
        if let Some(syn::Stmt::Expr(last, None)) = block.stmts.last() {
            self.expect_type(last, ty);
        }
    }

    /// The length comes from the turbofish, from a pattern that gives `length`, or from the type that is expected.
    pub(super) fn array_from_fn(&mut self, call: &'a syn::ExprCall, length: Option<usize>) -> Lift<Value<'a>> {
        let given = || {
            let syn::Expr::Path(path) = bare(&call.func) else { return None };
            let syn::PathArguments::AngleBracketed(types) = &path.path.segments.last()?.arguments else { return None };
            if let syn::GenericArgument::Const(length) = types.args.get(1)? { Some(length) } else { None }
        };
        let expected = self.names.expected.iter().rfind(|(own, _)| std::ptr::eq(*own, call)).map(|&(_, ty)| ty);
        let length = match (given(), expected) {
            (Some(length), _) | (_, Some(syn::Type::Array(syn::TypeArray { len: length, .. }))) => {
                Some(self.constant_index(length)?)
            }
            (_, Some(alias)) => self.length_of_alias(alias),
            _ => length,
        };
        let reason = "the length of `array::from_fn` is not known";
        let length =
            length.ok_or_else(|| Refusal::new(call.paren_token.span.open(), reason, "give it a type `[_; N]`"))?;
        let function = self.eval(&call.args[0])?;
        let part = |index: usize| {
            let index = self.index_value(&[(index as i64).into()]);
            self.call_value(&function, vec![index], call)
        };
        (0..length).map(part).collect::<Lift<_>>().map(Value::Tuple)
    }
}
