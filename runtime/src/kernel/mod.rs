//! Kernels. Generated code supplies the [`Body`] that computes one point; the loops around it are written once, here.

mod apart;
mod at;
mod branching;
pub(crate) mod copy;
#[cfg(feature = "cuda")]
mod cuda;
mod kept;
mod lines;
mod loops;
mod mesh;
mod stores;
mod transpose;

use std::mem::MaybeUninit;

pub use at::{Arg, Args, At, Layout};
#[cfg(feature = "cuda")]
pub use cuda::{Cuda, of_word, word};
pub use kept::{Kept, Mask};
pub use loops::{Entries, skips_rows};
pub use mesh::{Gather, Lookup, Mesh, Places, Row};
pub(crate) use mesh::{HINTS, Visit};
pub use stores::{Store, Stores};

use crate::bounds::{Bounds, DIMS, Order};
use crate::machine::Isa;

/// How a kernel may be divided along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The kernel has no loop over it.
    Absent,
    /// Any part, in any order.
    Free,
    /// From low to high, in parts that follow each other.
    Ordered,
    /// From low to high, all at once.
    Whole,
    /// From high to low, all at once.
    Descending,
}

/// What a kernel does at one point.
pub trait Body {
    /// The values that are the same at every point.
    type Scalars;
    type Stores: Stores;
    /// An array with one for each access.
    type Args: Args;
    const AXES: [Axis; DIMS];
    /// Points per vector chunk, at most 16.
    const LANES: usize;
    /// The estimated instructions for a point.
    const COST: usize;
    /// Whether a point reads what it writes, so that computing it again would give another value.
    const IN_PLACE: bool;
    /// Whether it calls [`At::index`].
    const USES_INDICES: bool;
    /// If it has [`is_on`](Self::is_on), a bit for each dimension which that depends on.
    const SWITCH: Option<u8> = None;
    /// Whether the body has branches or loops of its own. It then supplies `chunk` in place of `point`.
    const BRANCHES: bool = false;
    /// Whether the body supplies `row` in place of `point`.
    const ROWS: bool = false;
    const MESH: Option<Mesh> = None;
    /// Whether even its vector entries take one point at a time, and differ only in what they assume.
    const POINTWISE: bool = false;
    /// A bit for each dimension along which [`fill_lines`](Self::fill_lines) can share loads between neighbours.
    const SHIFTS: u8 = 0;

    /// # Safety
    /// Every access of the body at this point is in bounds.
    unsafe fn point<L: Layout, const VECTOR: bool>(_: At<L, VECTOR>, _: &Self::Scalars) -> Self::Stores {
        unreachable!("a body has either points or chunks")
    }

    /// # Safety
    /// As for `point`, at each point of the row.
    unsafe fn row<L: Layout, const VECTOR: bool, const REGISTER: usize>(
        _: Row<L, VECTOR, REGISTER>,
        _: &Self::Scalars,
    ) {
        unreachable!("this body has no rows")
    }

    /// Whether the point would change anything.
    ///
    /// # Safety
    /// As for `point`.
    #[inline(always)]
    unsafe fn is_on<L: Layout, const VECTOR: bool>(_: At<L, VECTOR>, _: &Self::Scalars) -> bool {
        true
    }

    /// Calls [`At::fill`] for each load, at the start of a chunk.
    ///
    /// # Safety
    /// As for `point`, at each lane.
    #[inline(always)]
    unsafe fn fill_lines<L: Layout>(_: At<L, true>) {}

    /// Computes and stores `N` points along the row, of which only the `new` ones may have any effect.
    ///
    /// # Safety
    /// As for `point`, at each of them, and the processor has vectors of `REGISTER` bytes.
    unsafe fn chunk<L: Layout, const VECTOR: bool, const REGISTER: usize, const N: usize>(
        _: At<L, VECTOR>,
        _: &Self::Scalars,
        _new: Mask<N, REGISTER>,
    ) {
        unreachable!("only a body with branches has this")
    }

    /// Calls [`At::prefetch`] for the arguments that may come from memory.
    ///
    /// # Safety
    /// The arguments are the kernel's.
    #[inline(always)]
    unsafe fn prefetch<L: Layout>(_: At<L, true>) {}
}

/// The bytes of a region's [`Body::Scalars`].
pub type ScalarBytes = [MaybeUninit<u8>];

/// Computes a box, given in the kernel's order. The second argument is the table of addresses that an [`Arg`] refers to.
///
/// # Safety
/// The arguments describe memory that covers the box's footprints, and no other thread writes what this reads or touches
/// what this writes. A vector entry also needs rows as long as its chunks, unit strides along them, and its
/// instruction set. A jammed one needs a multiple of `planes` planes.
pub type Entry = unsafe fn(&[Arg], &[*mut u8], &Bounds, &ScalarBytes);

/// A kernel as the planner sees it.
pub struct Kernel {
    pub axes: [Axis; DIMS],
    pub lanes: usize,
    /// The lanes of its code for instruction sets below AVX-512, which also serves for short rows.
    pub narrow_lanes: usize,
    /// Roughly the instructions per point.
    pub cost: usize,
    /// Whether its results depend on the indices, other than through what it reads.
    pub uses_indices: bool,
    pub mesh: Option<Mesh>,
    /// One for each of the region's layouts.
    pub variants: &'static [Variant],
    /// In a region for the GPU, this takes the place of the variants.
    #[cfg(feature = "cuda")]
    pub cuda: Option<Cuda>,
}

/// A kernel's code for one order of its loops.
pub struct Variant {
    pub order: Order,
    /// For any strides and sizes.
    pub scalar: Entry,
    pub vector: Option<PerIsa>,
    /// Vector code that takes this many planes at once, so that neighbours share loads and subexpressions.
    pub jammed: Option<(usize, PerIsa)>,
    /// Scalar code for a flat mesh, if every array of one axis is contiguous and every trusted index is in range.
    pub pointwise: Option<PerIsa>,
}

#[derive(Clone, Copy)]
pub struct PerIsa([Entry; 3]);

impl PerIsa {
    pub(crate) fn pick(&self, isa: Isa) -> Entry {
        self.0[isa as usize]
    }
}

impl Kernel {
    pub const fn of<K: Body>(variants: &'static [Variant]) -> Self {
        Self {
            axes: K::AXES,
            lanes: K::LANES,
            narrow_lanes: loops::lanes_in::<K>(0, 1),
            cost: K::COST,
            uses_indices: K::USES_INDICES,
            mesh: K::MESH,
            variants,
            #[cfg(feature = "cuda")]
            cuda: None,
        }
    }
}

/// Each constructor names only the code that it needs, so that no other is compiled.
impl Variant {
    pub const fn scalar<K: Body, L: Layout>() -> Self {
        Self { order: L::ORDER, scalar: K::scalar::<L>, vector: None, jammed: None, pointwise: None }
    }

    pub const fn pointwise<K: Body, L: Layout>() -> Self {
        Self { pointwise: Some(PerIsa(loops::one_isa::<K, L>())), ..Self::scalar::<K, L>() }
    }

    pub const fn thin<K: Body, L: Layout>() -> Self {
        Self { vector: Some(PerIsa(loops::one_isa::<K, L>())), ..Self::scalar::<K, L>() }
    }

    pub const fn vector<K: Body, L: Layout>() -> Self {
        Self { vector: Some(PerIsa(loops::per_isa::<K, L, 1>())), ..Self::scalar::<K, L>() }
    }

    pub const fn jammed<K: Body, L: Layout, const PLANES: usize>() -> Self {
        Self { jammed: Some((PLANES, PerIsa(loops::per_isa::<K, L, PLANES>()))), ..Self::vector::<K, L>() }
    }
}

/// Points per chunk, so that the widest of the element sizes fills a cache line.
pub const fn lanes(sizes: &[usize]) -> usize {
    match sizes {
        [] => stores::MOST_LANES,
        [8, ..] => 8,
        [_, rest @ ..] => lanes(rest),
    }
}
