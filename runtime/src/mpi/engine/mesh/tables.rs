//! The rows of a neighbour table that a rank needs, and their copy in the rank's own numbering.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::loops::{Target, integer};
use super::numbering::Numbering;
use crate::bounds::{Bounds, DIMS, Order};
use crate::mpi::engine::holder::{Holder, dot};
use crate::mpi::engine::problem::{Problem, Views};
use crate::mpi::engine::selection::{Memory, Selection};
use crate::mpi::engine::task::packed;
use crate::mpi::layout::Owners;
use crate::mpi::part::Buffer;
use crate::mpi::post::{Post, from_bytes, to_bytes};
use crate::mpi::strays::{Stray, Strays};
use crate::plan::chain::Store;

pub struct Table {
    name: &'static str,
    pub store: usize,
    pub target: Target,
    source: Source,
    /// The dimension of its rows.
    dim: usize,
    /// How one row is laid out.
    row: Store,
    /// The order of the field's dimensions in memory.
    order: Order,
    own: Vec<u8>,
    halo: FxHashMap<u32, Vec<u8>>,
}

/// A table in the numbering of one schedule, which is right for as long as the field is what it was made from.
pub struct LocalTable {
    store: usize,
    source: Source,
    pub values: Mutex<Buffer>,
    pub strays: Arc<Strays>,
}

/// A field's version, and where the region's slice of it begins.
type Source = Option<(u64, [isize; DIMS])>;

fn source(views: &Views, store: usize) -> Source {
    views.parts[store].map(|part| (part.version(), views.firsts[store]))
}

impl LocalTable {
    pub fn suits(&self, views: &Views) -> bool {
        self.source == source(views, self.store)
    }
}

impl Table {
    pub fn new(problem: &Problem, store: usize, target: Target) -> Self {
        let (keeping, views) = (problem.keepings[store].as_ref().expect("it is a field"), problem.views);
        let (dim, owners) = problem.spreads[store].elements().expect("it is divided");
        let holder = Holder::Given(views.parts[store].expect("it is a field"), views.firsts[store]);
        let (bounds, order) = (problem.stores[store].bounds(), keeping.order);
        let mut own = Vec::new();
        let memory = Memory { order: by_rows(order, dim), ..holder.memory(keeping, false) };
        // SAFETY: these are the rows that the rank owns.
        unsafe { Selection::of_box(&bounds.with(dim, 0, owners.own.len() as isize)).pack(memory, &mut own) };
        let row = packed(&bounds.with(dim, 0, 1), keeping.element, order, &mut 0);
        let (name, source) = (views.region.arrays[store].name, source(views, store));
        Self { name, store, target, source, dim, row, order, own, halo: FxHashMap::default() }
    }

    fn own_row(&self, local: usize) -> &[u8] {
        let bytes = self.row.bytes() as usize;
        &self.own[local * bytes..][..bytes]
    }

    fn row(&self, element: u32, owners: &Owners) -> Option<&[u8]> {
        owners.local(element).map(|local| self.own_row(local)).or_else(|| self.halo.get(&element).map(Vec::as_slice))
    }

    /// Gets the rows of other ranks' elements. Every rank calls it, and answers the others.
    pub fn fetch(&mut self, elements: &[u32], owners: &Owners, post: &mut Post) {
        let mut asked = BTreeMap::<usize, Vec<u32>>::new();
        for &element in elements.iter().filter(|&&element| self.row(element, owners).is_none()) {
            asked.entry(owners.owner(element as usize)).or_default().push(element);
        }
        for (rank, theirs) in post.deliver(asked.iter().map(|(&rank, elements)| (rank, to_bytes(elements)))) {
            let rows =
                from_bytes(&theirs).into_iter().map(|element| self.row(element, owners).expect("it is the owner"));
            post.send(rank, Vec::from_iter(rows).concat());
        }
        for (rank, elements) in asked {
            let rows = post.receive(rank);
            self.halo.extend(elements.into_iter().zip(rows.chunks(self.row.bytes() as usize).map(<[u8]>::to_vec)));
        }
        post.flush();
    }

    /// Adds the elements that these `slots` of some rows lead to. There are `count` of their kind.
    pub fn follow(&self, rows: &[u32], owners: &Owners, slots: &Bounds, count: usize, found: &mut Vec<u32>) {
        let (slots, strides) = (slots.with(self.dim, 0, 1), self.row.placement().expect("it is packed").strides);
        let mut offsets = Vec::new();
        for a in slots.lo[0]..slots.hi[0] {
            for b in slots.lo[1]..slots.hi[1] {
                for c in slots.lo[2]..slots.hi[2] {
                    offsets.extend((slots.lo[3]..slots.hi[3]).map(|d| dot([a, b, c, d], strides) as usize));
                }
            }
        }
        for row in rows.iter().map(|&element| self.row(element, owners).expect("it has been fetched")) {
            found.extend(offsets.iter().filter_map(|&offset| self.element(&row[offset..][..self.row.element], count)));
        }
    }

    fn element(&self, entry: &[u8], count: usize) -> Option<u32> {
        u32::try_from(integer(entry).saturating_add(self.target.offset))
            .ok()
            .filter(|&element| (element as usize) < count)
    }

    /// The store of the local table.
    pub fn local_store(&self, rows: &Numbering) -> Store {
        packed(&self.row.bounds().with(self.dim, 0, rows.count() as isize), self.row.element, self.order, &mut 0)
    }

    /// An entry that is out of range stays as it is, for the kernel to skip or report. One that leads to an element
    /// which this rank has no use for leads to its first, so that no entry leaves the rank's arrays.
    pub fn translate(&self, rows: &Numbering, targets: &Numbering) -> LocalTable {
        let (store, size, mut entries) = (self.local_store(rows), self.row.element, Vec::new());
        let unknown = to_entry(-self.target.offset, size).repeat(self.row.bytes() as usize / size);
        let mut strays = Strays { table: self.name, entries: Vec::new() };
        for local_row in 0..rows.count() {
            let global = rows.global(local_row);
            let row = global.and_then(|element| self.row(element, &rows.owners)).unwrap_or(&unknown);
            for entry in row.chunks(size) {
                match self.element(entry, targets.owners.count()) {
                    Some(element) => {
                        let local = targets.local(element).unwrap_or(0) as isize;
                        entries.extend(to_entry(local - self.target.offset, size));
                    }
                    None => {
                        entries.extend(entry);
                        strays.entries.extend(global.map(|row| Stray {
                            bytes: entry.into(),
                            local_row,
                            row: row as usize,
                        }));
                    }
                }
            }
        }
        let (mut values, strides) = (Buffer::new(entries.len()), store.placement().expect("it is packed").strides);
        let (first, order) = (values.bytes_mut().as_mut_ptr(), by_rows(self.order, self.dim));
        // SAFETY: the buffer holds the store.
        unsafe {
            Selection::of_box(&store.bounds())
                .unpack(Memory { first, strides, element: size, order }, &mut &entries[..])
        };
        LocalTable { store: self.store, source: self.source, values: Mutex::new(values), strays: strays.into() }
    }
}

fn to_entry(value: isize, size: usize) -> Vec<u8> {
    if size == 4 { to_bytes(&[value as i32]) } else { to_bytes(&[value as i64]) }
}

fn by_rows(mut order: Order, dim: usize) -> Order {
    order.sort_by_key(|&own| own != dim);
    order
}
