//! Swaps: of two arrays, which renames them and copies nothing, and of scalars in variables.

use quote::{ToTokens, quote};

use super::assignments::Destination;
use super::value::Value;
use super::{Lift, Lifter, mismatch, unsupported};
use crate::ir::{ArrayId, Step};
use crate::syntax::{bare, root_variable};

impl<'a> Lifter<'a> {
    pub(super) fn swap(&mut self, a: &'a syn::Expr, b: &'a syn::Expr) -> Lift<()> {
        if let (syn::Expr::Reference(a), syn::Expr::Reference(b)) = (bare(a), bare(b))
            && let (Some(first), Some(second)) = (self.part_of_variable(&a.expr)?, self.part_of_variable(&b.expr)?)
        {
            return self.exchange([first, second], &a.expr);
        }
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
        mismatch(self.region.exprs.types.unify(types[0], types[1]), a)?;
        self.hoisting_guard(|lifter| {
            lifter.end_block();
            lifter.steps.push(Step::Swap(first, second));
            Ok(())
        })
    }

    /// `values.swap(a, b)`. `None` unless that is a fixed array in a variable.
    pub(super) fn swap_entries(&mut self, call: &'a syn::ExprMethodCall) -> Lift<Option<Value<'a>>> {
        let Some((variable, path)) = self.part_of_variable(&call.receiver)? else { return Ok(None) };
        let array = self.contents(&Destination::Variable(variable, path.clone()), &call.receiver)?;
        if array.is_struct() || call.args.len() != 2 {
            return Ok(None);
        }
        let entries = [self.constant_index(&call.args[0])?, self.constant_index(&call.args[1])?];
        let parts = entries.map(|entry| (variable, [&path[..], &[entry]].concat()));
        self.exchange(parts, &call.receiver).map(|()| Some(Value::UNIT))
    }

    fn exchange(&mut self, parts: [(usize, Vec<usize>); 2], syntax: &syn::Expr) -> Lift<()> {
        let [a, b] = parts.map(|(variable, path)| Destination::Variable(variable, path));
        let [first, second] = [&a, &b].map(|own| self.contents(own, syntax).and_then(|own| self.copied(own, syntax)));
        self.write(a, second?, syntax)?;
        self.write(b, first?, syntax)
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
