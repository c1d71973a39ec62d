//! A body with branches and loops of its own. Each stretch between two tests is a loop over the lanes, for LLVM to
//! vectorise, and a value that outlasts its stretch is an array of lanes.
//!
//! The stretches are printed from the last to the first, so that each knows which of its values the later ones read.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use rustc_hash::FxHashMap;

use super::kernel::Printer;
use super::type_name;
use crate::ir::{Expr, Node};
use crate::lower::{Branches, Test, Work};

/// The values that are kept as arrays of lanes.
#[derive(Default)]
pub struct Lanes {
    numbers: FxHashMap<Expr, usize>,
    kept: Vec<Expr>,
    masks: usize,
    /// The values that the current stretch computes itself.
    pub own: BTreeSet<Expr>,
    /// The lanes that the current stretch is for, unless that is all.
    pub mask: Option<Ident>,
}

impl Lanes {
    pub fn array(&mut self, expr: Expr) -> Ident {
        let number = *self.numbers.entry(expr).or_insert(self.kept.len());
        self.kept.extend((number == self.kept.len()).then_some(expr));
        format_ident!("a{number}")
    }

    fn new_mask(&mut self) -> Ident {
        self.masks += 1;
        format_ident!("m{}", self.masks - 1)
    }
}

/// What ends a stretch, given as a statement for each of its lanes.
type Ending<'e, 'a> = &'e dyn Fn(&mut Printer<'a>) -> TokenStream;

impl<'a> Printer<'a> {
    /// The statements of `Body::chunk`. `stores` makes the value of `Body::Stores` from those that have been defined.
    pub(super) fn chunk(&mut self, branches: &Branches, stores: Ending<'_, 'a>) -> TokenStream {
        self.lanes = Some(Lanes::default());
        let mut changes: Vec<(Test, Ident, u128)> = Vec::new();
        for (number, test) in branches.changes.iter().enumerate().filter_map(|(number, own)| Some((number, (*own)?))) {
            match changes.iter_mut().find(|own| own.0 == test) {
                Some(own) => own.2 |= 1 << number,
                None => changes.push((test, self.lanes().new_mask(), 1 << number)),
            }
        }
        let work = self.stretches(&branches.work, None, &|printer| {
            let masks = Vec::from_iter(changes.iter().map(|(test, mask, _)| printer.set_mask(mask, None, &[*test])));
            let stores = stores(printer);
            quote!(#(#masks)* Self::Stores::put(#stores, out, lane);)
        });
        let Lanes { kept, masks, .. } = self.lanes.take().expect("set above");
        let arrays = kept.iter().enumerate().map(|(number, &expr)| {
            let (name, ty) = (format_ident!("a{number}"), type_name(self.region, self.region.exprs.ty(expr)));
            quote!(let mut #name = [#ty::default(); N];)
        });
        let masks = (0..masks).map(|number| format_ident!("m{number}"));
        let unchanged = changes.iter().map(|(_, mask, stores)| quote!((if any(#mask) { 0 } else { #stores })));
        let unchanged = unchanged.reduce(|all, own| quote!(#all | #own)).unwrap_or(quote!(0));
        quote!(#(#arrays)* #(let mut #masks = [false; N];)* #work #unchanged)
    }

    fn lanes(&mut self) -> &mut Lanes {
        self.lanes.as_mut().expect("a chunk is being printed")
    }

    fn stretches(&mut self, work: &[Work], mask: Option<&Ident>, ending: Ending<'_, 'a>) -> TokenStream {
        let mut values = work.rsplit(|own| !matches!(own, Work::Value(_)));
        let mut printed = vec![self.stretch(values.next().unwrap_or_default(), mask, ending)];
        for (values, end) in values.zip(work.iter().rev().filter(|own| !matches!(own, Work::Value(_)))) {
            printed.push(match end {
                Work::Branch(tests, body) => self.branch(values, mask, tests, body),
                Work::While(repeat, body) => self.repeat(values, mask, *repeat, body),
                Work::Checks(checks) => self.checks(values, mask, checks),
                Work::Value(_) => unreachable!("values are part of a stretch"),
            });
        }
        printed.into_iter().rev().collect()
    }

    fn stretch(&mut self, values: &[Work], mask: Option<&Ident>, ending: Ending<'_, 'a>) -> TokenStream {
        let value = |work: &Work| if let Work::Value(value) = *work { Some(value) } else { None };
        let values = Vec::from_iter(values.iter().filter_map(value));
        let lanes = self.lanes();
        (lanes.own, lanes.mask) = (values.iter().copied().collect(), mask.cloned());
        let kept = Vec::from_iter(values.into_iter().filter(|value| lanes.numbers.contains_key(value)));
        let kept = self.keep(kept.into_iter().map(|value| (value, value)));
        let ending = ending(self);
        let lines = self.take_lines();
        if lines.is_empty() && ending.is_empty() {
            return ending;
        }
        quote!(for lane in 0..N { let at = at.lane(lane); #(#lines)* #kept #ending })
    }

    /// Sets the array of the first of each pair to the second.
    fn keep(&mut self, pairs: impl Iterator<Item = (Expr, Expr)>) -> TokenStream {
        let assign = |(target, value)| {
            let (value, array) = (self.define(value), self.lanes().array(target));
            quote!(#array[lane] = #value;)
        };
        pairs.map(assign).collect()
    }

    fn set_mask(&mut self, mask: &Ident, within: Option<&Ident>, tests: &[Test]) -> TokenStream {
        let tests = tests.iter().map(|&(value, truth)| {
            let (not, value) = ((!truth).then(|| quote!(!)), self.define(value));
            quote!(#not #value)
        });
        let tests = within.map(|within| quote!(#within[lane])).into_iter().chain(tests);
        quote!(#mask[lane] = #(#tests)&*;)
    }

    fn branch(&mut self, before: &[Work], within: Option<&Ident>, tests: &[Test], body: &[Work]) -> TokenStream {
        let mask = self.lanes().new_mask();
        let body = self.stretches(body, Some(&mask), &|_| TokenStream::new());
        let before = self.stretch(before, within, &|printer| printer.set_mask(&mask, within, tests));
        quote!(#before if any(#mask) { #body })
    }

    fn repeat(&mut self, before: &[Work], within: Option<&Ident>, repeat: Expr, body: &[Work]) -> TokenStream {
        let Node::While(state) = self.region.exprs[repeat].clone() else { unreachable!("it is a loop") };
        let firsts = Vec::from_iter(state.iter().map(|&(own, _)| (own, self.region.exprs.first_value(own))));
        let running = self.lanes().array(state[0].0);
        let body = self.stretches(body, None, &|printer| printer.keep(state.iter().copied()));
        let before = self.stretch(before, within, &|printer| printer.keep(firsts.iter().copied()));
        quote!(#before while any(#running) { #body })
    }

    /// The checks themselves would not vectorise, so they run only if one fails.
    fn checks(&mut self, before: &[Work], within: Option<&Ident>, numbers: &[usize]) -> TokenStream {
        let (mask, map) = (self.lanes().new_mask(), self.map);
        let checks = || numbers.iter().map(|&number| &map.checks[number]);
        let exactly = self.stretch(&[], None, &|printer| checks().map(|check| printer.check(check)).collect());
        let before = self.stretch(before, within, &|printer| {
            let doubts = checks().map(|check| printer.fails(check));
            quote!(#mask[lane] = #(#doubts)|*;)
        });
        quote!(#before if any(#mask) { ::core::hint::cold_path(); #exactly })
    }
}
