//! Reductions. Each lane of a plan folds its boxes into an accumulator of its own, and one stage then merges them.
//! No result depends on how the boxes were cut.

mod arrays;
mod exact;
mod extreme;
mod integer;
#[cfg(feature = "mpi")]
mod ranks;
mod stages;
mod sum;

pub use arrays::NotNdarray;
pub(crate) use arrays::{Ndarray, same};
pub(crate) use exact::Addend;
use exact::Exact;
use extreme::Extreme;
use integer::Total;
pub(crate) use stages::ACCUMULATOR_BYTES;
pub use stages::Reducer;
pub use sum::{NotSum, Sum};

/// What a reduction computes. Each gives a value, and an `isize` that says more about it.
#[derive(Clone, Copy)]
pub enum Fold {
    /// The first greatest value that is not NaN, and the number of points before it. If there is none: -1, and a value
    /// that `max` ignores.
    Greatest,
    Least,
    /// The sum, and how many times it wrapped around. Floats are rounded once.
    Sum,
    /// Adds to the [`Sum`] that is in the value's place.
    AddToSum,
}

/// The types that have reducers. Those of the usual types are compiled here, so that users' edits do not compile them
/// again. The others are inline: compiled here, they would be a third of this crate's code in every first build.
pub trait Reducible {
    fn reducer(fold: Fold) -> Reducer;
}

/// Consecutive points of a row have the ranks `first`, `first + step` and so on, in the order of the user's loops.
#[derive(Clone, Copy)]
struct Ranks {
    first: isize,
    step: isize,
}

/// The most values that an accumulator gets at once. They stay in the first cache, so it may pass over them twice.
const BLOCK: usize = 512;

/// # Safety
/// Zero bytes are a valid value, which has seen nothing.
unsafe trait Accumulator<T> {
    fn add_block(&mut self, values: &[T], ranks: Ranks);
    fn merge(&mut self, other: &Self);
    fn result(&self) -> (T, isize);
    /// Changes the rank of the point that it has found, if any.
    fn renumber(&mut self, _new: &dyn Fn(isize) -> isize) {}
}

macro_rules! reducible {
    ($(#[$inlining:meta] $($t:ident)*: $sum:expr, $add_to_sum:expr;)*) => {$($(
        impl Reducible for $t {
            #[$inlining]
            fn reducer(fold: Fold) -> Reducer {
                match fold {
                    Fold::Greatest => Reducer::of::<Self, Extreme<Self, true>>(fold),
                    Fold::Least => Reducer::of::<Self, Extreme<Self, false>>(fold),
                    Fold::Sum => $sum,
                    Fold::AddToSum => $add_to_sum,
                }
            }
        }
    )*)*};
}

reducible! {
    #[inline(never)] f32 f64: Reducer::of::<Self, Exact>(Fold::Sum), Reducer::merging::<Self, Exact>();
    #[inline(never)] i32 usize: Reducer::of::<Self, Total>(Fold::Sum), unreachable!("a `Sum` holds floats");
    #[inline(never)] bool: unreachable!("only numbers are summed"), unreachable!("a `Sum` holds floats");
    #[inline] i8 i16 i64 isize u8 u16 u32 u64: Reducer::of::<Self, Total>(Fold::Sum), unreachable!("a `Sum` holds floats");
}
