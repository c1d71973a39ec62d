//! Variables: binding, reading and assigning them. They are told apart by number, never by name.

use std::rc::Rc;

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::exits::Construct;
use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{ArrayId, Expr, Kind, Refusal, Ty};
use crate::syntax::{Place, hygiene, spelling};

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
    guard: Expr,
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
        let text = name.unraw().to_string();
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

    fn declare(&mut self, name: Ident, mutable: bool, value: Value<'a>, guard: Expr) -> usize {
        self.names.variables.push(Variable { name, mutable, value, statement: self.statement, is_read: false, guard });
        self.names.variables.len() - 1
    }

    /// A variable that no name leads to.
    pub(super) fn hidden_variable(&mut self, name: Ident, value: Value<'a>) -> usize {
        let guard = self.guard();
        self.declare(name, true, value, guard)
    }

    pub(super) fn bind_name(&mut self, pattern: &syn::PatIdent, value: Value<'a>) -> Lift<()> {
        let name = pattern.ident.unraw().to_string();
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
                    _ => {
                        return Err(unsupported(pattern, "it has a pattern that foehn does not know")
                            .instead("bind a name, and index that or read its fields"));
                    }
                };
                self.bind(&field.pat, part)
            }),
            _ => Err(unsupported(pattern, "it has a pattern that foehn does not know")
                .instead("bind a name, and index that or read its fields")),
        }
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
                let mut types = Vec::new();
                self.scalar_types(value.clone(), &mut types);
                self.names.shared_types.extend(types.into_iter().map(|ty| (ty, self.statement)));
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

    /// The variable that stands for a scalar from outside, which is about to be assigned.
    pub(super) fn outer_variable(&mut self, place: Place) -> Lift<usize> {
        if !self.context.assigned.contains(&place.name) {
            return Err(unsupported(&place.span, format!("a macro assigns `{}`", place.name)));
        }
        if self.context.deferred.contains(place.root()) {
            let reason = format!("it assigns `{}`, which is declared without a value", place.name);
            return Err(Refusal::new(place.span, reason, "give it an initial value"));
        }
        Ok(self.names.assigned_outer(&place).unwrap_or_else(|| {
            let (value, always) = (Value::Scalar(self.input(place.clone())), self.region.exprs.bool(true));
            let variable = self.declare(Ident::new("outer", place.span), true, value, always);
            self.names.outer.push((place, variable));
            variable
        }))
    }

    /// Assigns the part of a variable that `path` leads to through its tuples.
    pub(super) fn assign_variable(
        &mut self,
        variable: usize,
        path: &[usize],
        new: Value<'a>,
        syntax: &impl Spanned,
    ) -> Lift<()> {
        if variable < self.names.first_own
            || self.names.first_own > 0 && self.names.outer.iter().any(|&(_, own)| own == variable)
        {
            return Err(unsupported(syntax, "a closure assigns a variable that it captures")
                .instead("return the value, and assign it outside the closure"));
        }
        let mut value = self.names.variables[variable].value.clone();
        let mut part = &mut value;
        for &number in path {
            let Value::Tuple(parts) = part else {
                return Err(unsupported(syntax, "it assigns through a reference")
                    .instead("assign the variable or element itself"));
            };
            part = parts.get_mut(number).ok_or_else(|| unsupported(syntax, "this index is out of range"))?;
        }
        self.refuse_stale(variable, part, syntax)?;
        let guard = self.guard();
        let guard = if guard == self.names.variables[variable].guard { self.region.exprs.bool(true) } else { guard };
        *part = self.overwrite(part.clone(), new, guard, syntax)?;
        let old = std::mem::replace(&mut self.names.variables[variable].value, value);
        self.names.assignments.extend((!in_cells(&old)).then_some((variable, old)));
        Ok(())
    }

    /// A variable from before the loop must be in cells by now. It is not if the loop's assignments were hidden from view.
    fn refuse_stale(&self, variable: usize, value: &Value, syntax: &impl Spanned) -> Lift<()> {
        let is_outer = self.names.outer.iter().any(|&(_, own)| own == variable);
        let crosses_loop =
            if is_outer { self.block.is_within(Construct::Nest) } else { variable < self.names.first_in_loop };
        let reason = "it assigns a variable from within a macro, or under a name that means two things";
        if !crosses_loop || in_cells(value) {
            Ok(())
        } else {
            Err(Refusal::new(syntax.span(), reason, "rename the variable, or write a `for` loop"))
        }
    }

    fn overwrite(&mut self, old: Value<'a>, new: Value<'a>, guard: Expr, syntax: &impl Spanned) -> Lift<Value<'a>> {
        match (old, new) {
            (Value::Tuple(old), Value::Tuple(new)) if old.len() == new.len() => old
                .into_iter()
                .zip(new)
                .map(|(old, new)| self.overwrite(old, new, guard, syntax))
                .collect::<Lift<_>>()
                .map(Value::Tuple),
            (Value::Element(cell, _), new) => {
                let new = self.scalar(new, syntax)?;
                self.store(cell, &[], new, syntax).map(|()| Value::Element(cell, Vec::new()))
            }
            (old, new) => self.zip(old, new, syntax, &|lifter, old, new| lifter.region.exprs.select(guard, new, old)),
        }
    }

    /// Moves a variable's scalars into cells, ahead of a loop that assigns it.
    pub(super) fn spill(&mut self, variable: usize, syntax: &impl Spanned) -> Lift<()> {
        let name = self.names.outer.iter().find(|(_, own)| *own == variable).map(|(place, _)| place.name.clone());
        let Variable { name: own, value, .. } = &self.names.variables[variable];
        let (name, value) = (name.unwrap_or_else(|| own.to_string()), value.clone());
        let spilt = self.spilt(&name, value.clone(), syntax)?;
        if in_cells(&spilt) {
            self.refuse_stale(variable, &value, syntax)?;
        }
        self.names.variables[variable].value = spilt;
        Ok(())
    }

    fn spilt(&mut self, name: &str, value: Value<'a>, syntax: &impl Spanned) -> Lift<Value<'a>> {
        match value {
            Value::Tuple(parts) => {
                parts.into_iter().map(|part| self.spilt(name, part, syntax)).collect::<Lift<_>>().map(Value::Tuple)
            }
            Value::Scalar(_) => {
                let value = self.scalar(value, syntax)?;
                Ok(Value::Element(self.cell(name, value), Vec::new()))
            }
            other => Ok(other),
        }
    }
}

fn in_cells(value: &Value) -> bool {
    match value {
        Value::Tuple(parts) => parts.iter().all(in_cells),
        other => matches!(other, Value::Element(..) | Value::Fields(_)),
    }
}
