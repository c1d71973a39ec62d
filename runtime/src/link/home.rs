//! How a program that has inlined another reaches what only that one can name, such as a private field.

use std::any::{Any, TypeId};
use std::marker::PhantomData;

use super::{Leaf, Owned, Rank, Typed, Unknown};

/// The answer of a callee that is not a program.
#[doc(hidden)]
#[macro_export]
macro_rules! __foehn_pass {
    (_ => { $($tokens:tt)* }) => { $($tokens)* };
}

pub struct Id<const PROGRAM: u64>;

/// Each program implements this for its own id, with a struct that is declared in its body.
pub trait Program<Home> {
    const HOME: Home;
}

/// There is one `impl` for the id, so rustc infers `Home`, in any crate and though it has no path.
#[inline(always)]
pub fn home<const PROGRAM: u64, Home>() -> Home
where
    Id<PROGRAM>: Program<Home>,
{
    Id::<PROGRAM>::HOME
}

/// Each function has a type of its own. A plain one can hide a program of the same name, and leave its macro visible.
#[inline(always)]
pub fn identity(function: &impl Any) -> TypeId {
    function.type_id()
}

/// Whether `argument` is of the type named `declared`, or is a pointer to that which has no fields of its own.
#[inline]
pub fn is_passed_as<T: ?Sized>(declared: &str, argument: &T) -> bool {
    let pointers = ["&mut ", "&", "alloc::boxed::Box<", "alloc::rc::Rc<", "alloc::sync::Arc<"];
    let referent = |name: &&'static str| pointers.iter().find_map(|pointer| name.strip_prefix(pointer));
    std::iter::successors(Some(std::any::type_name_of_val(argument)), referent)
        .any(|name| name.strip_prefix(declared).is_some_and(|rest| rest.bytes().all(|byte| byte == b'>')))
}

/// A value for code that is only type-checked.
pub fn never<T>() -> T {
    unreachable!()
}

/// The types that a leaf can have, each with a number.
pub trait Tagged {
    const TAG: u8;
}

pub struct Tag<const TAG: u8>;

pub trait Untag {
    type Type;
}

pub type TypeOf<const TAG: u8> = <Tag<TAG> as Untag>::Type;

pub const fn tag_of<T: Tagged>(_: fn() -> T) -> u8 {
    T::TAG
}

macro_rules! tags {
    ($($tag:expr => $ty:ty),*) => {$(
        impl Tagged for $ty {
            const TAG: u8 = $tag;
        }

        impl Untag for Tag<{ $tag }> {
            type Type = $ty;
        }
    )*};
    (scalars $($tag:literal $ty:ident)*) => {$(
        tags!($tag => $ty, $tag + 16 => Typed<$ty, Rank<1>>, $tag + 32 => Typed<$ty, Rank<2>>);
        tags!($tag + 48 => Typed<$ty, Rank<3>>, $tag + 64 => Typed<$ty, Rank<4>>);
    )*};
}

tags!(0 => Unknown);
tags!(scalars 1 bool 2 f32 3 f64 4 i8 5 i16 6 i32 7 i64 8 isize 9 u8 10 u16 11 u32 12 u64 13 usize);

impl<T: Tagged> Leaf<T> {
    #[inline(always)]
    pub fn tagged(self) -> T {
        self.0
    }
}

impl<T: crate::scalar::Scalar> Leaf<&PhantomData<T>> {
    /// A value that stands for a type which the callee names.
    #[inline(always)]
    pub fn scalar(self) -> T {
        T::default()
    }
}

impl<A: Owned> Leaf<PhantomData<A>> {
    #[inline(always)]
    pub fn is_owned(self) -> bool {
        true
    }
}

impl<T: crate::Real> Leaf<PhantomData<T>> {
    /// A callee's `Real` may be a trait of the user's, which gives `abs` another meaning.
    #[inline(always)]
    pub fn is_real(self) -> bool {
        true
    }
}

/// The answers for other types.
#[expect(clippy::wrong_self_convention, reason = "each takes `self` as the inherent method does")]
pub trait Foreign: Sized {
    fn tagged(self) -> Unknown {
        Unknown
    }

    fn is_real(self) -> bool {
        false
    }

    fn is_owned(self) -> bool {
        false
    }
}

impl<T> Foreign for Leaf<T> {}
