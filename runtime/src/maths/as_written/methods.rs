//! Functions that are called as methods, of a float or of a whole array.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use ndarray::{Array, ArrayRef, Dimension};
use num_traits::Float;

use super::Function;
use crate::maths::names;
use crate::reduce::Ndarray;
use crate::scalar::inlined;

#[inline(always)]
fn is_primitive<T>() -> bool {
    typeid::of::<T>() == typeid::of::<f64>() || typeid::of::<T>() == typeid::of::<f32>()
}

/// A float, or a pointer to one. `Via` only keeps the implementations apart.
pub trait Pointee<Via> {
    type Float: Float;
    fn float(&self) -> Self::Float;
}

impl<T: Float> Pointee<()> for T {
    type Float = T;
    inlined! { float(&self) -> T = *self; }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<P: Pointee<Via>, Via> Pointee<(Via,)> for $pointer {
            type Float = P::Float;
            inlined! { float(&self) -> P::Float = P::float(self); }
        }
    )*};
}
pointers!(&P, &mut P, Box<P>, Rc<P>, Arc<P>);

/// Stands for the type of a receiver, without evaluating it.
pub struct Receiver<R: ?Sized>(PhantomData<R>);

impl<R: ?Sized> Clone for Receiver<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: ?Sized> Copy for Receiver<R> {}

impl<R: ?Sized> Receiver<R> {
    pub const UNKNOWN: Self = Self(PhantomData);

    /// For a branch that is never taken.
    pub fn is(self, _: *const R) -> ! {
        unreachable!()
    }
}

/// Reads a float, from a pointer to a place that generated code has just named, so that it may be packed.
pub struct FloatReader<R, Via>(PhantomData<(R, Via)>);

pub trait OfFloat<Via>: Sized {
    type Reader;
    fn own(self) -> Option<Self::Reader>;

    /// For the functions that ndarray lacks.
    #[inline(always)]
    fn own_scalar(self) -> Option<Self::Reader> {
        self.own()
    }
}

impl<R: Pointee<Via>, Via> OfFloat<Via> for Receiver<R> {
    type Reader = FloatReader<R, Via>;

    #[inline(always)]
    fn own(self) -> Option<Self::Reader> {
        is_primitive::<R::Float>().then_some(FloatReader(PhantomData))
    }
}

#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "generated code cannot say `unsafe` where the user forbids it")]
impl<R: Pointee<Via>, Via> FloatReader<R, Via> {
    #[inline(always)]
    pub fn read(self, place: *const R) -> Own<R::Float> {
        // SAFETY: the user's own call would have read the place.
        Own(R::float(&ManuallyDrop::new(unsafe { place.read_unaligned() })))
    }
}

/// A receiver whose functions are foehn's.
pub struct Own<T>(T);

impl<T: Float> Own<T> {
    #[inline(always)]
    pub fn unary<F: Function>(self, _: F) -> T {
        F::of_any([self.0; 2])
    }

    #[inline(always)]
    pub fn binary<F: Function>(self, _: F, other: T) -> T {
        F::of_any([self.0, other])
    }

    #[inline(always)]
    pub fn pair<F: Function>(self, _: F) -> (T, T) {
        F::of_any([self.0; 2])
    }
}

pub struct ArrayReader<A: ?Sized>(PhantomData<A>);

pub trait OfArray {
    type Reader;
    fn own(self) -> Option<Self::Reader>;
}

impl<A: Ndarray<Element: Float> + ?Sized> OfArray for Receiver<A> {
    type Reader = ArrayReader<A>;

    fn own(self) -> Option<Self::Reader> {
        is_primitive::<A::Element>().then_some(ArrayReader(PhantomData))
    }
}

#[allow(clippy::not_unsafe_ptr_arg_deref, reason = "as for floats")]
impl<A: Ndarray + ?Sized> ArrayReader<A> {
    pub fn read<'a>(self, place: *const A) -> OwnArray<'a, A::Element, A::Rank>
    where
        A: 'a,
    {
        assert!(place.cast::<usize>().is_aligned(), "copy the array's reference out of the packed struct first");
        // SAFETY: the user's own call borrows the place for as long.
        OwnArray(unsafe { (*place).array() })
    }
}

pub struct OwnArray<'a, T, D>(&'a ArrayRef<T, D>);

impl<T: Float, D: Dimension> OwnArray<'_, T, D> {
    pub fn unary<F: Function>(self, _: F) -> Array<T, D> {
        self.0.mapv(|x| F::of_any([x; 2]))
    }

    pub fn binary<F: Function>(self, _: F, other: T) -> Array<T, D> {
        self.0.mapv(|x| F::of_any([x, other]))
    }
}

/// Has no values, and fits any call.
pub enum LookAlike {}

pub trait OfLookAlike {
    #[inline(always)]
    fn own(&self) -> Option<LookAlike> {
        None
    }

    #[inline(always)]
    fn own_scalar(&self) -> Option<LookAlike> {
        None
    }
}

impl<R: ?Sized> OfLookAlike for Receiver<R> {}

impl LookAlike {
    pub fn read<R: ?Sized>(self, _: *const R) -> Self {
        self
    }

    pub fn unary<F, R>(self, _: F) -> R {
        match self {}
    }

    pub fn binary<F, A, R>(self, _: F, _: A) -> R {
        match self {}
    }

    pub fn pair<F, R>(self, _: F) -> R {
        match self {}
    }
}

/// Makes of a temporary something whose `log` is foehn's, or else leaves it as it is.
pub trait Logs<R> {
    type Wrapped;
    fn wrap(self, value: R) -> Self::Wrapped;
}

impl<R> Logs<R> for Option<LookAlike> {
    type Wrapped = R;
    inlined! { wrap(self, value: R) -> R = value; }
}

impl<R: Pointee<Via>, Via> Logs<R> for Option<FloatReader<R, Via>> {
    type Wrapped = Own<R::Float>;
    inlined! { wrap(self, value: R) -> Own<R::Float> = Own(value.float()); }
}

impl<T: Float> Own<T> {
    #[inline(always)]
    pub fn log(self, base: T) -> T {
        if is_primitive::<T>() { self.binary(names::log, base) } else { self.0.log(base) }
    }
}

pub struct WrappedArray<A>(A);

impl<A> Logs<A> for Option<ArrayReader<A>> {
    type Wrapped = WrappedArray<A>;
    inlined! { wrap(self, value: A) -> WrappedArray<A> = WrappedArray(value); }
}

impl<A: Ndarray<Element: Float>> WrappedArray<A> {
    pub fn log(self, base: A::Element) -> Array<A::Element, A::Rank> {
        self.0.array().mapv(|x| Own(x).log(base))
    }
}
