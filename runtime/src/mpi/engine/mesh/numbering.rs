//! A rank's own numbers for the elements of one kind: first those that it owns, in order, and then its halo.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::mpi::layout::Owners;
use crate::plan::reductions::Ranking;

pub struct Numbering {
    pub owners: Arc<Owners>,
    halo: Vec<u32>,
    places: FxHashMap<u32, usize>,
}

impl Numbering {
    /// `halo` has each element with the stages that compute it, which are numbered from the last. Elements that the same
    /// stages compute come together, ring after ring, so that each stage has few runs.
    pub fn new(owners: Arc<Owners>, halo: FxHashMap<u32, Vec<u32>>) -> Self {
        let mut halo =
            Vec::from_iter(halo.into_iter().map(|(element, stages)| ([stages, vec![u32::MAX]].concat(), element)));
        halo.sort_unstable();
        let halo = Vec::from_iter(halo.into_iter().map(|(_, element)| element));
        Self { places: halo.iter().copied().zip(owners.own.len()..).collect(), owners, halo }
    }

    /// A kernel may read element 0 where it skips a neighbour, so there is always one.
    pub fn count(&self) -> usize {
        (self.owners.own.len() + self.halo.len()).max(1)
    }

    pub fn local(&self, element: u32) -> Option<usize> {
        self.owners.local(element).or_else(|| self.places.get(&element).copied())
    }

    pub fn global(&self, local: usize) -> Option<u32> {
        self.owners.own.get(local).or_else(|| self.halo.get(local - self.owners.own.len())).copied()
    }

    /// The local numbers of the rank's own elements in a range and of some others, as runs.
    pub fn runs(&self, range: Range<isize>, others: &[u32]) -> Vec<Range<isize>> {
        let (own, mut others) =
            (self.owners.own_among(range), Vec::from_iter(others.iter().map(|own| self.places[own] as isize)));
        others.sort_unstable();
        let mut runs = Vec::from_iter((!own.is_empty()).then_some(own.start as isize..own.end as isize));
        for local in others {
            let start = runs.pop_if(|last| last.end == local).map_or(local, |last| last.start);
            runs.push(start..local + 1);
        }
        runs
    }
}

/// A reduction ranks this rank's elements as if they followed each other from the start of its loop. That keeps their
/// order, and this gives a point its true rank.
pub struct Renumbering {
    pub owners: Arc<Owners>,
    pub ranking: Ranking,
    pub dim: usize,
    /// The elements that the loop goes over.
    pub range: Range<isize>,
}

impl Renumbering {
    pub fn global(&self, rank: isize) -> isize {
        let (stride, length) = (self.ranking.strides[self.dim], self.range.len() as isize);
        let trips = rank / stride.abs() % length;
        let position = if stride > 0 { trips } else { length - 1 - trips };
        let element = self.owners.own[self.owners.own_among(self.range.clone()).start + position as usize];
        rank + (element as isize - self.range.start - position) * stride
    }
}
