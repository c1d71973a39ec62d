//! Where a store's values are while a call lasts.

use std::array::from_fn;
use std::sync::{Mutex, MutexGuard};

use super::problem::{Keeping, Views};
use super::selection::{Memory, Selection};
use crate::bounds::{Bounds, DIMS};
use crate::link::RawArray;
use crate::mpi::layout::{Layout, Split};
use crate::mpi::part::{Part, Storage, memory_order};
use crate::mpi::post::Post;
use crate::state::lock;

pub enum Holder<'a> {
    /// An ordinary array, of which every rank has all.
    Whole(RawArray),
    /// A distributed field, and where the region's slice of it begins along the axes that are not split.
    Given(&'a Part, [isize; DIMS]),
    /// A copy of this rank's part of an ordinary array.
    Borrowed(Box<Part>),
    Temporary(Box<Mutex<Storage>>),
}

impl<'a> Holder<'a> {
    /// An ordinary `Field` that the call writes stays distributed, unless ranks would hold copies of one part.
    ///
    /// # Safety
    /// The views are the call's.
    pub unsafe fn of_array(
        views: &Views<'a>,
        array: usize,
        keeping: &Keeping,
        is_written: bool,
        post: &mut Post,
    ) -> Self {
        let raw = views.arrays[array];
        if let Some(part) = views.parts[array] {
            let is_split =
                |axis| matches!(&part.layout.splits[axis], Some(Split::Blocks(blocks)) if blocks.count() > 1);
            return Self::Given(part, from_fn(|axis| if is_split(axis) { 0 } else { views.firsts[array][axis] }));
        }
        let Some(layout) = keeping.layout.clone() else { return Self::Whole(raw) };
        let order = memory_order(&raw.strides[..layout.shape.len()]);
        let stays = is_written && !views.is_sliced(array) && layout.parts() == post.size;
        let mut part = Box::new(Part::new(layout, keeping.element, order, post.new_number()));
        part.is_on_gpu = views.region.is_for_gpu.into();
        unsafe { copy_own(raw, &part) };
        match unsafe { raw.residence.as_ref() }.filter(|_| stays) {
            Some(residence) => Self::Given(residence.part.get_or_init(|| part), [0; DIMS]),
            None => Self::Borrowed(part),
        }
    }

    pub fn storage(&self) -> Option<MutexGuard<'_, Storage>> {
        match self {
            Self::Whole(_) => None,
            Self::Given(part, _) => Some(lock(&part.storage)),
            Self::Temporary(storage) => Some(lock(storage)),
            Self::Borrowed(part) => Some(lock(&part.storage)),
        }
    }

    /// Makes room for a mesh's halo after the elements that the rank owns.
    pub fn make_room(&self, keeping: &Keeping) {
        let part = match self {
            Self::Given(part, _) => *part,
            Self::Borrowed(part) => part,
            _ => return,
        };
        let Some(axis) = part.layout.splits.iter().position(|own| matches!(own, Some(Split::Owners(_)))) else {
            return;
        };
        let (mut storage, mut values) = (lock(&part.storage), Vec::new());
        let needed = keeping.room[keeping.axes.iter().position(|&own| own == Some(axis)).expect("it has that axis")];
        if storage.room[axis] < needed {
            let room = from_fn(|own| if own == axis { needed } else { storage.room[own] });
            // SAFETY: both have room for what the rank owns.
            unsafe { own_box(part).pack(storage.memory(), &mut values) };
            let mut halos = std::mem::take(&mut storage.halos);
            halos.iter_mut().for_each(|halo| halo.placed_for = None);
            *storage = Storage { halos, ..Storage::new(room, storage.element, storage.order, storage.version) };
            unsafe { own_box(part).unpack(storage.memory(), &mut &values[..]) };
        }
    }

    /// What the slice adds to the address, and the strides by dimension, in bytes.
    fn geometry(&self, keeping: &Keeping) -> (isize, [isize; DIMS]) {
        let strides = match self {
            Self::Whole(raw) => {
                from_fn(|axis| if raw.shape[axis] > 1 { raw.strides[axis] * keeping.element as isize } else { 0 })
            }
            _ => self.storage().expect("the others have one").strides,
        };
        let skipped = if let Self::Given(_, firsts) = self { dot(*firsts, strides) } else { 0 };
        (skipped, keeping.axes.map(|axis| axis.map_or(0, |axis| strides[axis])))
    }

    /// The memory, wherever it is, and the offset and strides of the store in it.
    pub fn place(&self, keeping: &Keeping) -> (RawArray, (isize, [isize; DIMS])) {
        let (skipped, strides) = self.geometry(keeping);
        let raw = if let Self::Whole(raw) = self { *raw } else { self.storage().expect("it has one").values.raw() };
        (RawArray { first: raw.first.wrapping_offset(skipped), ..raw }, (-dot(keeping.origin, strides), strides))
    }

    /// The values on the host, by the store's indices. They may be changed only if `writes`.
    pub fn memory(&self, keeping: &Keeping, writes: bool) -> Memory {
        let (skipped, strides) = self.geometry(keeping);
        let first = match (self, self.storage()) {
            (_, Some(mut storage)) if writes => storage.values.bytes_mut().as_mut_ptr(),
            (_, Some(storage)) => storage.values.bytes().as_ptr().cast_mut(),
            // SAFETY: the call has borrowed it.
            (Self::Whole(raw), _) => unsafe { (raw.fetch(writes), raw.first).1 },
            _ => unreachable!("the others have a storage"),
        };
        let first = first.wrapping_offset(skipped - dot(keeping.origin, strides));
        Memory { first, strides, element: keeping.element, order: keeping.order }
    }
}

pub fn dot(indices: [isize; DIMS], strides: [isize; DIMS]) -> isize {
    indices.into_iter().zip(strides).map(|(index, stride)| index * stride).sum()
}

fn own_box(part: &Part) -> Selection {
    Selection::of_box(&Bounds::of_shape(part.own.map(|extent| extent as isize)))
}

/// An ordinary array with so many axes.
pub fn whole(raw: RawArray, element: usize, axes: usize) -> Memory {
    let strides = raw.strides.map(|stride| stride.wrapping_mul(element as isize));
    Memory { first: raw.first, strides, element, order: memory_order(&raw.strides[..axes]) }
}

/// Fills a part from an ordinary array.
///
/// # Safety
/// The part was made for that array, which is borrowed.
pub unsafe fn copy_own(raw: RawArray, part: &Part) {
    let (Layout { cluster, shape, .. }, mut storage, mut values) = (&part.layout, lock(&part.storage), Vec::new());
    unsafe {
        raw.fetch(false);
        Selection::of_lists(&part.layout.indices(cluster.rank()))
            .pack(whole(raw, storage.element, shape.len()), &mut values);
        own_box(part).unpack(storage.memory(), &mut &values[..]);
    }
}

/// Fills an ordinary array from the parts of all ranks.
///
/// # Safety
/// As for `copy_own`, and the array may be written.
pub unsafe fn copy_from_all(part: &Part, raw: RawArray, post: &mut Post) {
    let (mut storage, mut own) = (lock(&part.storage), Vec::new());
    unsafe {
        own_box(part).pack(storage.memory(), &mut own);
        raw.fetch(true);
        let (mut all, memory) = (&post.all_gather(&own)[..], whole(raw, storage.element, part.layout.shape.len()));
        (0..post.size).for_each(|rank| Selection::of_lists(&part.layout.indices(rank)).unpack(memory, &mut all));
    }
}

impl Storage {
    /// By its own axes.
    fn memory(&mut self) -> Memory {
        let Self { strides, element, order, .. } = *self;
        Memory { first: self.values.bytes_mut().as_mut_ptr(), strides, element, order }
    }
}
