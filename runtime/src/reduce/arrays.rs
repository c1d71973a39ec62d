//! Exact `.sum()` and `.dot()` for the code that runs as written, so that it agrees with the kernels.
//!
//! As in `link`, an inherent method answers for ndarrays, and a blanket trait for every other type.

use std::ops::Mul;
use std::sync::LazyLock;

use ndarray::{ArrayBase, ArrayRef, ArrayView1, ArrayViewD, Axis, Data, Dimension, Ix1, s};

use super::exact::{Addend, Exact};
use super::{BLOCK, Fold, Reducible};
use crate::link::Leaf;
use crate::machine::Isa;
use crate::{Field, Target};

/// Fewer values than this are not worth another thread.
const LEAST_SHARED: usize = 1 << 17;

static ISA: LazyLock<Isa> = LazyLock::new(|| Isa::widest(None));

/// A type whose `sum` and `dot` are ndarray's.
pub trait Ndarray {
    type Element;
    type Rank: Dimension;
    fn array(&self) -> &ArrayRef<Self::Element, Self::Rank>;
}

macro_rules! ndarrays {
    ($([$($generics:tt)*] $array:ty: $element:ty, $rank:ty, |$a:ident| $get:expr;)*) => {$(
        impl<$($generics)*> Ndarray for $array {
            type Element = $element;
            type Rank = $rank;

            #[track_caller]
            fn array(&self) -> &ArrayRef<$element, $rank> {
                let $a = self;
                $get
            }
        }
    )*};
}

ndarrays! {
    [T, D: Dimension] ArrayRef<T, D>: T, D, |a| a;
    [S: Data, D: Dimension] ArrayBase<S, D>: S::Elem, D, |a| a;
    [T, D: Dimension] Field<T, D>: T, D, |a| a;
    [A: Ndarray + ?Sized] &A: A::Element, A::Rank, |a| (**a).array();
    [A: Ndarray + ?Sized] &mut A: A::Element, A::Rank, |a| (**a).array();
    [A: Ndarray + ?Sized] Box<A>: A::Element, A::Rank, |a| (**a).array();
    [A: Ndarray + ?Sized] std::rc::Rc<A>: A::Element, A::Rank, |a| (**a).array();
    [A: Ndarray + ?Sized] std::sync::Arc<A>: A::Element, A::Rank, |a| (**a).array();
}

// The element type is tested at run time, since it may be generic, or not yet inferred where the method is chosen.
impl<A: Ndarray + ?Sized> Leaf<&A> {
    pub fn is_ndarray(self) -> bool {
        true
    }

    #[track_caller]
    pub fn exact_sum(self) -> Option<A::Element> {
        let array = self.0.array();
        sum_as::<f64, _, _>(array).or_else(|| sum_as::<f32, _, _>(array))
    }
}

impl<A: Ndarray<Rank = Ix1> + ?Sized, B: Ndarray<Rank = Ix1>> Leaf<(&A, &B)> {
    #[track_caller]
    pub fn exact_dot(self) -> Option<A::Element> {
        let (a, b) = (self.0.0.array(), self.0.1.array());
        dot_as::<f64, _, _>(a, b).or_else(|| dot_as::<f32, _, _>(a, b))
    }
}

/// The answers that leave a call to the method that the user wrote.
pub trait NotNdarray: Sized {
    #[allow(clippy::wrong_self_convention, reason = "it must take its receiver as the inherent method does")]
    fn is_ndarray(self) -> bool {
        false
    }

    fn exact_sum<T>(self) -> Option<T> {
        None
    }

    fn exact_dot<T>(self) -> Option<T> {
        None
    }
}

impl<R> NotNdarray for Leaf<R> {}

/// `value` as a `To`, if that is its type. One of the two must have no lifetimes.
#[inline(always)]
pub fn same<From, To>(value: From) -> Option<To> {
    let value = std::mem::ManuallyDrop::new(value);
    // SAFETY: the types are equal.
    (typeid::of::<From>() == typeid::of::<To>()).then(|| unsafe { std::mem::transmute_copy(&*value) })
}

fn elements_as<F: 'static, T, D: Dimension>(array: &ArrayRef<T, D>) -> Option<&ArrayRef<F, D>> {
    let array = std::ptr::from_ref(array) as *const ArrayRef<F, D>;
    // SAFETY: the types are equal.
    (typeid::of::<T>() == typeid::of::<F>()).then(|| unsafe { &*array })
}

fn sum_as<F: Summed, T, D: Dimension>(array: &ArrayRef<T, D>) -> Option<T> {
    same(sum(elements_as::<F, _, _>(array)?.view().into_dyn()).value::<F>())
}

fn dot_as<F: Summed, T, U>(a: &ArrayRef<T, Ix1>, b: &ArrayRef<U, Ix1>) -> Option<T> {
    let (a, b) = (elements_as::<F, _, _>(a)?, elements_as::<F, _, _>(b)?);
    same((a.len() == b.len()).then(|| dot(a.view(), b.view()))?.value::<F>())
}

trait Summed: Addend + Reducible + Default + Mul<Output = Self> + Sync + 'static {}

impl Summed for f32 {}
impl Summed for f64 {}

fn is_shared(length: usize) -> bool {
    length >= LEAST_SHARED && Target::current() != Target::Plain
}

fn both(first: impl FnOnce() -> Exact + Send, second: impl FnOnce() -> Exact + Send) -> Exact {
    let (mut first, second) = rayon::join(first, second);
    first.absorb(&second);
    first
}

fn sum<F: Summed>(array: ArrayViewD<F>) -> Exact {
    let long_axes = || (0..array.ndim()).map(Axis).filter(|&axis| array.len_of(axis) > 1);
    let stride = |axis: &Axis| array.stride_of(*axis).unsigned_abs();
    if let Some(outer) = long_axes().max_by_key(stride).filter(|_| is_shared(array.len())) {
        let (low, high) = array.view().split_at(outer, array.len_of(outer) / 2);
        return both(|| sum(low), || sum(high));
    }
    let mut total = Exact::ZERO;
    match (array.as_slice_memory_order(), long_axes().min_by_key(stride)) {
        (Some(all), _) => add_row(&mut total, all.into()),
        (None, Some(inner)) => array.lanes(inner).into_iter().for_each(|row| add_row(&mut total, row)),
        (None, None) => array.iter().for_each(|&value| total.add(F::widened(value))),
    }
    total
}

fn dot<F: Summed>(a: ArrayView1<F>, b: ArrayView1<F>) -> Exact {
    if is_shared(a.len()) {
        let half = a.len() / 2;
        return both(
            || dot(a.slice(s![..half]), b.slice(s![..half])),
            || dot(a.slice(s![half..]), b.slice(s![half..])),
        );
    }
    let (mut total, mut products) = (Exact::ZERO, [F::default(); BLOCK]);
    for (a, b) in a.axis_chunks_iter(Axis(0), BLOCK).zip(b.axis_chunks_iter(Axis(0), BLOCK)) {
        let products = &mut products[..a.len()];
        ndarray::azip!((product in &mut *products, &a in a, &b in b) *product = a * b);
        add_row(&mut total, (&*products).into());
    }
    total
}

fn add_row<F: Summed>(total: &mut Exact, row: ArrayView1<F>) {
    // SAFETY: the sum of floats accumulates in an `Exact`, and the instruction set is available.
    unsafe { F::reducer(Fold::Sum).add_row(*ISA, std::ptr::from_mut(total).cast(), row) }
}
