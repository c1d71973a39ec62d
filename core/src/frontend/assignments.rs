//! Assignments to variables, elements and arrays. A variable that a loop assigns moves into cells.

use proc_macro2::Ident;
use syn::spanned::Spanned;

use super::exits::Construct;
use super::scope::Variable;
use super::value::{Value, part};
use super::{Lift, Lifter, unsupported};
use crate::ir::{Expr, Refusal};
use crate::syntax::{Place, bare, name_of, root_variable};

pub enum Destination<'a> {
    /// With the way through its tuples.
    Variable(usize, Vec<usize>),
    Other(Value<'a>),
}

impl<'a> Lifter<'a> {
    pub(super) fn assign(&mut self, target: &'a syn::Expr, value: Value<'a>) -> Lift<()> {
        match (bare(target), value) {
            (syn::Expr::Infer(_), _) => Ok(()),
            (syn::Expr::Tuple(targets), Value::Tuple(parts)) if targets.elems.len() == parts.len() => {
                targets.elems.iter().zip(parts).try_for_each(|(target, part)| self.assign(target, part))
            }
            (_, Value::Tuple(parts)) if self.is_outer_tuple(target)? => {
                let tuple = Place::of(target).expect("it is a place");
                parts.into_iter().enumerate().try_for_each(|(number, part)| {
                    let variable = self.outer_variable(tuple.clone().field(&number.into()))?;
                    self.assign_variable(variable, &[], part, target)
                })
            }
            (_, value) => {
                let destination = self.destination(target)?;
                self.write(destination, value, target)
            }
        }
    }

    fn is_outer_tuple(&self, target: &syn::Expr) -> Lift<bool> {
        let Some(root) = root_variable(target) else { return Ok(false) };
        let has_fields = |place: Place| self.context.assigned.contains(&format!("{}.0", place.name));
        Ok(self.names.find(root)?.is_none()
            && self.context.callers.is_empty()
            && Place::of(target).is_some_and(has_fields))
    }

    pub(super) fn write(&mut self, destination: Destination<'a>, value: Value<'a>, target: &syn::Expr) -> Lift<()> {
        match destination {
            Destination::Variable(variable, path) => self.assign_variable(variable, &path, value, target),
            // The old array is dropped, so its memory may as well take the new values.
            Destination::Other(array) if self.is_array(&array) && matches!(value, Value::Array(_)) => {
                let new = self.view(value.clone(), None, target)?;
                let old = self.view(array.clone(), Some(new.shape.len()), target)?;
                self.require_shape(&old.shape, &new.shape);
                self.copy_into(array, value, target).map(drop)
            }
            Destination::Other(element) => self.store_element(element, value, target),
        }
    }

    pub(super) fn destination(&mut self, target: &'a syn::Expr) -> Lift<Destination<'a>> {
        let local = self.local_root(target)?;
        if let (Some(variable), syn::Expr::Path(_)) = (local, bare(target))
            && matches!(self.names.variables[variable].value, Value::Outer(_))
        {
            return Err(unsupported(target, "this variable is not `mut`"));
        }
        if let Some((variable, path)) = self.part_of_variable(target)? {
            return Ok(Destination::Variable(variable, path));
        }
        match self.eval(target)? {
            Value::Outer(place) if local.is_none() && !self.is_array(&Value::Outer(place.clone())) => {
                Ok(Destination::Variable(self.outer_variable(place)?, Vec::new()))
            }
            other => Ok(Destination::Other(other)),
        }
    }

    fn local_root(&self, target: &syn::Expr) -> Lift<Option<usize>> {
        Ok(root_variable(target).map(|name| self.names.find(name)).transpose()?.flatten())
    }

    /// The region's own variable that holds the scalars of `target`, and the way to them.
    pub(super) fn part_of_variable(&mut self, target: &'a syn::Expr) -> Lift<Option<(usize, Vec<usize>)>> {
        let Some(variable) = self.local_root(target)? else { return Ok(None) };
        Ok(self.path_in(variable, target)?.map(|path| (variable, path)))
    }

    /// The way to `target` through the tuples of a variable that holds scalars.
    fn path_in(&mut self, variable: usize, target: &'a syn::Expr) -> Lift<Option<Vec<usize>>> {
        let own = &self.names.variables[variable];
        let (inner, number) = match (bare(target), &own.value) {
            (syn::Expr::Path(_), Value::Scalar(_) | Value::Element(..) | Value::Tuple(_)) => {
                return Ok(Some(Vec::new()));
            }
            (syn::Expr::Field(field), Value::Tuple(_)) => {
                let Some(path) = self.path_in(variable, &field.base)? else { return Ok(None) };
                let holder = self.contents(&Destination::Variable(variable, path.clone()), target)?;
                return Ok(holder.position(&field.member).map(|position| [path, vec![position]].concat()));
            }
            (syn::Expr::Index(index), Value::Tuple(_)) => (&index.expr, self.constant_index(&index.index)?),
            _ => return Ok(None),
        };
        Ok(self.path_in(variable, inner)?.map(|path| [path, vec![number]].concat()))
    }

    pub(super) fn store_element(&mut self, element: Value<'a>, value: Value<'a>, syntax: &impl Spanned) -> Lift<()> {
        let Value::Element(array, subscripts) = element else {
            return Err(through_reference(syntax));
        };
        let value = self.scalar(value, syntax)?;
        self.store(array, &subscripts, value, syntax)
    }

    /// What a destination holds now.
    pub(super) fn contents(&mut self, destination: &Destination<'a>, target: &syn::Expr) -> Lift<Value<'a>> {
        match destination {
            Destination::Other(value) => Ok(value.clone()),
            Destination::Variable(variable, path) => {
                path.iter().try_fold(self.read(*variable), |value, &number| part(value, number, target))
            }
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
                return Err(through_reference(syntax));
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
            (old, new) => self.merge(old, new, syntax, &|lifter, old, new| lifter.region.exprs.select(guard, new, old)),
        }
    }

    /// Moves a variable's scalars into cells, ahead of a loop that assigns it.
    pub(super) fn spill(&mut self, variable: usize, syntax: &impl Spanned) -> Lift<()> {
        let name = self.names.outer.iter().find(|(_, own)| *own == variable).map(|(place, _)| place.name.clone());
        let Variable { name: own, value, .. } = &self.names.variables[variable];
        let (name, value) = (name.unwrap_or_else(|| name_of(own)), value.clone());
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

fn through_reference(syntax: &impl Spanned) -> Refusal {
    unsupported(syntax, "it assigns through a reference").instead("assign the variable or element itself")
}

fn in_cells(value: &Value) -> bool {
    match value {
        Value::Tuple(parts) => parts.iter().all(in_cells),
        other => matches!(other, Value::Element(..) | Value::Fields(_)),
    }
}
