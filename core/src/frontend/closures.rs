//! Closures, which are inlined where they are called.

use std::cell::RefCell;
use std::rc::Rc;

use syn::spanned::Spanned;

use super::scope::Scope;
use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::explain::Marked;
use crate::ir::{Expr, Kind, Refusal, Ty};
use crate::syntax::{Mentions, hygiene, name_of};

pub struct Closure<'a> {
    pub syntax: &'a syn::ExprClosure,
    /// `None` if it was made before the region.
    scope: Option<Scope>,
    pub statement: usize,
    /// The types of the scalars among its arguments and result, which are the same in every call.
    pub types: RefCell<Option<Vec<Ty>>>,
}

impl<'a> Lifter<'a> {
    pub(super) fn closure(&mut self, syntax: &'a syn::ExprClosure) -> Lift<Value<'a>> {
        if syntax.capture.is_some() {
            let names = Mentions::in_expr(&syntax.body).names;
            let changes = |place: &String| names.contains(place.split('.').next().unwrap_or_default());
            if self.context.assigned.iter().any(changes) || names.iter().any(|name| self.is_own_array(name)) {
                return Err(Refusal::new(
                    syntax.capture.span(),
                    "a `move` closure takes a variable that changes",
                    "remove the `move`",
                ));
            }
        }
        Ok(self.new_closure(syntax, Some(self.names.scope.clone())))
    }

    fn is_own_array(&self, name: &str) -> bool {
        self.names
            .scope
            .iter()
            .any(|(own, variable)| own == name && matches!(self.names.variables[variable].value, Value::Array(_)))
    }

    pub(super) fn outer_closure(&mut self, name: &syn::Ident) -> Option<Value<'a>> {
        let closure = self.context.closures.iter().rfind(|closure| name_of(&closure.name) == name_of(name))?;
        (hygiene(&closure.name) == hygiene(name)).then(|| self.new_closure(&closure.syntax, None))
    }

    fn new_closure(&mut self, syntax: &'a syn::ExprClosure, scope: Option<Scope>) -> Value<'a> {
        let closure = Rc::new(Closure { syntax, scope, statement: self.statement, types: RefCell::new(None) });
        self.names.closures.push(closure.clone());
        Value::Closure(closure)
    }

    pub(super) fn inline(&mut self, closure: &Closure<'a>, arguments: Vec<Value<'a>>) -> Lift<Value<'a>> {
        let syntax = closure.syntax;

        let first_own = std::mem::replace(&mut self.names.first_own, self.names.variables.len());
        let in_outer_closure = self.names.in_outer_closure;
        self.names.in_outer_closure |= closure.scope.is_none();
        let result = self.scoped(|lifter| {
            lifter.names.scope = closure.scope.clone().unwrap_or_default();
            lifter.bind_arguments(syntax, arguments.clone())?;
            if let syn::ReturnType::Type(_, ty) = &syntax.output {
                lifter.expect_type(&syntax.body, ty);
            }
            let body = |lifter: &mut Self| lifter.at(Marked::Closure(syntax), |lifter| lifter.eval_copy(&syntax.body));
            let result = lifter.function_body(syntax, body)?;
            if let syn::ReturnType::Type(_, ty) = &syntax.output { lifter.annotate(result, ty) } else { Ok(result) }
        })?;
        (self.names.first_own, self.names.in_outer_closure) = (first_own, in_outer_closure);

        let types = self.scalar_types(Value::Tuple([arguments, vec![result.clone()]].concat()));
        if closure.scope.is_none() {
            types.iter().for_each(|&ty| self.share_type(ty));
        }
        let earlier = closure.types.borrow_mut().get_or_insert_with(|| types.clone()).clone();
        let same = earlier.len() == types.len()
            && earlier.into_iter().zip(types).all(|(a, b)| self.region.exprs.types.unify(a, b).is_ok());
        if same { Ok(result) } else { Err(unsupported(syntax, "this closure's arguments are not primitive numbers")) }
    }

    pub(super) fn bind_arguments(&mut self, closure: &'a syn::ExprClosure, arguments: Vec<Value<'a>>) -> Lift<()> {
        if closure.inputs.len() != arguments.len() || closure.asyncness.is_some() {
            return Err(unsupported(closure, "this closure does not fit its call"));
        }
        closure.inputs.iter().zip(arguments).try_for_each(|(pattern, argument)| self.bind(pattern, argument))
    }

    /// Calls a closure, or a function such as `f64::abs`, that was passed as a value.
    pub(super) fn call_value(
        &mut self,
        function: &Value<'a>,
        arguments: Vec<Value<'a>>,
        syntax: &impl Spanned,
    ) -> Lift<Value<'a>> {
        let unknown = || Refusal::new(syntax.span(), "it is passed a function by name", "pass a closure that calls it");
        match function.clone().dereferenced() {
            Value::Closure(closure) => {
                let arguments =
                    arguments.into_iter().map(|argument| self.copied(argument, syntax)).collect::<Lift<_>>()?;
                self.inline(&closure, arguments)
            }
            Value::Outer(place) => {
                let (owner, name) = place
                    .name
                    .split_once("::")
                    .filter(|(_, name)| name.chars().all(|c| c.is_ascii_lowercase() || "_0123456789".contains(c)))
                    .ok_or_else(unknown)?;
                self.scalar_function(owner, &syn::Ident::new(name, place.span), arguments)
                    .ok_or_else(unknown)?
                    .map(Value::Scalar)
            }
            _ => Err(unknown()),
        }
    }

    pub(super) fn call_test(
        &mut self,
        test: &Value<'a>,
        arguments: Vec<Value<'a>>,
        syntax: &impl Spanned,
    ) -> Lift<Expr> {
        let answer = self.call_value(test, arguments, syntax)?;
        self.scalar(answer, syntax).and_then(|answer| self.of_kind(answer, Kind::Exactly("bool"), syntax))
    }
}
