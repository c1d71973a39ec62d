//! The types that an exported program can return.

use std::any::Any;
use std::fmt::Display;

use ndarray::{Array, Array1, ArrayD, Ix1, IxDyn};

use super::descriptor::Descriptor;
use super::failure::{Code, Failure};
use super::kind::{Kind, Primitive};
use super::parameter::{Rank, array};

pub type Values = Vec<Box<dyn Value>>;

/// One result: a primitive, or an `ArrayD` of them.
pub trait Value: Any + Send {
    /// # Safety
    /// The place has passed every check for this result's kind.
    unsafe fn store(&self, place: &Descriptor) -> Result<(), Failure>;
}

impl<T: Primitive> Value for T {
    unsafe fn store(&self, place: &Descriptor) -> Result<(), Failure> {
        unsafe { place.data.cast::<T>().write(*self) };
        Ok(())
    }
}

impl<T: Primitive> Value for ArrayD<T> {
    unsafe fn store(&self, place: &Descriptor) -> Result<(), Failure> {
        let mut place = unsafe { place.view_mut::<T, IxDyn>() };
        if place.shape() != self.shape() {
            let (own, given) = (self.shape(), place.shape());
            return Err(Code::Layout.with(format!("a result has shape {own:?}, but its place has shape {given:?}")));
        }
        place.assign(self);
        Ok(())
    }
}

pub trait Single {
    const KIND: Kind;
    fn boxed(self) -> Box<dyn Value>;
}

impl<T: Primitive> Single for T {
    const KIND: Kind = Kind::of::<T>(0, true);

    fn boxed(self) -> Box<dyn Value> {
        Box::new(self)
    }
}

impl<T: Primitive, D: Rank> Single for Array<T, D> {
    const KIND: Kind = array::<T, D>(true);

    fn boxed(self) -> Box<dyn Value> {
        Box::new(self.into_dyn())
    }
}

impl<T: Primitive> Single for Vec<T> {
    const KIND: Kind = array::<T, Ix1>(true);

    fn boxed(self) -> Box<dyn Value> {
        Array1::from(self).boxed()
    }
}

#[diagnostic::on_unimplemented(
    message = "an exported program cannot return `{Self}`",
    label = "the other languages have nothing like it",
    note = "it can return a number, `bool`, `Array` or `Vec`, a tuple of up to six, or a `Result` of those"
)]
pub trait Outcome {
    const KINDS: &[(&str, Kind)];
    fn returned(self) -> Result<Values, Failure>;
}

#[diagnostic::do_not_recommend]
impl<S: Single> Outcome for S {
    const KINDS: &[(&str, Kind)] = &[("result", S::KIND)];

    fn returned(self) -> Result<Values, Failure> {
        Ok(vec![self.boxed()])
    }
}

#[diagnostic::do_not_recommend]
impl<O: Outcome, E: Display> Outcome for Result<O, E> {
    const KINDS: &[(&str, Kind)] = O::KINDS;

    fn returned(self) -> Result<Values, Failure> {
        self.map_err(|error| Code::Failed.with(format!("{error:#}")))?.returned()
    }
}

macro_rules! tuples {
    ($(($($value:ident: $own:ident),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($own: Single),*> Outcome for ($($own,)*) {
            const KINDS: &[(&str, Kind)] = &[$((stringify!($value), $own::KIND)),*];

            #[inline]
            fn returned(self) -> Result<Values, Failure> {
                let ($($value,)*) = self;
                Ok(vec![$($value.boxed()),*])
            }
        }
    )*};
}

tuples! {
    ()
    (result1: A, result2: B)
    (result1: A, result2: B, result3: C)
    (result1: A, result2: B, result3: C, result4: D)
    (result1: A, result2: B, result3: C, result4: D, result5: E)
    (result1: A, result2: B, result3: C, result4: D, result5: E, result6: F)
}
