//! Functions that are named by a path.

use super::Function;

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
