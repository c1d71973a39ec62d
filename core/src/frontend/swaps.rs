//! `mem::swap` of two arrays, which renames them and copies nothing.

use quote::{ToTokens, quote};

use super::mentions::root_variable;
use super::place::bare;
use super::value::Value;
use super::{Lift, Lifter, unsupported};
use crate::ir::{ArrayId, Step};

impl<'a> Lifter<'a> {
    pub(super) fn swap(&mut self, a: &'a syn::Expr, b: &'a syn::Expr) -> Lift<()> {
        let guard = self.guard();
        if !self.region.exprs.is_invariant(guard) {
            return Err(unsupported(a, "it swaps under a condition that varies"));
        }
        let (first, second) = (self.eval(a)?, self.eval(b)?);
        let rank = [&first, &second]
            .into_iter()
            .find_map(|value| self.view(value.clone(), None, a).ok())
            .map(|view| view.shape.len());
        let (first, second) = (self.swapped(a, first, rank)?, self.swapped(b, second, rank)?);
        let types = [first, second].map(|array| self.region.arrays[array].ty);
        super::mismatch(self.region.exprs.types.unify(types[0], types[1]), a)?;
        self.hoisting_guard(|lifter| {
            lifter.end_block();
            lifter.steps.push(Step::Swap(first, second));
            Ok(())
        })
    }

    /// The array in the variable that `argument` borrows.
    fn swapped(&mut self, argument: &'a syn::Expr, value: Value<'a>, rank: Option<usize>) -> Lift<ArrayId> {
        let (variable, borrow) = match bare(argument) {
            syn::Expr::Reference(reference) => (&*reference.expr, argument.to_token_stream()),
            other => (other, quote!(&mut *#other)),
        };
        let is_outer =
            root_variable(variable).map(|name| self.names.find(name)).transpose()?.is_some_and(|local| local.is_none());
        let is_own = matches!(&value, Value::Reference(inner) if matches!(**inner, Value::Array(_)));
        match value.dereferenced() {
            Value::Array(array) if is_own => Ok(array),
            Value::Outer(place) if is_outer => {
                let array = self.outer_array(place, rank)?;
                let known = self.links.arrays.iter_mut().find(|known| known.id == array).expect("just added");
                let is_same = known.swapped.get_or_insert(borrow.clone()).to_string() == borrow.to_string();
                if is_same {
                    Ok(array)
                } else {
                    Err(unsupported(argument, "it swaps both a reference and what that refers to"))
                }
            }
            _ => Err(unsupported(argument, "it swaps something other than two array variables")
                .instead("assign through a temporary variable")),
        }
    }
}
