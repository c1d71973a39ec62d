//! Work that chunks skip. It is made of roots and divisions, which have the same bits without foehn.

use foehn::testing::{Isa, Tuning, tuned};
use foehn::{Target, program};
use foehn_tests::{Data, assert_same_bits, twin};
use ndarray::Zip;
use ndarray::prelude::*;

use crate::{at_each_point, check};

/// NaN for a negative number.
#[program]
fn costly(x: f64) -> f64 {
    let y = x.sqrt() / (1.0 + x) + (2.0 + x).sqrt() / (3.0 + x);
    let z = y.sqrt() / (1.0 + y) + (2.0 + y).sqrt() / (3.0 + y);
    z.sqrt() / (1.0 + z) + x / z
}

at_each_point! { a, out, k, i;
    nan_in_a_masked_lane_reaches_no_result {
        let x = a[[k, i]];
        out[[k, i]] = if x > 0.0 { costly(x) } else { x };
    }
    a_store_under_a_mask_keeps_the_other_lanes {
        if a[[k, i]] <= 0.0 {
            continue;
        }
        out[[k, i]] += costly(a[[k, i]]);
    }
    branches_nest_and_share_values {
        let x = a[[k, i]];
        let (shared, mut y) = (costly(x.abs() + 0.5), 1.0);
        if x > 0.0 {
            y = costly(x);
            if y > 1.0 && costly(y) < 2.0 {
                y -= shared;
            } else if x < 0.1 || costly(shared) > x {
                y = costly(y + 1.0);
            }
        } else if x < -0.5 {
            y = shared * costly(-x);
        }
        out[[k, i]] = if x > 0.0 { costly(y * y) } else { y };
    }
    a_test_is_used_within_its_own_branch_and_after_it {
        let x = a[[k, i]];
        let is_large = x > 0.0 && costly(x) > 1.0;
        if is_large {
            out[[k, i]] = costly(x + f64::from(is_large as u8));
        }
        if !is_large && out[[k, i]] > 0.0 {
            out[[k, i]] = -costly(out[[k, i]]);
        }
    }
}

#[test]
fn single_precision_takes_sixteen_lanes() {
    let twin = twin!(
        #[program(strict)]
        fn run(a: &mut ArrayRef2<f32>, wet: &mut ArrayRef2<bool>) {
            Zip::from(a).and(wet).for_each(|x, wet| {
                if *wet && *x > 0.0 {
                    *x = costly(*x as f64) as f32;
                    *wet = *x < 1.0;
                }
            });
        }
    );
    check(twin, |run, data, shape| {
        let mut a = data.array(shape, |random| random.f32() - 0.5);
        let mut wet = data.array(shape, |random| random.u8(..12) == 0);
        run(&mut a, &mut wet);
        (a, wet)
    });
}

#[test]
fn functions_of_masked_lanes_do_not_change_the_others() {
    #[program(strict)]
    fn rate(q: &mut ArrayRef2<f64>, t: &ArrayRef2<f64>) {
        let (levels, cells) = q.dim();
        for k in 0..levels {
            for i in 0..cells {
                if q[[k, i]] > 0.9 {
                    let cold = if t[[k, i]] < 0.0 { (-t[[k, i]]).ln() } else { t[[k, i]].exp() };
                    q[[k, i]] = cold * q[[k, i]].powf(t[[k, i]]) + 2f64.powf(cold);
                }
            }
        }
    }
    let run = || {
        let mut data = Data::new(1, foehn_tests::Layout::C);
        let (mut q, t) = (data.field([40, 61]), data.field([40, 61]));
        rate(&mut q, &t);
        q
    };
    for isa in Isa::available() {
        let compiled = tuned(Tuning { isa: Some(isa), ..Tuning::default() }, run);
        assert_same_bits(foehn::on(Target::Plain, run), compiled, &format!("{isa:?}"));
    }
}
