//! Keeps the index of a loop around the region out of the plan, so that one plan serves every iteration.
//!
//! If all that a region touches of `forcing` is `forcing[t, ..]` and `forcing[t + 1, ..]`, the runtime slices those two
//! planes out of it, and the kernels see planes 0 and 1.

use super::{Kernel, Subscript};
use crate::ir::{Affine, ArrayId, Node, Region, Role};

pub struct Slice {
    pub array: ArrayId,
    pub axis: usize,
    pub first: Affine,
    pub length: i64,
}

pub fn take(region: &Region, kernels: &mut [Kernel]) -> Vec<Slice> {
    let (mut slices, swapped) = (Vec::new(), region.swapped());
    let is_input = |&(term, _): &(_, i64)| {
        region.exprs.reachable([term]).iter().any(|&part| matches!(region.exprs[part], Node::Input(_)))
    };
    for (array, own) in region.arrays.iter().filter(|(array, own)| own.role == Role::Outer && !swapped.contains(array))
    {
        for axis in 0..own.shape.len() {
            let args = kernels.iter_mut().flat_map(|kernel| &mut kernel.args).filter(|arg| arg.array == array);
            let fixed = args.map(|arg| match &mut arg.subscripts[axis] {
                Subscript::Affine { scale: 0, offset, .. } => Some(offset),
                _ => None,
            });
            let Some(places) = fixed.collect::<Option<Vec<_>>>() else { continue };
            let Some(first) = places.iter().min_by_key(|place| place.constant).map(|place| (**place).clone()) else {
                continue;
            };
            if first.terms.iter().any(is_input) && places.iter().all(|place| place.terms == first.terms) {
                let mut length = 0;
                for place in places {
                    *place = &*place - &first;
                    length = length.max(place.constant + 1);
                }
                slices.push(Slice { array, axis, first, length });
            }
        }
    }
    slices
}
