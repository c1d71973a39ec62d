//! The runtime's own kernel: it fills, packs and carries. Argument 0 is the destination and 1 the source.

use std::marker::PhantomData;

use super::{Arg, At, Axis, Body, Entry, Layout, Store, Variant, lanes, transpose};
use crate::bounds::{Bounds, DIMS, Order};
use crate::machine::Isa;

/// A copy treats all dimensions alike, so one order serves for every layout.
#[derive(Clone, Copy)]
pub(super) struct Natural;

impl Layout for Natural {
    const ORDER: Order = [0, 1, 2, 3];
}

pub(super) const ALL: u8 = 0b1111;
const ALL_BUT_ROW: u8 = 0b0111;

pub(super) struct Duplicate<T, const SOURCE: u8>(PhantomData<T>);

impl<T: Copy, const SOURCE: u8> Body for Duplicate<T, SOURCE> {
    type Scalars = ();
    type Stores = (Store<T, ALL, 0, false>, ());
    type Args = [Arg; 2];
    const AXES: [Axis; DIMS] = [Axis::Free; DIMS];
    const LANES: usize = lanes(&[size_of::<T>()]);
    const COST: usize = 3;
    const IN_PLACE: bool = false;
    const USES_INDICES: bool = false;

    #[inline(always)]
    unsafe fn point<L: Layout, const VECTOR: bool>(at: At<L, VECTOR>, _: &()) -> Self::Stores {
        (Store(unsafe { at.load::<T, SOURCE, 0>(1, [0; DIMS]) }), ())
    }
}

/// The best code to copy `bounds` between these arguments.
pub(crate) fn entry(element: usize, args: &[Arg], bounds: &Bounds, isa: Isa) -> Entry {
    match element {
        1 => typed::<u8>(args, bounds, isa),
        2 => typed::<u16>(args, bounds, isa),
        4 => typed::<u32>(args, bounds, isa),
        8 => typed::<u64>(args, bounds, isa),
        _ => unreachable!("no scalar has {element} bytes"),
    }
}

fn typed<T: Copy>(args: &[Arg], bounds: &Bounds, isa: Isa) -> Entry {
    let (copy, fill) =
        (Variant::vector::<Duplicate<T, ALL>, Natural>(), Variant::vector::<Duplicate<T, ALL_BUT_ROW>, Natural>());
    let unit = size_of::<T>() as isize;
    let long = bounds.extent(3) >= Duplicate::<T, ALL>::LANES as isize;
    let vector = match (args[0].strides[3], args[1].strides[3]) {
        (to, from) if long && to == unit && from == unit => copy.vector,
        (to, 0) if long && to == unit => fill.vector,
        _ => None,
    };
    vector.map(|code| code.pick(isa)).or_else(|| transpose::entry::<T>(args, isa)).unwrap_or(copy.scalar)
}
