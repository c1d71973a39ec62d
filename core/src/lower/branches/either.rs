//! A value that several branches use is needed only if one of them is taken. That makes a test of its own.

use super::Truth;

/// Longer tests would seldom save what they cost.
const MOST_TERMS: usize = 4;
const MOST_IN_TERM: usize = 3;

/// It passes if all the truths of some term hold.
pub type Either = Vec<Vec<Truth>>;

/// A short test that passes whenever this one does, unless that would be always.
pub fn shortened(mut terms: Either) -> Option<Either> {
    while let Some((term, needless)) = needless_truth(&terms) {
        terms[term].remove(needless);
    }
    for term in &mut terms {
        term.drain(..term.len().saturating_sub(MOST_IN_TERM));
        term.sort_unstable();
    }
    terms.sort_by_cached_key(|term| (term.len(), term.clone()));
    let mut kept: Either = Vec::new();
    for term in terms {
        if !kept.iter().any(|shorter| shorter.iter().all(|truth| term.contains(truth))) {
            kept.push(term);
        }
    }
    (kept.len() <= MOST_TERMS && !kept.first()?.is_empty()).then_some(kept)
}

/// In `a & b & c | a & !c`, the `c` makes no difference.
fn needless_truth(terms: &Either) -> Option<(usize, usize)> {
    terms.iter().enumerate().find_map(|(number, term)| {
        let is_needless = |&(value, truth): &Truth| {
            let is_covered = |own: &Truth| *own == (value, !truth) || own.0 != value && term.contains(own);
            terms.iter().any(|other| other.contains(&(value, !truth)) && other != term && other.iter().all(is_covered))
        };
        Some((number, term.iter().position(is_needless)?))
    })
}
