//! The types that an exported program can take.

use ndarray::{ArrayRef, ArrayView, ArrayViewMut, Dimension, Ix1, Ix2, Ix3, Ix4};

use super::Address;
use super::descriptor::Descriptor;
use super::kind::{Kind, Primitive, with_primitives};

/// An argument is held in a local variable and lent from there, so no program can keep it beyond the call.
#[diagnostic::on_unimplemented(
    message = "an exported program cannot take `{Self}`",
    label = "the other languages have nothing like it",
    note = "it can take numbers, `bool`, `&mut` to those, `ArrayRef`s, views, slices, and `Option`s of these",
    note = "arrays have one to four axes, and elements that are primitive numbers or `bool`",
    note = "an `Array`, `Vec` or `Field` owns its memory, so it cannot be the caller's: take an `ArrayRef`",
    note = "for a struct or an enum, export a function that takes its parts"
)]
pub trait Parameter {
    const KIND: Kind;
    /// What the C entry point takes.
    type C;
    type Held;
    type Lent<'a>;

    fn address(c: &Self::C) -> Address;

    /// # Safety
    /// The argument has passed every check for this kind, and is valid until the result is dropped.
    unsafe fn hold(argument: &Descriptor) -> Self::Held;

    fn lend(held: &mut Self::Held) -> Self::Lent<'_>;
}

pub trait Rank: Dimension + 'static {}

impl Rank for Ix1 {}
impl Rank for Ix2 {}
impl Rank for Ix3 {}
impl Rank for Ix4 {}

pub(super) const fn array<T: Primitive, D: Rank>(writable: bool) -> Kind {
    Kind::of::<T>(D::NDIM.expect("the rank is fixed"), writable)
}

macro_rules! by_value {
    ($($rust:ty, $raw:ty, $($_:literal),*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Parameter for $rust {
            const KIND: Kind = Kind::of::<Self>(0, false);
            type C = $raw;
            type Held = Self;
            type Lent<'a> = Self;

            #[inline]
            fn address(c: &$raw) -> Address {
                std::ptr::from_ref(c).cast()
            }

            #[inline]
            unsafe fn hold(argument: &Descriptor) -> Self {
                unsafe { argument.data.cast::<Self>().read() }
            }

            #[inline]
            fn lend(held: &mut Self) -> Self {
                *held
            }
        }
    )*};
}
with_primitives!(by_value);

macro_rules! by_address {
    ($(
        [$($generics:tt)*] $own:ty => $lent:ty: $kind:expr,
        $held:ty, |$argument:ident| $hold:expr, |$local:ident| $lend:expr;
    )*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Parameter for $own {
            const KIND: Kind = $kind;
            type C = Address;
            type Held = $held;
            type Lent<'a> = $lent;

            fn address(c: &Address) -> Address {
                *c
            }

            unsafe fn hold($argument: &Descriptor) -> $held {
                unsafe { $hold }
            }

            fn lend<'a>($local: &'a mut $held) -> $lent {
                $lend
            }
        }
    )*};
}

by_address! {
    [T: Primitive] &mut T => &'a mut T: Kind::of::<T>(0, true),
        &'static mut T, |scalar| &mut *scalar.data.cast(), |scalar| scalar;
    [T: Primitive, D: Rank] &ArrayRef<T, D> => &'a ArrayRef<T, D>: array::<T, D>(false),
        ArrayView<'static, T, D>, |array| array.view(), |view| view;
    [T: Primitive, D: Rank] &mut ArrayRef<T, D> => &'a mut ArrayRef<T, D>: array::<T, D>(true),
        ArrayViewMut<'static, T, D>, |array| array.view_mut(), |view| view;
    [T: Primitive, D: Rank] ArrayView<'_, T, D> => ArrayView<'a, T, D>: array::<T, D>(false),
        ArrayView<'static, T, D>, |array| array.view(), |view| view.view();
    [T: Primitive, D: Rank] ArrayViewMut<'_, T, D> => ArrayViewMut<'a, T, D>: array::<T, D>(true),
        ArrayViewMut<'static, T, D>, |array| array.view_mut(), |view| view.view_mut();
    [T: Primitive] &[T] => &'a [T]: Kind { contiguous: true, ..array::<T, Ix1>(false) },
        &'static [T], |array| array.view::<T, Ix1>().to_slice().expect("it is contiguous"), |slice| slice;
    [T: Primitive] &mut [T] => &'a mut [T]: Kind { contiguous: true, ..array::<T, Ix1>(true) },
        &'static mut [T], |array| array.view_mut::<T, Ix1>().into_slice().expect("it is contiguous"), |slice| slice;
    [P: Parameter] Option<P> => Option<P::Lent<'a>>: optional(P::KIND),
        Option<P::Held>, |argument| argument.is_present().then(|| P::hold(argument)), |held| held.as_mut().map(P::lend);
}

const fn optional(kind: Kind) -> Kind {
    assert!(!kind.optional, "an exported program cannot take an `Option` of an `Option`");
    Kind { optional: true, ..kind }
}
