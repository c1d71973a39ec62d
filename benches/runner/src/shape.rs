//! Shapes such as `[ni + 1, nj, nk]`, and the check that all arrays agree on the sizes in them.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};

/// The length of an axis: a named size, plus a halo. Without a name, it is the halo alone.
#[derive(Clone, Copy)]
pub struct Extent {
    size: &'static str,
    least: usize,
    halo: usize,
}

impl Extent {
    pub const fn named(size: &'static str) -> Self {
        Self { size, least: 0, halo: 0 }
    }

    pub const fn fixed(length: usize) -> Self {
        Self::named("").plus(length)
    }

    pub(crate) fn has_size_of(self, other: Self) -> bool {
        self.size == other.size
    }

    pub(crate) fn without_halo(self, length: usize) -> usize {
        length - self.halo
    }

    pub const fn at_least(self, least: usize) -> Self {
        Self { least, ..self }
    }

    pub const fn plus(self, halo: usize) -> Self {
        Self { halo, ..self }
    }
}

impl fmt::Debug for Extent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.halo {
            length if self.size.is_empty() => write!(f, "{length}"),
            0 => write!(f, "{}", self.size),
            halo => write!(f, "{} + {halo}", self.size),
        }
    }
}

/// Each size seen so far, and the array that settled it.
#[derive(Default)]
pub struct Sizes(BTreeMap<&'static str, (usize, &'static str)>);

impl Sizes {
    /// Checks an array's shape against the sizes that are settled, and settles the others.
    pub fn check(&mut self, array: &'static str, shape: &[usize], extents: &[Extent]) -> Result<()> {
        let mismatch = format!("`{array}` has shape {shape:?}, but must be {extents:?}");
        ensure!(shape.len() == extents.len(), mismatch);
        for (&length, &Extent { size, least, halo }) in shape.iter().zip(extents) {
            if size.is_empty() {
                ensure!(length == halo, mismatch);
                continue;
            }
            ensure!(length >= least + halo, "{mismatch} with {size} >= {least}");
            let (settled, source) = *self.0.entry(size).or_insert((length - halo, array));
            ensure!(length == settled + halo, "{mismatch} with {size} = {settled}, as in `{source}`");
        }
        Ok(())
    }

    /// Settles the sizes in an array's extents to `wanted`, or to the least that they allow.
    pub fn chosen(array: &'static str, extents: &[Extent], wanted: &[usize]) -> Self {
        Self(extents.iter().zip(wanted).map(|(extent, &size)| (extent.size, (size.max(extent.least), array))).collect())
    }

    /// Settles each size that is still open to two thirds of the largest, so that a mesh has fewer cells than edges.
    pub fn make_up(&mut self, array: &'static str, extents: &[Extent]) {
        let largest = self.0.values().map(|&(size, _)| size).max().unwrap_or(0);
        for extent in extents.iter().filter(|extent| !extent.size.is_empty()) {
            self.0.entry(extent.size).or_insert(((largest * 2 / 3).max(extent.least), array));
        }
    }

    pub fn shape(&self, extents: &[Extent]) -> Vec<usize> {
        let size = |extent: &Extent| if extent.size.is_empty() { 0 } else { self.0[extent.size].0 };
        extents.iter().map(|extent| size(extent) + extent.halo).collect()
    }
}
