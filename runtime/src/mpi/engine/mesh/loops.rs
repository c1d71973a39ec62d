//! Finds the loop over the elements in each stage, and the tables that it follows. Refuses what a new numbering would
//! change.

use std::sync::Arc;

use crate::kernel::ScalarBytes;
use crate::link::{IndexSource, Indirect, Threshold};
use crate::mpi::engine::problem::Problem;
use crate::mpi::engine::spread::{place, refuse};
use crate::mpi::layout::Owners;
use crate::plan::chain::{Stage, Subscript};

const KEEP_NUMBERS_APART: &str = "Each rank numbers the elements in its own way, so work such a value out when the fields \
                                  are made, and keep it in a field of its own";

/// A stage's loop over the elements.
#[derive(Clone, Copy, PartialEq)]
pub struct Along {
    pub kind: usize,
    pub dim: usize,
    /// The element at index 0.
    pub shift: isize,
}

impl Along {
    /// The elements that the loop goes over.
    pub fn range(self, stage: &Stage) -> std::ops::Range<isize> {
        stage.bounds.lo[self.dim] + self.shift..stage.bounds.hi[self.dim] + self.shift
    }
}

/// A table's entries plus `offset` are elements of this kind.
#[derive(Clone, Copy, PartialEq)]
pub struct Target {
    pub kind: usize,
    pub offset: isize,
}

/// A test of indices that must not tell one element from another.
pub struct Limit {
    stage: Stage,
    scalar: Option<(usize, usize)>,
    offset: isize,
    elements: usize,
}

impl Limit {
    pub fn check(&self, scalars: &ScalarBytes) {
        // SAFETY: an integer lies there.
        let value = self.scalar.map_or(0, |(at, size)| integer(unsafe { scalars[at..at + size].assume_init_ref() }));
        if (1..self.elements as isize).contains(&value.saturating_add(self.offset)) {
            refuse(&self.stage, "it compares an element's number with another's", KEEP_NUMBERS_APART);
        }
    }
}

/// An unsigned one that comes out negative is no element's number either way.
pub fn integer(bytes: &[u8]) -> isize {
    match *bytes {
        [a] => a as isize,
        [a, b] => u16::from_ne_bytes([a, b]) as isize,
        [a, b, c, d] => i32::from_ne_bytes([a, b, c, d]) as isize,
        _ => i64::from_ne_bytes(bytes.try_into().expect("no integer is longer")) as isize,
    }
}

pub struct Loops<'a> {
    pub problem: &'a Problem<'a>,
    /// For each store that is divided, its kind and the dimension of its elements.
    pub kinds: &'a [Option<(usize, usize)>],
}

impl Loops<'_> {
    /// What gives an argument its element, if that comes from data.
    pub fn gather(&self, stage: &Stage, arg: usize) -> Option<&'static Indirect> {
        let (_, dim) = self.kinds[stage.accesses[arg].store]?;
        stage.notes?.gathers.iter().find(|gather| (gather.arg, gather.dim) == (arg, dim))
    }

    /// `None` if every rank runs all of the stage.
    pub fn along(&self, stage: &Stage) -> Option<Along> {
        let mut found = None;
        for (arg, access) in stage.accesses.iter().enumerate() {
            let Some((kind, dim)) = self.kinds[access.store].filter(|_| self.gather(stage, arg).is_none()) else {
                continue;
            };
            let own = access.subscripts[dim];
            let along = Along { kind, dim: own.dim, shift: self.problem.spreads[access.store].shift + place(own) };
            if own.scale != 1 || own.reach[0] != own.reach[1] || *found.get_or_insert(along) != along {
                let way_out =
                    "Reach other elements through a table, and give fields on the same ones one decomposition";
                refuse(
                    stage,
                    "it indexes a mesh's field by something other than its loop over those elements",
                    way_out,
                );
            }
        }
        let follows = |along: Along, store: usize, dim: usize, own: &Subscript| {
            own.scale != 0 && own.dim == along.dim && self.kinds[store].is_none_or(|(_, own)| own != dim)
        };
        let along = found?;
        for access in stage.accesses.iter().filter(|access| !self.is_constant(access.store)) {
            if access.subscripts.iter().enumerate().any(|(dim, own)| follows(along, access.store, dim, own)) {
                let way_out = "Make it a distributed field, with one axis for all those elements";
                refuse(stage, "its loop over the elements also indexes an array of another length", way_out);
            }
        }
        if stage.notes.is_some_and(|notes| notes.indices_as_numbers >> along.dim & 1 == 1) {
            refuse(stage, "it computes with the number of its element", KEEP_NUMBERS_APART);
        }
        Some(along)
    }

    fn is_constant(&self, store: usize) -> bool {
        self.problem.keepings[store].is_none() && self.problem.stores[store].placement().is_some()
    }

    /// The tables that lead the stage to elements, as stores.
    pub fn tables(&self, stage: &Stage, along: Option<Along>, written: &[bool]) -> Vec<(usize, Target)> {
        let (mut tables, mut others) = (Vec::new(), Vec::new());
        for gather in stage.notes.iter().flat_map(|notes| notes.gathers) {
            let store = stage.accesses[gather.arg].store;
            let kind = self.kinds[store].filter(|&(_, dim)| dim == gather.dim).map(|(kind, _)| kind);
            if kind.is_some() && (gather.sources.is_empty() || self.problem.spreads[store].shift != 0) {
                let what = "an index is more than an entry of a table, less one or not, or those entries also serve as numbers";
                refuse(stage, what, KEEP_NUMBERS_APART);
            }
            if kind.is_some()
                && gather.types.iter().any(|name| !["i32", "u32", "i64", "u64", "isize", "usize"].contains(name))
            {
                refuse(stage, &format!("it follows a table of {:?}", gather.types), "Use integers of 32 or 64 bits");
            }
            for &source in gather.sources {
                match (source, kind) {
                    (IndexSource::Entry { table, offset }, Some(kind)) => {
                        tables.push((stage.accesses[table].store, Target { kind, offset }));
                    }
                    (IndexSource::Entry { table, .. }, None) => others.push(stage.accesses[table].store),
                    (IndexSource::Own(dim), Some(kind)) if along == Some(Along { kind, dim, shift: 0 }) => {}
                    (IndexSource::Own(dim), None) if along.is_none_or(|along| along.dim != dim) => {}
                    _ => {
                        refuse(stage, "it takes the number of its element for one of another kind", KEEP_NUMBERS_APART)
                    }
                }
            }
        }
        for &(table, _) in &tables {
            let is_field = self.problem.views.parts.get(table).is_some_and(Option::is_some);
            if !is_field || written[table] {
                let way_out = "Make it beforehand with `distribute` or `from_shape_fn`";
                refuse(stage, "it follows a table that is not a distributed field, or that these loops write", way_out);
            }
            if others.contains(&table) {
                refuse(stage, "one table leads both to elements and along another axis", "Use two tables");
            }
        }
        tables
    }

    /// `tables` are those that the stage follows.
    pub fn limits(
        &self,
        stage: &Stage,
        along: Option<Along>,
        tables: &[(usize, Target)],
        owners: &[Arc<Owners>],
    ) -> Vec<Limit> {
        let limit = |&Threshold { source, scalar, offset }: &Threshold| {
            // What to add to an index from the source, to get an element of this kind.
            let (kind, shift) = match source {
                IndexSource::Entry { table, offset } => {
                    let (_, target) = tables.iter().find(|own| own.0 == stage.accesses[table].store)?;
                    (target.kind, target.offset - offset)
                }
                IndexSource::Own(dim) => {
                    along.filter(|along| along.dim == dim).map(|along| (along.kind, along.shift))?
                }
            };
            if matches!(source, IndexSource::Own(_)) && shift != 0 {
                refuse(stage, "it computes with the number of its element", KEEP_NUMBERS_APART);
            }
            Some(Limit {
                stage: stage.clone(),
                scalar,
                offset: offset.saturating_add(shift),
                elements: owners[kind].count(),
            })
        };
        stage.notes.iter().flat_map(|notes| notes.thresholds).filter_map(limit).collect()
    }
}
