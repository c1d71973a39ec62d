//! Variables: declaring and reading them. They are told apart by number, never by name.

use std::rc::Rc;

use proc_macro2::Ident;

use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{ArrayId, Expr, Refusal, Ty};
use crate::syntax::{Place, hygiene, name_of};

#[derive(Default)]
pub struct Names<'a> {
    pub variables: Vec<Variable<'a>>,
    pub scope: Scope,
    /// Each assignment to a variable that is not in cells, with the value that it replaced.
    pub assignments: Vec<(usize, Value<'a>)>,
    /// Scalars from outside that the region assigns, each with the variable that stands for it.
    pub outer: Vec<(Place, usize)>,
    /// Variables below this number are captured by the closure that is being inlined.
    pub first_own: usize,
    pub closures: Vec<Rc<super::closures::Closure<'a>>>,
    /// Those below this number were declared before the innermost loop that is not unrolled.
    pub first_in_loop: usize,
    pub in_outer_closure: bool,
    /// Classes whose type code outside the region may decide, each with the statement that has it.
    pub shared_types: Vec<(Ty, usize)>,
    /// Hints like those of the context, for places that have been given other names.
    pub ranks: rustc_hash::FxHashMap<String, usize>,
    /// Whether some view permutes or reverses its axes.
    pub has_turned_views: bool,
    /// The arrays that the region's own `let`s get from operations and calls, with the expressions that give them.
    pub initialisers: Vec<(ArrayId, *const syn::Expr)>,
    /// Calls of `array::from_fn`, each with the type that its value is declared to have.
    pub expected: Vec<(&'a syn::ExprCall, &'a syn::Type)>,
    pub loops: usize,
    pub read_only: Vec<ArrayId>,
    /// Names in patterns that were taken for constants because of their capitals, but may be new variables.
    pub capitalised: Vec<String>,
}

pub struct Variable<'a> {
    pub name: Ident,
    pub mutable: bool,
    pub value: Value<'a>,
    pub statement: usize,
    pub is_read: bool,
    /// The guard under which it was declared.
    pub guard: Expr,
}

/// A list that shares its tail, so that a closure can keep the scope in which it was made.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<(String, usize, Scope)>>);

impl Scope {
    /// The innermost first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, usize)> {
        std::iter::successors(self.0.as_deref(), |(_, _, outer)| outer.0.as_deref())
            .map(|(name, variable, _)| (&name[..], *variable))
    }
}

impl Drop for Scope {
    /// Unlinks one by one, since a long list would overflow the stack.
    fn drop(&mut self) {
        while let Some((_, _, mut outer)) = self.0.take().and_then(Rc::into_inner) {
            self.0 = outer.0.take();
        }
    }
}

impl Names<'_> {
    /// `None` if the name comes from outside the region.
    pub fn find(&self, name: &Ident) -> Lift<Option<usize>> {
        let text = name_of(name);
        if self.capitalised.contains(&text) {
            let reason = format!("`{name}` in a pattern may be a constant or a new variable");
            let way_out = "give a variable a lower-case name, or a constant a path such as `self::LIMIT`";
            return Err(Refusal::new(name.span(), reason, way_out));
        }
        match self.scope.iter().find(|&(own, _)| own == text) {
            Some((_, variable)) if hygiene(&self.variables[variable].name) != hygiene(name) => Err(Refusal::new(
                name.span(),
                format!("a macro has another variable named `{name}`"),
                "rename one of them",
            )),
            found => Ok(found.map(|(_, variable)| variable)),
        }
    }

    pub fn assigned_outer(&self, place: &Place) -> Option<usize> {
        self.outer.iter().find(|(own, _)| own.is(place)).map(|&(_, variable)| variable)
    }
}

impl<'a> Lifter<'a> {
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Lift<T>) -> Lift<T> {
        let scope = self.names.scope.clone();
        let result = work(self);
        self.names.scope = scope;
        result
    }

    pub(super) fn declare(&mut self, name: Ident, mutable: bool, value: Value<'a>, guard: Expr) -> usize {
        self.names.variables.push(Variable { name, mutable, value, statement: self.statement, is_read: false, guard });
        self.names.variables.len() - 1
    }

    /// A variable that no name leads to.
    pub(super) fn hidden_variable(&mut self, name: Ident, value: Value<'a>) -> usize {
        let guard = self.guard();
        self.declare(name, true, value, guard)
    }

    pub(super) fn bind_name(&mut self, pattern: &syn::PatIdent, value: Value<'a>) -> Lift<()> {
        let name = name_of(&pattern.ident);
        let value = match (self.copied(value, pattern)?, self.context.ranks.get(&name)) {
            (Value::Array(array), _) => {
                self.region.arrays[array].name = name.clone();
                Value::Array(array)
            }
            // If it were a struct or a fixed array, changes would go to the original.
            (value @ Value::Outer(_), rank) if pattern.mutability.is_some() => {
                if rank.is_some() || self.is_array(&value) {
                    return Err(unsupported(pattern, "it binds an array, or a reference to one, to a `mut` variable")
                        .instead("bind it without `mut`"));
                }
                Value::Scalar(self.scalar(value, pattern)?)
            }
            // What is known of the new name holds for a field that it stands for.
            (value, Some(&rank)) => {
                if let Value::Outer(place) = value.clone().dereferenced() {
                    self.names.ranks.entry(place.name).or_insert(rank);
                }
                value
            }
            (value, _) => value,
        };
        let guard = self.guard();
        let variable = self.declare(pattern.ident.clone(), pattern.mutability.is_some(), value, guard);
        self.names.scope = Scope(Some(Rc::new((name, variable, self.names.scope.clone()))));
        Ok(())
    }

    pub(super) fn read(&mut self, variable: usize) -> Value<'a> {
        self.names.variables[variable].is_read = true;
        let value = self.names.variables[variable].value.clone();
        self.under_guard(value)
    }

    fn under_guard(&self, value: Value<'a>) -> Value<'a> {
        match value {
            Value::Scalar(expr) => Value::Scalar(self.given_guard(expr)),
            Value::Tuple(parts) => Value::Tuple(parts.into_iter().map(|part| self.under_guard(part)).collect()),
            other => other,
        }
    }
}
