//! Inequalities that cannot be proved, but are safe to bet on: if one fails, the region declines.
//!
//! `HALO` in two callees is most likely one constant. With that, the region's requirements often settle the rest.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::{Affine, Claim, Expr, Exprs, InputId, Node, Region};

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

    pub fn is_not_negative(&self, exprs: &Exprs, value: &Affine) -> bool {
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
