//! The methods that run an iterator or a `Zip` to its end.

use syn::spanned::Spanned;

use super::iteration::Iteration;
use super::loops::Body;
use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Check, Checked, Exprs, Id, Kind, LoopId, Op, Refusal};
use crate::syntax::{Mentions, Place, bare, name_of, root_variable};

impl<'a> Lifter<'a> {
    /// `None` if there is no such method.
    pub(super) fn consume(
        &mut self,
        iteration: Iteration<'a>,
        call: &'a syn::ExprMethodCall,
    ) -> Lift<Option<Value<'a>>> {
        let (name, syntax, is_zip) = (call.method.to_string(), &call.method, iteration.is_zip);
        let arguments = move |item: Value<'a>| if is_zip { item.parts() } else { vec![item] };

        Ok(Some(match (name.trim_start_matches("par_"), &Vec::from_iter(&call.args)[..]) {
            ("for_each", [function]) => self.for_each(&iteration, function, arguments)?,
            ("map_collect", [function]) if is_zip => {
                let function = self.eval(function)?;
                let values = iteration.map(move |lifter, item, _| lifter.call_value(&function, item.parts(), syntax));
                Value::Array(self.collect(&values, None, syntax)?)
            }
            ("fold", [initial, function]) => {
                let (initial, function) = (self.eval_copy(initial)?, self.eval(function)?);
                self.fold(&iteration, initial, syntax, |lifter, total, item| {
                    lifter.call_value(&function, [vec![total], arguments(item)].concat(), syntax)
                })?
            }
            (kind @ ("sum" | "product"), []) if !is_zip => {
                // The sum of no floats is -0.0.
                let exprs = &mut self.region.exprs;
                let ty = exprs.types.fresh(Kind::Number);
                let (zero, one) = (exprs.zero(ty), exprs.usize(1.into()));
                let (initial, op) = match kind {
                    "sum" => (exprs.apply(Op::Neg, &[zero], ty), Op::Add),
                    _ => (exprs.apply(Op::Cast, &[one], ty), Op::Mul),
                };
                let total = self.fold(&iteration, Value::Scalar(initial), syntax, |lifter, total, item| {
                    lifter.arithmetic(op, total, item, syntax).map(Value::Scalar)
                })?;
                match call.turbofish.as_ref().and_then(|types| types.args.first()) {
                    Some(syn::GenericArgument::Type(ty)) => self.annotate(total, ty)?,
                    _ => total,
                }
            }
            ("count", []) if !is_zip => {
                let [zero, one] = [0, 1].map(|number| Value::Scalar(self.region.exprs.usize(number.into())));
                self.fold(&iteration, zero, syntax, |lifter, total, _| {
                    lifter.arithmetic(Op::Add, total, one.clone(), syntax).map(Value::Scalar)
                })?
            }
            // These leave the rest of an iterator in its variable.
            (kind @ ("any" | "all"), [test]) if Place::of(&call.receiver).is_none() && iteration.ragged.is_none() => {
                let (test, initial) = (self.eval(test)?, Value::Scalar(self.region.exprs.bool(kind == "all")));
                // The user's code stops once it has its answer, but a kernel tests every item.
                let answers = iteration
                    .map(move |lifter, item, _| lifter.call_test(&test, arguments(item), syntax).map(Value::Scalar))
                    .without_effects(
                        is_hoisted,
                        unsupported(syntax, "its test might panic on items that it never reaches")
                            .instead("write a `for` loop with `break`"),
                    );
                self.fold(&answers, initial, syntax, |lifter, total, passes| {
                    lifter
                        .arithmetic(if kind == "all" { Op::And } else { Op::Or }, total, passes, syntax)
                        .map(Value::Scalar)
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// A closure that is written in place may assign what it captures, as the body of a loop would.
    pub(super) fn for_each(
        &mut self,
        iteration: &Iteration<'a>,
        function: &'a syn::Expr,
        arguments: impl Fn(Value<'a>) -> Vec<Value<'a>>,
    ) -> Lift<Value<'a>> {
        let syn::Expr::Closure(closure @ syn::ExprClosure { capture: None, .. }) = bare(function) else {
            let (value, body) = (self.eval(function)?, Body::new(function.span(), Mentions::default()));
            return self
                .iterate(iteration, body, |lifter, item| {
                    lifter.call_value(&value, arguments(item), function).map(|_| true)
                })
                .map(|()| Value::UNIT);
        };
        let mentions = Mentions::in_expr(function);
        let carries =
            |target: &&syn::Expr| root_variable(target).is_some_and(|root| !mentions.bound.contains(&name_of(root)));
        if iteration.is_zip && mentions.assigned.iter().any(|target| carries(target) && Place::of(target).is_some()) {
            self.refuse_open_order(function)?;
        }
        self.iterate(iteration, Body::new(closure.inputs_begin.span, mentions), |lifter, item| {
            lifter.scoped(|lifter| {
                lifter.bind_arguments(closure, arguments(item))?;
                lifter.function_body(function, |lifter| lifter.eval(&closure.body)).map(|_| true)
            })
        })?;
        Ok(Value::UNIT)
    }

    pub(super) fn fold(
        &mut self,
        iteration: &Iteration<'a>,
        initial: Value<'a>,
        syntax: &syn::Ident,
        next: impl Fn(&mut Self, Value<'a>, Value<'a>) -> Lift<Value<'a>>,
    ) -> Lift<Value<'a>> {
        if iteration.is_zip {
            self.refuse_open_order(syntax)?;
        }
        let total = self.hidden_variable(syntax.clone(), initial);
        let body = Body { carried: vec![total], ..Body::new(syntax.span(), Mentions::default()) };
        self.iterate(iteration, body, |lifter, item| {
            let before = lifter.read(total);
            let after = lifter.copied(before, syntax).and_then(|before| next(lifter, before, item))?;
            lifter.assign_variable(total, &[], after, syntax).map(|()| true)
        })?;
        let total = self.read(total);
        self.copied(total, syntax)
    }

    /// ndarray's own folds follow the memory order. Outside a loop only reductions that ignore order can be parallel, but
    /// within one a fold would become a scan in logical order.
    fn refuse_open_order(&mut self, syntax: &impl Spanned) -> Lift<()> {
        if self.block.is_in_loop() {
            let reason = "it carries a value through an array in an order that ndarray leaves open";
            return Err(Refusal::new(syntax.span(), reason, "go through `.iter()`"));
        }
        self.region.unordered.push(LoopId::new(self.names.loops));
        Ok(())
    }
}

/// Whether a check is made ahead of the region, so that its failure leaves the work to the code as written.
fn is_hoisted(exprs: &Exprs, check: &Check) -> bool {
    let is_linear = matches!(check.of, Checked::Subscripts(_) | Checked::Op(Op::Add | Op::Sub, _));
    matches!(check.of, Checked::Op(Op::Cast, _))
        || check
            .operands
            .iter()
            .all(|&operand| exprs.is_invariant(operand) || is_linear && exprs.affine(operand).is_some())
}
