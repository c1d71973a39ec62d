//! Exact sums against arithmetic that shares no code with them.

use fastrand::Rng;
use foehn::testing::{Isa, Tuning, counted, tuned};
use foehn::{Sum, program};
use foehn_tests::assert_same_bits;
use ndarray::prelude::*;

/// Asserts that single additions, and blocks in every instruction set, give `expected`.
macro_rules! assert_sum {
    ($type:ty, $values:expr, $expected:expr) => {{
        #[program(strict)]
        fn in_blocks(a: &ArrayRef1<$type>, out: &mut $type) {
            *out = a.sum();
        }
        let (values, expected): (Array1<$type>, $type) = (Array1::from_iter($values), $expected);
        let mut sum = Sum::new();
        values.iter().for_each(|&value| sum += value);
        assert_same_bits(expected, sum.value(), "one by one");
        for isa in Isa::available() {
            let mut out = 1.0;
            let tuning = Tuning { isa: Some(isa), ..Tuning::default() };
            assert_eq!(counted(|| tuned(tuning, || in_blocks(&values, &mut out))).compiled, 1);
            assert_same_bits(expected, out, &format!("{isa:?}"));
        }
    }};
}

/// Multiples of one power of two add up in an `i128`, which a cast rounds once.
#[test]
fn the_sum_is_that_of_the_integers() {
    let mut random = Rng::with_seed(1);
    for _ in 0..300 {
        let (count, shifts) = (random.usize(..1500), random.u32(1..62));
        let mut integers =
            |most: i128| Vec::from_iter((0..count).map(|_| random.i128(-most..most) << random.u32(..shifts)));
        let (wide, narrow) = (integers(1 << 53), integers(1 << 24));
        let unit = [f64::from_bits(1), f64::MIN_POSITIVE, 1.0, 2f64.powi(905)][random.usize(..4)];
        assert_sum!(f64, wide.iter().map(|&n| n as f64 * unit), wide.iter().sum::<i128>() as f64 * unit);
        let unit = [f32::from_bits(1), 1.0, 2f32.powi(40)][random.usize(..3)];
        assert_sum!(f32, narrow.iter().map(|&n| n as f32 * unit), narrow.iter().sum::<i128>() as f32 * unit);
    }
}

/// Values of any size cancel, and leave a few whose sum is known.
#[test]
fn ties_overflow_and_infinities() {
    let (half, least, infinity) = (f64::EPSILON / 2.0, f64::from_bits(1), f64::INFINITY);
    let cases: [(&[f64], f64); 11] = [
        (&[-0.0], 0.0),
        (&[least], least),
        (&[1.0, half], 1.0),
        (&[1.0, half, least], 1.0 + f64::EPSILON),
        (&[-1.0, -3.0 * half], -1.0 - 2.0 * f64::EPSILON),
        (&[-1.0, -3.0 * half, least], -1.0 - f64::EPSILON),
        (&[f64::MAX, f64::MAX, -f64::MAX], f64::MAX),
        (&[f64::MAX, f64::MAX], infinity),
        (&[-infinity, f64::MAX, f64::MAX], -infinity),
        (&[infinity, -infinity], f64::NAN),
        (&[f64::NAN, 1.0], f64::NAN),
    ];
    let mut random = Rng::with_seed(2);
    for (rest, expected) in cases {
        for largest in [1e-300, 1e10, 1e300, f64::MAX] {
            let noise = (0..700).map(|_| f64::from_bits(random.u64(..=largest.to_bits())));
            let mut values = Vec::from_iter(noise.flat_map(|x| [x, -x]).chain(rest.iter().copied()));
            random.shuffle(&mut values);
            assert_sum!(f64, values, expected);
        }
    }
    assert_sum!(f32, [1.0, f32::EPSILON / 2.0, f32::from_bits(1)], 1.0 + f32::EPSILON);
}
