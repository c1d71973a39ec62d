//! Chooses the loop orders that kernels are compiled for: one that suits row-major arrays, and one for column-major.
//! The planner takes whichever needs less copying.

use super::{Axis, Kernel};
use crate::ir::DIMS;

/// The dimensions from the outermost loop, which is swept, to the innermost, which is the vector's.
pub type Order = [usize; DIMS];

#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub order: Order,
    pub code: Code,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    Scalar,
    /// Scalar code that also comes in a form for contiguous fields. On a flat mesh, vectors would have to be filled
    /// one lane at a time.
    Pointwise,
    /// Vector code for one instruction set, which is enough for a kernel with fewer axes than the rest.
    Thin,
    Vector,
    /// Vector code that also comes in a form for this many planes at once.
    Jammed(usize),
}

impl Variant {
    /// The most planes that it takes at once, if it is compiled for the widest instruction set.
    pub fn wide_planes(self) -> Option<usize> {
        match self.code {
            Code::Scalar | Code::Pointwise | Code::Thin => None,
            Code::Vector => Some(1),
            Code::Jammed(planes) => Some(planes),
        }
    }
}

/// Fills in the kernels' variants, and gives their number.
pub fn choose(kernels: &mut [Kernel]) -> usize {
    let mut used =
        Vec::from_iter((0..DIMS).filter(|&dim| kernels.iter().any(|kernel| kernel.axes[dim] != Axis::Absent)));
    let most_axes = kernels.iter().map(|kernel| kernel.dims.len()).max().unwrap_or(0);
    let is_full = |kernel: &Kernel| kernel.dims.len() == most_axes;
    // Each form of a kernel adds to the build, so only those with a large share of the work get them all.
    let weight = |kernel: &Kernel| if is_full(kernel) { kernel.cost << (3 * kernel.depth.min(4)) } else { 0 };
    let total: usize = kernels.iter().map(weight).sum();
    let mut layouts: Vec<Vec<Variant>> = Vec::new();
    for _ in 0..2 {
        let free_in_all = |dim: &&usize| kernels.iter().all(|kernel| !is_full(kernel) || !is_bound(kernel, **dim));
        let shared = used.iter().rfind(free_in_all).or(used.last()).copied().unwrap_or(DIMS - 1);
        let batch = batch(kernels, &used, shared);
        let variant = |kernel: &Kernel| {
            let own = used.iter().rfind(|&&dim| kernel.axes[dim] == Axis::Free).filter(|_| is_full(kernel));
            let vector = if kernel.axes[shared] == Axis::Free { shared } else { own.copied().unwrap_or(shared) };
            let order = order(kernel, &used, vector, batch);
            let code = match (weight(kernel), planes(kernel, order[0])) {
                _ if kernel.axes[vector] != Axis::Free => Code::Scalar,
                (0, _) => Code::Thin,
                (weight, planes @ 2..) if 10 * weight >= total || is_scan(kernel) && 20 * weight >= total => {
                    Code::Jammed(planes)
                }
                _ => Code::Vector,
            };
            Variant { order, code }
        };
        layouts.push(kernels.iter().map(variant).collect());
        used.reverse();
    }
    layouts.dedup();
    for (number, kernel) in kernels.iter_mut().enumerate() {
        kernel.variants = layouts.iter().map(|layout| layout[number]).collect();
    }
    layouts.len()
}

fn is_bound(kernel: &Kernel, dim: usize) -> bool {
    !matches!(kernel.axes[dim], Axis::Free | Axis::Absent)
}

/// The outermost dimension, if nothing is read across it but something is across the next, as in a loop over levels
/// around two-dimensional stencils. Sweeping the next one then keeps rows in the cache, where this would keep planes.
fn batch(kernels: &[Kernel], used: &[usize], vector: usize) -> Option<usize> {
    let [outermost, next] = Vec::from_iter(used.iter().copied().filter(|&dim| dim != vector))[..] else { return None };
    let is_crossed = |dim: usize| kernels.iter().flat_map(|kernel| kernel.loads.values()).any(|load| load.1[dim] != 0);
    let is_free = |dim: usize| !kernels.iter().any(|kernel| is_bound(kernel, dim));
    (is_free(outermost) && is_free(next) && !is_crossed(outermost) && is_crossed(next)).then_some(outermost)
}

/// The second place goes to the batch, or else to a dimension that is not used.
pub fn order(kernel: &Kernel, used: &[usize], vector: usize, batch: Option<usize>) -> Order {
    let outer = Vec::from_iter(used.iter().copied().filter(|&dim| dim != vector && Some(dim) != batch));
    let second = batch.into_iter().chain((0..DIMS).filter(|dim| !used.contains(dim))).filter(|&dim| dim != vector);
    let mut dims = outer.iter().take(1).copied().chain(second).chain(outer.iter().skip(1).copied()).chain([vector]);
    // Loops that are not free must keep their order among themselves.
    let mut bound = kernel.dims.iter().copied().filter(|&dim| is_bound(kernel, dim));
    std::array::from_fn(|_| {
        dims.next().and_then(|dim| if is_bound(kernel, dim) { bound.next() } else { Some(dim) }).expect("a permutation")
    })
}

fn is_scan(kernel: &Kernel) -> bool {
    (0..DIMS).any(|dim| is_bound(kernel, dim))
}

/// Jamming pays where neighbouring planes read the same rows or fill each other's waits, and the registers can hold them.
fn planes(kernel: &Kernel, sweep: usize) -> usize {
    let is_shared = |&&(arg, offsets): &&(usize, [i64; DIMS])| {
        kernel.loads.values().any(|&(own, other)| own == arg && other[sweep] == offsets[sweep] + 1)
    };
    let (shared, all) = (kernel.loads.values().filter(is_shared).count(), kernel.loads.len());
    match kernel.cost {
        _ if kernel.branches.is_some() || kernel.switch.is_some() || kernel.axes[sweep] != Axis::Free => 1,
        ..=80 if is_scan(kernel) => 2,
        _ if 5 * shared <= all => 1,
        ..=24 => 4,
        25..=80 if 4 * shared >= 3 * all => 4,
        25..=80 => 2,
        _ => 1,
    }
}
