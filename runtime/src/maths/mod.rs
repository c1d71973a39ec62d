//! The elementary functions that programs use, for code outside programs that wants the same bits.
//!
//! They are within 1 ULP, have std's special values, and give the same bits on every processor.
//!
//! ```
//! assert_eq!(foehn::maths::powf(2.25, 1.5), 3.375);
//! ```

mod angles;
pub(crate) mod as_written;
mod circular;
mod constants;
mod exponentials;
mod format;
mod logarithms;
mod powers;
#[cfg(feature = "cuda")]
mod traced;
mod wide;

/// Each line gives a function's name, its name in kernels, its operands, and its module.
macro_rules! functions {
    ($($name:ident $of:ident($($operand:ident),*) in $module:ident;)*) => {
        $(
            #[doc = concat!("Like [`f64::", stringify!($name), "`].")]
            #[inline]
            pub fn $name<T: crate::Real>($($operand: T),*) -> T {
                T::$of::<false>($($operand),*)
            }
        )*

        /// Vector kernels inline the functions. All other code calls them, which keeps it short, and lets it use fused
        /// multiply-adds that its own instruction set lacks.
        #[doc(hidden)]
        pub trait Maths: Halves {
            $(fn $of<const VECTOR: bool>($($operand: Self),*) -> Self;)*
        }

        /// The function of this name in CUDA C++, for `f32` and for `f64`.
        #[cfg(feature = "cuda")]
        pub(crate) fn cuda(name: &str) -> String {
            fn of<F: format::Format + crate::scalar::Scalar>(name: &str) -> String {
                match name {
                    $(stringify!($name) => traced::print::<F, _>(
                        stringify!($of),
                        [$(stringify!($operand)),*],
                        |[$($operand),*]| $module::$name($($operand),*),
                    ),)*
                    _ => unreachable!("`{name}` is not an elementary function"),
                }
            }
            of::<f32>(name) + &of::<f64>(name)
        }

        functions!(f32: $($name $of($($operand),*) in $module;)*);
        functions!(f64: $($name $of($($operand),*) in $module;)*);
        as_written::names! {
            $($name($($operand),*) -> T = T::$of::<false>($($operand),*);)*
            sin_cos(x) -> (T, T) = (T::of_sin::<false>(x), T::of_cos::<false>(x));
        }
    };
    ($t:ident: $($name:ident $of:ident($($operand:ident),*) in $module:ident;)*) => {
        impl Maths for $t {$(
            #[inline(always)]
            fn $of<const VECTOR: bool>($($operand: $t),*) -> $t {
                #[inline(never)]
                fn $name($($operand: $t),*) -> $t {
                    #[cfg(target_arch = "x86_64")]
                    if is_x86_feature_detected!("fma") {
                        #[target_feature(enable = "fma")]
                        fn fused($($operand: $t),*) -> $t {
                            $module::$name($($operand),*)
                        }
                        // SAFETY: the processor has the feature.
                        return unsafe { fused($($operand),*) };
                    }
                    #[inline(never)]
                    fn portable($($operand: $t),*) -> $t {
                        $module::$name($($operand),*)
                    }
                    portable($($operand),*)
                }
                if const { VECTOR } { $module::$name($($operand),*) } else { $name($($operand),*) }
            }
        )*}
    };
}

/// Each line gives one half of a function, how it reduces its argument, and the names of the whole.
macro_rules! halves {
    ($($half:ident $reduce:ident $name:ident $whole:ident;)*) => {
        /// Kernels choose by `is_far` between two halves of `sin`, `cos` and `tan`.
        #[doc(hidden)]
        pub trait Halves: Sized {
            fn of_is_far(x: Self) -> bool;
            $(fn $half<const VECTOR: bool>(x: Self) -> Self;)*
        }

        halves!(f32: $($half $reduce $name $whole;)*);
        halves!(f64: $($half $reduce $name $whole;)*);
    };
    ($t:ident: $($half:ident $reduce:ident $name:ident $whole:ident;)*) => {
        impl Halves for $t {
            crate::scalar::inlined! { of_is_far(x: $t) -> bool = circular::is_far(x); }
            $(
                #[inline(always)]
                fn $half<const VECTOR: bool>(x: $t) -> $t {
                    if const { VECTOR } { circular::Reduced::$reduce(x).$name(x) } else { $t::$whole::<false>(x) }
                }
            )*
        }
    };
}

halves! {
    of_sin_near near sin of_sin;
    of_sin_far far sin of_sin;
    of_cos_near near cos of_cos;
    of_cos_far far cos of_cos;
    of_tan_near near tan of_tan;
    of_tan_far far tan of_tan;
}

functions! {
    exp of_exp(x) in exponentials;
    exp2 of_exp2(x) in exponentials;
    exp_m1 of_exp_m1(x) in exponentials;
    sinh of_sinh(x) in exponentials;
    cosh of_cosh(x) in exponentials;
    tanh of_tanh(x) in exponentials;
    ln of_ln(x) in logarithms;
    ln_1p of_ln_1p(x) in logarithms;
    log2 of_log2(x) in logarithms;
    log10 of_log10(x) in logarithms;
    log of_log(x, base) in logarithms;
    asinh of_asinh(x) in logarithms;
    acosh of_acosh(x) in logarithms;
    atanh of_atanh(x) in logarithms;
    powf of_powf(x, y) in powers;
    cbrt of_cbrt(x) in powers;
    hypot of_hypot(x, y) in powers;
    sin of_sin(x) in circular;
    cos of_cos(x) in circular;
    tan of_tan(x) in circular;
    asin of_asin(x) in angles;
    acos of_acos(x) in angles;
    atan of_atan(x) in angles;
    atan2 of_atan2(y, x) in angles;
}
