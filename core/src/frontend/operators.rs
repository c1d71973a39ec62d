//! Literals, operators, casts and the methods of scalars, with what each says about types.

use proc_macro2::Span;
use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{Checked, Expr, Kind, Node, Op, Ty};
use crate::syntax::{Place, arithmetic, bare};

impl<'a> Lifter<'a> {
    pub(super) fn literal(&mut self, literal: &syn::Lit, negated: bool) -> Lift<Expr> {
        let sign = if negated { "-" } else { "" };
        let real = |digits: &str| {
            let text = format!("{sign}{digits}");
            Some(Node::Real {
                double: text.parse::<f64>().ok()?.to_bits(),
                single: text.parse::<f32>().ok()?.to_bits(),
            })
        };
        let (node, kind) = match literal {
            syn::Lit::Bool(value) if !negated => return Ok(self.region.exprs.bool(value.value)),
            syn::Lit::Float(value) => (real(value.base10_digits()), Kind::Float),
            syn::Lit::Int(value) if value.suffix().starts_with('f') => (real(value.base10_digits()), Kind::Float),
            syn::Lit::Int(value) => {
                let value = format!("{sign}{}", value.base10_digits()).parse::<i128>().ok();
                (value.filter(|value| value.abs() <= u64::MAX.into()).map(Node::Int), Kind::Integer)
            }
            _ => (None, Kind::Scalar),
        };
        let kind = if literal.suffix().is_empty() { Some(kind) } else { Kind::primitive(literal.suffix()) };
        let (node, kind) = node.zip(kind).ok_or_else(|| {
            unsupported(literal, "it has a literal of a type that foehn does not know")
                .instead("use a float, a `bool` or an integer of up to 64 bits")
        })?;
        let ty = self.region.exprs.types.fresh(kind);
        Ok(self.region.exprs.intern(node, ty))
    }

    /// Applies `op`, and records the check that it does not panic.
    pub(super) fn apply(&mut self, op: Op, operands: &[Expr], ty: Ty, span: Span) -> Expr {
        let may_panic = !self.region.exprs.types.is(ty, Kind::Float) || op == Op::Method("clamp");
        if may_panic && (op.risk().is_some() || op == Op::Cast) {
            self.check(Checked::Op(op, ty), operands.to_vec(), span);
        }
        self.region.exprs.apply(op, operands, ty)
    }

    pub(super) fn unary(&mut self, unary: &'a syn::ExprUnary) -> Lift<Value<'a>> {
        let (op, kind) = match (unary.op, bare(&unary.expr)) {
            (syn::UnOp::Neg(_), syn::Expr::Lit(literal)) => return self.literal(&literal.lit, true).map(Value::Scalar),
            (syn::UnOp::Neg(_), _) => (Op::Neg, Kind::Number),
            (syn::UnOp::Not(_), _) => (Op::Not, Kind::Bits),
            _ => {
                return match self.eval(&unary.expr)? {
                    Value::Reference(value) => Ok(*value),
                    Value::Outer(place) if place.is_constant() && self.guard() != self.region.exprs.bool(true) => {
                        Err(unsupported(unary, "it reads what may be a lazy static under a condition")
                            .instead("read it into a variable before the loop"))
                    }
                    Value::Outer(place) => Ok(Value::Outer(place.deref())),
                    Value::Array(array) => Ok(Value::View(self.whole(array))),
                    same @ (Value::View(_) | Value::Scalar(_) | Value::Tuple(_)) => Ok(same),
                    _ => Err(unsupported(unary, "this is not a reference")),
                };
            }
        };
        let operand = self.eval_copy(&unary.expr)?;
        self.on_scalars_or_arrays(vec![operand], unary, move |lifter, mut operands| {
            let operand =
                lifter.scalar(operands.remove(0), unary).and_then(|operand| lifter.of_kind(operand, kind, unary))?;
            Ok(Value::Scalar(lifter.apply(op, &[operand], lifter.region.exprs.ty(operand), unary.op.span())))
        })
    }

    fn on_scalars_or_arrays(
        &mut self,
        operands: Vec<Value<'a>>,
        syntax: &impl Spanned,
        function: impl Fn(&mut Self, Vec<Value<'a>>) -> Lift<Value<'a>> + 'a,
    ) -> Lift<Value<'a>> {
        if operands.iter().any(|operand| self.is_array(operand)) {
            self.elementwise(operands, syntax, function)
        } else {
            function(self, operands)
        }
    }

    pub(super) fn binary(&mut self, binary: &'a syn::ExprBinary) -> Lift<Value<'a>> {
        let syn::ExprBinary { left, op: operator, right, .. } = binary;
        let combine = |op: Op| {
            move |lifter: &mut Self, operands: Vec<Value<'a>>| {
                lifter.arithmetic(op, operands[0].clone(), operands[1].clone(), operator).map(Value::Scalar)
            }
        };
        match arithmetic(*operator) {
            Some((op, true)) => {
                let b = self.eval_copy(right)?;
                if let (true, Some(_)) = (self.is_array(&b), Place::of(left)) {
                    return self.eval(left).and_then(|a| self.update(vec![a, b], operator, combine(op)));
                }
                let destination = self.destination(left)?;
                if self.add_to_sum(&destination, op, &b, operator)? {
                    return Ok(Value::UNIT);
                }
                let a = self.contents(&destination, left)?;
                if self.is_array(&a) {
                    return self.update(vec![a, b], operator, combine(op));
                }
                let value = combine(op)(self, vec![a, b])?;
                self.write(destination, value, left).map(|()| Value::UNIT)
            }
            Some((op, false)) => {
                let operands = vec![self.eval_copy(left)?, self.eval_copy(right)?];
                self.on_scalars_or_arrays(operands, operator, combine(op))
            }
            None if matches!(operator, syn::BinOp::And(_) | syn::BinOp::Or(_)) => {
                self.short_circuit(binary).map(Value::Scalar)
            }
            None => self.comparison(binary).map(Value::Scalar),
        }
    }

    pub(super) fn arithmetic(&mut self, op: Op, a: Value<'a>, b: Value<'a>, syntax: &impl Spanned) -> Lift<Expr> {
        let (a, b) = (self.scalar(a, syntax)?, self.scalar(b, syntax)?);
        let kind = match op {
            Op::Shl | Op::Shr => Kind::Integer,
            Op::And | Op::Or | Op::Xor => Kind::Bits,
            _ => Kind::Number,
        };
        self.of_kind(a, kind, syntax)?;
        self.of_kind(b, kind, syntax)?;
        if kind != Kind::Integer {
            self.same_type(a, b, syntax)?;
        }
        Ok(self.apply(op, &[a, b], self.region.exprs.ty(a), syntax.span()))
    }

    fn short_circuit(&mut self, binary: &'a syn::ExprBinary) -> Lift<Expr> {
        let is_and = matches!(binary.op, syn::BinOp::And(_));
        let a = self.eval_as(&binary.left, Kind::Exactly("bool"))?;
        let goes_on = if is_and { a } else { self.region.exprs.not(a) };
        let b = self.guarded(goes_on, |lifter| lifter.eval_as(&binary.right, Kind::Exactly("bool")))?;
        Ok(self.region.exprs.apply(if is_and { Op::And } else { Op::Or }, &[a, b], self.region.exprs.ty(a)))
    }

    /// Of scalars, or of tuples such as shapes.
    pub(super) fn equal(&mut self, a: &'a syn::Expr, b: &'a syn::Expr) -> Lift<Expr> {
        let (left, right) = (self.eval_copy(a)?.dereferenced(), self.eval_copy(b)?.dereferenced());
        let (left, right) = (left.parts(), right.parts());
        if left.len() != right.len() {
            return Err(unsupported(a, "this is not a comparison of primitive numbers"));
        }
        left.into_iter().zip(right).try_fold(self.region.exprs.bool(true), |all, (left, right)| {
            let (left, right) = (self.scalar(left, a)?, self.scalar(right, b)?);
            self.same_type(left, right, a)?;
            let equal = self.region.exprs.compare(Op::Equal, left, right);
            Ok(self.region.exprs.and(all, equal))
        })
    }

    fn comparison(&mut self, binary: &'a syn::ExprBinary) -> Lift<Expr> {
        if let syn::BinOp::Eq(_) | syn::BinOp::Ne(_) = binary.op {
            let equal = self.equal_or_variant(&binary.left, &binary.right)?;
            return Ok(if let syn::BinOp::Eq(_) = binary.op { equal } else { self.region.exprs.not(equal) });
        }
        let (a, b) = (self.eval_as(&binary.left, Kind::Scalar)?, self.eval_as(&binary.right, Kind::Scalar)?);
        self.same_type(a, b, &binary.op)?;
        let exprs = &mut self.region.exprs;
        Ok(match binary.op {
            syn::BinOp::Lt(_) => exprs.compare(Op::Less, a, b),
            syn::BinOp::Gt(_) => exprs.compare(Op::Less, b, a),
            syn::BinOp::Le(_) => exprs.compare(Op::LessOrEqual, a, b),
            _ => exprs.compare(Op::LessOrEqual, b, a),
        })
    }

    pub(super) fn cast(&mut self, cast: &'a syn::ExprCast) -> Lift<Expr> {
        let value = self.eval_as(&cast.expr, Kind::Scalar)?;
        if !matches!(&*cast.ty, syn::Type::Path(_) | syn::Type::Group(_)) {
            return Err(unsupported(&cast.ty, "it casts to something other than a named number type")
                .instead("name the type, as in `as f64`"));
        }
        let ty = self.named_type(&cast.ty);
        let types = &mut self.region.exprs.types;
        mismatch(types.require(ty, Kind::Number), &cast.ty)?;
        // rustc gives a literal the type that it is cast to, if that is of its kind.
        if let Some(literal) = cast_literal(&cast.expr) {
            let kind = if matches!(literal, syn::Lit::Float(_)) { Kind::Float } else { Kind::Integer };
            let own = self.region.exprs.ty(value);
            match self.region.exprs.types.kind(ty) {
                Kind::Exactly(_) | Kind::Float | Kind::Integer if !self.region.exprs.types.is(ty, kind) => {}
                Kind::Number
                    if kind == Kind::Integer
                        && self.region.exprs.constant(value).is_some_and(|value| i32::try_from(value).is_ok()) => {}
                _ => mismatch(
                    self.region.exprs.types.unify(own, ty).and(self.region.exprs.types.require(ty, kind)),
                    cast,
                )?,
            }
        }
        Ok(self.apply(Op::Cast, &[value], ty, cast.as_token.span))
    }

    /// `None` if scalars have no such method.
    pub(super) fn scalar_method(&mut self, name: &syn::Ident, operands: Vec<Value<'a>>) -> Option<Lift<Expr>> {
        let (op, signature) =
            Op::method(&name.to_string()).filter(|(_, own)| own.arguments.len() + 1 == operands.len())?;
        let lift = || {
            let operands = operands.into_iter().map(|operand| self.scalar(operand, name)).collect::<Lift<Vec<_>>>()?;
            let receiver = self.of_kind(operands[0], signature.receiver, name)?;
            for (&operand, exactly) in operands[1..].iter().zip(signature.arguments) {
                match exactly {
                    Some(primitive) => self.of_kind(operand, Kind::Exactly(primitive), name).map(drop)?,
                    None => self.same_type(receiver, operand, name)?,
                }
            }
            let exprs = &mut self.region.exprs;
            let ty = signature.result.map_or(exprs.ty(receiver), |primitive| exprs.types.exactly(primitive));
            Ok(self
                .by_division(op, &operands, name.span())
                .unwrap_or_else(|| self.apply(op, &operands, ty, name.span())))
        };
        Some(lift())
    }

    /// Two methods of unsigned integers, in the operations that the passes know.
    fn by_division(&mut self, op: Op, operands: &[Expr], span: Span) -> Option<Expr> {
        let (Op::Method(name @ ("div_ceil" | "is_multiple_of")), &[a, b]) = (op, operands) else { return None };
        let exprs = &mut self.region.exprs;
        let ty = exprs.ty(a);
        let (zero, remainder) = (exprs.sum(0.into(), ty), exprs.apply(Op::Rem, &[a, b], ty));
        if name == "is_multiple_of" {
            let is_by_zero = exprs.compare(Op::Equal, b, zero);
            let rest = if exprs.constant(b).is_some_and(|b| b != 0) {
                remainder
            } else {
                exprs.select(is_by_zero, a, remainder)
            };
            return Some(exprs.compare(Op::Equal, rest, zero));
        }
        let has_rest = exprs.compare(Op::Less, zero, remainder);
        let (one_more, quotient) = (exprs.apply(Op::Cast, &[has_rest], ty), self.apply(Op::Div, &[a, b], ty, span));
        Some(self.region.exprs.apply(Op::Add, &[quotient, one_more], ty))
    }
}

/// The number without a suffix that a cast is applied to, directly or through signs and braces.
fn cast_literal(expr: &syn::Expr) -> Option<&syn::Lit> {
    match bare(expr) {
        syn::Expr::Lit(syn::ExprLit { lit: literal @ (syn::Lit::Int(_) | syn::Lit::Float(_)), .. }) => {
            literal.suffix().is_empty().then_some(literal)
        }
        syn::Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => cast_literal(&unary.expr),
        syn::Expr::Block(block) => match block.block.stmts.last()? {
            syn::Stmt::Expr(last, None) => cast_literal(last),
            _ => None,
        },
        _ => None,
    }
}
