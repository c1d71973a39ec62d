//! A function's bits do not depend on what computes them.

use foehn::testing::{Isa, Tuning, counted, tuned};
use foehn_tests::assert_same_bits;

use crate::functions::all;
use crate::inputs::{Precision, inputs};
use crate::special_values::special_pairs;

#[test]
fn every_instruction_set_and_the_gpu_give_the_same_bits() {
    fn check<T: Precision>() {
        for function in all::<T>() {
            let inputs = [inputs(function.name, 1, 3000), special_pairs()].concat();
            let called = Vec::from_iter(inputs.iter().map(|&(x, y)| (function.call)(x, y)));
            if cfg!(feature = "cuda") {
                let compare = || assert_same_bits(called.clone(), function.apply(&inputs), function.name);
                assert_eq!(foehn::on(foehn::Target::Cuda, || counted(compare)).launches, 1);
            }
            for isa in Isa::available() {
                let compare = || {
                    let context = format!("{}, {isa:?}", function.name);
                    assert_same_bits(called.clone(), function.apply(&inputs), &context);
                    let short_rows = inputs[..300].chunks(3).flat_map(|row| function.apply(row));
                    assert_same_bits(called[..300].to_vec(), Vec::from_iter(short_rows), &context);
                };
                let counts = tuned(Tuning { isa: Some(isa), ..Tuning::default() }, || counted(compare));
                assert!(counts.declined == 0 && counts.vector_points > 0 && counts.scalar_points > 0, "{counts:?}");
            }
        }
    }
    check::<f32>();
    check::<f64>();
}
