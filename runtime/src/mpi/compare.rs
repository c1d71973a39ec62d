//! Says where a field differs from a reference, in one report for all ranks.

use std::fmt;

use ndarray::{Dimension, IntoDimension};

use super::fields::global;
use super::post::{from_bytes, to_bytes};
use crate::Field;
use crate::reduce::same;
use crate::scalar::Scalar;

/// How a field differs from its reference. It is the same on every rank.
///
/// ```
/// let (own, reference) = (ndarray::array![1, 5, 3].into(), ndarray::array![1, 2, 3].into());
/// let mismatch = foehn::compare("counts", &own, &reference).unwrap_err();
/// assert_eq!((mismatch.count, mismatch.index, mismatch.ulps), (1, vec![1], 3));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The name that [`compare`] was given.
    pub field: String,
    /// How many elements differ.
    pub count: usize,
    /// The global index of the one that differs most, or of the first such.
    pub index: Vec<usize>,
    /// The rank that owns it.
    pub rank: usize,
    /// How many representable values it is off by: units in the last place, or `u64::MAX` if just one is NaN.
    pub ulps: u64,
    /// Its value and the reference's, printed in full.
    pub values: [String; 2],
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { field, count, index, rank, ulps, values: [own, wanted] } = self;
        let plural = if *count == 1 { "" } else { "s" };
        write!(out, "`{field}` differs from its reference in {count} element{plural}. ")?;
        write!(out, "The worst is {index:?}, on rank {rank}: {own} for {wanted}")?;
        if *ulps < u64::MAX { write!(out, ", which is {ulps} ULP off") } else { Ok(()) }
    }
}

impl std::error::Error for Mismatch {}

/// Compares the bits of two fields of one shape. Any NaN equals any other.
///
/// The `reference` is either an ordinary field that every rank has, or distributed as `field` is. Every rank must call
/// this, and gets the same answer. So `?` within [`Cluster::run`](crate::Cluster::run) prints it once.
///
/// ```
/// let reference = foehn::Field1::from_shape_fn(5, |i| i as f64);
/// let mut wind = reference.clone();
/// wind[3] = 3.0_f64.next_up();
/// assert_eq!(
///     foehn::compare("wind", &wind, &reference).unwrap_err().to_string(),
///     "`wind` differs from its reference in 1 element. \
///      The worst is [3], on rank 0: 3.0000000000000004 for 3.0, which is 1 ULP off"
/// );
/// ```
#[track_caller]
pub fn compare<T: Scalar, D: Dimension>(
    name: &str,
    field: &Field<T, D>,
    reference: &Field<T, D>,
) -> Result<(), Mismatch> {
    let (shape, other) = (field.shape(), reference.shape());
    assert!(shape == other, "`{name}` has the shape {shape:?}, and its reference {other:?}");
    let [own, theirs] = [field, reference].map(|field| field.residence.part().map(|part| &part.layout));
    assert!(
        theirs.is_none_or(|theirs| own.is_some() && theirs.indices(theirs.cluster.rank()) == field.own_indices()),
        "`{name}` and its reference are distributed differently: `gather_all` the reference, or `scatter` it alike"
    );
    let (indices, wanted) = (field.own_indices(), reference.local());
    let mut summary = Summary::default();
    for (local, &value) in field.local().indexed_iter() {
        let local = local.into_dimension();
        let index = global(local.clone(), &indices);
        let wanted = wanted[if theirs.is_some() { local } else { index.clone() }];
        if let ulps @ 1.. = ulps(value, wanted) {
            let place = index.slice().iter().zip(shape).fold(0, |place, (index, extent)| place * extent + index);
            let rank = own.map_or(0, |own| own.cluster.rank());
            summary.merge(Summary { count: 1, ulps, place, rank, values: [value, wanted] });
        }
    }
    if let Some(part) = field.residence.part() {
        let mut post = part.layout.cluster.post();
        post.begin("in `compare`", part.version());
        summary = Summary::from_bytes(&post.all_reduce(summary.to_bytes(), |all, more| {
            let mut merged = Summary::<T>::from_bytes(all);
            merged.merge(Summary::from_bytes(more));
            *all = merged.to_bytes();
        }));
    }
    let Summary { count: count @ 1.., ulps, place, rank, values } = summary else { return Ok(()) };
    let index =
        (0..shape.len()).map(|axis| place / shape[axis + 1..].iter().product::<usize>() % shape[axis]).collect();
    Err(Mismatch { field: name.into(), count, index, rank, ulps, values: values.map(|value| format!("{value:?}")) })
}

#[derive(Default)]
struct Summary<T> {
    count: usize,
    ulps: u64,
    /// In a row-major array.
    place: usize,
    rank: usize,
    values: [T; 2],
}

impl<T: Scalar> Summary<T> {
    fn merge(&mut self, other: Self) {
        let count = self.count + other.count;
        if (other.ulps, self.place) > (self.ulps, other.place) {
            *self = other;
        }
        self.count = count;
    }

    fn to_bytes(&self) -> Vec<u8> {
        [to_bytes(&[self.count as u64, self.ulps, self.place as u64, self.rank as u64]), to_bytes(&self.values)]
            .concat()
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let (words, values) = (from_bytes::<u64>(&bytes[..32]), from_bytes(&bytes[32..]));
        let [count, place, rank] = [0, 2, 3].map(|at| words[at] as usize);
        Self { count, ulps: words[1], place, rank, values: [values[0], values[1]] }
    }
}

fn ulps<T: Scalar>(a: T, b: T) -> u64 {
    // Floats count up as their bits do, and the negative ones down.
    let counted = |bits: u64, sign: u64| if bits & sign == 0 { bits | sign } else { !bits & (sign - 1) };
    let number = |value: T| match (same::<T, f64>(value), same::<T, f32>(value)) {
        (Some(double), _) => counted(double.to_bits(), 1 << 63),
        (_, Some(single)) => counted(single.to_bits().into(), 1 << 31),
        _ => T::convert::<u64>(value),
    };
    match [a, b].map(|value| value.partial_cmp(&value).is_none()) {
        [true, true] => 0,
        [false, false] if a == b => u64::from(number(a) != number(b)),
        [false, false] if a < b => number(b).wrapping_sub(number(a)),
        [false, false] => number(a).wrapping_sub(number(b)),
        _ => u64::MAX,
    }
}
