//! The description of a program.

use crate::{Draw, Extent, Value};

/// A program, and what it takes.
pub struct Workload {
    pub name: &'static str,
    /// In the order of the program's signature, under the names that they have in the files.
    pub parameters: &'static [(&'static str, Kind)],
    /// The axis that [`crate::Layout::Tuned`] makes contiguous in the arrays that have it, if not their last.
    pub contiguous: Option<Extent>,
    /// The axes that ranks divide: one or two of a grid, or each kind of element of a mesh.
    pub split: &'static [Extent],
    /// Makes up the numbers of [`crate::Case::seeded`].
    pub seed: fn(Draw) -> f64,
    /// Calls the program, given a value for each parameter.
    pub call: fn(&mut [Value]),
}

impl Workload {
    pub const fn stored_along(self, axis: Extent) -> Self {
        Self { contiguous: Some(axis), ..self }
    }

    pub const fn split_along(self, split: &'static [Extent]) -> Self {
        Self { split, ..self }
    }

    pub const fn seeded_by(self, seed: fn(Draw) -> f64) -> Self {
        Self { seed, ..self }
    }

    /// The names of the parameters that belong to `option`.
    pub(crate) fn inputs_of(&self, option: &str) -> impl Iterator<Item = &'static str> {
        let belongs = move |kind| matches!(kind, Kind::Optional(own, _) if own == option);
        self.parameters.iter().filter(move |(_, kind)| belongs(*kind)).map(|&(name, _)| name)
    }
}

/// The type and role of a parameter.
#[derive(Clone, Copy)]
pub enum Kind {
    /// An f64 array that is only an input.
    Read(&'static [Extent]),
    /// An f64 array that is both an input and an output.
    Updated(&'static [Extent]),
    /// An f64 array that is only an output. It follows the arrays that settle its shape.
    Written(&'static [Extent]),
    /// An i32 table of indices along `among`, and of -1 too if it `skips`. It follows the arrays that settle its sizes.
    Neighbours { shape: &'static [Extent; 2], among: Extent, skips: bool },
    /// A `usize`.
    Count,
    /// An `f64`.
    Real,
    /// A `usize` that is one of these.
    Choice(&'static [usize]),
    /// A `usize` array with one axis, each element of which is one of these.
    Choices(&'static [usize], Extent),
    /// An input that belongs to the named option. A file holds all of an option's inputs or none.
    Optional(&'static str, &'static Kind),
}

impl Kind {
    /// Those of an array of reals or of a table.
    pub(crate) fn extents(self) -> &'static [Extent] {
        match self {
            Self::Read(extents) | Self::Updated(extents) | Self::Written(extents) => extents,
            Self::Neighbours { shape, .. } => shape,
            Self::Optional(_, kind) => kind.extents(),
            Self::Count | Self::Real | Self::Choice(_) | Self::Choices(..) => &[],
        }
    }
}
