//! The one dependence analysis. It asks of two accesses, and one loop, in which iterations they touch the same element.

use crate::ir::{Access, Affine, ArrayId, Axis, Expr, Exprs, Map};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    Never,
    /// The second access runs this many iterations after the first.
    Exactly(i64),
    Unknown,
}

impl Distance {
    pub fn is_carried(self) -> bool {
        !matches!(self, Self::Never | Self::Exactly(0))
    }
}

/// An access, with the loops whose indices may differ between it and the one that it is compared with.
#[derive(Clone, Copy)]
pub struct Sweeping<'a>(pub &'a Access, pub &'a [Axis]);

/// The least and the greatest value of `value` over the axes, which must not be empty.
pub fn range(value: &Affine, axes: &[Axis]) -> [Affine; 2] {
    [false, true].map(|greatest| {
        axes.iter().fold(value.clone(), |value, axis| match value.coefficient(axis.index) {
            0 => value,
            factor if (factor > 0) == greatest => value.replace(axis.index, &(&axis.hi + -1)),
            _ => value.replace(axis.index, &axis.lo),
        })
    })
}

/// How far apart along `axis` the two touch one element. Two loads never depend on each other.
pub fn distance(exprs: &Exprs, first: Sweeping, second: Sweeping, axis: &Axis) -> Distance {
    let (Sweeping(a, a_axes), Sweeping(b, b_axes)) = (first, second);
    if a.array != b.array || !(a.writes || b.writes) {
        return Distance::Never;
    }
    let mut found = Distance::Unknown;
    for (&a, &b) in a.subscripts.iter().zip(&b.subscripts) {
        let Some((a, b)) = exprs.affine(a).zip(exprs.affine(b)) else { continue };
        let ([a_least, a_most], [b_least, b_most]) = (range(&a, a_axes), range(&b, b_axes));
        if (&a_most + 1).at_most(&b_least) || (&b_most + 1).at_most(&a_least) {
            return Distance::Never;
        }
        let ((a_moving, a_rest), (b_moving, b_rest)) = (separate(&a, a_axes), separate(&b, b_axes));
        let Some(gap) = (&a_rest - &b_rest).as_constant() else { continue };
        let step = a_moving.iter().chain(&b_moving).fold(0, |step, &(_, factor)| gcd(step, factor));
        if step != 0 && gap % step != 0 {
            return Distance::Never;
        }
        if let [(index, factor)] = a_moving[..]
            && index == axis.index
            && a_moving == b_moving
        {
            let here = Distance::Exactly(if axis.descending { -gap / factor } else { gap / factor });
            if found != Distance::Unknown && found != here {
                return Distance::Never;
            }
            found = here;
        }
    }
    if found == Distance::Unknown && axis.extent().at_most(&1.into()) { Distance::Exactly(0) } else { found }
}

/// The terms that move with the axes, and the rest.
fn separate(value: &Affine, axes: &[Axis]) -> (Vec<(Expr, i64)>, Affine) {
    let (moving, terms) = value.terms.iter().partition(|(term, _)| axes.iter().any(|axis| axis.index == *term));
    (moving, Affine { terms, constant: value.constant })
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

/// The dependences of a map on itself.
pub struct SelfDependences<'a> {
    exprs: &'a Exprs,
    axes: &'a [Axis],
    accesses: Vec<Access>,
}

/// How a load relates to the stores of its own map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Overlap {
    None,
    /// It reads only what earlier points stored.
    Behind,
    /// It reads only what its own point is about to store.
    SamePoint,
    Other,
}

impl<'a> SelfDependences<'a> {
    pub fn new(exprs: &'a Exprs, map: &'a Map) -> Self {
        Self { exprs, axes: &map.axes, accesses: map.accesses(exprs) }
    }

    fn distance(&self, store: &Access, other: &Access, axis: &Axis) -> Distance {
        distance(self.exprs, Sweeping(store, self.axes), Sweeping(other, self.axes), axis)
    }

    fn stores(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().filter(|access| access.writes)
    }

    /// The array that keeps an axis from being free, that is, from running in any order and at any depth of the nest.
    pub fn binding(&self, axis: &Axis) -> Option<ArrayId> {
        let binds = |store: &&Access| self.accesses.iter().any(|other| self.distance(store, other, axis).is_carried());
        self.stores().find(binds).map(|store| store.array)
    }

    pub fn free(&self) -> Vec<bool> {
        self.axes.iter().map(|axis| self.binding(axis).is_none()).collect()
    }

    /// For each axis, whether the map can be cut across it without changing the order of dependent points. Of the
    /// ordered axes, only the outermost can.
    pub fn divisible(&self) -> Vec<bool> {
        let free = self.free();
        (0..free.len()).map(|axis| free[axis] || free[..axis].iter().all(|&free| free)).collect()
    }

    pub fn overlap(&self, load: &Access) -> Overlap {
        let with = |store: &Access| {
            let distances = Vec::from_iter(self.axes.iter().map(|axis| self.distance(store, load, axis)));
            match distances.iter().find(|&&distance| distance != Distance::Exactly(0)) {
                _ if store.array != load.array || distances.contains(&Distance::Never) => Overlap::None,
                None => Overlap::SamePoint,
                Some(Distance::Exactly(1..)) => Overlap::Behind,
                Some(_) => Overlap::Other,
            }
        };
        let overlaps = self.stores().map(with).filter(|&overlap| overlap != Overlap::None);
        overlaps.reduce(|a, b| if a == b { a } else { Overlap::Other }).unwrap_or(Overlap::None)
    }
}
