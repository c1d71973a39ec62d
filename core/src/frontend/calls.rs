//! The few functions, methods and macros that foehn knows.

use super::place::bare;
use super::programs::{unknown_call, unknown_method};
use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Kind, Op};

impl<'a> Lifter<'a> {
    pub(super) fn call(&mut self, call: &'a syn::ExprCall, whole: &'a syn::Expr) -> Lift<Value<'a>> {
        let syn::Expr::Path(syn::ExprPath { path, qself: None, .. }) = bare(&call.func) else {
            return self.call_program(call);
        };
        let names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
        let names = Vec::from_iter(
            names.iter().map(String::as_str).skip_while(|&name| matches!(name, "std" | "core" | "ndarray" | "foehn")),
        );
        let function = &path.segments.last().expect("a path has a segment").ident;
        match (&names[..], &Vec::from_iter(&call.args)[..]) {
            (["mem", "swap"], [a, b]) => self.swap(a, b).map(|()| Value::UNIT),
            ([ty, _], _) if ty.starts_with("Array") || ty.starts_with("Field") => {
                self.constructor(call, whole, function)
            }
            (["cmp", "min" | "max"], _) => self.function_of_scalars(call, function, Kind::Integer),
            ([ty, "from"], [value]) if Kind::primitive(ty).is_some() => {
                let value = self.eval_as(value, Kind::Scalar)?;
                self.names.shared_types.push((self.region.exprs.ty(value), self.statement));
                let ty = self.region.exprs.types.fresh(Kind::primitive(ty).expect("tested above"));
                Ok(Value::Scalar(self.apply(Op::Cast, &[value], ty, function.span())))
            }
            ([ty, _], _) if Kind::primitive(ty).is_some() => {
                self.function_of_scalars(call, function, Kind::primitive(ty).expect("tested above"))
            }
            _ => match self.eval(&call.func)?.dereferenced() {
                Value::Closure(closure) => {
                    let arguments = self.arguments(&call.args)?;
                    self.inline(&closure, arguments)
                }
                _ => self.call_program(call),
            },
        }
    }

    pub(super) fn arguments(&mut self, arguments: impl IntoIterator<Item = &'a syn::Expr>) -> Lift<Vec<Value<'a>>> {
        arguments.into_iter().map(|argument| self.eval_copy(argument)).collect()
    }

    /// A method called by its path, as in `f64::max(a, b)`.
    fn function_of_scalars(&mut self, call: &'a syn::ExprCall, name: &syn::Ident, kind: Kind) -> Lift<Value<'a>> {
        let mut arguments = self.arguments(&call.args)?;
        if let Some(first) = arguments.first_mut() {
            let receiver = self.scalar(first.clone(), name)?;
            *first = Value::Scalar(self.of_kind(receiver, kind, name)?);
        }
        self.scalar_method(name, arguments).ok_or_else(|| unknown_call(&call.func))?.map(Value::Scalar)
    }

    pub(super) fn method_call(&mut self, call: &'a syn::ExprMethodCall) -> Lift<Value<'a>> {
        let receiver = self.eval(&call.receiver)?;
        if let Value::Range(range) = receiver {
            return self.range_method(range, call).map(Value::Range);
        }
        if Op::method(&call.method.to_string()).is_none() {
            return match self.array_method(receiver.clone().dereferenced(), call)? {
                Some(value) => Ok(value),
                None => self.call_program_method(receiver, call),
            };
        }
        let operands = [vec![self.copied(receiver, &call.receiver)?], self.arguments(&call.args)?].concat();
        self.scalar_method(&call.method, operands).ok_or_else(|| unknown_method(call))?.map(Value::Scalar)
    }

    pub(super) fn macro_call(&mut self, call: &'a syn::Macro, whole: &'a syn::Expr) -> Lift<Value<'a>> {
        let contents = call.path.is_ident("vec").then(|| {
            let tokens = &call.tokens;
            syn::parse2::<syn::Expr>(quote::quote!([#tokens])).ok()
        });
        match contents.flatten().map(|contents| self.context.keep(contents)) {
            Some(syn::Expr::Repeat(repeat)) => {
                let (value, length) = (self.eval_as(&repeat.expr, Kind::Scalar)?, self.eval(&repeat.len)?);
                let shape = self.shape(length, &repeat.len)?;
                self.create(shape, value, Some(whole), whole).map(Value::Array)
            }
            _ => Err(unknown_macro(call)),
        }
    }
}

pub fn unknown_macro(call: &syn::Macro) -> crate::refusal::Refusal {
    let name = &call.path.segments.last().expect("a path has a segment").ident;
    unsupported(name, format!("it uses the macro `{name}!`"))
}
