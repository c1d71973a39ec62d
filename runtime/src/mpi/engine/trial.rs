//! Runs any region on ranks that are threads, with its arrays divided at random. Every test of a program can then test
//! the ranks too.

use std::array::from_fn;
use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use super::holder::{copy_from_all, copy_own, whole};
use super::selection::{Memory, Selection};
use crate::bounds::{Bounds, DIMS};
use crate::kernel::ScalarBytes;
use crate::link::{RawArray, Region, Source, Step};
use crate::mpi::layout::{Blocks, Layout, Owners, Split};
use crate::mpi::part::{Buffer, Part, memory_order, strides};
use crate::mpi::{Cluster, ranks};
use crate::state::with_value;
use crate::testing::{TUNING, tuned};
use crate::{Field1, run};

thread_local! {
    /// The seed, and how many regions have run on ranks.
    static TRIAL: Cell<Option<(u64, usize)>> = const { Cell::new(None) };
    static IS_RANK: Cell<bool> = const { Cell::new(false) };
}

struct Refused;

/// A trial's ranks expect refusals, so these print nothing.
pub fn leave_quietly() {
    if IS_RANK.get() {
        resume_unwind(Box::new(Refused));
    }
}

/// Runs the regions that `work` calls on ranks, unless they refuse the division that the seed picks. Gives how many did.
pub fn on_random_ranks(seed: u64, work: impl FnOnce()) -> usize {
    with_value(&TRIAL, Some((seed, 0)), || (work(), TRIAL.get().map_or(0, |(_, count)| count)).1)
}

struct Trial<'a> {
    region: &'static Region,
    arrays: &'a [RawArray],
    seed: u64,
    /// The dimensions to divide, each among so many ranks.
    dims: Vec<(usize, usize)>,
    is_mesh: bool,
}

// SAFETY: the ranks only read the caller's arrays.
unsafe impl Sync for Trial<'_> {}

/// The values of each array, and which of the variables each now has.
type Outcome = (Vec<Vec<u8>>, Vec<usize>);

/// Says whether it ran the region.
///
/// # Safety
/// As for `Launcher::launch`.
pub unsafe fn launch(region: &'static Region, arrays: &[RawArray], ints: &[isize], scalars: &ScalarBytes) -> bool {
    let Some((seed, count)) = TRIAL.get() else { return false };
    let Some(trial) = Trial::new(region, arrays, seed + count as u64) else { return false };
    let (size, tuning) = (trial.dims.iter().map(|&(_, parts)| parts).product(), TUNING.get().unwrap_or_default());
    arrays.iter().for_each(|array| unsafe { array.fetch(false) });
    let work = || ranks(size, |cluster| tuned(tuning, || unsafe { trial.on_rank(cluster, ints, scalars) }));
    let mut outcomes = match catch_unwind(AssertUnwindSafe(work)) {
        Err(panic) if panic.is::<Refused>() => return false,
        outcomes => outcomes.unwrap_or_else(|panic| resume_unwind(panic)),
    };
    assert!(outcomes.iter().all(|own| *own == outcomes[0]), "the ranks have different results");
    let Some((values, mut wanted)) = outcomes.swap_remove(0) else { return false };
    for (array, values) in
        values.iter().enumerate().filter(|(array, own)| **own != unsafe { trial.values(*array, arrays[*array]) })
    {
        unsafe { arrays[array].fetch(true) };
        unsafe { trial.all(array).unpack(trial.memory(array, arrays[array]), &mut &values[..]) };
    }
    for array in 0..arrays.len() {
        let holder = wanted[array];
        wanted.iter_mut().filter(|own| **own == array).for_each(|own| *own = holder);
        unsafe { run::swap_handles(arrays, &Vec::from_iter((holder != array).then_some((array, holder)))) };
    }
    TRIAL.set(Some((seed, count + 1)));
    true
}

impl<'a> Trial<'a> {
    fn new(region: &'static Region, arrays: &'a [RawArray], seed: u64) -> Option<Self> {
        let mut trial = Self { region, arrays, seed, dims: Vec::new(), is_mesh: false };
        let follows_tables =
            Step::all(region.steps).any(|step| matches!(step, Step::Launch { notes, .. } if !notes.gathers.is_empty()));
        trial.is_mesh = trial.pick(4, "mesh") < if follows_tables { 3 } else { 1 };
        let mut dims =
            region.arrays[..arrays.len()].iter().map(|array| array.dims).max_by_key(|dims| dims.len())?.to_vec();
        dims.sort_by_key(|dim| trial.pick(1000, dim));
        dims.truncate(if trial.is_mesh { 1 } else { 1 + trial.pick(2, "axes") });
        trial.dims = dims.iter().map(|&dim| (dim, 2 + trial.pick(if dims.len() == 1 { 4 } else { 2 }, dim))).collect();
        let is_divided = (0..arrays.len()).any(|array| trial.is_divided(array));
        (is_divided && !run::aliased(region, arrays, &vec![true; arrays.len()])).then_some(trial)
    }

    fn pick(&self, choices: usize, what: impl Hash) -> usize {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.seed, choices, what)) as usize % choices
    }

    /// A `Sum` is not, and neither are some others.
    fn is_divided(&self, array: usize) -> bool {
        let is_sum = |step: &Step| matches!(step, Step::Reduce { accesses, .. } if accesses[0].array == array);
        let has_dims = self.dims.iter().all(|(dim, _)| self.region.arrays[array].dims.contains(dim));
        has_dims && !self.dims.is_empty() && !Step::all(self.region.steps).any(is_sum) && self.pick(6, array) > 0
    }

    fn layout(&self, array: usize, cluster: &Cluster) -> Layout {
        let (dims, mut splits, mut stride) = (self.region.arrays[array].dims, [const { None }; DIMS], 1);
        let shape = self.arrays[array].shape[..dims.len()].to_vec();
        for &(dim, parts) in &self.dims {
            let axis = dims.iter().position(|&own| own == dim).expect("it is divided");
            let (length, run) = (shape[axis], 1 + self.pick(8, "run"));
            let cut = |block: usize| (length * block + self.pick(parts, (length, block))) / parts;
            let mut cuts = Vec::from_iter((0..parts).map(cut).chain([length]).map(|cut| cut as isize));
            cuts.sort_unstable();
            let owners = (0..length).map(|element| self.pick(parts, (length, element / run)));
            let split = if self.is_mesh {
                Split::Owners(Arc::new(Owners::new(owners, cluster)))
            } else {
                Split::Blocks(Blocks { cuts: cuts.into(), stride })
            };
            (splits[axis], stride) = (Some(split), stride * parts);
        }
        Layout { cluster: cluster.clone(), shape, splits }
    }

    fn all(&self, array: usize) -> Selection {
        Selection::of_box(&Bounds::of_shape(self.arrays[array].shape.map(|extent| extent as isize)))
    }

    /// The order of its values does not depend on its strides.
    fn memory(&self, array: usize, raw: RawArray) -> Memory {
        Memory { order: from_fn(|axis| axis), ..whole(raw, self.region.arrays[array].element, 0) }
    }

    unsafe fn values(&self, array: usize, raw: RawArray) -> Vec<u8> {
        let mut values = Vec::new();
        unsafe { self.all(array).pack(self.memory(array, raw), &mut values) };
        values
    }

    unsafe fn on_rank(&self, cluster: &Cluster, ints: &[isize], scalars: &ScalarBytes) -> Option<Outcome> {
        IS_RANK.set(true);
        let (mut buffers, mut copies, mut variables) = (Vec::new(), Vec::new(), Vec::from_iter(0..self.arrays.len()));
        let fields = Vec::from_iter(self.arrays.iter().map(|_| Field1::<u8>::zeros(0)));
        for (array, raw) in self.arrays.iter().enumerate() {
            let crate::link::Array { element, dims, .. } = self.region.arrays[array];
            let order = memory_order(&raw.strides[..dims.len()]);
            let (strides, count) = strides(raw.shape, 1, order);
            buffers.push(Buffer::new(count * element));
            let handle = std::ptr::slice_from_raw_parts_mut(
                variables.as_mut_ptr().wrapping_add(array).cast(),
                size_of::<usize>(),
            );
            let first = buffers[array].bytes_mut().as_mut_ptr();
            copies.push(RawArray { first, strides, handle, residence: std::ptr::null(), ..*raw });
            unsafe { self.all(array).unpack(self.memory(array, copies[array]), &mut &self.values(array, *raw)[..]) };
            if self.is_divided(array) {
                let part = Part::new(self.layout(array, cluster), element, order, cluster.post().new_number());
                unsafe { copy_own(copies[array], &part) };
                fields[array].residence.part.get_or_init(|| Box::new(part));
            }
        }
        let in_call = |(copy, field): (&RawArray, &Field1<u8>)| match field.residence.part() {
            Some(_) => RawArray { handle: copy.handle, ..field.raw() },
            None => *copy,
        };
        unsafe {
            run::dispatch(self.region, &mut Vec::from_iter(copies.iter().zip(&fields).map(in_call)), ints, scalars)
        }?;
        for (copy, part) in copies.iter().zip(&fields).filter_map(|(copy, field)| Some((copy, field.residence.part()?)))
        {
            unsafe { copy_from_all(part, *copy, &mut cluster.post()) };
        }
        Some((copies.iter().enumerate().map(|(array, copy)| unsafe { self.values(array, *copy) }).collect(), variables))
    }
}
