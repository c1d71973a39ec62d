//! Patterns. One in a `match` or an `if let` becomes a condition, which for an enum from outside is worked out ahead of
//! the region.

use quote::quote;
use syn::visit_mut::{self, VisitMut};

use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Expr, Kind, Op, Refusal};
use crate::syntax::{Mentions, Place, bare, name_of, root_variable, segments, spelling};

impl<'a> Lifter<'a> {
    pub(super) fn bind(&mut self, pattern: &'a syn::Pat, value: Value<'a>) -> Lift<()> {
        match (pattern, value) {
            (syn::Pat::Wild(_), _) => Ok(()),
            (syn::Pat::Paren(inner), value) => self.bind(&inner.pat, value),
            (syn::Pat::Ident(name @ syn::PatIdent { by_ref: None, subpat: None, .. }), value) => {
                self.bind_name(name, value)
            }
            (syn::Pat::Type(typed), value) => {
                let value = self.annotate(value, &typed.ty)?;
                self.bind(&typed.pat, value)
            }
            (syn::Pat::Reference(inner), Value::Reference(value)) => self.bind(&inner.pat, *value),
            (
                syn::Pat::Tuple(syn::PatTuple { elems, .. }) | syn::Pat::Slice(syn::PatSlice { elems, .. }),
                Value::Tuple(parts),
            ) if elems.len() == parts.len() => {
                elems.iter().zip(parts).try_for_each(|(pattern, part)| self.bind(pattern, part))
            }
            (syn::Pat::Tuple(tuple), Value::Outer(place)) => {
                let field = |number: usize| Value::Outer(place.clone().matched_field(&number.into()));
                tuple.elems.iter().enumerate().try_for_each(|(number, pattern)| self.bind(pattern, field(number)))
            }
            (syn::Pat::Reference(inner), value @ Value::Scalar(_)) => self.bind(&inner.pat, value),
            (syn::Pat::Tuple(_) | syn::Pat::Slice(_) | syn::Pat::Struct(_), Value::Reference(value)) => {
                self.bind(pattern, *value)
            }
            (syn::Pat::Slice(slice), Value::Outer(place)) if self.is_constant(&place) => {
                slice.elems.iter().enumerate().try_for_each(|(number, pattern)| {
                    let entry = self.entry(&place, number);
                    self.bind(pattern, Value::Outer(entry))
                })
            }
            (syn::Pat::Struct(fields), value) => fields.fields.iter().try_for_each(|field| {
                let part = match (&value, value.position(&field.member)) {
                    (Value::Outer(place), _) => Value::Outer(place.clone().matched_field(&field.member)),
                    (Value::Tuple(parts), Some(position)) => parts[position].clone(),
                    _ => return Err(unknown_pattern(pattern)),
                };
                self.bind(&field.pat, part)
            }),
            _ => Err(unknown_pattern(pattern)),
        }
    }

    pub(super) fn matched(&mut self, syntax: &'a syn::ExprMatch) -> Lift<Value<'a>> {
        let (value, is_mutable) = self.scrutinee(&syntax.expr)?;
        self.arms(&syntax.arms, &value, is_mutable)
    }

    fn arms(&mut self, arms: &'a [syn::Arm], value: &Value<'a>, is_mutable: bool) -> Lift<Value<'a>> {
        let [arm, rest @ ..] = arms else { return Ok(Value::Never) };
        let (condition, result) = self.scoped(|lifter| {
            let condition = lifter.test(&arm.pat, value.clone(), is_mutable)?;
            // rustc has checked that the arms cover everything.
            let condition = if rest.is_empty() { lifter.region.exprs.bool(true) } else { condition };
            Ok((condition, lifter.guarded(condition, |lifter| lifter.eval_copy(&arm.body))?))
        })?;
        let opposite = self.region.exprs.not(condition);
        let otherwise = self.guarded(opposite, |lifter| lifter.arms(rest, value, is_mutable))?;
        self.select(condition, result, otherwise, &arm.fat_arrow_token)
    }

    /// The condition of an `if let`. Its names are bound in the current scope.
    pub(super) fn let_condition(&mut self, pattern: &'a syn::Pat, value: &'a syn::Expr) -> Lift<Expr> {
        let (value, is_mutable) = self.scrutinee(value)?;
        self.test(pattern, value, is_mutable)
    }

    /// Also says whether it is borrowed mutably.
    fn scrutinee(&mut self, syntax: &'a syn::Expr) -> Lift<(Value<'a>, bool)> {
        match bare(syntax) {
            syn::Expr::MethodCall(call)
                if ["as_ref", "as_deref", "as_mut", "as_deref_mut"].iter().any(|name| call.method == name)
                    && call.args.is_empty() =>
            {
                Err(Refusal::new(
                    call.method.span(),
                    format!("it matches on `{}()`", call.method),
                    "match on `&` or `&mut` of the value",
                ))
            }
            syn::Expr::Reference(reference) => Ok((self.eval(syntax)?, reference.mutability.is_some())),
            _ => Ok((self.eval_copy(syntax)?, false)),
        }
    }

    fn test(&mut self, pattern: &'a syn::Pat, value: Value<'a>, is_mutable: bool) -> Lift<Expr> {
        let always = self.region.exprs.bool(true);
        match (pattern, value) {
            (syn::Pat::Guard(guarded), value) => {
                let matches = self.test(&guarded.pat, value, is_mutable)?;
                let passes = self.guarded(matches, |lifter| lifter.eval_as(&guarded.guard, Kind::Exactly("bool")))?;
                Ok(self.region.exprs.and(matches, passes))
            }
            (syn::Pat::Paren(inner), value) => self.test(&inner.pat, value, is_mutable),
            (syn::Pat::Wild(_), _) => Ok(always),
            (syn::Pat::Ident(name), value) if is_binding(name) => self.bind(pattern, value).map(|()| always),
            (syn::Pat::Or(cases), value) if bindings(pattern).is_empty() => {
                cases.cases.iter().try_fold(self.region.exprs.bool(false), |any, case| {
                    let own = self.test(case, value.clone(), is_mutable)?;
                    Ok(self.region.exprs.or(any, own))
                })
            }
            (syn::Pat::Tuple(tuple), Value::Tuple(parts)) if tuple.elems.len() == parts.len() => {
                tuple.elems.iter().zip(parts).try_fold(always, |all, (pattern, part)| {
                    let own = self.test(pattern, part, false)?;
                    Ok(self.region.exprs.and(all, own))
                })
            }
            (syn::Pat::Lit(syn::ExprLit { lit: literal @ (syn::Lit::Int(_) | syn::Lit::Bool(_)), .. }), value) => {
                let (value, literal) = (self.scalar(value, pattern)?, self.literal(literal, false)?);
                self.same_type(value, literal, pattern).map(|()| self.region.exprs.compare(Op::Equal, value, literal))
            }
            (syn::Pat::Range(range), value) => {
                let (value, closed) =
                    (self.scalar(value, pattern)?, matches!(range.limits, syn::RangeLimits::Closed(_)));
                let mut within = always;
                for (end, is_start) in [(&range.start, true), (&range.end, false)] {
                    let Some(end) = end else { continue };
                    let end = self.eval_as(end, Kind::Number)?;
                    self.same_type(value, end, pattern)?;
                    let exprs = &mut self.region.exprs;
                    let own = if is_start {
                        exprs.compare(Op::LessOrEqual, end, value)
                    } else {
                        exprs.compare(if closed { Op::LessOrEqual } else { Op::Less }, value, end)
                    };
                    within = exprs.and(within, own);
                }
                Ok(within)
            }
            (syn::Pat::Path(_) | syn::Pat::Ident(_) | syn::Pat::TupleStruct(_) | syn::Pat::Struct(_), value) => {
                let value = value.dereferenced();
                let is_fixed = !self.has_changing_field(&value);
                match value {
                    Value::Outer(place)
                        if is_fixed && is_plain(pattern) && !self.context.assigned.contains(&place.name) =>
                    {
                        self.test_outside(pattern, &place, is_mutable)
                    }
                    _ => Err(unsupported(pattern, "it matches an enum or constant against something that changes")
                        .instead("keep numbers or `bool`s, and compare those")),
                }
            }
            _ => Err(unknown_pattern(pattern)),
        }
    }

    /// The match is made once, ahead of the region, and so is each of its bindings.
    fn test_outside(&mut self, pattern: &'a syn::Pat, place: &Place, is_mutable: bool) -> Lift<Expr> {
        let (tokens, text) = (&place.tokens, |pattern: &syn::Pat| spelling(pattern).replace(['.', '['], " "));
        for binding in bindings(pattern) {
            let (name, only) = (&binding.ident, only_binding(pattern, Some(&binding.ident)));
            let value = if let Some(&rank) = self.context.ranks.get(&name_of(name)) {
                let borrowed = if is_mutable { quote!(#tokens.__foehn_mut()) } else { quote!(&#tokens) };
                let found = quote!((match #borrowed { #only => ::core::option::Option::Some(#name), _ => ::core::option::Option::None }));
                let view = self.view(Value::Outer(place.derived(&text(&only), found)), Some(rank), name)?;
                self.region.arrays[view.array].name = name_of(name);
                self.names.read_only.extend((!is_mutable).then_some(view.array));
                Value::View(view)
            } else {
                let found = quote!((match &#tokens { #only => ::foehn::__private::Leaf(#name).scalar(), _ => ::core::default::Default::default() }));
                Value::Scalar(self.input(place.derived(&text(&only), found)))
            };
            self.bind_name(binding, value)?;
        }
        let bare = only_binding(pattern, None);
        self.names.capitalised.extend(Mentions::in_pattern(&bare).bound.into_iter().filter(|name| name != "None"));
        // This moves nothing, and a constant does not match a reference.
        self.flag(place.derived(&text(&bare), quote!((match #tokens { #bare => true, _ => false }))), pattern)
    }

    /// `a == b`, where `b` may be a variant such as `Scheme::Upwind`.
    pub(super) fn equal_or_variant(&mut self, a: &'a syn::Expr, b: &'a syn::Expr) -> Lift<Expr> {
        let names = segments(b);
        let is_camel = |name: &String| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        if names.len() < 2 || !names[names.len() - 2..].iter().all(is_camel) {
            return self.equal(a, b);
        }
        match self.eval(a)? {
            Value::Outer(place)
                if !self.context.assigned.contains(&place.name)
                    && root_variable(a).is_some_and(|root| name_of(root) == place.root() || place.away.is_some()) =>
            {
                let tokens = &place.tokens;
                self.flag(place.derived(&format!("== {}", names.join(" ")), quote!((#tokens == #b))), b)
            }
            _ => Err(unsupported(a, "it compares an enum that changes")
                .instead("keep numbers or `bool`s, and compare those")),
        }
    }

    /// `is_some()` and `is_none()`.
    pub(super) fn is_present(&mut self, place: &Place, method: &syn::Ident) -> Lift<Expr> {
        let tokens = &place.tokens;
        self.flag(place.derived(&method.to_string(), quote!((#tokens.#method()))), method)
    }
}

fn unknown_pattern(pattern: &syn::Pat) -> Refusal {
    unsupported(pattern, "it has a pattern that foehn does not know")
        .instead("bind a name, and index that or read its fields")
}

/// A bare name with a capital is taken for a variant or a constant.
fn is_binding(name: &syn::PatIdent) -> bool {
    name.by_ref.is_some() || name.mutability.is_some() || !name.ident.to_string().starts_with(char::is_uppercase)
}

fn bindings(pattern: &syn::Pat) -> Vec<&syn::PatIdent> {
    struct Finder<'p>(Vec<&'p syn::PatIdent>);
    impl<'p> syn::visit::Visit<'p> for Finder<'p> {
        fn visit_pat_ident(&mut self, name: &'p syn::PatIdent) {
            self.0.extend(Some(name).filter(|name| is_binding(name)));
        }
    }
    let mut finder = Finder(Vec::new());
    syn::visit::Visit::visit_pat(&mut finder, pattern);
    finder.0
}

/// Whether the pattern means the same against a reference to its value.
fn is_plain(pattern: &syn::Pat) -> bool {
    let text = spelling(pattern);
    !text.contains(['&', '@', '|', '"', '!']) && Mentions::in_pattern(pattern).bound.len() <= 8
}

/// The pattern with `_` for every binding but one.
fn only_binding(pattern: &syn::Pat, kept: Option<&syn::Ident>) -> syn::Pat {
    struct Eraser<'k>(Option<&'k syn::Ident>);
    impl VisitMut for Eraser<'_> {
        fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
            match pattern {
                syn::Pat::Ident(name) if Some(&name.ident) == self.0 => (name.by_ref, name.mutability) = (None, None),
                syn::Pat::Ident(name) if is_binding(name) => *pattern = syn::parse_quote!(_),
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }

        fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
            self.visit_pat_mut(&mut field.pat);
            field.colon_token = field.colon_token.or(matches!(*field.pat, syn::Pat::Wild(_)).then(Default::default));
        }
    }
    let mut pattern = pattern.clone();
    Eraser(kept).visit_pat_mut(&mut pattern);
    pattern
}
