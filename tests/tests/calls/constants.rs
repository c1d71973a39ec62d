//! Callees whose constants have one name. Fusion bets that they are equal, which must not show when they are not.

use foehn::program;
use ndarray::prelude::*;

use crate::{FUSED, compare};

macro_rules! operators {
    ($($module:ident: $halo:literal),*) => {$(
        mod $module {
            use ndarray::prelude::*;

            const HALO: usize = $halo;

            #[foehn::program]
            pub fn double(a: &Array2<f64>, out: &mut Array2<f64>) {
                for j in 0..a.nrows() {
                    for i in HALO..a.ncols() - HALO {
                        out[[j, i]] = 2.0 * a[[j, i]] + 1.0;
                    }
                }
            }
        }
    )*};
}
operators!(thinner: 1, equal: 2, thicker: 3);

const HALO: usize = 2;

macro_rules! after {
    ($module:ident) => {{
        #[program]
        fn both(a: &Array2<f64>, out: &mut Array2<f64>) {
            let mut doubled = Array2::zeros((a.nrows(), a.ncols()));
            $module::double(a, &mut doubled);
            for j in 0..a.nrows() {
                for i in HALO..a.ncols() - HALO {
                    out[[j, i]] = doubled[[j, i]] - a[[j, i - 1]];
                }
            }
        }
        both
    }};
}

#[test]
fn a_producer_that_covers_its_reader_is_fused() {
    assert_eq!(compare(after!(equal)), FUSED);
    assert_eq!(compare(after!(thinner)), FUSED);
}

#[test]
fn one_that_does_not_leaves_its_zeros() {
    assert_eq!(compare(after!(thicker)).declined, 1);
}
