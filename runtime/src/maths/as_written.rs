//! Lets code that runs as written tell std's and ndarray's functions from their look-alikes, and use foehn's instead.
//!
//! As in `link`, the nearer method answers for the types that foehn knows, and a blanket one for all others. Whether a
//! float is `f32` or `f64` is tested at run time, since it may be generic. An optimised build folds the test.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use ndarray::{Array, ArrayRef, Dimension};
use num_traits::Float;

use super::Maths;
use crate::reduce::{Ndarray, same};
use crate::scalar::inlined;

/// Outside a kernel's body, whose parameter of this name hides it, nothing is vector code.
pub const VECTOR: bool = false;

/// The name of a function.
pub trait Function {
    type Result<T>;

    /// A function of one operand ignores the second.
    fn of<T: Maths + Copy>(operands: [T; 2]) -> Self::Result<T>;

    /// Whether `P` is the type of the function in std or num-traits.
    fn is_named_by<P>() -> bool;

    #[inline(always)]
    fn of_any<T: Copy, R>(operands: [T; 2]) -> R {
        let result = match same::<_, [f64; 2]>(operands) {
            Some(operands) => same(Self::of(operands)),
            None => same::<_, [f32; 2]>(operands).and_then(|operands| same(Self::of(operands))),
        };
        result.expect("the type was tested")
    }
}

macro_rules! names {
    ($($name:ident($($operand:ident),*) -> $result:ty = $value:expr;)*) => {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        pub mod names {$(
            pub struct $name;

            impl super::as_written::Function for $name {
                type Result<T> = $result;

                #[inline(always)]
                fn of<T: super::Maths + Copy>([$($operand,)* ..]: [T; 2]) -> $result {
                    $value
                }

                #[inline(always)]
                fn is_named_by<P>() -> bool {
                    super::as_written::is_named_by!(P, $name)
                }
            }
        )*}
    };
}
pub(super) use names;

macro_rules! is_named_by {
    ($path:ty, $name:ident) => {{
        use num_traits::{Float, real::Real};
        use $crate::maths::as_written::type_of;
        [
            type_of(f64::$name),
            type_of(f32::$name),
            type_of(<f64 as Float>::$name),
            type_of(<f32 as Float>::$name),
            type_of(<f64 as Real>::$name),
            type_of(<f32 as Real>::$name),
        ]
        .contains(&typeid::of::<$path>())
    }};
}
pub(super) use is_named_by;

#[inline(always)]
pub(super) fn type_of<P>(_: P) -> std::any::TypeId {
    typeid::of::<P>()
}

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

/// A path such as `f64::exp`, which its type identifies. It comes a second time, as a pointer if it has the right form.
pub struct Path<P>(pub P);

macro_rules! paths {
    ($($trait:ident::$method:ident($($operand:ident: $t:ident),*) -> $result:ty = $own:expr;)*) => {
        $(
            pub trait $trait<T> {
                fn $method<F: Function>(self, name: F, path: fn($($t),*) -> $result) -> fn($($t),*) -> $result;
            }

            impl<T: Copy, P: Fn($($t),*) -> $result> $trait<T> for Path<P> {
                #[inline(always)]
                fn $method<F: Function>(self, _: F, path: fn($($t),*) -> $result) -> fn($($t),*) -> $result {
                    if F::is_named_by::<P>() { |$($operand),*| $own } else { path }
                }
            }
        )*

        pub trait OtherPath<P> {$(
            #[inline(always)]
            fn $method<F>(&self, _: F, path: P) -> P {
                path
            }
        )*}
    };
}

paths! {
    UnaryPath::unary(x: T) -> T = F::of_any([x; 2]);
    BinaryPath::binary(x: T, y: T) -> T = F::of_any([x, y]);
    PairPath::pair(x: T) -> (T, T) = F::of_any([x; 2]);
}

impl<P> OtherPath<P> for Path<P> {}
