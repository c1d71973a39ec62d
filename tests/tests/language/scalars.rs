//! Every operator, method and cast, on special values, against plain Rust. `maths` has the elementary functions.

use foehn::testing::{Isa, Tuning, counted, tuned};
use foehn::{Target, program};
use foehn_tests::{Bits, Twin, catch, twin};

/// The lengths that take scalar code, and vector code.
const LENGTHS: [usize; 2] = [1, 17];

type Program<T, R> = fn(usize, &[T], &[T], &mut [R]);

/// Checks each expression of `x` and `y` on each pair of values. One program holds them all, to keep the build short.
macro_rules! check {
    ($values:expr, |$x:ident, $y:ident: $from:ty| -> $to:ty { $($expression:expr;)* }) => {
        let twin = twin!(
            #[program(strict)]
            fn apply(chosen: usize, xs: &[$from], ys: &[$from], out: &mut [$to]) {
                for i in 0..out.len() {
                    let ($x, $y) = (xs[i], ys[i]);
                    let mut number = 0;
                    $(
                        number += 1;
                        if number == chosen {
                            out[i] = $expression;
                        }
                    )*
                }
            }
        );
        check_pairs::<$from, $to>(twin, &[$(stringify!($expression)),*], &$values);
    };
}

fn check_pairs<T: Copy + std::fmt::Debug, R: Bits + Default + Clone>(
    twin: Twin<Program<T, R>>,
    expressions: &[&str],
    values: &[T],
) {
    let pairs = Vec::from_iter(values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y))));
    let compare = |lengths: &[usize], on: &dyn std::fmt::Debug| {
        for (chosen, expression) in (1..).zip(expressions) {
            for (&(x, y), &length) in pairs.iter().flat_map(|pair| std::iter::repeat(pair).zip(lengths)) {
                let outcome = |program: Program<T, R>| {
                    let mut out = vec![R::default(); length];
                    catch(|| program(chosen, &vec![x; length], &vec![y; length], &mut out)).ok().map(|()| out.bits())
                };
                let (compiled, plain) = (outcome(twin.compiled), outcome(twin.plain));
                assert_eq!(compiled, plain, "`{expression}` at x = {x:?}, y = {y:?}, {on:?}, length {length}");
            }
        }
    };
    for isa in Isa::available() {
        let counts = tuned(Tuning { isa: Some(isa), ..Tuning::default() }, || counted(|| compare(&LENGTHS, &isa)));
        assert!(counts.declined == 0 && counts.vector_points > 0, "{counts:?}");
    }
    if cfg!(feature = "cuda") {
        let counts = foehn::on(Target::Cuda, || counted(|| compare(&[2], &Target::Cuda)));
        assert!(counts.declined == 0 && counts.launches > 0, "{counts:?}");
    }
}

/// What every number can do. Results of other types are widened to 64 bits, which loses nothing.
macro_rules! check_number {
    ($values:expr, $type:ty) => {
        check!($values, |x, y: $type| -> $type {
            x + y;
            x - y;
            x * y;
            x / y;
            x % y;
            x.div_euclid(y);
            x.rem_euclid(y);
            x.clamp(y, 100 as $type);
            x.clamp(1 as $type, y);
            (x < y) as u8 as $type;
            (x <= y) as u8 as $type;
            (x == y) as u8 as $type;
            (x > y) as u8 as $type;
            (x >= y) as u8 as $type;
            (x != y) as u8 as $type;
        });
        check!($values, |x, _y: $type| -> u64 {
            x as i8 as u64;
            x as i16 as u64;
            x as i32 as u64;
            x as i64 as u64;
            x as isize as u64;
            x as u8 as u64;
            x as u16 as u64;
            x as u32 as u64;
            x as u64;
            x as usize as u64;
        });
        check!($values, |x, _y: $type| -> f64 {
            x as f32 as f64;
            x as f64;
        });
    };
}

macro_rules! integers {
    ($($name:ident: $type:ty, |$x:ident, $y:ident| { $($own:tt)* })*) => {$(
        #[test]
        fn $name() {
            // The last but one rounds to `f32` differently when it goes through `f64`.
            let wide = [0, 1, 2, -1, -7, <$type>::BITS.into(), (1_i64 << 60) + (1 << 36) + 1];
            let values = [&wide.map(|value| value as $type)[..], &[<$type>::MIN, <$type>::MAX]].concat();
            check_number!(values, $type);
            check!(values, |$x, $y: $type| -> $type {
                !$x; $x & $y; $x | $y; $x ^ $y; $x << $y; $x >> $y; $x << $y as i8; $x >> $y as u64;
                $x.min($y); $x.max($y); $x.pow($y as u32); $x.saturating_add($y); $x.saturating_sub($y);
                $x.wrapping_add($y); $x.wrapping_sub($y); $x.wrapping_mul($y);
                $($own)*
            });
        }
    )*};
}

integers! {
    of_i8: i8, |x, y| { -x; x.abs(); x.signum(); }
    of_i32: i32, |x, y| { -x; x.abs(); x.signum(); }
    of_i64: i64, |x, y| { -x; x.abs(); x.signum(); }
    of_u16: u16, |x, y| { x.div_ceil(y); x.is_multiple_of(y) as u16; x.is_multiple_of(2) as u16; }
    of_usize: usize, |x, y| { x.div_ceil(y); x.is_multiple_of(y) as usize; }
}

macro_rules! floats {
    ($($name:ident: $type:ident)*) => {$(
        #[test]
        fn $name() {
            let extremes = [$type::NAN, $type::INFINITY, $type::NEG_INFINITY, $type::MAX, $type::MIN_POSITIVE / 4.0];
            let values = [&extremes[..], &[0.0, -0.0, 0.1, 0.5, -1.0, 1.5, -2.5, 300.7, 3e9, -1e19]].concat();
            check_number!(values, $type);
            // Adding zero hides the sign of `max(0.0, -0.0)`, which Rust leaves open.
            check!(values, |x, y: $type| -> $type {
                -x; x.abs(); x.signum(); x.min(y) + 0.0; x.max(y) + 0.0; x.copysign(y); x.mul_add(y, -0.01);
                x.sqrt(); x.recip(); x.powi(y as i32); x * (0.1 / 0.3); x.to_degrees(); x.to_radians();
                x.powi(3); x.powi(-7); x.powi(15); x.powi(16); x.powi((y as i32) % 20);
                x.floor(); x.ceil(); x.round(); x.round_ties_even(); x.trunc(); x.fract();
                x.is_nan() as u8 as $type; x.is_finite() as u8 as $type; x.is_infinite() as u8 as $type;
                x.is_sign_negative() as u8 as $type; x.is_sign_positive() as u8 as $type;
            });
        }
    )*};
}

floats!(of_f32: f32 of_f64: f64);

#[test]
fn of_bool() {
    check!([false, true], |x, y: bool| -> bool {
        !x;
        x & y;
        x | y;
        x ^ y;
        x && y;
        x || y;
        x == y;
        x != y;
        x < y;
        x >= y;
        x as i8 - y as i8 > 0;
    });
}
