//! Where the parts of a region came from, and what was done to them. Only reports read this, so it decides nothing.

use rustc_hash::FxHashMap;

use super::{ArrayId, LoopId};

/// A line of the program, or of one that it inlines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    /// By its position in [`Trail::calls`].
    pub call: Option<usize>,
    pub line: usize,
}

#[derive(Clone, Default)]
pub struct Trail {
    pub calls: Vec<Call>,
    pub loops: Vec<Loop>,
    /// Why a temporary is not computed where it is read.
    pub kept: FxHashMap<ArrayId, &'static str>,
    pub passes: Vec<Pass>,
}

#[derive(Clone)]
pub struct Call {
    pub program: u64,
    pub name: String,
    pub origin: Origin,
}

#[derive(Clone)]
pub struct Loop {
    pub origin: Origin,
    pub kind: LoopKind,
    /// That of its variable.
    pub name: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LoopKind {
    Indexed(LoopId),
    Time,
    Unrolled,
    While,
}

/// What a map holds of the source.
#[derive(Clone, Default)]
pub struct Sources {
    /// Its statements, in any order and with repeats.
    pub statements: Vec<Origin>,
    /// The temporaries that it computes where it reads them.
    pub fused: Vec<(ArrayId, Origin)>,
}

#[derive(Clone)]
pub struct Pass {
    pub name: &'static str,
    pub purpose: &'static str,
    /// How many there are of each kind of thing, before and after.
    pub counts: Vec<(&'static str, usize, usize)>,
    /// The stores that it made or changed.
    pub changed: Vec<Origin>,
}
