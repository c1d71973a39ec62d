//! The planner's data: stages, the stores that they touch, and footprints.

use std::array::from_fn;

use super::reductions::{Ranking, Reduction};
use super::{SCRATCH_SLOT, Tree};
use crate::bounds::{Bounds, DIMS, Order, Points};
use crate::kernel::{Axis, Kernel, Variant};
use crate::link::{Mode, Notes};
use crate::memory::CACHE_LINE;

#[derive(Clone)]
pub struct Chain {
    pub stages: Vec<Tree<Vec<Stage>>>,
    pub stores: Vec<Store>,
    pub reductions: usize,
}

impl Chain {
    /// Each stage once, with the number of times that it runs.
    pub fn stages(&self) -> impl Iterator<Item = (&Stage, f64)> {
        Tree::leaves(&self.stages).flat_map(|(stages, times)| stages.iter().map(move |stage| (stage, times)))
    }
}

/// Memory for an array. Swaps change which store a variable names.
#[derive(Clone)]
pub struct Store {
    /// The least indices. They are zero, except for what a rank holds of a grid.
    pub origin: [isize; DIMS],
    pub shape: [isize; DIMS],
    pub element: usize,
    pub home: Home,
    /// The store that supplies the elements which no stage writes.
    pub backing: Option<usize>,
    pub privacy: Privacy,
}

#[derive(Clone, Copy)]
pub enum Home {
    Whole(Placement),
    /// Each block keeps only the part that it is working on.
    Window,
}

/// `link::FirstReads`, with the leading axes as dimensions.
#[derive(Clone, Copy)]
pub enum Privacy {
    Any,
    NeverWritten { across: [bool; DIMS] },
    NoFirstReads,
}

impl Store {
    pub fn window(shape: [isize; DIMS], element: usize) -> Self {
        Self { origin: [0; DIMS], shape, element, home: Home::Window, backing: None, privacy: Privacy::Any }
    }

    pub fn whole(shape: [isize; DIMS], element: usize, placement: Placement) -> Self {
        Self { home: Home::Whole(placement), ..Self::window(shape, element) }
    }

    /// A temporary with the same indices.
    pub fn stand_in(&self) -> Self {
        Self { origin: self.origin, ..Self::window(self.shape, self.element) }
    }

    pub fn placement(&self) -> Option<&Placement> {
        match &self.home {
            Home::Whole(placement) => Some(placement),
            Home::Window => None,
        }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds { lo: self.origin, hi: from_fn(|dim| self.origin[dim] + self.shape[dim]) }
    }

    pub fn bytes(&self) -> f64 {
        Bounds::of_shape(self.shape).volume() * self.element as f64
    }
}

/// Element `x` lies `offset + x . strides` bytes from the address in `slot`.
#[derive(Clone, Copy)]
pub struct Placement {
    pub slot: usize,
    pub offset: isize,
    pub strides: [isize; DIMS],
}

impl Placement {
    /// Takes room for `bounds` from the scratch. In each row, the element at `anchor` starts a cache line.
    pub fn in_scratch(used: &mut usize, bounds: &Bounds, anchor: Option<Bounds>, element: usize, order: Order) -> Self {
        let (line, row) = (CACHE_LINE as isize, order[DIMS - 1]);
        let lead = anchor.map_or(0, |anchor| ((bounds.lo[row] - anchor.lo[row]) * element as isize).rem_euclid(line));
        let (mut strides, mut bytes) = ([0; DIMS], element as isize);
        for dim in order.into_iter().rev() {
            strides[dim] = bytes;
            bytes = bytes.checked_mul(bounds.extent(dim)).expect("a temporary is too large");
            if bytes > line / 2 {
                bytes = (bytes + line - 1) / line * line;
            }
            // Rows and arrays a multiple of this apart would compete for the same sets of the cache.
            if bytes % 2048 == 0 && bounds.extent(dim) > 1 {
                bytes += line;
            }
        }
        let start = used.next_multiple_of(CACHE_LINE) as isize + lead;
        *used = (start + bytes) as usize;
        Self::starting(start, bounds, strides)
    }

    /// Puts the first point of `bounds` at this byte of the scratch.
    pub fn starting(start: isize, bounds: &Bounds, strides: [isize; DIMS]) -> Self {
        let at_origin = Self { slot: SCRATCH_SLOT, offset: 0, strides };
        Self { offset: start - at_origin.at(bounds.lo), ..at_origin }
    }

    pub fn at(&self, x: [isize; DIMS]) -> isize {
        (0..DIMS).fold(self.offset, |offset, dim| offset + x[dim] * self.strides[dim])
    }
}

/// The largest box that a stage writes to `store`: the one whose rows are worth aligning.
pub fn anchor(stages: &[Stage], store: usize) -> Option<Bounds> {
    let kernels = stages.iter().filter(|stage| stage.kernel().is_some());
    let written = kernels.flat_map(|stage| stage.footprints()).filter(|(access, _)| access.writes(store));
    written.map(|(_, bounds)| bounds).max_by(|a, b| a.volume().total_cmp(&b.volume()))
}

#[derive(Clone, Copy)]
pub enum Code {
    Kernel(&'static Kernel),
    /// From the second access to the first.
    Copy,
    /// A copy that gives an array its initial value.
    Declare,
    /// Folds what it reads into its lane's accumulator, so it is free in every dimension.
    Accumulate {
        reduction: Reduction,
        ranking: Ranking,
        orders: &'static [Order],
    },
    /// Merges the accumulators.
    Finish(Reduction),
}

#[derive(Clone)]
pub struct Stage {
    pub code: Code,
    pub bounds: Bounds,
    pub accesses: Vec<Access>,
    /// Whether a time step begins here, where temporaries are likely to be dead.
    pub starts_step: bool,
    /// Only a kernel has them.
    #[cfg_attr(not(feature = "mpi"), allow(dead_code, reason = "they are for ranks"))]
    pub notes: Option<&'static Notes>,
    /// Its number in the region's table, unless it only copies.
    pub step: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub store: usize,
    pub mode: Mode,
    /// For each dimension of the store.
    pub subscripts: [Subscript; DIMS],
}

/// `scale * x[dim] + offset`, plus anything from the first to the second of `reach`.
#[derive(Clone, Copy, Default)]
pub struct Subscript {
    pub dim: usize,
    pub scale: isize,
    pub offset: isize,
    pub reach: [isize; 2],
}

impl Subscript {
    /// Whether it is the stage's own index along `dim`, give or take an offset.
    pub fn translates(&self, dim: usize) -> bool {
        self.dim == dim && self.scale == 1
    }
}

impl Access {
    pub fn writes(&self, store: usize) -> bool {
        self.store == store && self.mode == Mode::Write
    }

    /// The box of the store that a stage touches while it computes `bounds`.
    pub fn footprint(&self, bounds: &Bounds) -> Bounds {
        if bounds.is_empty() {
            return Bounds::of_shape([0; DIMS]);
        }
        let ends = self.subscripts.map(|Subscript { dim, scale, offset, reach }| {
            let (first, last) = (scale.saturating_mul(bounds.lo[dim]), scale.saturating_mul(bounds.hi[dim] - 1));
            (first.min(last).saturating_add(offset + reach[0]), first.max(last).saturating_add(offset + reach[1] + 1))
        });
        Bounds { lo: ends.map(|(lo, _)| lo), hi: ends.map(|(_, hi)| hi) }
    }

    /// Whether a write covers all of its footprint, unlike one with steps, along a diagonal, or at an index from data.
    pub fn is_dense(&self) -> bool {
        let moving = || self.subscripts.iter().filter(|subscript| subscript.scale != 0);
        self.subscripts.iter().all(|subscript| subscript.scale.abs() <= 1 && subscript.reach == [0, 0])
            && moving().all(|a| moving().filter(|b| b.dim == a.dim).count() == 1)
    }

    /// The dimension of the store that vector code along `dim` needs to be contiguous.
    pub fn needs_contiguous(&self, dim: usize) -> Option<usize> {
        let follows = |subscript: &Subscript| subscript.dim == dim && subscript.scale != 0;
        let only = self.subscripts.iter().filter(|subscript| follows(subscript)).count() == 1;
        let own = &self.subscripts[dim];
        let skips = own.dim == dim && own.scale == 2 && self.mode != Mode::Write;
        (only && (own.translates(dim) || skips)).then_some(dim)
    }
}

impl Stage {
    pub fn copy(to: usize, from: usize, bounds: Bounds) -> Self {
        let subscripts = from_fn(|dim| Subscript { dim, scale: 1, ..Subscript::default() });
        let accesses = [(to, Mode::Write), (from, Mode::Read)].map(|(store, mode)| Access { store, mode, subscripts });
        Self { code: Code::Copy, bounds, accesses: accesses.into(), starts_step: false, notes: None, step: None }
    }

    pub fn kernel(&self) -> Option<&'static Kernel> {
        match self.code {
            Code::Kernel(kernel) => Some(kernel),
            _ => None,
        }
    }

    pub fn variant(&self, layout: usize) -> Option<&'static Variant> {
        self.kernel().map(|kernel| &kernel.variants[layout])
    }

    /// `None` if any will do.
    pub fn order(&self, layout: usize) -> Option<Order> {
        match self.code {
            Code::Accumulate { orders, .. } => Some(orders[layout]),
            _ => self.variant(layout).map(|variant| variant.order),
        }
    }

    /// Roughly the instructions per point, and the points per vector. `None` for a stage that only moves values.
    fn cost_and_lanes(&self) -> Option<(usize, usize)> {
        match self.code {
            Code::Accumulate { .. } => Some((4, 8)),
            _ => self.kernel().map(|kernel| (kernel.cost, kernel.lanes)),
        }
    }

    pub fn axis(&self, dim: usize) -> Axis {
        self.kernel().map_or(Axis::Free, |kernel| kernel.axes[dim])
    }

    /// The points in a chunk, if this stage has vector code and the rows of `bounds` are long enough for it.
    pub fn lanes(&self, bounds: &Bounds, layout: usize) -> Option<usize> {
        let (dim, (_, lanes)) = (self.order(layout)?[DIMS - 1], self.cost_and_lanes()?);
        let has_vector_code = self.variant(layout).is_none_or(|variant| variant.vector.is_some());
        let narrow = self.kernel().map_or(lanes, |kernel| kernel.narrow_lanes);
        [lanes, narrow].into_iter().find(|&lanes| has_vector_code && bounds.extent(dim) >= lanes as isize)
    }

    /// The dimension along which it then runs.
    pub fn vector_dim(&self, bounds: &Bounds, layout: usize) -> Option<usize> {
        Some(self.lanes(bounds, layout).and(self.order(layout))?[DIMS - 1])
    }

    /// Roughly the instructions that computing `bounds` takes.
    pub fn work(&self, bounds: &Bounds, layout: usize) -> f64 {
        let (Some((cost, _)), Some(order)) = (self.cost_and_lanes(), self.order(layout)) else {
            return bounds.volume() / 2.0;
        };
        let (row, lanes) =
            (self.bounds.extent(order[DIMS - 1]).max(1) as f64, self.lanes(&self.bounds, layout).unwrap_or(1));
        bounds.volume() / row * (row / lanes as f64).ceil() * cost as f64
    }

    pub fn writes(&self, store: usize) -> bool {
        self.accesses.iter().any(|access| access.writes(store))
    }

    pub fn footprints(&self) -> impl Iterator<Item = (&Access, Bounds)> {
        self.accesses.iter().map(|access| (access, access.footprint(&self.bounds)))
    }

    /// For each access, the elements whose values must be there before this stage computes `bounds`. A write that is not
    /// dense counts as reading its footprint and putting it back.
    pub fn inputs(&self, bounds: Bounds) -> impl Iterator<Item = (usize, Points)> {
        self.accesses.iter().filter(|access| access.mode != Mode::Write || !access.is_dense()).map(move |access| {
            let mut needed = Points::from(access.footprint(&bounds));
            if access.mode == Mode::ReadBehind {
                for own in self.accesses.iter().filter(|own| own.writes(access.store) && own.is_dense()) {
                    needed.take(&own.footprint(&bounds));
                }
            }
            (access.store, needed)
        })
    }

    pub fn outputs(&self, bounds: Bounds) -> impl Iterator<Item = (usize, Bounds)> {
        let writes = self.accesses.iter().filter(|access| access.mode == Mode::Write);
        writes.map(move |access| (access.store, access.footprint(&bounds)))
    }
}

/// For each store: what a run of stages reads before writing it, and what it writes.
pub struct Traffic {
    pub first_read: Vec<Points>,
    pub written: Vec<Points>,
}

impl Traffic {
    pub fn of<'a>(stages: impl IntoIterator<Item = &'a Stage>, stores: usize) -> Self {
        let mut traffic =
            Self { first_read: vec![Points::default(); stores], written: vec![Points::default(); stores] };
        stages.into_iter().for_each(|stage| traffic.add(stage));
        traffic
    }

    pub fn add(&mut self, stage: &Stage) {
        for (store, needed) in stage.inputs(stage.bounds) {
            self.first_read[store].insert(needed.without(&self.written[store]));
        }
        for (store, bounds) in stage.outputs(stage.bounds) {
            self.written[store].insert(bounds);
        }
    }
}
