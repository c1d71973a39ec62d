//! `continue`, `break` and `return`. Each sets a flag, which guards the rest of what it leaves.

use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{Expr, Refusal};

/// No label can have this name.
pub const RETURN: &str = "return";

/// Something that code can leave early, and whether it has.
#[derive(Clone)]
pub struct Exits<'a> {
    pub of: Construct,
    pub label: Option<String>,
    /// Whether the rest of the iteration is skipped.
    pub skipped: Expr,
    /// Whether all further iterations are.
    pub stopped: Expr,
    /// What the exit that was taken gives.
    pub value: Value<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Construct {
    /// A loop that becomes a step of the region.
    Nest,
    /// An unrolled loop, or a `while`.
    InnerLoop,
    /// A labelled block, or the body of a function or closure.
    Block,
}

impl Exits<'_> {
    pub fn new(of: Construct, label: Option<String>, stopped: Expr) -> Self {
        Self { of, label, skipped: stopped, stopped, value: Value::Never }
    }
}

pub fn label_of(label: &Option<syn::Label>) -> Lift<Option<String>> {
    match label.as_ref().map(|label| label.name.ident.to_string()) {
        Some(name) if name == "serial" => {
            Err(unsupported(label, "it holds a loop that is labelled `'serial`").instead("remove that label"))
        }
        name => Ok(name),
    }
}

pub fn early_return(syntax: &syn::Expr) -> Refusal {
    Refusal::new(syntax.span(), "it may return early", "set a flag, and return after the loop")
}

impl<'a> Lifter<'a> {
    /// The value of `work`, or that of an exit from it to `label`.
    pub(super) fn with_exit(
        &mut self,
        label: Option<String>,
        syntax: &impl Spanned,
        work: impl FnOnce(&mut Self) -> Lift<Value<'a>>,
    ) -> Lift<Value<'a>> {
        let never = self.region.exprs.bool(false);
        self.block.exits.push(Exits::new(Construct::Block, label, never));
        let value = work(self)?;
        let exits = self.block.exits.pop().expect("pushed above");
        self.select(exits.skipped, exits.value, value, syntax)
    }

    pub(super) fn function_body(
        &mut self,
        syntax: &impl Spanned,
        work: impl FnOnce(&mut Self) -> Lift<Value<'a>>,
    ) -> Lift<Value<'a>> {
        self.with_exit(Some(RETURN.to_string()), syntax, work)
    }

    pub(super) fn exit(&mut self, syntax: &'a syn::Expr) -> Lift<Value<'a>> {
        let name = |label: &Option<syn::Lifetime>| label.as_ref().map(|label| label.ident.to_string());
        let (label, given) = match syntax {
            syn::Expr::Continue(exit) => (name(&exit.label), None),
            syn::Expr::Break(exit) => (name(&exit.label), Some(&exit.expr)),
            syn::Expr::Return(exit) => (Some(RETURN.to_string()), Some(&exit.expr)),
            _ => unreachable!("only these leave early"),
        };
        let is_target = |exits: &Exits| label.is_none() || exits.label == label;
        let target = self.block.exits.iter().rposition(|exits| is_target(exits) || exits.of == Construct::Nest);
        let Some(target) = target.filter(|&target| is_target(&self.block.exits[target])) else {
            return Err(if label.as_deref() == Some(RETURN) {
                early_return(syntax)
            } else {
                Refusal::new(
                    syntax.span(),
                    "it leaves a loop other than the innermost",
                    "keep a flag, and test it in an `if`",
                )
            });
        };
        let value = given.and_then(Option::as_deref).map_or(Ok(Value::UNIT), |value| self.eval_copy(value))?;
        let (guard, mut exits) = (self.guard(), self.block.exits[target].clone());
        exits.skipped = self.region.exprs.or(exits.skipped, guard);
        if given.is_some() {
            exits.stopped = self.region.exprs.or(exits.stopped, guard);
            exits.value = self.select(guard, value, exits.value, syntax)?;
        }
        self.block.exits[target] = exits;
        Ok(Value::Never)
    }
}
