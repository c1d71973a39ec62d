//! Runs a region one step at a time, with every temporary stored whole, so that each step's results can be looked at.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Launch;
use super::copies::{Index, Owned, indices};
use crate::bounds::DIMS;
use crate::kernel::Axis;
use crate::link::{Access, Array, Kind, Mode, RawArray, Region, Step, Subscript};
use crate::run::dispatch;
use crate::state::lock;

pub type Point = [isize; DIMS];

pub struct Replay<'a> {
    pub launch: Launch<'a>,
    /// For each of the table's arrays, its present values. A temporary has none before it is declared.
    pub arrays: Vec<Option<Owned>>,
}

/// Each step comes with its number in the table.
pub trait Observer {
    fn before(&mut self, _: &Replay, _step: &Step) {}

    fn after(&mut self, replay: &Replay, number: usize, step: &Step);
}

impl<'a> Replay<'a> {
    /// `arrays` take the place of the launch's. `None` if a step declines.
    ///
    /// # Safety
    /// `arrays` are copies of those of a launch that the planner has accepted.
    pub unsafe fn run(launch: Launch<'a>, arrays: Vec<Owned>, observer: &mut dyn Observer) -> Option<Self> {
        let mut arrays = Vec::from_iter(arrays.into_iter().map(Some));
        arrays.resize_with(launch.region.arrays.len(), || None);
        let mut replay = Self { launch, arrays };
        unsafe { replay.steps(launch.region.steps, 0, observer) }.map(|()| replay)
    }

    unsafe fn steps(&mut self, steps: &'static [Step], first: usize, observer: &mut dyn Observer) -> Option<()> {
        let Launch { region, ints, scalars, .. } = self.launch;
        for (number, step) in Step::numbered(steps, first) {
            observer.before(self, step);
            match *step {
                Step::Repeat { count, body } => {
                    (0..count.value(ints)).try_for_each(|_| unsafe { self.steps(body, number + 1, observer) })?
                }
                Step::Swap(a, b) => self.arrays.swap(a, b),
                Step::Declare { array, value } => {
                    let shape = match region.arrays[array].kind {
                        Kind::Temporary { shape, .. } => std::array::from_fn(|axis| {
                            shape.get(axis).map_or(1, |extent| extent.value(ints).max(0) as usize)
                        }),
                        Kind::Outer { .. } => self.arrays[array].as_ref()?.raw.shape,
                    };
                    let value = scalars[value..].as_ptr().cast();
                    self.arrays[array] = Some(unsafe { Owned::filled(shape, value, region.arrays[array].element) });
                }
                Step::Launch { .. } | Step::Reduce { .. } => {
                    let raw = |own: &Option<Owned>| own.as_ref().map_or_else(RawArray::absent, |own| own.raw);
                    let mut arrays = Vec::from_iter(self.arrays.iter().map(raw));
                    unsafe { dispatch(alone(region, step), &mut arrays, ints, scalars) }?
                }
            }
            observer.after(self, number, step);
        }
        Some(())
    }

    /// The points of a kernel, in an order in which a scan may run them. There are none for other steps.
    pub fn points(&self, step: &Step) -> impl Iterator<Item = Point> + use<> {
        let (ends, axes) = match step {
            Step::Launch { kernel, bounds, .. } => {
                (bounds.map(|ends| ends.map(|end| end.value(self.launch.ints))), kernel.axes)
            }
            _ => ([[0; 2]; DIMS], [Axis::Absent; DIMS]),
        };
        indices(ends.map(|[lo, hi]| (hi - lo).max(0) as usize)).map(move |trip| {
            std::array::from_fn(|dim| match (axes[dim], ends[dim]) {
                (Axis::Descending, [_, hi]) => hi - 1 - trip[dim] as isize,
                (_, [lo, _]) => lo + trip[dim] as isize,
            })
        })
    }

    /// The first element that an access may touch at a point, and the shape of all that it may. `None` if that depends
    /// on data.
    pub fn footprint(&self, access: &Access, point: &Point) -> Option<(Index, Index)> {
        let Launch { region, ints, .. } = self.launch;
        let (mut first, mut shape) = ([0; DIMS], [1; DIMS]);
        for (axis, subscript) in access.subscripts.iter().enumerate() {
            let Subscript::Affine { dim, scale, offset, reach } = *subscript else { return None };
            let slices = region.slices.iter().filter(|slice| (slice.array, slice.axis) == (access.array, axis));
            let start: isize = slices.map(|slice| slice.first.value(ints)).sum();
            first[axis] = (start + scale * point[dim] + offset.value(ints) + reach[0]) as usize;
            shape[axis] = (reach[1] - reach[0] + 1) as usize;
        }
        Some((first, shape))
    }

    /// The elements that a kernel stores, in order: each with its point, the number of its store, and its array.
    pub fn stored(&self, step: &Step, mut visit: impl FnMut(&Point, usize, usize, Index)) {
        let Step::Launch { accesses, .. } = step else { return };
        let stores = accesses.iter().take_while(|access| access.mode == Mode::Write);
        for point in self.points(step) {
            for (number, store) in stores.clone().enumerate() {
                self.footprint(store, &point)
                    .into_iter()
                    .for_each(|(index, _)| visit(&point, number, store.array, index));
            }
        }
    }
}

/// A region of just this step, which takes all arrays from outside. Plans are kept by address, so it is made only once.
fn alone(region: &'static Region, step: &'static Step) -> &'static Region {
    static MADE: Mutex<BTreeMap<[usize; 2], &'static Region>> = Mutex::new(BTreeMap::new());
    let key = [std::ptr::from_ref(region).addr(), std::ptr::from_ref(step).addr()];
    let mut made = lock(&MADE);
    let sibling = made.range([key[0], 0]..=[key[0], usize::MAX]).next().map(|(_, own)| own.arrays);
    made.entry(key).or_insert_with(|| {
        let outer = |array: &Array| Array { kind: Kind::Outer { may_alias: false, swaps_handle: false }, ..*array };
        let arrays = sibling.unwrap_or_else(|| Vec::from_iter(region.arrays.iter().map(outer)).leak());
        Box::leak(Box::new(Region { arrays, steps: std::slice::from_ref(step), ..*region }))
    })
}
