//! The members of a job's struct, as words in the order that the headers and the kernels' texts declare them.

use super::jobs::{Job, Kind};
use crate::bounds::{Bounds, DIMS};
use crate::plan::SCRATCH_SLOT;
use crate::plan::chain::{Access, Placement, Store};

#[derive(Clone, Copy)]
pub enum Word {
    Value(u64),
    /// So many bytes from the address in a slot.
    Address(usize, isize),
    /// One of the region's scalars.
    Scalar(usize),
    /// The two addresses that failures go to.
    Claims,
    Records,
}

pub fn count(job: &Job, stores: &[Store]) -> usize {
    of(job, stores, [0; 2], 0).len()
}

/// `threads` has the first, and their number. `kernel` is the number that it records a failure under.
pub fn of(job: &Job, stores: &[Store], threads: [usize; 2], kernel: usize) -> Vec<Word> {
    let accesses = &job.stage.accesses;
    let unplaced = Placement { slot: SCRATCH_SLOT, offset: 0, strides: [0; DIMS] };
    let placement = |access: &Access| stores[access.store].placement().copied().unwrap_or(unplaced);
    let address = |access: &Access| Word::Address(placement(access).slot, placement(access).offset);
    let array = |access: &Access, Placement { slot, offset, strides }| {
        let element = stores[access.store].element as isize;
        [Word::Address(slot, offset)].into_iter().chain(strides.map(|stride| value(stride / element)))
    };
    // For the headers' own kernels, which index by their point.
    let by_point = |access: &Access| {
        let own = placement(access);
        let mut seen = Placement { offset: own.at(access.subscripts.map(|own| own.offset)), strides: [0; DIMS], ..own };
        for (subscript, stride) in access.subscripts.iter().zip(own.strides) {
            seen.strides[subscript.dim] += subscript.scale * stride;
        }
        array(access, seen)
    };
    let mut words = Vec::from_iter(boxed(&job.shared, threads, kernel));
    match &job.kind {
        Kind::Kernel(cuda) => {
            words.extend(cuda.arrays.iter().flat_map(|&number| array(&accesses[number], placement(&accesses[number]))));
            words.extend(cuda.scalars.iter().map(|&scalar| Word::Scalar(scalar)));
        }
        Kind::Copy => words.extend(accesses.iter().flat_map(by_point)),
        Kind::Fill(value) => words.extend(by_point(&accesses[0]).chain([*value])),
        Kind::Accumulate(_, ranking, _) => {
            let bounds = &job.stage.bounds;
            words.extend(boxed(bounds, [0, bounds.volume() as usize], kernel).chain(by_point(&accesses[0])));
            words.extend([ranking.offset].into_iter().chain(ranking.strides).map(value).chain([address(&accesses[1])]));
        }
        Kind::Merge(_, count) => words.extend([address(&accesses[1]), address(&accesses[0]), value(*count)]),
        Kind::Finish(_) => words.extend(accesses[..2].iter().flat_map(by_point).chain([address(&accesses[2])])),
    }
    words
}

fn value(value: isize) -> Word {
    Word::Value(value as u64)
}

fn boxed(bounds: &Bounds, threads: [usize; 2], kernel: usize) -> impl Iterator<Item = Word> + use<> {
    let failures = [Word::Claims, Word::Records, value(kernel as isize)];
    bounds.lo.into_iter().chain(bounds.hi).chain(threads.map(|own| own as isize)).map(value).chain(failures)
}

/// A bound on the sizes of the integers that the job's addresses are worked out with.
pub fn largest_index(job: &Job, stores: &[Store]) -> f64 {
    let size = |value: isize| value.unsigned_abs() as f64;
    let farthest = |dim: usize| size(job.stage.bounds.lo[dim]).max(size(job.stage.bounds.hi[dim]));
    let of_access = |access: &Access| {
        let store = &stores[access.store];
        let strides = store.placement().map_or([0; DIMS], |placement| placement.strides);
        let terms = access.subscripts.iter().zip(strides).map(|(own, stride)| {
            let subscript =
                size(own.scale) * farthest(own.dim) + size(own.offset) + size(own.reach[0]).max(size(own.reach[1]));
            subscript * (size(stride) / store.element as f64).max(1.0)
        });
        terms.sum::<f64>()
    };
    let points = (0..DIMS).map(farthest).fold(job.stage.bounds.volume(), f64::max);
    job.stage.accesses.iter().map(of_access).fold(points, f64::max)
}
