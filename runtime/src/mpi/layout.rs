//! Which rank owns which indices.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::Cluster;
use crate::bounds::DIMS;

/// How one axis is divided among the ranks.
#[derive(Clone, PartialEq, Hash)]
pub enum Split {
    Blocks(Blocks),
    Owners(Arc<Owners>),
}

/// The ranks form a grid, and this is one of its axes.
#[derive(Clone, PartialEq, Hash)]
pub struct Blocks {
    /// Where each block begins, and the last ends.
    pub cuts: Arc<[isize]>,
    /// How far apart the ranks of two neighbouring blocks are.
    pub stride: usize,
}

/// A rank for each element of a mesh.
pub struct Owners {
    /// The end of each run of elements, and its rank.
    runs: Vec<(usize, usize)>,
    /// The elements of this rank, in order.
    pub own: Vec<u32>,
    hash: u64,
}

/// The shape of a field, and how its axes are divided.
#[derive(Clone)]
pub struct Layout {
    pub cluster: Cluster,
    pub shape: Vec<usize>,
    pub splits: [Option<Split>; DIMS],
}

impl Blocks {
    pub fn count(&self) -> usize {
        self.cuts.len() - 1
    }

    pub fn block_of(&self, rank: usize) -> usize {
        rank / self.stride % self.count()
    }

    pub fn range(&self, block: usize) -> Range<isize> {
        self.cuts[block]..self.cuts[block + 1]
    }

    /// The block that holds `index`.
    pub fn holding(&self, index: isize) -> usize {
        self.cuts.partition_point(|&cut| cut <= index) - 1
    }

    /// With each inner cut moved, and the ends at those of `range`.
    pub fn moved(&self, range: Range<isize>, place: impl Fn(isize) -> isize) -> Self {
        let inner = self.cuts[1..self.count()].iter().map(|&cut| place(cut).clamp(range.start, range.end));
        Self { cuts: [range.start].into_iter().chain(inner).chain([range.end]).collect(), stride: self.stride }
    }
}

impl Owners {
    pub fn new(owners: impl IntoIterator<Item = usize>, cluster: &Cluster) -> Self {
        let (mut runs, mut own) = (Vec::<(usize, usize)>::new(), Vec::new());
        for (element, owner) in owners.into_iter().enumerate() {
            let size = cluster.size();
            assert!(owner < size, "element {element} is given to rank {owner}, but there are only {size} ranks");
            assert!(element < i32::MAX as usize, "a mesh may have at most {} elements of one kind", i32::MAX);
            own.extend((owner == cluster.rank()).then_some(element as u32));
            runs.pop_if(|run| run.1 == owner);
            runs.push((element + 1, owner));
        }
        Self { hash: FxBuildHasher.hash_one(&runs), runs, own }
    }

    pub fn count(&self) -> usize {
        self.runs.last().map_or(0, |run| run.0)
    }

    pub fn owner(&self, element: usize) -> usize {
        self.runs[self.runs.partition_point(|run| run.0 <= element)].1
    }

    /// The position of an element among those of this rank.
    pub fn local(&self, element: u32) -> Option<usize> {
        self.own.binary_search(&element).ok()
    }

    /// The positions of those that lie in a range.
    pub fn own_among(&self, range: Range<isize>) -> Range<usize> {
        let [start, end] = [range.start, range.end].map(|end| self.own.partition_point(|&own| (own as isize) < end));
        start..end
    }

    pub fn elements(&self, rank: usize) -> impl Iterator<Item = usize> {
        let starts = [0].into_iter().chain(self.runs.iter().map(|run| run.0));
        starts.zip(&self.runs).filter(move |(_, run)| run.1 == rank).flat_map(|(start, run)| start..run.0)
    }
}

impl PartialEq for Owners {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Hash for Owners {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Split {
    /// What an index along this axis adds to its owner's rank.
    pub fn share_of_rank(&self, index: usize) -> usize {
        match self {
            Self::Blocks(blocks) => blocks.holding(index as isize) * blocks.stride,
            Self::Owners(owners) => owners.owner(index),
        }
    }
}

impl Layout {
    /// The indices that `rank` owns along each axis, in order.
    pub fn indices(&self, rank: usize) -> Vec<Vec<usize>> {
        let of_axis = |(&extent, split): (&usize, &Option<Split>)| match split {
            None => (0..extent).collect(),
            Some(Split::Blocks(blocks)) => blocks.range(blocks.block_of(rank)).map(|index| index as usize).collect(),
            Some(Split::Owners(owners)) => owners.elements(rank).collect(),
        };
        self.shape.iter().zip(&self.splits).map(of_axis).collect()
    }

    /// How many different parts the ranks hold.
    pub fn parts(&self) -> usize {
        let parts =
            |split: &Split| if let Split::Blocks(blocks) = split { blocks.count() } else { self.cluster.size() };
        self.splits.iter().flatten().map(parts).product()
    }

    pub fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one((&self.shape, &self.splits))
    }
}
