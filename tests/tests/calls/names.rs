//! Names that mean something else than they seem to, and Rust that must go on compiling.

#![allow(deprecated, reason = "some of these loops stay serial")]

use foehn::program;
use ndarray::prelude::*;

use crate::{FUSED, Ran, compare, pointwise};

mod outer {
    #[foehn::program]
    pub fn scale(x: f64) -> f64 {
        0.1 * x
    }
}

mod shadowed {
    use ndarray::prelude::*;

    #[allow(unused_imports)]
    use super::outer::*;

    /// Hides the program, but not its macro.
    fn scale(x: f64) -> f64 {
        1000.0 * x
    }

    #[foehn::program]
    fn indirect(x: f64) -> f64 {
        scale(x)
    }

    crate::pointwise! {
        #[foehn::program]
        fn directly(a, j, i) { scale(a[[j, i]]) }
    }

    crate::pointwise! {
        #[foehn::program]
        fn indirectly(a, j, i) { indirect(a[[j, i]]) }
    }

    #[test]
    fn a_plain_function_that_hides_a_program_is_called() {
        assert_eq!(crate::compare(directly), crate::Ran { compiled: 0, declined: 1 });
        assert_eq!(crate::compare(indirectly), crate::Ran { compiled: 0, declined: 1 });
    }
}

use outer::scale;

pointwise! {
    #[program]
    fn with_pointer(a, j, i, scale: fn(f64) -> f64) { scale(a[[j, i]]) }
}

#[program]
fn with_own_items(a: &Array2<f64>, out: &mut Array2<f64>) {
    fn scale(x: f64) -> f64 {
        x + 1.0
    }
    use std::convert::identity as same;
    #[cfg(any())]
    missing(a);
    for j in 0..a.nrows() {
        out[[j, 0]] = same(scale(a[[j, 0]]));
    }
}

fn line(x: f64) -> f64 {
    2.0 * x
}

fn unannotated(x: f64) -> f64 {
    x - 1.0
}

pointwise! {
    #[program(opaque(scale))]
    fn with_plain_calls(a, j, i) { line(unannotated(scale(a[[j, i]]))) }
}

#[test]
fn variables_local_items_and_plain_functions_are_called() {
    let serial = Ran { compiled: 0, declined: 0 };
    assert_eq!(compare(|a, out| with_pointer(a, out, f64::sin)), serial);
    assert_eq!(compare(with_own_items), serial);
    assert_eq!(compare(with_plain_calls), serial);
}

#[test]
fn a_program_in_a_function_inlines_its_neighbours() {
    #[program]
    fn tripled(x: f64) -> f64 {
        3.0 * x
    }
    pointwise! {
        #[program(strict)]
        fn local(a, j, i) { tripled(scale(a[[j, i]])) }
    }
    assert_eq!(compare(local), FUSED);
}

#[program]
fn relax(a: &mut Array2<f64>, level: usize) {
    for j in 0..a.nrows() {
        a[[j, level]] *= 0.5;
    }
    if level > 0 {
        relax(a, level - 1);
        descend(a, level - 1);
    }
}

#[program(opaque(relax))]
fn descend(a: &mut Array2<f64>, level: usize) {
    relax(a, level);
}

#[test]
fn recursion_stays_a_call() {
    assert_eq!(compare(|_, out| relax(out, 2)), Ran { compiled: 7, declined: 0 });
}

/// The callee's `x` is a temporary and its `a` a number. The caller has a view and an array of those names.
#[program(strict)]
fn blur(out: &ArrayRef2<f64>, y: &mut ArrayRef2<f64>, a: f64) {
    let (ny, nx) = out.dim();
    let mut x = Array2::zeros((ny, nx));
    for j in 0..ny {
        for i in 0..nx {
            x[[j, i]] = a * out[[j, i]];
        }
    }
    for i in 1..ny {
        for j in 0..nx {
            y[[i, j]] = x[[i, j]] + x[[i - 1, j]];
        }
    }
}

#[program(strict)]
fn same_names(a: &Array2<f64>, out: &mut Array2<f64>) {
    let (x, nx) = (a.view(), 0.3);
    let mut y = Array2::zeros(a.dim());
    blur(&x, &mut y, nx);
    blur(&y, out, nx);
}

macro_rules! stamp {
    ($module:ident, $x:ident, $factor:expr) => {
        mod $module {
            const OWN: f64 = $factor;

            #[foehn::program]
            pub fn equal(x: f64) -> f64 {
                x * OWN
            }

            #[foehn::program]
            pub fn grouped(x: f64) -> f64 {
                x * $factor
            }

            #[foehn::program]
            pub fn twins($x: f64) -> f64 {
                let x = 100.0;
                x + $x
            }
        }
    };
}
stamp!(first, x, 1.0 + 2.0);
stamp!(second, y, 0.5 - 2.0);

pointwise! {
    #[program(strict)]
    fn stamped(a, j, i) { first::equal(a[[j, i]]) + second::equal(first::grouped(second::twins(a[[j, i]]))) }
}

pointwise! {
    #[program]
    fn with_twins(a, j, i) { first::twins(second::grouped(a[[j, i]])) }
}

#[test]
fn equal_names_in_caller_callee_and_macro_stay_apart() {
    assert_eq!(compare(same_names), FUSED);
    assert_eq!(compare(stamped), FUSED);
    assert_eq!(compare(with_twins).compiled, 0);
    assert_eq!((first::twins(1.0), first::grouped(2.0)), (101.0, 6.0));
}

mod overriding {
    #[allow(unused_imports)]
    use super::outer::*;
    use ndarray::prelude::*;

    #[foehn::program]
    fn scale(x: f64) -> f64 {
        5.0 * x
    }

    crate::pointwise! {
        #[foehn::program(opaque(scale))]
        fn scaled(a, j, i) { scale(a[[j, i]]) }
    }

    #[test]
    fn a_program_that_hides_a_glob_import_can_be_opaque() {
        assert_eq!(crate::compare(scaled).compiled, 0);
    }
}

/// A program's home reads its constants from outside the body, where some names do not reach.
mod inner_names {
    use foehn::program;
    use ndarray::prelude::*;

    use crate::{FUSED, compare, pointwise};

    #[program]
    fn after_a_return(x: f64) -> f64 {
        if x < 0.0 {
            return 0.0;
        }
        const GAIN: f64 = 2.0;
        GAIN * x
    }

    #[program]
    fn in_a_block(x: f64) -> f64 {
        if x < 0.0 {
            use std::f64::consts::PI;
            const GAIN: f64 = 2.0;
            GAIN * PI
        } else {
            x
        }
    }

    macro_rules! declare {
        ($name:ident) => {
            const $name: f64 = 2.0;
        };
    }

    #[program]
    fn from_a_macro(x: f64) -> f64 {
        declare!(GAIN);
        const TWICE: f64 = 2.0 * GAIN;
        GAIN * x + TWICE
    }

    static mut OFFSET: f64 = 1.0;

    #[program]
    #[allow(unsafe_code)]
    fn from_a_static(x: f64) -> f64 {
        let address = &raw const OFFSET;
        x + unsafe { OFFSET + *address }
    }

    pointwise! {
        #[program(strict)]
        fn inlined(a, j, i) { after_a_return(a[[j, i]]) }
    }

    pointwise! {
        #[program]
        fn called(a, j, i) { in_a_block(a[[j, i]]) + from_a_macro(a[[j, i]]) + from_a_static(a[[j, i]]) }
    }

    #[test]
    fn constants_may_be_declared_anywhere() {
        assert_eq!(compare(inlined), FUSED);
        assert_eq!(compare(called).compiled, 0);
    }
}
