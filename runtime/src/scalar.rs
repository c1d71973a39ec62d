//! The values that kernels compute with. The traits are sealed, so a look-alike `abs` or `+` cannot slip in.
//!
//! No operation panics: integers wrap, and dividing one by zero gives zero. Kernels can therefore compute both arms of
//! an `if`. Where the user's operation could panic, generated code adds [`Number::check`] under the user's conditions.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Shl, Sub};

mod sealed {
    pub trait Sealed {}
}

/// A primitive number or `bool`.
pub trait Scalar:
    sealed::Sealed + crate::reduce::Reducible + Copy + std::fmt::Debug + Default + PartialOrd + Send + Sync + 'static
{
    /// As Rust spells it.
    const NAME: &'static str;

    /// `a as To`.
    fn convert<To: Number>(a: Self) -> To;
}

/// An integer or `bool`.
pub trait Bits:
    Scalar + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

/// The ways in which an operation on `a` and `b` can panic.
#[derive(Clone, Copy)]
pub enum Risk {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Abs,
    Shift,
    Pow,
    /// `a` and `b` are the bounds.
    Clamp,
}

/// A primitive integer or float.
pub trait Number: Scalar {
    fn of_signed(a: i64) -> Self;
    fn of_unsigned(a: u64) -> Self;
    fn of_float(a: f64) -> Self;
    fn plus(a: Self, b: Self) -> Self;
    fn minus(a: Self, b: Self) -> Self;
    fn times(a: Self, b: Self) -> Self;
    fn over(a: Self, b: Self) -> Self;
    fn modulo(a: Self, b: Self) -> Self;
    fn negate(a: Self) -> Self;
    fn of_div_euclid(a: Self, b: Self) -> Self;
    fn of_rem_euclid(a: Self, b: Self) -> Self;
    fn of_min(a: Self, b: Self) -> Self;
    fn of_max(a: Self, b: Self) -> Self;
    fn of_abs(a: Self) -> Self;
    fn of_signum(a: Self) -> Self;

    #[inline(always)]
    fn of_clamp(a: Self, low: Self, high: Self) -> Self {
        let a = if a < low { low } else { a };
        if a > high { high } else { a }
    }

    /// Whether the operation panics under no build profile.
    fn is_safe<B: Scalar>(risk: Risk, a: Self, b: B) -> bool;

    /// Panics if Rust's own operation would, in the build profile of the crate that this is inlined into.
    #[track_caller]
    fn check<B: Scalar>(risk: Risk, a: Self, b: B);
}

/// A primitive integer.
pub trait Integer: Number + Bits {
    fn shift_left<B: Scalar>(a: Self, b: B) -> Self;
    fn shift_right<B: Scalar>(a: Self, b: B) -> Self;
    fn of_pow(a: Self, b: u32) -> Self;
    fn of_saturating_add(a: Self, b: Self) -> Self;
    fn of_saturating_sub(a: Self, b: Self) -> Self;
    /// The value, if it is small enough that no index arithmetic on it can overflow.
    fn to_index(a: Self) -> Option<isize>;
    /// Whether this type can hold `index`.
    fn holds(index: isize) -> bool;
}

/// Core keeps the coefficients of an index below 2^20 in sum.
const LARGEST_INDEX: i128 = 1 << 40;

/// Each line is a function of the trait being implemented, with its body.
macro_rules! inlined {
    ($($name:ident $(<$b:ident>)? ($($argument:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $(<$b: Scalar>)? ($($argument)*) -> $result {
            $body
        }
    )*};
}
pub(crate) use inlined;

macro_rules! conversions {
    () => {
        inlined! {
            of_signed(a: i64) -> Self = a as Self;
            of_unsigned(a: u64) -> Self = a as Self;
            of_float(a: f64) -> Self = a as Self;
        }
    };
}

/// Widening is exact, so a cast through the widest type of the same kind rounds only once.
macro_rules! scalars {
    ($from:ident: $($t:ty)*) => {$(
        impl sealed::Sealed for $t {}
        impl Scalar for $t {
            const NAME: &'static str = stringify!($t);

            #[inline(always)]
            fn convert<To: Number>(a: Self) -> To {
                To::$from(a as _)
            }
        }
    )*};
}
scalars!(of_signed: i8 i16 i32 i64 isize);
scalars!(of_unsigned: bool u8 u16 u32 u64 usize);
scalars!(of_float: f32 f64);

impl Bits for bool {}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl Bits for $t {}

        impl Number for $t {
            conversions!();
            inlined! {
                plus(a: Self, b: Self) -> Self = a.wrapping_add(b);
                minus(a: Self, b: Self) -> Self = a.wrapping_sub(b);
                times(a: Self, b: Self) -> Self = a.wrapping_mul(b);
                over(a: Self, b: Self) -> Self = a.checked_div(b).unwrap_or(0);
                modulo(a: Self, b: Self) -> Self = a.checked_rem(b).unwrap_or(0);
                negate(a: Self) -> Self = a.wrapping_neg();
                of_div_euclid(a: Self, b: Self) -> Self = a.checked_div_euclid(b).unwrap_or(0);
                of_rem_euclid(a: Self, b: Self) -> Self = a.checked_rem_euclid(b).unwrap_or(0);
                of_min(a: Self, b: Self) -> Self = a.min(b);
                of_max(a: Self, b: Self) -> Self = a.max(b);
                of_abs(a: Self) -> Self = if a > 0 { a } else { a.wrapping_neg() };
                of_signum(a: Self) -> Self = a.cmp(&0) as Self;
                is_safe<B>(risk: Risk, a: Self, b: B) -> bool = match risk {
                    Risk::Add => a.checked_add(B::convert(b)).is_some(),
                    Risk::Sub => a.checked_sub(B::convert(b)).is_some(),
                    Risk::Mul => a.checked_mul(B::convert(b)).is_some(),
                    Risk::Div | Risk::Rem => a.checked_div(B::convert(b)).is_some(),
                    Risk::Neg | Risk::Abs => a.checked_neg().is_some(),
                    Risk::Shift => B::convert::<u64>(b) < Self::BITS.into(),
                    Risk::Pow => a.checked_pow(B::convert(b)).is_some(),
                    Risk::Clamp => a <= B::convert(b),
                };
            }

            // The operators' trait methods take their overflow checks from the calling crate, where `+` would not.
            #[inline(always)]
            fn check<B: Scalar>(risk: Risk, a: Self, b: B) {
                let same = B::convert::<Self>(b);
                let _ = match risk {
                    Risk::Add => a.add(same),
                    Risk::Sub => a.sub(same),
                    Risk::Mul => a.mul(same),
                    Risk::Div => a.div(same),
                    Risk::Rem => a.rem(same),
                    Risk::Neg | Risk::Abs => Sub::sub(0, a),
                    Risk::Shift => a.shl(B::convert::<u64>(b)),
                    Risk::Pow => a.pow(B::convert(b)),
                    Risk::Clamp => a.clamp(a, same),
                };
            }
        }

        impl Integer for $t {
            inlined! {
                shift_left<B>(a: Self, b: B) -> Self = a.wrapping_shl(B::convert(b));
                shift_right<B>(a: Self, b: B) -> Self = a.wrapping_shr(B::convert(b));
                of_pow(a: Self, b: u32) -> Self = a.wrapping_pow(b);
                of_saturating_add(a: Self, b: Self) -> Self = a.saturating_add(b);
                of_saturating_sub(a: Self, b: Self) -> Self = a.saturating_sub(b);
                to_index(a: Self) -> Option<isize> = ((a as i128).abs() <= LARGEST_INDEX).then_some(a as isize);
                holds(index: isize) -> bool = (Self::MIN as i128..=Self::MAX as i128).contains(&(index as i128));
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// Each line names a function of [`Float`], and the method of `f32` and `f64` that it calls.
macro_rules! floats {
    ($($name:ident = $method:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        /// `f32` or `f64`.
        pub trait Float: Number + crate::maths::Maths {
            /// A literal, as each type reads it.
            fn literal(double: f64, single: f32) -> Self;
            $(fn $name(a: Self, $($argument: $type),*) -> $result;)*
        }

        impl Float for f32 {
            inlined! { literal(_double: f64, single: f32) -> Self = single; }
            inlined! { $($name(a: Self, $($argument: $type),*) -> $result = a.$method($($argument),*);)* }
        }

        impl Float for f64 {
            inlined! { literal(double: f64, _single: f32) -> Self = double; }
            inlined! { $($name(a: Self, $($argument: $type),*) -> $result = a.$method($($argument),*);)* }
        }
    };
}

floats! {
    of_sqrt = sqrt() -> Self;
    of_recip = recip() -> Self;
    of_floor = floor() -> Self;
    of_ceil = ceil() -> Self;
    of_round = round() -> Self;
    of_round_ties_even = round_ties_even() -> Self;
    of_trunc = trunc() -> Self;
    of_fract = fract() -> Self;
    of_to_degrees = to_degrees() -> Self;
    of_to_radians = to_radians() -> Self;
    of_copysign = copysign(b: Self) -> Self;
    of_mul_add = mul_add(b: Self, c: Self) -> Self;
    of_powi = power(b: i32) -> Self;
    of_is_nan = is_nan() -> bool;
    of_is_finite = is_finite() -> bool;
    of_is_infinite = is_infinite() -> bool;
    of_is_sign_negative = is_sign_negative() -> bool;
    of_is_sign_positive = is_sign_positive() -> bool;
}

/// The multiplications of `powi`, spelt out for small exponents so that LLVM vectorises them.
trait Power {
    fn power(self, exponent: i32) -> Self;
}

macro_rules! float_numbers {
    ($($t:ty)*) => {$(
        impl Power for $t {
            #[inline(always)]
            fn power(self, exponent: i32) -> Self {
                let (bits, square) = (exponent.unsigned_abs(), self * self);
                if bits >= 16 {
                    return self.powi(exponent);
                }
                let fourth = square * square;
                let low = select(bits & 1 != 0, self, 1.0) * select(bits & 2 != 0, square, 1.0);
                let all = low * select(bits & 4 != 0, fourth, 1.0) * select(bits & 8 != 0, fourth * fourth, 1.0);
                if exponent < 0 { 1.0 / all } else { all }
            }
        }

        impl Number for $t {
            conversions!();
            inlined! {
                plus(a: Self, b: Self) -> Self = a + b;
                minus(a: Self, b: Self) -> Self = a - b;
                times(a: Self, b: Self) -> Self = a * b;
                over(a: Self, b: Self) -> Self = a / b;
                modulo(a: Self, b: Self) -> Self = a % b;
                negate(a: Self) -> Self = -a;
                of_div_euclid(a: Self, b: Self) -> Self = a.div_euclid(b);
                of_rem_euclid(a: Self, b: Self) -> Self = a.rem_euclid(b);
                of_min(a: Self, b: Self) -> Self = a.min(b);
                of_max(a: Self, b: Self) -> Self = a.max(b);
                of_abs(a: Self) -> Self = a.abs();
                of_signum(a: Self) -> Self = a.signum();
                is_safe<B>(risk: Risk, a: Self, b: B) -> bool = !matches!(risk, Risk::Clamp) || a <= B::convert(b);
                check<B>(risk: Risk, a: Self, b: B) -> () = if let Risk::Clamp = risk {
                    let _ = a.clamp(a, B::convert(b));
                };
            }
        }
    )*};
}
float_numbers!(f32 f64);

/// Both values are computed already, so this needs no branch.
#[inline(always)]
pub fn select<T: Scalar>(condition: bool, then: T, otherwise: T) -> T {
    // The hint is many calls in a build that is not optimised.
    if cfg!(debug_assertions) {
        return if condition { then } else { otherwise };
    }
    std::hint::select_unpredictable(condition, then, otherwise)
}
