//! A body with branches and loops of its own. Each stretch between two tests is a loop over the lanes, for LLVM to
//! vectorise, and a value that outlasts its stretch is an array of lanes.
//!
//! The stretches are printed from the last to the first, so that each knows which of its values the later ones read.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use rustc_hash::{FxHashMap, FxHashSet};

use super::kernel::Printer;
use super::{scalars, type_name};
use crate::ir::{Expr, Kind, Node};
use crate::lower::{Branches, Test, Truth, Work};

/// A variable with an element for each lane. A stretch reads and writes copies of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Array(usize);

impl Array {
    /// The parameter that masks the lanes which an earlier chunk has done.
    pub const NEW: Self = Self(0);

    /// Its own name, and those of the copies that are read and written.
    fn names(self) -> [Ident; 3] {
        ["a", "r", "w"].map(|prefix| format_ident!("{prefix}{}", self.0))
    }

    fn any(self) -> TokenStream {
        let [name, ..] = self.names();
        quote!(#name.any())
    }
}

#[derive(Default)]
pub struct Lanes {
    arrays: FxHashMap<Expr, Array>,
    pub counters: FxHashMap<Expr, Ident>,
    /// For each array but `NEW`, an expression that makes one.
    blanks: Vec<TokenStream>,
    /// The arrays that the current stretch gets, and those that it sets.
    read: BTreeSet<Array>,
    written: BTreeSet<Array>,
    /// The values that it computes itself.
    pub own: FxHashSet<Expr>,
    /// The lanes that it is for, unless that is all.
    pub mask: Option<Array>,
}

impl Lanes {
    fn declare(&mut self, blank: TokenStream) -> Array {
        self.blanks.push(blank);
        Array(self.blanks.len())
    }

    fn new_mask(&mut self) -> Array {
        self.declare(quote!(Mask::<N, REGISTER>::new()))
    }

    pub fn get(&mut self, array: Array) -> TokenStream {
        let [_, copy, _] = array.names();
        self.read.insert(array);
        quote!(#copy.get(lane))
    }

    fn set(&mut self, array: Array, value: TokenStream) -> TokenStream {
        let [.., copy] = array.names();
        self.written.insert(array);
        quote!(#copy.set(lane, #value);)
    }

    /// The loop around the current stretch.
    fn around(&mut self, body: TokenStream) -> TokenStream {
        let (read, written) = (std::mem::take(&mut self.read), std::mem::take(&mut self.written));
        let read = read.into_iter().map(Array::names).map(|[name, copy, _]| quote!(let #copy = #name.hidden();));
        let (blanks, results): (TokenStream, TokenStream) = (written.into_iter())
            .map(|array| {
                let ([name, _, copy], blank) = (array.names(), &self.blanks[array.0 - 1]);
                (quote!(let mut #copy = #blank;), quote!(#name = #copy.hidden();))
            })
            .unzip();
        quote! {
            let at = at.anew();
            { #(#read)* #blanks for lane in 0..N { let at = at.lane(lane); #body } #results }
        }
    }
}

/// What ends a stretch, given as statements for each of its lanes.
type Ending<'e, 'a> = &'e dyn Fn(&mut Printer<'a>) -> TokenStream;

impl<'a> Printer<'a> {
    /// The statements of `Body::chunk`.
    pub(super) fn chunk(&mut self, branches: &Branches) -> TokenStream {
        self.lanes = Some(Lanes::default());
        let (mut stores, mut masks) = (Vec::new(), Vec::new());
        for (change, numbers) in &branches.stores {
            let own = TokenStream::from_iter(numbers.iter().map(|&number| self.store(number)));
            let mask = change.map(|test| (self.lanes().new_mask(), Test::Is(test)));
            stores.push(mask.as_ref().map(|(mask, _)| mask.any()).map_or(own.clone(), |any| quote!(if #any { #own })));
            masks.extend(mask);
        }
        let work = self.stretches(&branches.work, None, &|printer| {
            let values = printer.map.stores.iter().map(|store| store.value);
            let loose = Vec::from_iter(values.filter(|&value| printer.is_always_at_hand(value)).map(|own| (own, own)));
            let kept = printer.keep(&loose);
            let masks = masks.iter().map(|(mask, test)| printer.set_mask(*mask, None, std::slice::from_ref(test)));
            quote!(#kept #(#masks)*)
        });
        let blanks = self.lanes.take().expect("set above").blanks;
        let names = (1..=blanks.len()).map(|number| Array(number).names()[0].clone());
        quote!(#(let mut #names = #blanks;)* #work #(#stores)*)
    }

    /// By now other stores may have changed what a load would give, so the value has to come from an array.
    fn store(&mut self, number: usize) -> TokenStream {
        self.stretch(&[], None, &|printer| {
            let (array, arg) = (printer.array(printer.map.stores[number].value), &printer.kernel.args[number]);
            let (follows, strided, is_new) = (arg.follows, arg.strided, printer.is_new().unwrap_or(quote!(true)));
            let value = printer.lanes().get(array);
            quote!(at.store::<_, #follows, #strided>(#number, #value, #is_new);)
        })
    }

    pub(super) fn lanes(&mut self) -> &mut Lanes {
        self.lanes.as_mut().expect("a chunk is being printed")
    }

    pub(super) fn array(&mut self, expr: Expr) -> Array {
        let exprs = &self.region.exprs;
        let (is_mask, ty) = (exprs.is(expr, Kind::Exactly("bool")), type_name(self.region, exprs.ty(expr)));
        let lanes = self.lanes();
        if !lanes.arrays.contains_key(&expr) {
            let array = if is_mask { lanes.new_mask() } else { lanes.declare(quote!(Kept::<#ty, N, REGISTER>::new())) };
            lanes.arrays.insert(expr, array);
        }
        lanes.arrays[&expr]
    }

    fn stretches(&mut self, work: &[Work], mask: Option<Array>, ending: Ending<'_, 'a>) -> TokenStream {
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

    fn stretch(&mut self, values: &[Work], mask: Option<Array>, ending: Ending<'_, 'a>) -> TokenStream {
        let value = |work: &Work| if let Work::Value(value) = *work { Some(value) } else { None };
        let values = Vec::from_iter(values.iter().filter_map(value));
        let lanes = self.lanes();
        (lanes.own, lanes.mask) = (values.iter().copied().collect(), mask);
        let kept =
            Vec::from_iter(values.into_iter().filter(|own| lanes.arrays.contains_key(own)).map(|own| (own, own)));
        let (kept, ending, lines) = (self.keep(&kept), ending(self), self.take_lines());
        if lines.is_empty() && ending.is_empty() {
            return ending;
        }
        self.lanes().around(quote!(#(#lines)* #kept #ending))
    }

    /// Sets the array of the first of each pair to the second.
    fn keep(&mut self, pairs: &[(Expr, Expr)]) -> TokenStream {
        let assign = |&(target, value): &(Expr, Expr)| {
            let (value, array) = (self.define(value), self.array(target));
            self.lanes().set(array, quote!(#value))
        };
        pairs.iter().map(assign).collect()
    }

    fn set_mask(&mut self, mask: Array, within: Option<TokenStream>, tests: &[Test]) -> TokenStream {
        let mut holds = |&(value, truth): &Truth| {
            let (not, value) = ((!truth).then(|| quote!(!)), self.define(value));
            quote!(#not #value)
        };
        let tests = tests.iter().map(|test| match test {
            Test::Is(truth) => holds(truth),
            Test::Either(terms) => {
                let terms = terms.iter().map(|term| Vec::from_iter(term.iter().map(&mut holds)));
                let terms = terms.map(|truths| quote!((#(#truths)&*)));
                quote!((#(#terms)|*))
            }
        });
        let tests = Vec::from_iter(within.into_iter().chain(tests));
        self.lanes().set(mask, quote!(#(#tests)&*))
    }

    fn branch(&mut self, before: &[Work], within: Option<Array>, tests: &[Test], body: &[Work]) -> TokenStream {
        let mask = self.lanes().new_mask();
        let (any, body) = (mask.any(), self.stretches(body, Some(mask), &|_| TokenStream::new()));
        let before = self.stretch(before, within, &|printer| {
            let within = within.map(|within| printer.lanes().get(within));
            printer.set_mask(mask, within, tests)
        });
        quote!(#before if #any { #body })
    }

    fn repeat(&mut self, before: &[Work], within: Option<Array>, repeat: Expr, body: &[Work]) -> TokenStream {
        let Node::While(mut state) = self.region.exprs[repeat].clone() else { unreachable!("it is a loop") };
        let mut counters = Vec::new();
        state.retain(|&(carried, next)| self.counter(carried, next).map(|counter| counters.push(counter)).is_none());
        let (starts, steps): (TokenStream, TokenStream) = counters.into_iter().unzip();
        let firsts = Vec::from_iter(state.iter().map(|&(own, _)| (own, self.region.exprs.first_value(own))));
        let running = self.array(state[0].0);
        let (any, body) = (running.any(), self.stretches(body, None, &|printer| printer.keep(&state)));
        let before = self.stretch(before, within, &|printer| {
            let (kept, is_new) = (printer.keep(&firsts[1..]), printer.is_new());
            let enters = printer.set_mask(running, is_new, &[Test::Is((firsts[0].1, true))]);
            quote!(#kept #enters)
        });
        quote!(#before #starts while #any { #body #steps })
    }

    /// What counts alike in all lanes is one number, so that what it indexes is a plain row. Gives its start and its step.
    fn counter(&mut self, carried: Expr, next: Expr) -> Option<(TokenStream, TokenStream)> {
        let exprs = &self.region.exprs;
        let (first, ty) = (exprs.first_value(carried), type_name(self.region, exprs.ty(carried)));
        let (op, step) = exprs.step(carried, next).filter(|_| exprs.is_invariant(first))?;
        let (name, function) = (format_ident!("c{}", self.lanes().counters.len()), scalars::function(op));
        self.lanes().counters.insert(carried, name.clone());
        let (first, step) = (self.scalar(first), self.scalar(step));
        Some((quote!(let mut #name = #first;), quote!(#name = #ty::#function(#name, #step);)))
    }

    /// The checks themselves would not vectorise, so they run only if one fails.
    fn checks(&mut self, before: &[Work], within: Option<Array>, numbers: &[usize]) -> TokenStream {
        let (mask, map) = (self.lanes().new_mask(), self.map);
        let checks = || numbers.iter().map(|&number| &map.checks[number]);
        let exactly = self.stretch(&[], None, &|printer| checks().map(|check| printer.check(check)).collect());
        let before = self.stretch(before, within, &|printer| {
            let failures = Vec::from_iter(checks().map(|check| printer.fails(check)));
            printer.lanes().set(mask, quote!(#(#failures)|*))
        });
        let any = mask.any();
        quote!(#before if #any { ::core::hint::cold_path(); #exactly })
    }
}
