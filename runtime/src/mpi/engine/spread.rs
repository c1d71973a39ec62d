//! Says who owns what of each store. A temporary is divided as the fields are that the same loops go over.
//!
//! On a grid any division is right, and a poor one only costs messages.

use std::fmt::Display;
use std::sync::Arc;

use super::problem::Views;
use crate::bounds::{Bounds, DIMS};
use crate::kernel::Axis;
use crate::link::{IndexSource, Mode};
use crate::mpi::layout::{Blocks, Owners, Split};
use crate::plan::SCALARS_SLOT;
use crate::plan::chain::{Access, Chain, Stage, Store, Subscript};

#[derive(Clone, Default)]
pub struct Spread {
    /// By dimension. Ranks that differ only along an axis of theirs that is missing here hold copies.
    pub splits: [Option<Split>; DIMS],
    /// On a mesh, the element at index 0.
    pub shift: isize,
}

impl Spread {
    pub fn is_whole(&self) -> bool {
        self.splits.iter().all(Option::is_none)
    }

    pub fn blocks(&self) -> impl Iterator<Item = (usize, &Blocks)> {
        (0..DIMS).filter_map(|dim| {
            if let Some(Split::Blocks(blocks)) = &self.splits[dim] { Some((dim, blocks)) } else { None }
        })
    }

    pub fn elements(&self) -> Option<(usize, &Arc<Owners>)> {
        (0..DIMS).find_map(
            |dim| if let Some(Split::Owners(owners)) = &self.splits[dim] { Some((dim, owners)) } else { None },
        )
    }

    /// The axes of the grid of ranks that it is divided along, each as its stride and its length.
    pub fn rank_axes(&self) -> Vec<(usize, usize)> {
        let mut axes = Vec::from_iter(self.blocks().map(|(_, blocks)| (blocks.stride, blocks.count())));
        axes.sort_unstable_by(|a, b| b.cmp(a));
        axes
    }

    /// What a rank owns on a grid.
    pub fn own(&self, store: &Store, rank: usize) -> Bounds {
        self.blocks().fold(store.bounds(), |own, (dim, blocks)| {
            let range = blocks.range(blocks.block_of(rank));
            own.with(dim, range.start, range.end)
        })
    }
}

pub fn is_mesh(spreads: &[Spread]) -> bool {
    spreads.iter().any(|spread| spread.elements().is_some())
}

/// The grid of ranks that has the most axes. Of several, it is that of the first store.
pub fn rank_axes(spreads: &[Spread]) -> Vec<(usize, usize)> {
    spreads.iter().map(Spread::rank_axes).rev().max_by_key(Vec::len).unwrap_or_default()
}

/// Ends the run, since a region that declined would have to run on whole fields.
pub fn refuse(stage: &Stage, what: &str, way_out: impl Display) -> ! {
    super::trial::leave_quietly();
    match stage.notes.map_or(0, |notes| notes.line) {
        0 => panic!("a statement of this program cannot be distributed: {what}. {way_out}"),
        line => panic!("the loop at line {line} cannot be distributed: {what}. {way_out}"),
    }
}

pub fn infer(chain: &Chain, spreads: &mut [Spread], views: &Views) {
    let mut stages = Vec::from_iter(chain.stages().map(|(stage, _)| stage));
    stages.sort_by(|a, b| b.bounds.volume().total_cmp(&a.bounds.volume()));
    let mut inference =
        Inference { stores: &chain.stores, rank_axes: rank_axes(spreads), spreads, views, has_grown: true };
    while std::mem::take(&mut inference.has_grown) {
        stages.iter().for_each(|stage| inference.along_loops(stage));
        inference.through_tables(&stages);
    }
}

struct Inference<'a> {
    stores: &'a [Store],
    spreads: &'a mut [Spread],
    views: &'a Views<'a>,
    rank_axes: Vec<(usize, usize)>,
    has_grown: bool,
}

impl Inference<'_> {
    fn is_open(&self, store: usize) -> bool {
        let is_constant = self.stores[store].placement().is_some_and(|own| own.slot == SCALARS_SLOT);
        !is_constant && self.views.parts.get(store).is_none_or(Option::is_none)
    }

    fn along_loops(&mut self, stage: &Stage) {
        for (from, dim) in stage.accesses.iter().flat_map(|access| (0..DIMS).map(move |dim| (access, dim))) {
            let own = from.subscripts[dim];
            let Some(split) = self.spreads[from.store].splits[dim].clone().filter(|_| own.scale != 0) else { continue };
            for to in stage.accesses.iter() {
                let follows = |&dim: &usize| to.subscripts[dim].scale != 0 && to.subscripts[dim].dim == own.dim;
                let Some(target) = (0..DIMS).find(follows).filter(|_| self.is_open(to.store)) else { continue };
                match &split {
                    Split::Blocks(blocks) => self.offer_blocks(blocks, own, to, target, &stage.bounds),
                    Split::Owners(_) => {
                        let shift = self.spreads[from.store].shift + place(own) - place(to.subscripts[target]);
                        self.offer_owners(&split, to.store, target, shift);
                    }
                }
            }
        }
    }

    /// An ordinary array that is only read is on every rank already.
    fn offer_blocks(&mut self, blocks: &Blocks, from: Subscript, to: &Access, dim: usize, bounds: &Bounds) {
        let (spread, axis) = (&mut self.spreads[to.store], (blocks.stride, blocks.count()));
        let is_taken = spread.splits[dim].is_some() || spread.rank_axes().contains(&axis);
        if is_taken || !self.rank_axes.contains(&axis) || to.store < self.views.arrays.len() && to.mode != Mode::Write {
            return;
        }
        let least =
            |own: Subscript| (own.scale * bounds.lo[own.dim]).min(own.scale * (bounds.hi[own.dim] - 1)) + place(own);
        let target = to.subscripts[dim];
        let moved = |cut: isize| least(target) + (cut - least(from)).div_euclid(from.scale.abs()) * target.scale.abs();
        spread.splits[dim] = Some(Split::Blocks(blocks.moved(0..self.stores[to.store].shape[dim], moved)));
        self.has_grown = true;
    }

    fn offer_owners(&mut self, split: &Split, store: usize, dim: usize, shift: isize) {
        let Split::Owners(owners) = split else { return };
        let fits = shift == 0 && self.stores[store].shape[dim] == owners.count() as isize;
        if self.spreads[store].is_whole() && (fits || store >= self.views.arrays.len()) {
            self.spreads[store].splits[dim] = Some(split.clone());
            (self.spreads[store].shift, self.has_grown) = (shift, true);
        }
    }

    /// What one table leads to are elements of one kind.
    fn through_tables(&mut self, stages: &[&Stage]) {
        let mut targets = Vec::new();
        for stage in stages {
            for gather in stage.notes.iter().flat_map(|notes| notes.gathers) {
                targets.extend(gather.sources.iter().filter_map(|source| match *source {
                    IndexSource::Entry { table, .. } => {
                        Some((stage.accesses[table].store, stage.accesses[gather.arg].store, gather.dim))
                    }
                    IndexSource::Own(_) => None,
                }));
            }
        }
        targets.sort_unstable();
        targets.dedup();
        for same in targets.chunk_by(|a, b| a.0 == b.0) {
            let Some(split) = same.iter().find_map(|&(_, store, dim)| self.spreads[store].splits[dim].clone()) else {
                continue;
            };
            for &(_, store, dim) in same {
                if self.is_open(store) {
                    self.offer_owners(&split, store, dim, 0);
                }
            }
        }
    }
}

/// What a subscript adds to its loop's index, or the middle of that.
pub fn place(subscript: Subscript) -> isize {
    subscript.offset + (subscript.reach[0] + subscript.reach[1]).div_euclid(2)
}

pub fn refuse_the_indivisible(chain: &Chain, spreads: &[Spread]) {
    let is_grid = spreads.iter().any(|spread| spread.blocks().next().is_some());
    for (stage, _) in chain.stages() {
        for access in &stage.accesses {
            let spread = &spreads[access.store];
            if is_grid && spread.elements().is_some() {
                let way_out = "Distribute all its fields with `blocks`, or all with `by_owner` or `by_curve`";
                refuse(stage, "the program has fields on a grid and on a mesh", way_out);
            }
            for own in (0..DIMS).filter(|&dim| spread.splits[dim].is_some()).map(|dim| access.subscripts[dim]) {
                // On a mesh, even a scan of one element would leave its result on that element's rank alone.
                let is_long = stage.bounds.extent(own.dim) > 1 || !is_grid;
                if own.scale != 0 && stage.axis(own.dim) != Axis::Free && is_long {
                    let way_out =
                        "Split another axis, or for a sum use `.sum()` or `foehn::Sum`, or `gather` the field";
                    refuse(
                        stage,
                        "it is a scan or an ordered sum along an axis that is split among the ranks",
                        way_out,
                    );
                }
                if is_grid && own.scale == 0 && own.reach[0] < own.reach[1] {
                    let way_out =
                        "Split another axis, or use `by_owner` for a mesh, or pass the array from `gather_all`";
                    refuse(stage, "an index from data may lead anywhere along an axis that is split", way_out);
                }
            }
        }
    }
}
