//! Sums of integer multiples of loop indices and invariant symbols.

use std::ops::{Add, Mul, Sub};

use super::Expr;

/// The arithmetic is exact, not that of any Rust type. Checks establish that the user's own does not overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Affine {
    /// Sorted, and with no zero coefficient.
    pub terms: Vec<(Expr, i64)>,
    pub constant: i64,
}

impl From<i64> for Affine {
    fn from(constant: i64) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

impl Affine {
    pub fn of(term: Expr) -> Self {
        Self { terms: vec![(term, 1)], constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn coefficient(&self, term: Expr) -> i64 {
        self.terms.iter().find(|&&(own, _)| own == term).map_or(0, |&(_, coefficient)| coefficient)
    }

    pub fn replace(&self, term: Expr, by: &Self) -> Self {
        self + &(&(by - &Self::of(term)) * self.coefficient(term))
    }

    /// Whether it is surely not above `other`.
    pub fn at_most(&self, other: &Self) -> bool {
        self.terms == other.terms && self.constant <= other.constant
    }

    /// With symbols up to 2^40, which the runtime checks, nothing that is made of a few such sums can overflow.
    pub fn is_small(&self) -> bool {
        let weight =
            self.terms.iter().fold(0u64, |sum, (_, coefficient)| sum.saturating_add(coefficient.unsigned_abs()));
        weight <= 1 << 10 && self.constant.unsigned_abs() <= 1 << 40
    }
}

impl Add for &Affine {
    type Output = Affine;

    fn add(self, other: Self) -> Affine {
        let mut terms = self.terms.clone();
        for &(term, coefficient) in &other.terms {
            match terms.binary_search_by_key(&term, |&(own, _)| own) {
                Ok(at) => terms[at].1 = terms[at].1.saturating_add(coefficient),
                Err(at) => terms.insert(at, (term, coefficient)),
            }
        }
        terms.retain(|&(_, coefficient)| coefficient != 0);
        Affine { terms, constant: self.constant.saturating_add(other.constant) }
    }
}

impl Add<i64> for &Affine {
    type Output = Affine;

    fn add(self, constant: i64) -> Affine {
        self + &Affine::from(constant)
    }
}

impl Sub for &Affine {
    type Output = Affine;

    fn sub(self, other: Self) -> Affine {
        self + &(other * -1)
    }
}

impl Mul<i64> for &Affine {
    type Output = Affine;

    fn mul(self, factor: i64) -> Affine {
        let terms = self.terms.iter().map(|&(term, coefficient)| (term, coefficient.saturating_mul(factor)));
        Affine { terms: terms.filter(|_| factor != 0).collect(), constant: self.constant.saturating_mul(factor) }
    }
}
