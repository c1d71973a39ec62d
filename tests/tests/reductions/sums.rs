//! `.sum()`, `.dot()` and `foehn::Sum` in programs.

use foehn::{Sum, Target, on, program};
use foehn_tests::{Data, Twin, catch, twin};
use ndarray::prelude::*;

use crate::check;

/// Magnitudes so far apart that every order of additions rounds differently.
fn spread(data: &mut Data, shape: (usize, usize)) -> Array2<f64> {
    data.array(shape, |random| (random.f64() - 0.5) * 2f64.powi(random.i32(-70..70)))
}

fn exact(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut sum = Sum::new();
    values.into_iter().for_each(|value| sum += value);
    sum.value()
}

#[test]
fn sums_of_arrays_are_exact_in_kernels_and_as_written() {
    #[program(strict)]
    fn sums(a: &ArrayRef2<f64>, b: &ArrayRef2<f64>) -> [f64; 3] {
        let whole = a.sum();
        let product = (a * b).sum();
        let part = a.slice(s![.., 1..]).sum();
        [whole, product, part]
    }
    type Sums = fn(&ArrayRef2<f64>, &ArrayRef2<f64>) -> [f64; 3];
    let by_hand: Sums = |a, b| [exact(a.to_owned()), exact(a * b), exact(a.slice(s![.., 1..]).to_owned())];
    for plain in [by_hand, |a, b| on(Target::Plain, || sums(a, b))] {
        check(Twin { plain, compiled: sums }, |sums, data, shape| sums(&spread(data, shape), &spread(data, shape)));
    }
}

#[test]
fn dot_products_round_each_product_and_then_the_sum() {
    #[program(strict)]
    fn lifted(a: &ArrayRef1<f64>, b: &ArrayRef1<f64>) -> f64 {
        let dot = a.dot(b);
        dot + 0.0
    }
    type Dot = fn(&ArrayRef1<f64>, &ArrayRef1<f64>) -> f64;
    for plain in [(|a, b| exact(a * b)) as Dot, |a, b| on(Target::Plain, || lifted(a, b))] {
        check(Twin { plain, compiled: lifted }, |dot, data, (ny, nx)| dot(&data.field(ny * nx), &data.field(ny * nx)));
    }
    assert!(catch(|| lifted(&Array1::zeros(3), &Array1::zeros(4))).is_err());
}

#[test]
fn a_sum_gathers_from_every_loop_and_call() {
    let twin = twin!(
        #[program(strict)]
        fn energy(a: &ArrayRef2<f64>, ever: &mut Sum<f64>) -> (f64, f32) {
            let (ny, nx) = a.dim();
            let mut own = Sum::new();
            let mut narrow: Sum<f32> = Default::default();
            for _ in 0..ny.min(2) {
                own += 0.1;
                for j in 0..ny {
                    own += a[[j, 0]];
                    for i in 0..nx {
                        own += a[[j, i]] * a[[j, i]];
                        if a[[j, i]] > 0.0 {
                            own += a[[j, i]];
                        } else {
                            narrow += a[[j, i]] as f32;
                        }
                        *ever += a[[j, i]];
                    }
                }
            }
            (own.value(), narrow.value())
        }
    );
    check(twin, |energy, data, shape| {
        let (a, mut ever) = (spread(data, shape), Sum::new());
        (energy(&a, &mut ever), energy(&a, &mut ever), ever.value())
    });
}

#[test]
fn a_program_for_any_precision_can_use_a_sum() {
    #[program(strict)]
    fn total<T: foehn::Real>(a: &[T]) -> T {
        let mut sum = Sum::new();
        for i in 0..a.len() {
            sum += a[i];
        }
        sum.value()
    }
    assert_eq!((total(&[1e100, 1.0, -1e100]), total(&[1e30_f32, 2.0, -1e30])), (1.0, 2.0));
}

#[test]
fn other_sums_and_dots_are_left_alone() {
    trait Dot {
        fn dot(&self, other: &Self) -> f64;
    }
    impl Dot for [f64] {
        fn dot(&self, other: &Self) -> f64 {
            self[0] - other[0]
        }
    }
    let twin = twin!(
        #[program]
        fn others(a: &ArrayRef2<f64>, v: &[f64]) -> ([f64; 4], Array2<f64>, Array1<f64>, i32) {
            let ordered: f64 = a.iter().map(|x| x * 3.0).sum();
            let values = a.iter();
            let moved = values.sum();
            let own = v.dot(v);
            let mut late = Array1::zeros(3);
            let zero = late.sum();
            late[0] = 1;
            let first = a.row(0);
            ([ordered, moved, own, v.iter().sum()], a.dot(&a.t()), first.dot(&a.t()), zero)
        }
    );
    twin.check(|others, data| others(&spread(data, (9, 9)), &[1.0, 1e20, -1e20]));
}

#[test]
fn generic_code_and_sums_per_row_are_exact_too() {
    #[program]
    fn total<T: ndarray::LinalgScalar>(levels: &[Array2<T>], level: usize) -> T {
        levels[level].sum()
    }
    #[program]
    #[allow(unused_labels)]
    fn rows(a: &ArrayRef2<f64>, out: &mut [f64]) {
        'serial: for j in 0..a.nrows() {
            out[j] = a.row(j).sum();
        }
    }
    let a = spread(&mut Data::new(1, foehn_tests::Layout::Gapped), (300, 500));
    let mut out = vec![0.0; 300];
    rows(&a, &mut out);
    assert_eq!(out, Vec::from_iter(a.rows().into_iter().map(|row| exact(row.to_owned()))));
    assert_eq!(exact(a.iter().copied()), total(&[a], 0));
}

#[test]
fn sums_in_standard_macros_are_exact() {
    #[program]
    fn describe(a: &ArrayRef1<f64>) -> String {
        assert!(a.sum() > 0.0);
        format!("{} {:?}", a.sum(), vec![a.view().sum(); 2])
    }
    assert_eq!(describe(&array![1e100, 1.0, -1e100]), "1 [1.0, 1.0]");
    assert_eq!(catch(|| describe(&array![-1.0])), Err("assertion failed: a.sum() > 0.0".into()));
}

#[test]
fn sums_may_be_declared_together() {
    let twin = twin!(
        #[program(strict)]
        fn moments(a: &ArrayRef2<f64>) -> (f64, f64) {
            let (ny, nx) = a.dim();
            let (mut first, mut second) = (Sum::new(), Sum::<f64>::default());
            for j in 0..ny {
                for i in 0..nx {
                    first += a[[j, i]];
                    second += a[[j, i]] * a[[j, i]];
                }
            }
            (first.value(), second.value())
        }
    );
    check(twin, |moments, data, shape| moments(&spread(data, shape)));
}
