//! Callees that are generic over a precision or a constant.

use foehn::{Real, program};
use ndarray::prelude::*;

use crate::{FUSED, compare, pointwise};

#[program]
fn weighted<const N: usize>(a: &ArrayRef2<f64>, weights: [f64; N], j: usize, i: usize) -> f64 {
    let mut sum = 0.0;
    for k in 0..N {
        sum += weights[k] * a[[j, i + k - 1]];
    }
    sum
}

#[program]
fn shifted<const BY: usize>(a: &ArrayRef2<f64>, j: usize, i: usize) -> f64 {
    a[[j - BY, i]]
}

pointwise! {
    #[program(strict)]
    fn with_constants(a, j, i) { weighted(a, [0.1, 0.7, 0.2], j, i) - shifted::<1>(a, j, i) }
}

#[test]
fn const_generics_are_given_or_inferred() {
    assert_eq!(compare(with_constants), FUSED);
}

#[program]
fn tenth<T: Real>(x: T) -> T {
    x * T::from(0.1).unwrap()
}

#[program(strict)]
fn differences<'a, T>(a: &'a ArrayRef2<T>, out: &'a mut ArrayRef2<T>)
where
    T: foehn::Real,
{
    let (ny, nx) = a.dim();
    let mut scaled = Array2::zeros((ny, nx));
    for j in 0..ny {
        for i in 0..nx {
            scaled[[j, i]] = tenth(a[[j, i]]) + T::one();
        }
    }
    for j in 1..ny {
        for i in 0..nx {
            out[[j, i]] = scaled[[j, i]] - scaled[[j - 1, i]];
        }
    }
}

#[program(strict)]
fn second_differences(a: &Array2<f64>, out: &mut Array2<f64>) {
    let mut first = Array2::zeros(a.dim());
    differences(a, &mut first);
    differences(&first, out);
}

pointwise! {
    #[program(strict)]
    fn two_precisions(a, j, i) { tenth(a[[j, i]]) + tenth(a[[j, i]] as f32) as f64 + tenth::<f32>(0.7) as f64 }
}

#[test]
fn each_call_has_a_precision_of_its_own() {
    assert_eq!(compare(second_differences), FUSED);
    assert_eq!(compare(two_precisions), FUSED);
}

mod foreign {
    pub trait Real: Copy {
        fn abs(self) -> Self;
    }

    impl Real for f64 {
        fn abs(self) -> f64 {
            self + 1.0
        }
    }

    #[foehn::program]
    pub fn size<T: Real>(x: T) -> T {
        x.abs()
    }
}

pointwise! {
    #[program]
    fn with_foreign_real(a, j, i) { foreign::size(a[[j, i]]) }
}

#[test]
fn a_trait_of_the_users_named_real_keeps_its_meaning() {
    assert_eq!(compare(with_foreign_real).compiled, 0);
}
