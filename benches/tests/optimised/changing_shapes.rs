//! Shapes that never come again leave memory flat, though each needs a plan.

use foehn::program;
use foehn::testing::counted;
use ndarray::prelude::*;

use crate::allocations::held;

#[program(strict)]
fn roughness(a: &ArrayRef2<f64>) -> f64 {
    let steps = &a.slice(s![1.., ..]) - &a.slice(s![..-1, ..]);
    steps.fold(0.0, |most: f64, &step| most.max(step))
}

/// `CALLS` sets their number, up to a million.
#[test]
fn later_calls_hold_no_more_than_the_first_three_thousand() {
    let calls = std::env::var("CALLS").map_or(8000, |calls| calls.parse().unwrap());
    let (values, start) = (vec![1.0; 100_000], held());
    let mut most = [0, 0];
    let counts = counted(|| {
        for call in 0..calls {
            let (shape, pitch) = ((2 + call % 7, 1 + call % 40), 40 + call / 280);
            let a = ArrayView::from_shape(shape.strides((pitch, 1)), &values).unwrap();
            assert_eq!(roughness(&a), 0.0);
            let most = &mut most[usize::from(call >= 3000)];
            *most = (*most).max(held() - start);
        }
    });
    assert_eq!((counts.plans, counts.compiled), (calls, calls));
    assert!(most[1] <= most[0] + most[0] / 10, "{most:?}");
}
