//! Reads the neighbour tables, to tell which elements a stage gathers.
//!
//! A plan that rests on a table keeps a copy of it, and every call is compared with that.

use std::ops::Range;

use super::super::Tree;
use super::super::chain::{Access, Stage, Store, Subscript};
use super::Division;
use super::forms::Form;
use crate::bounds::DIMS;
use crate::kernel::{Gather, Lookup};
use crate::link::RawArray;

/// Tables may be looked up in each other this deep. One that is looked up in itself has no end.
const LONGEST_CHAIN: usize = 3;
/// In bytes, so that any index into a table fits a `u32`.
const LARGEST_TABLE: usize = u32::MAX as usize;

/// The contents of one of the caller's arrays, which has no gaps.
pub struct Snapshot {
    array: usize,
    bytes: Box<[u8]>,
}

impl Snapshot {
    /// # Safety
    /// The array can be read, and has the shape and strides that it had.
    pub unsafe fn matches(&self, arrays: &[RawArray]) -> bool {
        *self.bytes == *unsafe { std::slice::from_raw_parts(arrays[self.array].first, self.bytes.len()) }
    }
}

#[derive(Clone, Copy)]
struct Table {
    first: *const u8,
    strides: [isize; DIMS],
    shape: [isize; DIMS],
    bytes: usize,
    is_read: bool,
}

/// For each of the caller's arrays, where it is if it can serve as a table: it has no gaps, and no stage writes it.
pub struct Tables(Vec<Option<Table>>);

/// The elements of a store that an access touches.
pub enum Reach {
    Near(Subscript),
    /// Each list has one for each of the stage's elements, from `first` on.
    Listed {
        first: isize,
        lists: Vec<Vec<u32>>,
        /// Whether any entry is out of range, as a skip value is.
        has_strays: bool,
    },
    Anywhere,
}

impl Reach {
    /// Whether most elements reach far from where the one before them does, among so many.
    pub fn is_scattered(&self, elements: usize) -> bool {
        let jumps =
            |list: &Vec<u32>| list.windows(2).filter(|pair| 8 * pair[0].abs_diff(pair[1]) as usize > elements).count();
        match self {
            Self::Near(_) => false,
            Self::Listed { lists, .. } => 2 * lists.iter().map(jumps).sum::<usize>() > lists.iter().map(Vec::len).sum(),
            Self::Anywhere => true,
        }
    }

    /// Visits those that are touched for the stage's `elements`, unless they might be anywhere.
    #[inline]
    pub fn each(&self, elements: Range<isize>, mut visit: impl FnMut(usize)) {
        match *self {
            Self::Near(Subscript { scale, offset, reach, .. }) => {
                let [a, b] = [elements.start, elements.end - 1].map(|element| scale * element + offset);
                (a.min(b) + reach[0]..a.max(b) + reach[1] + 1).for_each(|element| visit(element as usize));
            }
            Self::Listed { first, ref lists, .. } => {
                for element in elements {
                    lists.iter().for_each(|list| visit(list[(element - first) as usize] as usize));
                }
            }
            Self::Anywhere => {}
        }
    }
}

/// The gather that gives an argument its index along `dim`, if it has one.
pub fn gather(stage: &Stage, arg: usize, dim: usize) -> Option<&'static Gather> {
    stage.kernel()?.mesh?.gathers.iter().find(|gather| (gather.arg, gather.dim) == (arg, dim))
}

impl Tables {
    pub fn new(stages: &[Tree<Vec<Stage>>], forms: &[Form], arrays: Option<&[RawArray]>) -> Self {
        let table = |(raw, Form { store, .. }): (&RawArray, &Form)| {
            let (shape, strides) = (store.shape, store.placement()?.strides);
            let mut axes = Vec::from_iter(strides.into_iter().zip(shape).filter(|&(_, extent)| extent != 1));
            axes.sort_unstable();
            let packed = |bytes: isize, (stride, extent)| (stride == bytes && extent > 0).then(|| bytes * extent);
            let bytes = axes.into_iter().try_fold(store.element as isize, packed)? as usize;
            (bytes <= LARGEST_TABLE).then_some(Table { first: raw.first, strides, shape, bytes, is_read: false })
        };
        let mut tables = Vec::from_iter(arrays.unwrap_or(&[]).iter().zip(forms).map(table));
        tables.resize_with(forms.len(), || None);
        for stage in Tree::leaves(stages).flat_map(|(stages, _)| stages) {
            stage.outputs(stage.bounds).for_each(|(store, _)| tables[store] = None);
        }
        Self(tables)
    }

    /// Whether the tables tell all the indices of a gather.
    pub fn tell(&self, stage: &Stage, own: &Gather) -> bool {
        self.tell_within(LONGEST_CHAIN, stage, own)
    }

    fn tell_within(&self, depth: usize, stage: &Stage, own: &Gather) -> bool {
        let is_told = |lookup: &Lookup| {
            let mut chained = (0..DIMS).filter_map(|dim| gather(stage, lookup.table, dim));
            self.0[stage.accesses[lookup.table].store].is_some()
                && chained.all(|gather| self.tell_within(depth - 1, stage, gather))
        };
        depth > 0 && !own.lookups.is_empty() && own.lookups.iter().all(is_told)
    }

    /// For each of the stage's accesses.
    ///
    /// # Safety
    /// The tables can be read.
    pub unsafe fn reaches(&mut self, stage: &Stage, stores: &[Store], division: Division) -> Vec<Reach> {
        let (dim, first) = (division.dim, stage.bounds.lo[division.dim]);
        let reach = |(arg, access): (usize, &Access)| match (gather(stage, arg, dim), access.subscripts[dim]) {
            (Some(gather), _) if self.tell(stage, gather) => {
                let (lists, has_strays) = unsafe { self.indices(stage, gather, dim, stores[access.store].shape[dim]) };
                Reach::Listed { first, lists, has_strays }
            }
            (_, own) if own.scale == 0 && own.reach[0] == own.reach[1] || own.scale != 0 && own.dim == dim => {
                Reach::Near(own)
            }
            _ => Reach::Anywhere,
        };
        stage.accesses.iter().enumerate().map(reach).collect()
    }

    /// Lists with an index for each of the stage's elements along `along`, which between them hold all that it gathers.
    /// As in the kernel, 0 stands in for one that is not below `extent`, and the flag says whether any is not.
    unsafe fn indices(&mut self, stage: &Stage, own: &Gather, along: usize, extent: isize) -> (Vec<Vec<u32>>, bool) {
        let (lo, count, mut lists) = (stage.bounds.lo[along], stage.bounds.extent(along), Vec::new());
        let mut has_strays = false;
        for &Lookup { table: arg, index } in own.lookups {
            let access = &stage.accesses[arg];
            let table = self.0[access.store].as_mut().expect("the tables tell");
            table.is_read = true;
            let (Table { first, strides, shape, .. }, start) =
                (*table, access.footprint(&stage.bounds.with(along, lo, lo + 1)));
            // Lists of where the entries are, narrowed down one dimension at a time.
            let mut offsets = vec![vec![0; count as usize]];
            for (dim, subscript) in access.subscripts.iter().enumerate() {
                let step = if subscript.dim == along { subscript.scale } else { 0 };
                let places: Vec<Vec<u32>> = match gather(stage, arg, dim) {
                    Some(chained) => unsafe { self.indices(stage, chained, along, shape[dim]).0 },
                    None => (start.lo[dim]..start.hi[dim])
                        .map(|at| (0..count).map(|n| (at + n * step) as u32).collect())
                        .collect(),
                };
                let moved = |offsets: &Vec<isize>, places: &Vec<u32>| {
                    Vec::from_iter(offsets.iter().zip(places).map(|(offset, &at)| offset + at as isize * strides[dim]))
                };
                offsets =
                    offsets.iter().flat_map(|offsets| places.iter().map(|places| moved(offsets, places))).collect();
            }
            // SAFETY: the planner has checked the footprint, and chained indices are in range.
            let mut read = |offset: isize| {
                let index = Some(unsafe { index(first.offset(offset)) }).filter(|&index| index < extent as usize);
                has_strays |= index.is_none();
                index.unwrap_or(0) as u32
            };
            lists.extend(offsets.into_iter().map(|list| list.into_iter().map(&mut read).collect()));
        }
        (lists, has_strays)
    }

    /// Copies of the tables that have been read.
    ///
    /// # Safety
    /// They can still be read.
    pub unsafe fn into_snapshots(self) -> Vec<Snapshot> {
        let snapshot = |(array, table): (usize, Option<Table>)| {
            let Table { first, bytes, .. } = table.filter(|table| table.is_read)?;
            Some(Snapshot { array, bytes: unsafe { std::slice::from_raw_parts(first, bytes) }.into() })
        };
        self.0.into_iter().enumerate().filter_map(snapshot).collect()
    }
}
