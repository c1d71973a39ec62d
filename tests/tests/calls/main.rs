//! Programs that call programs. Each case runs as written and compiled, and the two must give the same bits.

#![deny(unsafe_code, warnings)]

mod constants;
mod expansion;
mod functions;
mod generics;
mod methods;
mod names;
mod notation;
mod scale;

use foehn::testing::counted;
use foehn::{Target, on};
use ndarray::prelude::*;

const SHAPE: (usize, usize) = (60, 70);

/// What the regions of one call did.
#[derive(Debug, PartialEq)]
struct Ran {
    compiled: usize,
    declined: usize,
}

/// All the work was in one region, whose kernels ran.
const FUSED: Ran = Ran { compiled: 1, declined: 0 };

fn input() -> Array2<f64> {
    Array2::from_shape_fn(SHAPE, |(j, i)| ((j * 31 + i * 17) % 23) as f64 / 7.0 - 1.3)
}

/// Runs `work` from an input to an output, as written and compiled.
#[track_caller]
fn compare(work: impl Fn(&Array2<f64>, &mut Array2<f64>)) -> Ran {
    let (mut plain, mut compiled) = (input().mapv(f64::abs), input().mapv(f64::abs));
    on(Target::Plain, || work(&input(), &mut plain));
    let counts = counted(|| work(&input(), &mut compiled));
    assert!(plain != input().mapv(f64::abs), "the case does nothing");
    assert!(plain.mapv(f64::to_bits) == compiled.mapv(f64::to_bits), "the bits differ");
    Ran { compiled: counts.compiled, declined: counts.declined }
}

/// Defines the program `$name(a, out)`, which stores `$value` at each interior point.
macro_rules! pointwise {
    ($(#[$attribute:meta])* fn $name:ident($a:ident, $j:ident, $i:ident $(, $extra:ident: $ty:ty)*) { $value:expr }) => {
        $(#[$attribute])*
        fn $name($a: &Array2<f64>, out: &mut Array2<f64> $(, $extra: $ty)*) {
            for $j in 1..$a.nrows() - 1 {
                for $i in 1..$a.ncols() - 1 {
                    out[[$j, $i]] = $value;
                }
            }
        }
    };
}
use pointwise;
