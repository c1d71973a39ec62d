//! Closures, which are inlined where they are called.

use std::cell::RefCell;
use std::rc::Rc;

use syn::spanned::Spanned;

use super::place::hygiene;
use super::scope::Scope;
use super::value::Value;
use super::{Lift, Lifter, Mentions, unsupported};
use crate::ir::Ty;
use crate::refusal::Refusal;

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
        let closure = self.context.closures.iter().rfind(|closure| closure.name == *name)?;
        (hygiene(&closure.name) == hygiene(name)).then(|| self.new_closure(&closure.syntax, None))
    }

    fn new_closure(&mut self, syntax: &'a syn::ExprClosure, scope: Option<Scope>) -> Value<'a> {
        let closure = Rc::new(Closure { syntax, scope, statement: self.statement, types: RefCell::new(None) });
        self.names.closures.push(closure.clone());
        Value::Closure(closure)
    }

    pub(super) fn inline(&mut self, closure: &Closure<'a>, arguments: Vec<Value<'a>>) -> Lift<Value<'a>> {
        let syntax = closure.syntax;
        if syntax.inputs.len() != arguments.len() || syntax.asyncness.is_some() {
            return Err(unsupported(syntax, "this closure does not fit its call"));
        }
        let first_own = std::mem::replace(&mut self.names.first_own, self.names.variables.len());
        let in_outer_closure = self.names.in_outer_closure;
        self.names.in_outer_closure |= closure.scope.is_none();
        let result = self.scoped(|lifter| {
            lifter.names.scope = closure.scope.clone().unwrap_or_default();
            syntax
                .inputs
                .iter()
                .zip(arguments.clone())
                .try_for_each(|(pattern, argument)| lifter.bind(pattern, argument))?;
            let result = lifter.eval_copy(&syntax.body)?;
            if let syn::ReturnType::Type(_, ty) = &syntax.output { lifter.annotate(result, ty) } else { Ok(result) }
        })?;
        (self.names.first_own, self.names.in_outer_closure) = (first_own, in_outer_closure);

        let mut types = Vec::new();
        arguments.into_iter().chain([result.clone()]).for_each(|value| self.scalar_types(value, &mut types));
        if closure.scope.is_none() {
            self.names.shared_types.extend(types.iter().map(|&ty| (ty, self.statement)));
        }
        let earlier = closure.types.borrow_mut().get_or_insert_with(|| types.clone()).clone();
        let same = earlier.len() == types.len()
            && earlier.into_iter().zip(types).all(|(a, b)| self.region.exprs.types.unify(a, b).is_ok());
        if same { Ok(result) } else { Err(unsupported(syntax, "this closure's arguments are not primitive numbers")) }
    }

    fn scalar_types(&mut self, value: Value<'a>, types: &mut Vec<Ty>) {
        match value {
            Value::Tuple(parts) => parts.into_iter().for_each(|part| self.scalar_types(part, types)),
            Value::Reference(inner) if !matches!(*inner, Value::Outer(_)) => self.scalar_types(*inner, types),
            Value::Outer(ref place) if self.context.ranks.contains_key(&place.name) => {}
            other => types.extend(
                self.scalar(other, &proc_macro2::Span::call_site()).ok().map(|expr| self.region.exprs.ty(expr)),
            ),
        }
    }
}
