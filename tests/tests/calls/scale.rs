//! Long chains of calls, and many calls from one program.

use foehn::program;
use ndarray::prelude::*;

use crate::{FUSED, compare, pointwise};

/// In each of the modules, `number` and `update` call those of the one before.
macro_rules! chain {
    ($last:ident) => {};
    ($callee:ident $caller:ident $($rest:ident)*) => {
        mod $caller {
            #[foehn::program]
            pub fn number(x: f64) -> f64 {
                0.9 * super::$callee::number(x) + x
            }

            #[foehn::program(strict)]
            pub fn update(a: &mut [f64]) {
                super::$callee::update(a);
                for i in 0..a.len() {
                    a[i] = 0.5 * a[i] + 1.0;
                }
            }
        }
        chain!($caller $($rest)*);
    };
}

mod m0 {
    #[foehn::program]
    pub fn number(x: f64) -> f64 {
        x
    }

    #[foehn::program]
    pub fn update(_: &mut [f64]) {}
}

chain!(m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 m10 m11 m12 m13 m14 m15 m16 m17 m18 m19 m20 m21 m22 m23 m24 m25 m26 m27 m28 m29
    m30 m31 m32 m33 m34 m35 m36 m37 m38 m39 m40 m41 m42 m43 m44 m45 m46 m47 m48 m49 m50);

pointwise! {
    #[program(strict)]
    fn deep(a, j, i) { m50::number(a[[j, i]]) }
}

#[test]
fn a_chain_of_50_helpers_is_one_kernel() {
    assert_eq!(compare(deep), FUSED);
}

/// Otherwise the chain would hold 50 * 50 / 2 loops.
#[test]
fn a_chain_of_50_array_programs_is_inlined_only_so_far() {
    assert_eq!(compare(|_, out| m7::update(out.as_slice_mut().unwrap())), FUSED);
    let ran = compare(|_, out| m50::update(out.as_slice_mut().unwrap()));
    assert!((2..=50).contains(&ran.compiled) && ran.declined == 0, "{ran:?}");
}

macro_rules! wide {
    ($($name:ident)*) => {
        $(fn $name(x: &mut f64) { *x += 1.0; })*

        #[program]
        fn many_callees(x: &mut f64) {
            $($name(x);)*
        }
    };
}

wide!(a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8
    d9 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9);

#[test]
fn a_program_may_have_any_number_of_callees() {
    let mut x = 0.0;
    many_callees(&mut x);
    assert_eq!(x, 70.0);
}
