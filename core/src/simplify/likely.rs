//! Inequalities that cannot be proved, but are safe to bet on: if one fails, the region declines.
//!
//! `HALO` in two callees is most likely one constant. With that, the region's requirements often settle the rest.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::{Affine, Axis, Claim, Expr, Exprs, InputId, Node, Region};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Symbol {
    Named(InputId),
    Other(Expr),
}

pub struct Likely {
    namesakes: FxHashMap<InputId, InputId>,
    /// For a sum of symbols, the least constant that is known to lift it to zero.
    margins: FxHashMap<BTreeMap<Symbol, i64>, i64>,
}

impl Likely {
    pub fn new(region: &Region) -> Self {
        let mut likely = Self { namesakes: region.namesakes.iter().copied().collect(), margins: FxHashMap::default() };
        for requirement in &region.requirements {
            if let Claim::NotNegative(value) = &requirement.claim {
                let margin = likely.margins.entry(likely.symbols(&region.exprs, value)).or_insert(value.constant);
                *margin = value.constant.min(*margin);
            }
        }
        likely.margins.insert(BTreeMap::new(), 0);
        likely
    }

    fn is_not_negative(&self, exprs: &Exprs, value: &Affine) -> bool {
        self.margins.get(&self.symbols(exprs, value)).is_some_and(|&margin| value.constant >= margin)
    }

    fn symbols(&self, exprs: &Exprs, value: &Affine) -> BTreeMap<Symbol, i64> {
        let mut symbols = BTreeMap::new();
        for &(term, factor) in &value.terms {
            let symbol = match exprs[term] {
                Node::Input(input) => Symbol::Named(*self.namesakes.get(&input).unwrap_or(&input)),
                _ => Symbol::Other(term),
            };
            *symbols.entry(symbol).or_default() += factor;
        }
        symbols.retain(|_, factor| *factor != 0);
        symbols
    }
}

/// The bets that one rewrite rests on.
pub struct Bets<'a> {
    likely: &'a Likely,
    /// What has been taken not to be negative.
    pub gaps: Vec<Affine>,
}

impl<'a> Bets<'a> {
    pub fn new(likely: &'a Likely) -> Self {
        Self { likely, gaps: Vec::new() }
    }

    /// Whether `a` is surely not above `b`, or can be assumed not to be.
    pub fn at_most(&mut self, exprs: &Exprs, a: &Affine, b: &Affine, axis: &Axis) -> bool {
        let gap = b - a;
        // As in splitting, an axis is taken to be long enough for its two ends not to meet.
        let spans_axis = gap.terms == axis.extent().terms && !gap.terms.is_empty();
        let holds = spans_axis || self.likely.is_not_negative(exprs, &gap);
        self.gaps.extend((holds && !gap.terms.is_empty()).then_some(gap));
        holds
    }
}
