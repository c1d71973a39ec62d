//! A call as all ranks see it.

use std::array::from_fn;

use super::grid;
use super::rounds::{self, Step};
use super::spread::{self, Spread};
use crate::bounds::{Bounds, DIMS, Order, Points};
use crate::link::{RawArray, Region};
use crate::mpi::layout::{Layout, Split};
use crate::mpi::part::memory_order;
use crate::mpi::post::Post;
use crate::mpi::{Cluster, Part};
use crate::plan::chain::{Stage, Store, Traffic};
use crate::plan::{Tree, fills, unroll};
use crate::state::lock;

/// The caller's arrays.
pub struct Views<'a> {
    pub region: &'static Region,
    pub arrays: &'a [RawArray],
    pub parts: Vec<Option<&'a Part>>,
    /// Where along each axis the slice begins that the region means by the array.
    pub firsts: Vec<[isize; DIMS]>,
}

impl<'a> Views<'a> {
    /// # Safety
    /// The arrays are a call's.
    pub unsafe fn new(region: &'static Region, arrays: &'a [RawArray], ints: &[isize]) -> Self {
        let mut firsts = vec![[0; DIMS]; arrays.len()];
        for slice in region.slices.iter().filter(|slice| arrays[slice.array].shape[slice.axis] > 0) {
            firsts[slice.array][slice.axis] = slice.first.value(ints);
        }
        Self { region, arrays, parts: arrays.iter().map(|array| unsafe { array.part() }).collect(), firsts }
    }

    pub fn cluster(&self) -> &'a Cluster {
        let mut clusters = self.parts.iter().flatten().map(|part| &part.layout.cluster);
        let first = clusters.next().expect("a field is distributed");
        assert!(clusters.all(|other| other.is(first)), "a program was given fields of two clusters");
        first
    }

    /// Adds all that a schedule depends on.
    pub fn add_to(&self, key: &mut Vec<isize>) {
        for ((array, part), firsts) in self.arrays.iter().zip(&self.parts).zip(&self.firsts) {
            key.extend(array.shape.map(|extent| extent as isize).into_iter().chain(array.strides));
            key.push(part.map_or(0, |part| part.fingerprint as isize));
            let splits = part.iter().flat_map(|part| &part.layout.splits);
            key.extend(splits.zip(firsts).filter_map(|(split, &first)| split.as_ref().and(Some(first))));
        }
    }

    pub fn are_aliased(&self, written: &[bool]) -> bool {
        let stand_in = |(array, part): (&RawArray, &Option<&Part>)| {
            part.map_or(*array, |part| RawArray {
                first: (&raw const *part).cast_mut().cast(),
                shape: [1; DIMS],
                ..*array
            })
        };
        crate::run::aliased(self.region, &Vec::from_iter(self.arrays.iter().zip(&self.parts).map(stand_in)), written)
    }

    pub fn is_sliced(&self, array: usize) -> bool {
        self.region.slices.iter().any(|slice| slice.array == array)
    }

    /// The axis that lies along each dimension. For a temporary they are the same.
    pub fn axes(&self, store: usize) -> [Option<usize>; DIMS] {
        match self.arrays.get(store) {
            Some(_) => from_fn(|dim| self.region.arrays[store].dims.iter().position(|&own| own == dim)),
            None => from_fn(Some),
        }
    }

    fn spread(&self, array: usize) -> Spread {
        let Some(part) = self.parts[array] else { return Spread::default() };
        let of_axis = |axis: usize| {
            let (first, length) = (self.firsts[array][axis], self.arrays[array].shape[axis] as isize);
            match part.layout.splits[axis].as_ref()? {
                Split::Blocks(blocks) if blocks.count() == 1 => None,
                Split::Blocks(blocks) => Some(Split::Blocks(blocks.moved(0..length, |cut| cut - first))),
                owners => Some(owners.clone()),
            }
        };
        Spread { splits: self.axes(array).map(|axis| of_axis(axis?)), shift: 0 }
    }
}

/// How this rank keeps a store from one round to the next.
pub struct Keeping {
    pub element: usize,
    pub axes: [Option<usize>; DIMS],
    /// The order of its dimensions in memory.
    pub order: Order,
    /// The indices that its memory begins at, and the extents that it needs.
    pub origin: [isize; DIMS],
    pub room: [usize; DIMS],
    /// For an ordinary array that is divided while the call lasts.
    pub layout: Option<Layout>,
}

pub struct Problem<'a> {
    pub views: &'a Views<'a>,
    pub rank: usize,
    pub steps: Vec<Tree<Step>>,
    pub stores: Vec<Store>,
    pub spreads: Vec<Spread>,
    /// `None` for constants, and for temporaries that begin and end within a round.
    pub keepings: Vec<Option<Keeping>>,
    /// The points that matter when a round has ended.
    pub needed: Vec<Points>,
    pub reductions: usize,
    pub handle_swaps: Vec<(usize, usize)>,
}

impl<'a> Problem<'a> {
    /// `None` if the region declines.
    pub fn new(views: &'a Views<'a>, ints: &[isize], depth: Option<usize>, post: &mut Post) -> Option<Self> {
        let mut spreads = Vec::from_iter((0..views.arrays.len()).map(|array| views.spread(array)));
        let is_mesh = spread::is_mesh(&spreads);
        let unroll =
            if is_mesh { |region, arrays, ints| unroll::unroll_to(1, region, arrays, ints) } else { unroll::unroll };
        let (mut chain, handle_swaps) = unroll(views.region, views.arrays, ints)?;
        fills::trim(&mut chain)?;
        spreads.resize(chain.stores.len(), Spread::default());
        spread::infer(&chain, &mut spreads, views);
        spread::refuse_the_indivisible(&chain, &spreads);

        let (rank, stores) = (post.rank, chain.stores);
        let steps = rounds::cut(chain.stages, &mut |stages| {
            if is_mesh { 1 } else { depth.unwrap_or_else(|| grid::depth(stages, &stores, &spreads, post)) }
        });
        let (keepings, needed) = Default::default();
        let reductions = chain.reductions;
        let mut problem = Self { views, rank, steps, stores, spreads, keepings, needed, reductions, handle_swaps };
        problem.keep_what_lasts();
        Some(problem)
    }

    pub fn is_mesh(&self) -> bool {
        spread::is_mesh(&self.spreads)
    }

    /// What this rank owns of a store on a grid.
    pub fn own(&self, store: usize) -> Bounds {
        self.spreads[store].own(&self.stores[store], self.rank)
    }

    fn keep_what_lasts(&mut self) {
        let (count, outer) = (self.stores.len(), self.views.arrays.len());
        let steps = || Tree::leaves(&self.steps).map(|(step, _)| step);
        let written = Traffic::of(steps().flat_map(Step::stages), count).written;
        self.needed = vec![Points::default(); count];
        let mut lasts = Vec::from_iter((0..count).map(|store| store < outer));
        for step in steps() {
            for (store, read) in Traffic::of(step.stages(), count).first_read.into_iter().enumerate() {
                lasts[store] |= read.meets(&written[store]);
                self.needed[store].insert(read);
            }
            if let Step::Finish(stage) = step {
                stage.accesses.iter().for_each(|access| lasts[access.store] = true);
            }
        }
        let mut fills = Vec::new();
        for store in (0..count).filter(|&store| lasts[store]) {
            if let Some(backing) = self.stores[store].backing.take() {
                let constant = self.needed[store].clone().without(&written[store]);
                fills.extend(constant.boxes().map(|bounds| Stage::copy(store, backing, bounds)));
            }
        }
        match self.steps.first_mut() {
            Some(Tree::Leaf(Step::Round(stages))) => drop(stages.splice(0..0, fills)),
            _ if fills.is_empty() => {}
            _ => self.steps.insert(0, Tree::Leaf(Step::Round(fills))),
        }
        (0..outer).for_each(|store| self.needed[store] = self.stores[store].bounds().into());
        self.keepings = (0..count).map(|store| lasts[store].then(|| self.keeping(store))).collect();
    }

    /// A temporary is stored as the largest of the distributed fields is.
    fn order(&self, store: usize) -> Order {
        let parts = &self.views.parts;
        let largest =
            (0..parts.len()).filter(|&own| parts[own].is_some()).max_by_key(|&own| self.stores[own].bytes() as u64);
        let array = if store < parts.len() { store } else { largest.expect("a field is distributed") };
        let of_axes = parts[array].map_or_else(|| self.order_of_axes(array), |part| lock(&part.storage).order);
        let (axes, mut order) = (self.views.axes(array), from_fn(|dim| dim));
        order.sort_by_key(|&dim| axes[dim].map(|axis| of_axes.iter().position(|&own| own == axis)));
        order
    }

    fn order_of_axes(&self, array: usize) -> Order {
        memory_order(&self.views.arrays[array].strides[..self.views.region.arrays[array].dims.len()])
    }

    fn keeping(&self, store: usize) -> Keeping {
        let (views, spread, own) = (self.views, &self.spreads[store], self.own(store));
        let (axes, mut origin) = (views.axes(store), own.lo);
        let mut layout = None;
        match views.parts.get(store) {
            Some(Some(part)) => {
                for (dim, _) in spread.blocks() {
                    let axis = axes[dim].expect("it is split");
                    let Some(Split::Blocks(blocks)) = &part.layout.splits[axis] else { unreachable!("so is its view") };
                    origin[dim] = blocks.range(blocks.block_of(self.rank)).start - views.firsts[store][axis];
                }
            }
            Some(None) if !spread.is_whole() => {
                let dims = views.region.arrays[store].dims;
                let splits = from_fn(|axis| spread.splits[*dims.get(axis)?].clone());
                let shape = views.arrays[store].shape[..dims.len()].to_vec();
                layout = Some(Layout { cluster: views.cluster().clone(), shape, splits });
            }
            _ => {}
        }
        let room = from_fn(|dim| own.extent(dim) as usize);
        Keeping { element: self.stores[store].element, axes, order: self.order(store), origin, room, layout }
    }
}
