//! Lets code that runs as written tell std's and ndarray's functions from their look-alikes, and use foehn's instead.
//!
//! As in `link`, the nearer method answers for the types that foehn knows, and a blanket one for all others. Whether a
//! float is `f32` or `f64` is tested at run time, since it may be generic. An optimised build folds the test.

mod methods;
mod paths;

pub use methods::*;
pub use paths::*;

use super::Maths;
use crate::reduce::same;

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
