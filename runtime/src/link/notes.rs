//! What ranks need to know of a kernel besides its footprints.

pub struct Notes {
    /// That of its outermost loop, or 0 if it has none.
    pub line: usize,
    /// Whether it can panic, so that some rank must run it even where its results are not needed.
    pub can_fail: bool,
    /// A bit for each dimension whose index it uses other than as a subscript.
    pub indices_as_numbers: u8,
    pub gathers: &'static [Indirect],
    pub thresholds: &'static [Threshold],
}

/// An argument whose index along one of its dimensions comes from data.
pub struct Indirect {
    pub arg: usize,
    pub dim: usize,
    /// What the index is chosen from. It is empty if the index is anything more, or if the entries of one of its tables
    /// are also used as numbers.
    pub sources: &'static [IndexSource],
    /// Those of the tables' entries.
    pub types: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub enum IndexSource {
    /// An entry of the table that this argument reads, plus a constant.
    Entry { table: usize, offset: isize },
    /// The kernel's own index along this dimension.
    Own(usize),
}

/// The kernel tells the indices from a source that are below some value from the others.
pub struct Threshold {
    pub source: IndexSource,
    /// The value is `offset`, plus the integer that has this place and size among the scalars' bytes.
    pub scalar: Option<(usize, usize)>,
    pub offset: isize,
}

/// Whether any of these types is an integer.
pub const fn can_overflow(types: &[&str]) -> bool {
    match types {
        [] => false,
        [first, rest @ ..] => first.as_bytes()[0] != b'f' || can_overflow(rest),
    }
}
