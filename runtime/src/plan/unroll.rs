//! From a region's table and a call's sizes to a chain of stages. Swaps become renamings, and time loops are unrolled
//! far enough to be tiled.

use super::chain::{Access, Chain, Code, Placement, Privacy, Stage, Store, Subscript};
use super::reductions::{Ranking, Reduction};
use super::{FIRST_OUTER_SLOT, SCALARS_SLOT, Tree};
use crate::bounds::{Bounds, DIMS};
use crate::kernel::{Axis, Kernel};
use crate::link::{self, FirstReads, Int, Kind, Mode, RawArray, Region, Step};
use crate::watch::Decline;

/// A time loop is unrolled to this many stages, which are then repeated.
const UNROLLED_STAGES: usize = 256;

type Stages = Vec<Tree<Vec<Stage>>>;
/// Steps, and the number of the first.
type Body<'a> = (&'a [Step], usize);

/// Also gives the swaps to apply to the caller's variables afterwards. `None` if a footprint leaves its array.
pub fn unroll(region: &Region, arrays: &[RawArray], ints: &[isize]) -> Option<(Chain, Vec<(usize, usize)>)> {
    unroll_to(UNROLLED_STAGES, region, arrays, ints)
}

/// Repeats the trips of a time loop as soon as they have `enough` stages.
pub fn unroll_to(
    enough: usize,
    region: &Region,
    arrays: &[RawArray],
    ints: &[isize],
) -> Option<(Chain, Vec<(usize, usize)>)> {
    let mut unroller = Unroller {
        region,
        ints,
        enough,
        stores: Vec::new(),
        holds: (0..region.arrays.len()).collect(),
        emitted: 0,
        reductions: Vec::new(),
    };
    for (number, array) in region.arrays.iter().enumerate() {
        let store = unroller.store(number, array, arrays)?;
        unroller.stores.push(store);
    }
    let mut stages = Vec::new();
    unroller.steps(region.steps, 0, &mut stages)?;
    let swaps = unroller.settle_swaps(arrays.len(), &mut stages);
    Some((Chain { stages, stores: unroller.stores, reductions: unroller.reductions.len() }, swaps))
}

/// The steps on a mesh are not tiled together, and each adds much to the plan.
fn is_mesh(stages: &Stages) -> bool {
    Tree::leaves(stages)
        .flat_map(|(stages, _)| stages)
        .find_map(Stage::kernel)
        .is_some_and(|kernel| kernel.mesh.is_some())
}

struct Unroller<'a> {
    region: &'a Region,
    ints: &'a [isize],
    enough: usize,
    stores: Vec<Store>,
    /// The store that each array variable names at this point.
    holds: Vec<usize>,
    emitted: usize,
    /// The array that each reduction gives its second result to, which is its own.
    reductions: Vec<usize>,
}

impl Unroller<'_> {
    fn int(&self, int: Int) -> isize {
        int.value(self.ints)
    }

    fn bounds(&self, ends: [[Int; 2]; DIMS]) -> Bounds {
        Bounds { lo: ends.map(|[lo, _]| self.int(lo)), hi: ends.map(|[_, hi]| self.int(hi)) }
    }

    fn reduction(&mut self, detail: usize) -> usize {
        self.reductions.iter().position(|&own| own == detail).unwrap_or_else(|| {
            self.reductions.push(detail);
            self.reductions.len() - 1
        })
    }

    fn store(&self, number: usize, array: &link::Array, outer: &[RawArray]) -> Option<Store> {
        let spread = |missing: isize, of_axis: &dyn Fn(usize) -> isize| {
            std::array::from_fn(|dim| array.dims.iter().position(|&own| own == dim).map_or(missing, of_axis))
        };
        match array.kind {
            Kind::Outer { .. } => {
                let raw = &outer[number];
                let shape = spread(1, &|axis| raw.shape[axis] as isize);
                // ndarray allows any stride on an axis of one element.
                let strides =
                    spread(0, &|axis| if raw.shape[axis] > 1 { raw.strides[axis] * array.element as isize } else { 0 });
                Some(Store::whole(
                    shape,
                    array.element,
                    Placement { slot: FIRST_OUTER_SLOT + number, offset: 0, strides },
                ))
            }
            Kind::Temporary { shape, first_reads } => {
                let privacy = match first_reads {
                    FirstReads::Any => Privacy::Any,
                    FirstReads::None => Privacy::NoFirstReads,
                    FirstReads::NeverWritten(axes) => {
                        Privacy::NeverWritten { across: std::array::from_fn(|dim| array.dims[..axes].contains(&dim)) }
                    }
                };
                let store = Store::window(spread(1, &|axis| self.int(shape[axis]).max(0)), array.element);
                (store.bytes() < isize::MAX as f64).then_some(Store { privacy, ..store })
            }
        }
    }

    fn push(&mut self, stage: Stage, out: &mut Stages) {
        if !stage.bounds.is_empty() {
            self.emitted += 1;
            Tree::append(out, Tree::Leaf(vec![stage]));
        }
    }

    fn steps(&mut self, steps: &[Step], first: usize, out: &mut Stages) -> Option<()> {
        for (number, step) in Step::numbered(steps, first) {
            let own = |stage| Stage { step: Some(number), ..stage };
            match *step {
                Step::Launch { kernel, bounds, accesses, notes } => {
                    let stage = self.launch(kernel, self.bounds(bounds), accesses)?;
                    self.push(Stage { notes: Some(notes), ..own(stage) }, out);
                }
                Step::Reduce { fold, reducer, orders, loops, bounds, accesses: [value, detail, values] } => {
                    let reduction = Reduction { reducer: reducer(fold), number: self.reduction(detail.array) };
                    let bounds = self.bounds(bounds);
                    let code = Code::Accumulate { reduction, ranking: Ranking::new(&bounds, loops), orders };
                    self.push(own(self.checked(code, bounds, vec![self.access(values)])?), out);
                    let results = vec![self.access(value), self.access(detail)];
                    self.push(own(self.checked(Code::Finish(reduction), Bounds::of_shape([1; DIMS]), results)?), out);
                }
                Step::Declare { array, value } => {
                    let store = self.holds[array];
                    let stage =
                        Stage::copy(store, self.constant(value, store), Bounds::of_shape(self.stores[store].shape));
                    self.push(Stage { code: Code::Declare, ..stage }, out);
                }
                Step::Swap(a, b) => {
                    // The region's integers were worked out from the shapes that the variables had at first.
                    Decline::SwappedShapes.unless(self.stores[a].shape == self.stores[b].shape)?;
                    self.holds.swap(a, b);
                }
                Step::Repeat { count, body } => {
                    self.repeat(self.int(count).max(0) as usize, (body, number + 1), out)?
                }
            }
        }
        Some(())
    }

    fn launch(&self, kernel: &'static Kernel, mut bounds: Bounds, accesses: &[link::Access]) -> Option<Stage> {
        let accesses: Vec<_> = accesses.iter().map(|access| self.access(access)).collect();
        // A stage with no loop along a dimension is placed where it writes, so that it runs with its neighbours.
        for dim in (0..DIMS).filter(|&dim| kernel.axes[dim] == Axis::Absent) {
            let written =
                accesses.first().filter(|access| access.mode == Mode::Write).map(|access| access.subscripts[dim]);
            let place = written.filter(|subscript| subscript.scale == 0).map_or(0, |subscript| subscript.offset);
            bounds = bounds.with(dim, place, place + 1);
        }
        self.checked(Code::Kernel(kernel), bounds, accesses)
    }

    /// `None` if a footprint leaves its array.
    fn checked(&self, code: Code, bounds: Bounds, accesses: Vec<Access>) -> Option<Stage> {
        let stage = Stage { code, bounds, accesses, starts_step: false, notes: None, step: None };
        let inside =
            |(access, footprint): (&Access, _)| Bounds::of_shape(self.stores[access.store].shape).contains(&footprint);
        Decline::OutOfRange.unless(bounds.is_empty() || stage.footprints().all(inside)).map(|()| stage)
    }

    fn access(&self, access: &link::Access) -> Access {
        let mut subscripts = [Subscript::default(); DIMS];
        for (&own, given) in self.region.arrays[access.array].dims.iter().zip(access.subscripts) {
            subscripts[own] = match *given {
                link::Subscript::Affine { dim, scale, offset, reach } => {
                    Subscript { dim, scale, offset: self.int(offset), reach }
                }
                link::Subscript::Any => {
                    Subscript { reach: [0, self.stores[access.array].shape[own] - 1], ..Subscript::default() }
                }
            };
        }
        Access { store: self.holds[access.array], mode: access.mode, subscripts }
    }

    /// A store with one of the scalars at every index.
    fn constant(&mut self, byte: usize, like: usize) -> usize {
        let Store { shape, element, .. } = self.stores[like];
        let placement = Placement { slot: SCALARS_SLOT, offset: byte as isize, strides: [0; DIMS] };
        let same = |store: &Store| {
            store.placement().is_some_and(|own| (own.slot, own.offset) == (SCALARS_SLOT, byte as isize))
        };
        self.stores.iter().position(same).unwrap_or_else(|| {
            self.stores.push(Store::whole(shape, element, placement));
            self.stores.len() - 1
        })
    }

    fn repeat(&mut self, count: usize, body: Body, out: &mut Stages) -> Option<()> {
        let (holds, emitted) = (self.holds.clone(), self.emitted);
        let (mut unrolled, mut trips) = (Vec::new(), 0);
        while trips < count {
            self.trip(body, count, &mut unrolled)?;
            trips += 1;
            if self.holds == holds
                && (self.emitted == emitted || self.emitted - emitted >= self.enough || is_mesh(&unrolled))
            {
                break;
            }
        }
        match count.checked_div(trips) {
            Some(times @ 2..) if self.emitted > emitted => out.push(Tree::Repeat(times, unrolled)),
            _ => unrolled.into_iter().for_each(|tree| Tree::append(out, tree)),
        }
        (0..count.checked_rem(trips).unwrap_or(0)).try_for_each(|_| self.trip(body, count, out))
    }

    fn trip(&mut self, (body, first): Body, count: usize, out: &mut Stages) -> Option<()> {
        let mut trip = Vec::new();
        self.steps(body, first, &mut trip)?;
        if let (2.., Some(Tree::Leaf(stages))) = (count, trip.first_mut()) {
            stages[0].starts_step = true;
        }
        trip.into_iter().for_each(|tree| Tree::append(out, tree));
        Some(())
    }

    /// Gives each of the caller's variables the values that it ended up naming.
    fn settle_swaps(&mut self, outer: usize, out: &mut Stages) -> Vec<(usize, usize)> {
        let (mut swaps, mut copies) = (Vec::new(), Vec::new());
        let mut holds_now: Vec<_> = (0..outer).collect();
        for array in 0..outer {
            let mut wanted = self.holds[array];
            if wanted == holds_now[array] {
                continue;
            }
            if let Kind::Outer { swaps_handle: true, .. } = self.region.arrays[array].kind {
                let holder = holds_now.iter().position(|&held| held == wanted).expect("handles swap among themselves");
                holds_now.swap(array, holder);
                swaps.push((array, holder));
                continue;
            }
            let Store { shape, element, .. } = self.stores[array];
            if wanted < outer {
                // That store is about to get its own variable's values.
                self.stores.push(Store::window(shape, element));
                self.push(Stage::copy(self.stores.len() - 1, wanted, Bounds::of_shape(shape)), out);
                wanted = self.stores.len() - 1;
            }
            copies.push(Stage::copy(array, wanted, Bounds::of_shape(shape)));
        }
        copies.into_iter().for_each(|copy| self.push(copy, out));
        swaps
    }
}
