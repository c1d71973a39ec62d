//! Calls to the user's own functions and methods, which are inlined if they are programs.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::compose::{Callee, Parameter, Unit, home_of};
use crate::explain::Marked;
use crate::ir::{self, Kind, Refusal, Ty};
use crate::syntax::{Place, bare, path_key, spelling};

const WRITE_INLINE: &str = "call it outside the loop, or write out what it does";
const ANNOTATE: &str = "if it is your own, mark it `#[program]` so that it is inlined";
const ANNOTATE_IMPL: &str =
    "mark its `impl` block `#[program]` and call it on `self` or on a variable that is declared with its type";

/// A region stops inlining at this many loops, or functions that each call the next twice would double it every time.
const MOST_LOOPS: usize = 400;

/// A call, with its receiver as the first argument.
struct Call<'a> {
    /// How the caller's scope names the function.
    path: TokenStream,
    span: Span,
    generics: Vec<&'a syn::GenericArgument>,
    arguments: Vec<Value<'a>>,
}

impl<'a> Lifter<'a> {
    pub(super) fn call_program(&mut self, call: &'a syn::ExprCall) -> Lift<Value<'a>> {
        let syn::Expr::Path(syn::ExprPath { path, qself: None, .. }) = bare(&call.func) else {
            return Err(unknown_call(&call.func));
        };
        let (key, last) = (path_key(path), path.segments.last().expect("a path has a segment"));
        let owner = key.rsplit_once("::").and_then(|(owner, _)| self.context.resolve(owner));
        let callee = match (self.context.resolve(&key), owner) {
            (Some(Some(unit)), _) if unit.type_name().is_none() => self.callee(unit, None, &key, call.func.span()),
            (_, Some(Some(unit))) if unit.type_name().is_some() => {
                self.callee(unit, Some(&last.ident), &key, call.func.span())
            }
            (Some(_), _) => Err(Refusal { way_out: ANNOTATE, ..unknown_call(&call.func) }),
            _ => Err(unknown_call(&call.func)),
        }?;
        let generics = match &last.arguments {
            syn::PathArguments::AngleBracketed(list) => Vec::from_iter(&list.args),
            _ => Vec::new(),
        };
        let (colon, names) = (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
        let (path, arguments) = (quote!(#colon #(#names)::*), self.arguments(&call.args)?);
        let own = Call { path, span: last.ident.span(), generics, arguments };
        self.at(Marked::Call(call), |lifter| lifter.inline_program(callee, own))
    }

    pub(super) fn call_program_method(
        &mut self,
        receiver: Value<'a>,
        call: &'a syn::ExprMethodCall,
    ) -> Lift<Value<'a>> {
        let (context, name) = (self.context, &call.method);
        let ty = Place::of(&call.receiver).and_then(|variable| context.receivers.get(&variable.name));
        let Some((ty, unit)) = ty.and_then(|ty| Some((ty, context.resolve(&path_key(ty))??))) else {
            let may_be_struct =
                matches!(receiver.dereferenced(), Value::Outer(place) if !context.ranks.contains_key(&place.name));
            return Err(Refusal {
                way_out: if may_be_struct { ANNOTATE_IMPL } else { WRITE_INLINE },
                ..unknown_method(call)
            });
        };
        let callee = self.callee(unit, Some(name), &name.to_string(), name.span())?;
        if callee.definition.parameters.first().is_none_or(|first| first.name != "__foehn_self") {
            return Err(unknown_method(call));
        }
        let generics = Vec::from_iter(call.turbofish.iter().flat_map(|list| &list.args));
        let arguments = [vec![receiver], self.arguments(&call.args)?].concat();
        self.inline_program(callee, Call { path: quote!(#ty::#name), span: name.span(), generics, arguments })
    }

    /// The unit's function, or its `method`, if that may be inlined here.
    fn callee(&self, unit: &'a Unit, method: Option<&syn::Ident>, name: &str, span: Span) -> Lift<Callee<'a>> {
        let refusal = |reason: &str, way_out| Refusal::new(span, format!("it calls `{name}`{reason}"), way_out);
        let function = unit.functions.iter().find(|own| method.is_none_or(|name| *name == own.name));
        let function = function.ok_or_else(|| refusal(", which is in another `impl` block", WRITE_INLINE))?;
        let callee = unit
            .callee(function)
            .map_err(|why| refusal(&format!(", which is not inlined because {why}"), WRITE_INLINE))?;
        if self.context.callers.contains(&callee.id) {
            Err(refusal(" recursively", WRITE_INLINE))
        } else if self.context.height + callee.definition.weight > crate::compose::TALLEST {
            Err(refusal(", which is too deep in a chain of calls", WRITE_INLINE))
        } else if self.context.fast_math && !function.fast_math {
            Err(refusal(", whose results are exact", "give that `fast_math` too"))
        } else if self.names.loops > MOST_LOOPS {
            Err(refusal(&format!(" after {MOST_LOOPS} loops"), WRITE_INLINE))
        } else {
            Ok(callee)
        }
    }

    fn inline_program(&mut self, callee: Callee<'a>, call: Call<'a>) -> Lift<Value<'a>> {
        let Call { path, span, generics, arguments } = call;
        let (definition, home, name) = (callee.definition, home_of(callee.id), path.to_string().replace(' ', ""));
        if arguments.len() != definition.parameters.len() {
            return Err(unsupported(&span, format!("the arguments do not fit `{name}`")));
        }
        let instance = definition.any_instance();
        let is_program = quote!((::foehn::__private::identity(&#path #instance) == #home.identity()));
        self.require_true(self.context.at_home(Place::named(format!("(is {name})"), is_program, span)))?;

        let (types, constants) = self.generic_arguments(callee, &generics, &arguments, span)?;
        let mut lent = Vec::new();
        for (parameter, argument) in definition.parameters.iter().zip(&arguments) {
            self.check_argument(callee, parameter, argument, &arguments, span)?;
            lent.push(argument.clone().lent(callee.id, Some(&parameter.name)));
        }
        let start = self.mark();
        let context = self.context.enter(callee, Some(callee.id), types, &arguments);
        let (origin, calls) = (self.origin, &mut self.region.trail.calls);
        self.origin.call = Some(calls.len());
        calls.push(ir::Call { program: callee.id, name: callee.function.name.clone(), origin });
        let hints = &mut self.region.hints.temporaries;
        hints.extend(Vec::from_iter(callee.function.hints.iter().filter(|hint| !hints.contains(hint)).cloned()));
        let result = self.run_body(context, callee, constants, lent.clone());
        self.origin = origin;
        let result = result.map_err(|refusal| {
            // Only the innermost call is named, however long the chain.
            let Refusal { reason, way_out, .. } = refusal;
            let is_named = reason.starts_with("it calls `") && reason.contains("`, wh");
            Refusal::new(span, if is_named { reason } else { format!("it calls `{name}`, where {reason}") }, way_out)
        })?;
        self.link_to_home(callee, &start, &lent, &name, span)?;
        Ok(result.given_back(callee.id))
    }

    /// Lifts the callee's body in a scope of its own. `constants` are its const generics.
    pub(super) fn run_body(
        &mut self,
        context: &'a super::Context,
        callee: Callee<'a>,
        constants: Vec<Value<'a>>,
        arguments: Vec<Value<'a>>,
    ) -> Lift<Value<'a>> {
        let (definition, caller) = (callee.definition, std::mem::replace(&mut self.context, context));
        let result = self.scoped(|lifter| {
            lifter.names.scope = Default::default();
            let parameters = definition.constants.iter().chain(&definition.parameters);
            for (parameter, value) in parameters.zip(constants.into_iter().chain(arguments)) {
                let value = lifter.passed_as(value, &parameter.ty)?;
                lifter.bind(&parameter.pattern, value)?;
            }
            let body = &definition.syntax.block;
            if let syn::ReturnType::Type(_, ty) = &definition.syntax.sig.output {
                lifter.expect_type_of_block(body, ty);
            }
            let result = lifter.function_body(body, |lifter| lifter.statements(body))?;
            match &definition.syntax.sig.output {
                syn::ReturnType::Type(_, ty) => lifter.passed_as(result, ty),
                syn::ReturnType::Default => Ok(result),
            }
        });
        self.context = caller;
        result
    }

    /// The value as a parameter or result of this type.
    fn passed_as(&mut self, value: Value<'a>, ty: &syn::Type) -> Lift<Value<'a>> {
        let name = spelling(ty);
        match (value, ty) {
            (value @ Value::Outer(_), _)
                if Kind::primitive(&name).is_some() || self.context.generic(&name).is_some() =>
            {
                let scalar = self.scalar(value, ty)?;
                self.annotate(Value::Scalar(scalar), ty)
            }
            // It stays a place, which the callee may store to.
            (Value::Reference(element), syn::Type::Reference(_)) if matches!(*element, Value::Element(..)) => {
                self.annotate(Value::Reference(element.clone()), ty).map(|_| Value::Reference(element))
            }
            // A method takes `&self` without a `&` in the call.
            (value @ Value::Tuple(_), syn::Type::Reference(_)) => self.annotate(Value::Reference(value.into()), ty),
            (value, _) => self.annotate(value, ty),
        }
    }

    /// The classes of the callee's type parameters, and the values of its const parameters.
    fn generic_arguments(
        &mut self,
        callee: Callee<'a>,
        given: &[&'a syn::GenericArgument],
        arguments: &[Value<'a>],
        span: Span,
    ) -> Lift<(Vec<Ty>, Vec<Value<'a>>)> {
        let mut given = given.iter().filter(|argument| !matches!(argument, syn::GenericArgument::Lifetime(_)));
        let (mut types, mut constants) = (Vec::new(), Vec::new());
        let parameters = callee.definition.syntax.sig.generics.params.iter();
        for parameter in parameters.filter(|parameter| !matches!(parameter, syn::GenericParam::Lifetime(_))) {
            let given = given.next().filter(|given| !matches!(given, syn::GenericArgument::Type(syn::Type::Infer(_))));
            match (parameter, given) {
                (syn::GenericParam::Const(_), Some(given)) => {
                    let value =
                        syn::parse2(given.to_token_stream()).map_err(|_| unsupported(given, "this is no constant"))?;
                    constants.push(self.eval(self.context.keep(value))?);
                }
                (syn::GenericParam::Const(own), None) => {
                    constants.push(self.length(&own.ident, callee, arguments, span)?)
                }
                (_, Some(syn::GenericArgument::Type(ty))) => types.push(self.named_type(ty)),
                _ => types.push(self.region.exprs.types.fresh(Kind::Float)),
            }
        }
        for &ty in &types {
            mismatch(self.region.exprs.types.require(ty, Kind::Float), &span)?;
            self.share_type(ty);
        }
        Ok((types, constants))
    }

    /// The const parameter `name`, from the argument for a `[_; name]`.
    fn length(
        &mut self,
        name: &syn::Ident,
        callee: Callee<'a>,
        arguments: &[Value<'a>],
        span: Span,
    ) -> Lift<Value<'a>> {
        let has_length = |parameter: &Parameter| matches!(parameter.referent(), syn::Type::Array(array) if *name == spelling(&array.len));
        let position = callee.definition.parameters.iter().position(has_length).ok_or_else(|| {
            Refusal::new(span, format!("cannot tell the value of `{name}`"), "give it in the call, as in `f::<3>(..)`")
        })?;
        let length = match arguments[position].clone().dereferenced() {
            Value::Tuple(parts) => (parts.len() as i64).into(),
            array => self.view(array, Some(1), &span)?.shape[0].clone(),
        };
        Ok(Value::Scalar(self.region.exprs.usize(length)))
    }

    fn check_argument(
        &mut self,
        callee: Callee<'a>,
        parameter: &Parameter,
        argument: &Value<'a>,
        all: &[Value<'a>],
        span: Span,
    ) -> Lift<()> {
        let refusal = |reason: &str| {
            Err(unsupported(&span, format!("the callee's parameter `{}` {reason}", parameter.name))
                .instead("write the callee as a closure in this function"))
        };
        let is_mut = matches!(&parameter.pattern, syn::Pat::Ident(pattern) if pattern.mutability.is_some());
        let is_by_value = !matches!(parameter.ty, syn::Type::Reference(_));
        let may_change = |place: &Place| {
            let is_same = |other: &Value| matches!(other.clone().dereferenced(), Value::Outer(own) if place.name.starts_with(&own.name));
            callee.definition.parameters.iter().zip(all).any(|(own, other)| own.is_mutable() && is_same(other))
        };
        match argument.clone().dereferenced() {
            Value::Closure(_) => refusal("is a closure"),
            Value::Scalar(_) | Value::Tuple(_) => Ok(()),
            Value::Outer(_) if callee.definition.is_scalar(parameter) => Ok(()),
            // The callee would change the caller's array or reference, and not a copy of its own.
            _ if is_mut => refusal("is `mut`"),
            Value::Outer(place) if is_by_value && may_change(&place) => {
                refusal("is a copy of something that the call may change")
            }
            // After a `Deref`, the callee's `s.u` need not be the caller's.
            Value::Outer(place) if callee.definition.is_struct(parameter) => {
                let (home, tokens) = (home_of(callee.id), &place.tokens);
                let method = format_ident!("type_of_{}", parameter.name);
                let is_same = quote!(::foehn::__private::is_passed_as(#home.#method(&#tokens), &#tokens));
                self.require_true(place.derived(&format!("is {:x} {}", callee.id, parameter.name), is_same))
            }
            _ => Ok(()),
        }
    }
}

pub fn unknown_call(function: &syn::Expr) -> Refusal {
    let name = spelling(function).replace(' ', "");
    Refusal::new(function.span(), format!("it calls `{name}`"), WRITE_INLINE)
}

pub fn unknown_method(call: &syn::ExprMethodCall) -> Refusal {
    Refusal::new(call.method.span(), format!("it calls the method `{}`", call.method), WRITE_INLINE)
}
