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
    /// Vector code for one instruction set, which is enough for a kernel with fewer axes than the rest.
    Thin,
    Vector,
    /// Vector code that also comes in a form for this many planes at once.
    Jammed(usize),
}

impl Variant {
    /// Whether it is compiled for the widest instruction set.
    pub fn is_wide(self) -> bool {
        matches!(self.code, Code::Vector | Code::Jammed(_))
    }
}

/// Fills in the kernels' variants, and gives their number.
pub fn choose(kernels: &mut [Kernel]) -> usize {
    let mut used =
        Vec::from_iter((0..DIMS).filter(|&dim| kernels.iter().any(|kernel| kernel.axes[dim] != Axis::Absent)));
    let most_axes = kernels.iter().map(|kernel| kernel.dims.len()).max().unwrap_or(0);
    // Each form of a kernel adds to the build, so only those with a large share of the work get them all.
    let weight =
        |kernel: &Kernel| if kernel.dims.len() == most_axes { kernel.cost << (3 * kernel.depth.min(4)) } else { 0 };
    let total: usize = kernels.iter().map(weight).sum();
    let mut layouts: Vec<Vec<Variant>> = Vec::new();
    for _ in 0..2 {
        let heavy = || kernels.iter().filter(|kernel| kernel.dims.len() == most_axes);
        let free_in_all = |dim: &&usize| heavy().all(|kernel| matches!(kernel.axes[**dim], Axis::Free | Axis::Absent));
        let shared = used.iter().rfind(free_in_all).or(used.last()).copied().unwrap_or(DIMS - 1);
        let variant = |kernel: &Kernel| {
            let own =
                used.iter().rfind(|&&dim| kernel.axes[dim] == Axis::Free).filter(|_| kernel.dims.len() == most_axes);
            let vector = if kernel.axes[shared] == Axis::Free { shared } else { own.copied().unwrap_or(shared) };
            let order = order(kernel, &used, vector);
            let code = match (weight(kernel), planes(kernel, order[0])) {
                _ if kernel.axes[vector] != Axis::Free => Code::Scalar,
                (0, _) => Code::Thin,
                (weight, planes @ 2..) if 10 * weight >= total => Code::Jammed(planes),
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

pub fn order(kernel: &Kernel, used: &[usize], vector: usize) -> Order {
    let outer = Vec::from_iter(used.iter().copied().filter(|&dim| dim != vector));
    let unused = (0..DIMS).filter(|dim| *dim != vector && !used.contains(dim));
    let mut dims = outer.iter().take(1).copied().chain(unused).chain(outer.iter().skip(1).copied()).chain([vector]);
    // Loops that are not free must keep their order among themselves.
    let is_bound = |dim: &usize| !matches!(kernel.axes[*dim], Axis::Free | Axis::Absent);
    let mut bound = kernel.dims.iter().copied().filter(is_bound);
    std::array::from_fn(|_| {
        dims.next().and_then(|dim| if is_bound(&dim) { bound.next() } else { Some(dim) }).expect("a permutation")
    })
}

/// Jamming pays where neighbouring planes read the same elements, and the registers can hold them.
fn planes(kernel: &Kernel, sweep: usize) -> usize {
    let is_shared = |&&(arg, mut offsets): &&(usize, [i64; DIMS])| {
        offsets[sweep] += 1;
        kernel.loads.values().any(|&other| other == (arg, offsets))
    };
    let overlaps = 5 * kernel.loads.values().filter(is_shared).count() >= kernel.loads.len();
    match kernel.cost {
        _ if !overlaps || kernel.branches.is_some() || kernel.axes[sweep] != Axis::Free => 1,
        ..=24 => 4,
        25..=80 => 2,
        _ => 1,
    }
}
