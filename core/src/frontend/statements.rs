//! Statements, branches and assignments.

use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::explain::Marked;
use crate::ir::Kind;
use crate::syntax::{Place, bare, root_variable, segments};

impl<'a> Lifter<'a> {
    pub(super) fn statement(&mut self, statement: &'a syn::Stmt) -> Lift<Value<'a>> {
        self.at(Marked::Statement(statement), |lifter| match statement {
            syn::Stmt::Local(local) => lifter.local(local).map(|()| Value::UNIT),
            syn::Stmt::Expr(expr, None) => lifter.eval(expr),
            syn::Stmt::Expr(expr, Some(_)) => {
                Ok(if let Value::Never = lifter.eval(expr)? { Value::Never } else { Value::UNIT })
            }
            syn::Stmt::Macro(call) => lifter.macro_call(&call.mac, None),
            syn::Stmt::Item(item) => Err(unsupported(item, "it declares an item")),
        })
    }

    pub(super) fn statements(&mut self, block: &'a syn::Block) -> Lift<Value<'a>> {
        self.scoped(|lifter| {
            let value = block.stmts.iter().try_fold(Value::UNIT, |_, statement| lifter.statement(statement))?;
            lifter.copied(value, block)
        })
    }

    fn local(&mut self, local: &'a syn::Local) -> Lift<()> {
        let value = match &local.init {
            Some(syn::LocalInit { diverge: Some(_), .. }) => {
                return Err(unsupported(local, "it has a `let` with an `else`").instead("use `if let`"));
            }
            Some(init) => self.initial_value(&local.pat, &init.expr)?,
            None => {
                let ty = self.region.exprs.types.fresh(Kind::Scalar);
                Value::Scalar(self.region.exprs.zero(ty))
            }
        };
        self.bind(&local.pat, value)
    }

    fn initial_value(&mut self, pattern: &'a syn::Pat, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        match (pattern, bare(expr)) {
            (syn::Pat::Type(typed), _) => self.expect(expr, &typed.ty),
            (syn::Pat::Slice(slice), syn::Expr::Call(call))
                if segments(&call.func) == ["array", "from_fn"] && call.args.len() == 1 =>
            {
                return self.array_from_fn(call, Some(slice.elems.len()));
            }
            _ => {}
        }
        match self.eval(expr)? {
            Value::Array(_) if Place::of(expr).is_some() => {
                Err(unsupported(expr, "it moves an array").instead("borrow it with `&`"))
            }
            Value::Array(array)
                if self.is_top_level() && self.links.constructors.iter().all(|own| own.array != array) =>
            {
                self.names.initialisers.push((array, bare(expr)));
                Ok(Value::Array(array))
            }
            value if self.has_changing_field(&value) => {
                Err(unsupported(expr, "it may copy a struct whose fields change")
                    .instead("copy the fields that you need"))
            }
            value => Ok(value),
        }
    }

    fn is_top_level(&self) -> bool {
        self.depth == 0
    }

    pub(super) fn has_changing_field(&self, value: &Value) -> bool {
        match value {
            Value::Outer(place) => self
                .context
                .assigned
                .iter()
                .any(|name| name.strip_prefix(&place.name).is_some_and(|rest| rest.starts_with('.'))),
            Value::Tuple(parts) => parts.iter().any(|part| self.has_changing_field(part)),
            _ => false,
        }
    }

    pub(super) fn branch(&mut self, branch: &'a syn::ExprIf) -> Lift<Value<'a>> {
        let (condition, then) = self.scoped(|lifter| {
            let condition = lifter.eval_as(&branch.cond, Kind::Exactly("bool"))?;
            Ok((condition, lifter.guarded(condition, |lifter| lifter.statements(&branch.then_branch))?))
        })?;
        let otherwise = match &branch.else_branch {
            None => Value::UNIT,
            Some((_, otherwise)) => {
                let opposite = self.region.exprs.not(condition);
                self.guarded(opposite, |lifter| lifter.eval_copy(otherwise))?
            }
        };
        self.choose_value(condition, then, otherwise, &branch.if_token)
    }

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
                self.update(vec![array, value], target, |_, elements| Ok(elements[1].clone())).map(drop)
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

    /// What a destination holds now.
    pub(super) fn contents(&mut self, destination: &Destination<'a>, target: &syn::Expr) -> Lift<Value<'a>> {
        match destination {
            Destination::Other(value) => Ok(value.clone()),
            Destination::Variable(variable, path) => {
                path.iter().try_fold(self.read(*variable), |value, &number| part(value, number, target))
            }
        }
    }
}

pub enum Destination<'a> {
    /// With the way through its tuples.
    Variable(usize, Vec<usize>),
    Other(Value<'a>),
}

pub fn part<'a>(value: Value<'a>, number: usize, syntax: &syn::Expr) -> Lift<Value<'a>> {
    match value.dereferenced() {
        Value::Tuple(mut parts) if number < parts.len() => Ok(parts.swap_remove(number)),
        _ => Err(unsupported(syntax, "this part of a value is not known")),
    }
}
