//! Statements and branches.

use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::explain::Marked;
use crate::ir::Kind;
use crate::syntax::{Place, bare, segments};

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
            (syn::Pat::Type(typed), _) => self.expect_type(expr, &typed.ty),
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
            Value::Array(array) if self.depth == 0 && self.links.constructors.iter().all(|own| own.array != array) => {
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
        self.select(condition, then, otherwise, &branch.if_token)
    }
}
