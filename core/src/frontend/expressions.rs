//! Evaluates an expression, by its kind.

use super::place::bare;
use super::statements::part;
use super::value::Value;
use super::{DEEPEST, LONGEST, Lift, Lifter, Place, unsupported};
use crate::ir::{Expr, Kind};
use crate::refusal::Refusal;

/// Fixed arrays up to this length are taken apart into scalars.
const LONGEST_FIXED_ARRAY: usize = 64;

impl<'a> Lifter<'a> {
    pub(super) fn eval(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        (self.depth, self.visited) = (self.depth + 1, self.visited + 1);
        if self.depth > DEEPEST || self.visited > LONGEST {
            let reason =
                format!("it nests over {DEEPEST} expressions, or has over {LONGEST} once closures are inlined");
            return Err(Refusal::new(
                syn::spanned::Spanned::span(expr),
                reason,
                "store intermediate results in variables or arrays",
            ));
        }
        let value = self.eval_by_kind(bare(expr));
        self.depth -= 1;
        value
    }

    pub(super) fn eval_copy(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        let value = self.eval(expr)?;
        self.copied(value, expr)
    }

    pub(super) fn eval_as(&mut self, expr: &'a syn::Expr, kind: Kind) -> Lift<Expr> {
        let value = self.eval(expr)?;
        let scalar = self.scalar(value, expr)?;
        self.of_kind(scalar, kind, expr)
    }

    fn eval_by_kind(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        use syn::Expr as E;
        match expr {
            E::Lit(literal) => self.literal(&literal.lit, false).map(Value::Scalar),
            E::Path(path) => self.path(path),
            E::Field(field) => self.field(field, expr),
            E::Index(index) => self.index(index, expr),
            E::Reference(reference) => Ok(Value::Reference(self.eval(&reference.expr)?.into())),
            E::Unary(unary) => self.unary(unary),
            E::Binary(binary) => self.binary(binary),
            E::Cast(cast) => self.cast(cast).map(Value::Scalar),
            E::Tuple(tuple) => {
                tuple.elems.iter().map(|part| self.eval_copy(part)).collect::<Lift<_>>().map(Value::Tuple)
            }
            E::Array(array) => self.fixed_array(array),
            E::Repeat(repeat) => {
                Ok(Value::Tuple(vec![self.eval_copy(&repeat.expr)?; self.constant_index(&repeat.len)?]))
            }
            E::Range(range) => self.range(range).map(Value::Range),
            E::Block(block) if block.label.is_none() => self.statements(&block.block),
            E::If(branch) => self.branch(branch),
            E::Assign(assign) => {
                self.eval_copy(&assign.right).and_then(|value| self.assign(&assign.left, value)).map(|()| Value::UNIT)
            }
            E::ForLoop(for_loop) => self.for_loop(for_loop).map(|()| Value::UNIT),
            E::Continue(exit) => self.exit(exit.label.as_ref(), false, expr),
            E::Break(exit) if exit.expr.is_none() => self.exit(exit.label.as_ref(), true, expr),
            E::Closure(closure) => self.closure(closure),
            E::Call(call) => self.call(call, expr),
            E::MethodCall(call) => self.method_call(call),
            E::Macro(call) => self.macro_call(&call.mac, expr),
            _ => Err(not_lifted(expr)),
        }
    }

    fn path(&mut self, path: &'a syn::ExprPath) -> Lift<Value<'a>> {
        let Some(name) = path.path.get_ident() else { return Ok(Value::Outer(Place::of_path(path))) };
        Ok(match self.names.find(name)? {
            Some(variable) => self.read(variable),
            None => self.outer_closure(name).unwrap_or_else(|| Value::Outer(Place::of_path(path))),
        })
    }

    fn field(&mut self, field: &'a syn::ExprField, whole: &syn::Expr) -> Lift<Value<'a>> {
        match (self.eval(&field.base)?.dereferenced(), &field.member) {
            (Value::Outer(place), member) => Ok(Value::Outer(place.field(member))),
            (value, syn::Member::Unnamed(number)) => part(value, number.index as usize, whole),
            _ => Err(unsupported(whole, "it reads a field of a local struct or of an element")),
        }
    }

    fn fixed_array(&mut self, array: &'a syn::ExprArray) -> Lift<Value<'a>> {
        let mut parts: Vec<Value> = Vec::new();
        for element in &array.elems {
            let part = self.eval_copy(element)?;
            parts.push(match parts.first() {
                Some(first) => self.zip(first.clone(), part, element, &|_, _, own| own)?,
                None => part,
            });
        }
        Ok(Value::Tuple(parts))
    }

    fn index(&mut self, index: &'a syn::ExprIndex, whole: &syn::Expr) -> Lift<Value<'a>> {
        let base = self.eval(&index.expr)?.dereferenced();
        if let Value::Tuple(_) = base {
            return part(base, self.constant_index(&index.index)?, whole);
        }
        let parts = match self.eval(&index.index)? {
            Value::Tuple(parts) => parts,
            one => vec![one],
        };
        let subscript = |part| {
            self.scalar(part, &index.index).and_then(|expr| self.of_kind(expr, Kind::Exactly("usize"), &index.index))
        };
        let subscripts = parts.into_iter().map(subscript).collect::<Lift<Vec<_>>>()?;
        // An entry of a constant table is a constant itself, and may be a row of further ones.
        if let (Value::Outer(place), &[subscript], false) =
            (&base, &subscripts[..], matches!(bare(&index.index), syn::Expr::Array(_)))
            && let Some(number) = self.region.exprs.constant(subscript).and_then(|number| usize::try_from(number).ok())
            && place.is_constant()
            && self.is_unguarded()
        {
            return Ok(Value::Outer(place.clone().element(number)));
        }
        let view = self.view(base, Some(subscripts.len()), &index.expr)?;
        Ok(self.element(&view, &subscripts, Some(index.bracket_token.span.open())))
    }

    fn is_unguarded(&mut self) -> bool {
        let guard = self.guard();
        self.region.exprs.truth(guard) == Some(true)
    }

    pub(super) fn constant_index(&mut self, index: &'a syn::Expr) -> Lift<usize> {
        let value = self.eval_as(index, Kind::Exactly("usize"))?;
        let known = self.region.exprs.constant(value).and_then(|value| usize::try_from(value).ok());
        known.filter(|&value| value <= LONGEST_FIXED_ARRAY).ok_or_else(|| {
            let reason =
                format!("the length or index of a local fixed array is not a literal up to {LONGEST_FIXED_ARRAY}");
            Refusal::new(syn::spanned::Spanned::span(index), reason, "use a `vec!`")
        })
    }
}

fn not_lifted(expr: &syn::Expr) -> Refusal {
    let (reason, way_out) = match expr {
        syn::Expr::While(_) | syn::Expr::Loop(_) => {
            ("it has a `while` or `loop`", "use a `for` over a range, with `break`")
        }
        syn::Expr::Return(_) | syn::Expr::Try(_) => ("it may return early", "test for that in a loop of its own"),
        syn::Expr::Match(_) | syn::Expr::Let(_) => ("it matches a pattern", "match outside the loop, or use `if`"),
        syn::Expr::Unsafe(_) => ("it has an `unsafe` block", "index safely, since foehn removes the checks"),
        _ => return unsupported(expr, "this kind of expression is not supported"),
    };
    Refusal::new(syn::spanned::Spanned::span(expr), reason, way_out)
}
