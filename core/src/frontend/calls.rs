//! The functions, methods and macros that foehn knows.

use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;

use super::programs::{unknown_call, unknown_method};
use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{Expr, Kind, Op, Refusal};
use crate::syntax::{bare, is_real_type, last_name, segments};

impl<'a> Lifter<'a> {
    pub(super) fn call(&mut self, call: &'a syn::ExprCall, whole: &'a syn::Expr) -> Lift<Value<'a>> {
        let (names, syn::Expr::Path(path)) = (segments(&call.func), bare(&call.func)) else {
            return self.call_program(call);
        };
        if self.context.items.contains(&path.path.segments[0].ident.to_string()) {
            return self.call_program(call);
        }
        let function = last_name(&path.path);
        match (&Vec::from_iter(names.iter().map(String::as_str))[..], &Vec::from_iter(&call.args)[..]) {
            (["mem", "swap"], [a, b]) => self.swap(a, b).map(|()| Value::UNIT),
            (["array", "from_fn"], [_]) => self.array_from_fn(call, None),
            (["Zip", start @ ("from" | "indexed")], [first]) => {
                let value = self.eval(first)?;
                let first = if let Value::Iteration(producer) = value {
                    producer
                } else {
                    self.iteration(Value::Reference(value.into()), first)?
                };
                Ok(Value::Iteration(self.zip_from(first, *start == "indexed")))
            }
            ([ty, _], _) if matches!(ty.trim_end_matches(char::is_numeric), "Array" | "Field") => {
                self.constructor(call, whole, function)
            }
            ([ty, "zero" | "one"], []) | ([ty, "of"], [_]) if is_real_type(ty) => {
                self.real_constant(call).map(Value::Scalar)
            }
            ([owner, _], _)
                if *owner == "cmp"
                    || Kind::primitive(owner).is_some()
                    || is_real_type(owner) && Op::method(&names[1]).is_some() =>
            {
                let arguments = self.arguments(&call.args)?;
                self.scalar_function(owner, function, arguments)
                    .ok_or_else(|| unknown_call(&call.func))?
                    .map(Value::Scalar)
            }
            _ => match self.eval(&call.func)?.dereferenced() {
                Value::Closure(closure) => {
                    self.arguments(&call.args).and_then(|arguments| self.inline(&closure, arguments))
                }
                _ => self.call_program(call),
            },
        }
    }

    pub(super) fn arguments(&mut self, arguments: impl IntoIterator<Item = &'a syn::Expr>) -> Lift<Vec<Value<'a>>> {
        arguments.into_iter().map(|argument| self.eval_copy(argument)).collect()
    }

    /// A method called by its path, as in `f64::max(a, b)`. `None` if there is no such function.
    pub(super) fn scalar_function(
        &mut self,
        owner: &str,
        name: &syn::Ident,
        mut arguments: Vec<Value<'a>>,
    ) -> Option<Lift<Expr>> {
        let kind = match owner {
            "cmp" if name == "min" || name == "max" => Kind::Integer,
            _ => Kind::primitive(owner).or(is_real_type(owner).then_some(Kind::Number))?,
        };
        let first = self.scalar(arguments.first()?.clone(), name);
        if name == "from" && arguments.len() == 1 && matches!(kind, Kind::Exactly(_)) {
            let ty = self.region.exprs.types.fresh(kind);
            return Some(first.map(|value| {
                self.share_type(self.region.exprs.ty(value));
                self.apply(Op::Cast, &[value], ty, name.span())
            }));
        }
        match first.and_then(|first| self.of_kind(first, kind, name)) {
            Ok(first) => {
                if kind == Kind::Number {
                    self.share_type(self.region.exprs.ty(first));
                }
                arguments[0] = Value::Scalar(first);
            }
            Err(refusal) => return Some(Err(refusal)),
        }
        self.scalar_method(name, arguments)
    }

    /// `T::zero()`, `T::one()`, `T::of(x)`, or the `T::from(x)` of `T::from(x).unwrap()`.
    fn real_constant(&mut self, call: &'a syn::ExprCall) -> Lift<Expr> {
        let syn::Expr::Path(path) = bare(&call.func) else { unreachable!("it has segments") };
        let (owner, function) = (&path.path.segments[0].ident, &path.path.segments[1].ident);
        let ty = self.named_type(&syn::parse_quote!(#owner));
        mismatch(self.region.exprs.types.require(ty, Kind::Float), owner)?;
        let value = match call.args.first() {
            Some(value) => self.eval_as(value, if function == "from" { Kind::Number } else { Kind::Exactly("f64") })?,
            None if function == "one" => self.region.exprs.usize(1.into()),
            None => return Ok(self.region.exprs.zero(ty)),
        };
        Ok(self.region.exprs.apply(Op::Cast, &[value], ty))
    }

    pub(super) fn method_call(&mut self, call: &'a syn::ExprMethodCall) -> Lift<Value<'a>> {
        if let (true, syn::Expr::Call(conversion)) = (call.method == "unwrap", bare(&call.receiver))
            && let [ty, function] = &segments(&conversion.func)[..]
            && (is_real_type(ty) && (function == "from" || function == "from_f64") && conversion.args.len() == 1)
        {
            return self.real_constant(conversion).map(Value::Scalar);
        }
        if self.context.items.contains(&call.method.to_string()) {
            return Err(unknown_method(call));
        }
        if call.method == "swap"
            && let Some(done) = self.swap_entries(call)?
        {
            return Ok(done);
        }
        let receiver = self.eval(&call.receiver)?;
        if let Some(sum) = self.sum_method(&receiver, call)? {
            return Ok(sum);
        }
        let known = match (receiver.clone().dereferenced(), Op::method(&call.method.to_string())) {
            (Value::Ragged(_) | Value::Iteration(_), _) if matches!(receiver, Value::Reference(_)) => {
                return Err(super::iteration::used_in_part(&call.receiver));
            }
            (value, _) if value.is_struct() => None,
            (Value::Ragged(range), _) if call.method == "rev" || call.method == "step_by" => {
                Some(Value::Ragged(self.ragged_method(range, call)?))
            }
            (value @ (Value::Ragged(_) | Value::Iteration(_)), _) => {
                let iteration = self.iteration(value, &call.receiver)?;
                match self.adapt(iteration.clone(), call)? {
                    Some(adapted) => Some(Value::Iteration(adapted)),
                    None => self.consume(iteration, call)?,
                }
            }
            (Value::Outer(place), None) if call.method == "is_some" || call.method == "is_none" => {
                Some(Value::Scalar(self.is_present(&place, &call.method)?))
            }
            (value, None) => self.array_method(value, call)?,
            (value, Some(_)) => {
                let is_array = self.is_array(&value);
                let operands = [
                    vec![if is_array { value } else { self.copied(value, &call.receiver)? }],
                    self.arguments(&call.args)?,
                ]
                .concat();
                let apply = move |lifter: &mut Self, operands| {
                    lifter.scalar_method(&call.method, operands).ok_or_else(|| unknown_method(call))?.map(Value::Scalar)
                };
                // ndarray's `clamp` does not panic as the floats' own does.
                match is_array {
                    true if call.method == "clamp" => None,
                    true => Some(self.elementwise(operands, &call.method, apply)?),
                    false => Some(apply(self, operands)?),
                }
            }
        };
        known.map_or_else(|| self.call_program_method(receiver, call), Ok)
    }

    /// `whole` is `None` for a macro that is a statement.
    pub(super) fn macro_call(&mut self, call: &'a syn::Macro, whole: Option<&'a syn::Expr>) -> Lift<Value<'a>> {
        let (context, tokens) = (self.context, &call.tokens);
        let name = last_name(&call.path).to_string();
        let arguments = || {
            Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated
                .parse2(tokens.clone())
                .map_err(|_| unknown_macro(call))
        };
        match name.trim_start_matches("debug_").trim_start_matches("par_") {
            _ if context.items.contains(&name) => Err(unknown_macro(call)),
            "azip" => self.azip(call),
            "vec" => match (syn::parse2(quote::quote!([#tokens])).map(|contents| context.keep(contents)), whole) {
                (Ok(syn::Expr::Repeat(repeat)), Some(whole)) => {
                    let (value, length) = (self.eval_as(&repeat.expr, Kind::Scalar)?, self.eval(&repeat.len)?);
                    let shape = self.shape(length, &repeat.len)?;
                    self.create(shape, value, Some(whole), whole).map(Value::Array)
                }
                _ => Err(unknown_macro(call)),
            },
            "matches" => {
                let parse = |input: syn::parse::ParseStream| {
                    let (value, _, rest) = (
                        input.parse::<syn::Expr>()?,
                        input.parse::<syn::Token![,]>()?,
                        input.parse::<proc_macro2::TokenStream>()?,
                    );
                    syn::parse2(quote::quote!(match #value { #rest => true, _ => false }))
                };
                self.eval(context.keep(parse.parse2(tokens.clone()).map_err(|_| unknown_macro(call))?))
            }
            kind @ ("assert" | "assert_eq" | "assert_ne") => {
                let arguments = Vec::from_iter(arguments()?.into_iter().map(|argument| context.keep(argument)));
                let claim = match (kind, &arguments[..]) {
                    ("assert", [claim, ..]) => self.eval_as(claim, Kind::Exactly("bool"))?,
                    ("assert_eq", [a, b, ..]) => self.equal(a, b)?,
                    ("assert_ne", [a, b, ..]) => self.equal(a, b).map(|equal| self.region.exprs.not(equal))?,
                    _ => return Err(unknown_macro(call)),
                };
                self.assert(claim, call).map(|()| Value::UNIT)
            }
            _ => Err(unknown_macro(call)),
        }
    }

    /// A failure is left to the code as written, so it has to be known before the region runs.
    fn assert(&mut self, claim: Expr, call: &syn::Macro) -> Lift<()> {
        if !self.region.exprs.is_invariant(claim) {
            let span = call.path.span();
            return Err(Refusal::new(
                span,
                "it asserts something of its data or indices",
                "gather that in a flag, and assert after the loop",
            ));
        }
        self.require(claim);
        Ok(())
    }
}

pub fn unknown_macro(call: &syn::Macro) -> Refusal {
    let name = last_name(&call.path);
    unsupported(name, format!("it uses the macro `{name}!`"))
}
