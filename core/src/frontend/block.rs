//! The straight-line code between two loops. It is kept in the form of a map's body: all loads first, then the stores.

use proc_macro2::Span;
use syn::spanned::Spanned;

use super::exits::{Construct, Exits};
use super::{Lift, Lifter, mismatch};
use crate::ir::{Affine, Array, ArrayId, Check, Checked, Claim, Expr, Exprs, Map, Op, Refusal, Step, Store};
use crate::syntax::Place;

/// A kernel's stores are a nested type, and rustc limits the depth of those.
const MOST_STORES: usize = 100;

pub struct Block<'a> {
    pub body: Map,
    /// The guard of each `if` around this point, the innermost last. Each implies those before it.
    pub guards: Vec<Expr>,
    /// For each loop or body around this point, the innermost last.
    pub exits: Vec<Exits<'a>>,
    /// The invariant guards that have been made steps of their own.
    pub switched_on: Expr,
    /// For each block that has ended, how many values had been made by then.
    pub made: Vec<usize>,
    /// Whether this is a callee by itself, which callers may put within their loops.
    pub is_survey: bool,
}

impl Block<'_> {
    pub fn new(exprs: &mut Exprs) -> Self {
        Self {
            body: Map::default(),
            guards: vec![exprs.bool(true)],
            exits: Vec::new(),
            switched_on: exprs.bool(true),
            made: Vec::new(),
            is_survey: false,
        }
    }

    pub fn is_within(&self, construct: Construct) -> bool {
        self.exits.iter().any(|exits| exits.of == construct)
    }

    pub fn is_in_loop(&self) -> bool {
        self.exits.iter().any(|exits| exits.of != Construct::Block)
    }

    /// Adds a store, in place of an earlier one to the same element.
    pub fn put(&mut self, store: Store) {
        self.body.stores.retain(|own| (own.array, &own.subscripts) != (store.array, &store.subscripts));
        self.body.stores.push(store);
    }
}

impl Lifter<'_> {
    /// Whether the code at this point runs.
    pub(super) fn guard(&mut self) -> Expr {
        let exprs = &mut self.region.exprs;
        let innermost = *self.block.guards.last().expect("the first guard stays");
        self.block.exits.iter().fold(innermost, |guard, exits| {
            let continuing = exprs.not(exits.skipped);
            exprs.and(continuing, guard)
        })
    }

    pub(super) fn guarded<T>(&mut self, condition: Expr, work: impl FnOnce(&mut Self) -> Lift<T>) -> Lift<T> {
        let outer = *self.block.guards.last().expect("the first guard stays");
        self.block.guards.push(self.region.exprs.and(outer, condition));
        let result = work(self);
        self.block.guards.pop();
        result
    }

    /// Takes off the selects that the `if`s around this point decide.
    pub(super) fn given_guard(&self, mut expr: Expr) -> Expr {
        let (exprs, guards) = (&self.region.exprs, &self.block.guards);
        while let Some(&[condition, then, otherwise]) = exprs.operands_of(Op::Select, expr) {
            if guards.contains(&condition) {
                expr = then;
            } else if guards.iter().any(|&guard| exprs.siblings(guard, condition).is_some()) {
                expr = otherwise;
            } else {
                break;
            }
        }
        expr
    }

    /// A block's epoch is the number that its map will get.
    pub(super) fn end_block(&mut self) {
        let body = std::mem::take(&mut self.block.body);
        self.block.made.push(self.region.exprs.count());
        self.steps.push(Step::Map(self.region.maps.push(body)));
    }

    pub(super) fn check(&mut self, of: Checked, operands: Vec<Expr>, span: Span) {
        let guard = self.guard();
        self.block.body.checks.push(Check { guard, of, operands, span });
    }

    /// Unless the invariant holds, or this code is switched off, the region runs as written.
    pub(super) fn require(&mut self, claim: Expr) {
        let guard = self.guard();
        let exprs = &mut self.region.exprs;
        let own = if exprs.is_invariant(guard) { guard } else { exprs.bool(true) };
        let when = exprs.and(self.block.switched_on, own);
        self.region.require(when, Claim::True(claim));
    }

    pub(super) fn require_shape(&mut self, a: &[Affine], b: &[Affine]) {
        for (a, b) in a.iter().zip(b).filter(|(a, b)| a != b) {
            let [a, b] = [a, b].map(|extent| self.region.exprs.isize(extent.clone()));
            let equal = self.region.exprs.compare(Op::Equal, a, b);
            self.require(equal);
        }
    }

    /// The region runs as written unless the place holds `true`.
    pub(super) fn require_true(&mut self, place: Place) -> Lift<()> {
        let span = place.span;
        let value = self.flag(place, &span)?;
        self.region.require_always(Claim::True(value));
        Ok(())
    }

    /// Unless `0 <= value < limit` wherever this code runs, the region runs as written. Affine checks never reach a kernel.
    pub(super) fn require_between(&mut self, value: &Affine, limit: Option<&Affine>, syntax: &impl Spanned) {
        let operands =
            [value.clone(), limit.cloned().unwrap_or(value + 1)].map(|operand| self.region.exprs.usize(operand));
        let any_array = self.region.arrays.ids().next().expect("a view has an array");
        self.check(Checked::Subscripts(any_array), operands.into(), syntax.span());
    }

    pub(super) fn load(&mut self, array: ArrayId, subscripts: &[Expr]) -> Expr {
        let value = self.current(array, subscripts);
        self.given_guard(value)
    }

    /// The element after the block's stores so far.
    pub(super) fn current(&mut self, array: ArrayId, subscripts: &[Expr]) -> Expr {
        let (ty, epoch) = (self.region.arrays[array].ty, self.region.maps.len());
        let mut value = self.region.exprs.load(array, subscripts, ty, epoch);
        for store in Vec::from_iter(self.block.body.stores.iter().filter(|store| store.array == array).cloned()) {
            let same = self.same_element(&store.subscripts, subscripts);
            value = self.region.exprs.select(same, store.value, value);
        }
        value
    }

    /// Subscripts that differ by an invariant, such as `0` and `n - 1`, are required to differ indeed.
    fn same_element(&mut self, a: &[Expr], b: &[Expr]) -> Expr {
        let exprs = &mut self.region.exprs;
        let gaps: Vec<Affine> =
            a.iter().zip(b).filter_map(|(&a, &b)| Some(&exprs.affine(a)? - &exprs.affine(b)?)).collect();
        let gaps = gaps.iter().filter(|&gap| exprs.is_fixed(gap) && *gap != Affine::default());
        if let Some(gap) = gaps.min_by_key(|gap| gap.terms.len()) {
            let apart = self.region.equality(gap, &0.into(), false);
            self.region.require(self.block.switched_on, apart);
            return self.region.exprs.bool(false);
        }
        a.iter().zip(b).fold(exprs.bool(true), |all, (&a, &b)| {
            let equal = exprs.compare(Op::Equal, a, b);
            exprs.and(all, equal)
        })
    }

    pub(super) fn store(
        &mut self,
        array: ArrayId,
        subscripts: &[Expr],
        value: Expr,
        syntax: &impl Spanned,
    ) -> Lift<()> {
        if self.names.read_only.contains(&array) {
            return Err(Refusal::new(
                syntax.span(),
                "it writes an array that a pattern takes by value",
                "match on `&mut` of the value",
            ));
        }
        let exprs = &mut self.region.exprs;
        let ty = exprs.ty(value);
        mismatch(exprs.types.unify(self.region.arrays[array].ty, ty), syntax)?;
        if !subscripts.iter().all(|&subscript| exprs.follows_one_index(subscript)) {
            let reason = format!("cannot tell which elements of `{}` this writes", self.region.arrays[array].name);
            return Err(Refusal::new(syntax.span(), reason, "index each axis with one loop variable plus a constant"));
        }
        let subscripts = Vec::from_iter(subscripts.iter().map(|&subscript| exprs.subscript(subscript)));
        let guard = self.guard();
        let value = if self.region.exprs.truth(guard) == Some(true) {
            value
        } else {
            let old = self.current(array, &subscripts);
            self.region.exprs.select(guard, value, old)
        };
        self.block.put(Store { array, subscripts, value, origin: self.origin });
        let refusal = || {
            Refusal::new(syntax.span(), format!("it has over {MOST_STORES} stores for each point"), "divide the loop")
        };
        (self.block.body.stores.len() <= MOST_STORES).then_some(()).ok_or_else(refusal)
    }

    /// A new array of no axes that holds `value`.
    pub(super) fn cell(&mut self, name: &str, value: Expr) -> ArrayId {
        let ty = self.region.exprs.ty(value);
        let array = self.region.arrays.push(Array::cell(name.to_string(), ty));
        if self.region.exprs.is_invariant(value) {
            self.steps.push(Step::Declare(array, value));
        } else {
            self.steps.push(Step::Declare(array, self.region.exprs.zero(ty)));
            self.block.body.stores.push(Store { array, subscripts: Vec::new(), value, origin: self.origin });
        }
        array
    }
}
