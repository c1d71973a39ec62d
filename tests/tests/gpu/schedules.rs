//! No way of giving points to threads changes a result.

use foehn::program;
use foehn::testing::{Tuning, tuned};
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;

#[test]
fn planes_and_tiles_cover_any_box_once() {
    let twin = twin!(
        #[program(strict)]
        fn add(a: &ArrayRef3<f64>, sums: &mut ArrayRef3<f64>, visits: &mut ArrayRef3<f64>) {
            let (nk, nj, ni) = a.dim();
            for k in 1..nk - 1 {
                for j in 1..nj {
                    for i in 0..ni - 1 {
                        sums[[k, j, i]] += a[[k - 1, j, i]] + a[[k + 1, j, i]] + a[[k, j - 1, i]] + a[[k, j, i + 1]];
                    }
                }
            }
            for k in 1..nk - 1 {
                for j in 1..nj {
                    for i in 0..ni - 1 {
                        visits[[k, j, i]] += sums[[k, j, i]];
                    }
                }
            }
        }
    );
    for (planes, block, layout) in
        [(4, 8, Layout::C), (3, 1, Layout::C), (2, 8, Layout::Fortran), (1, 8, Layout::Mixed)]
    {
        for shape in [(4, 3, 3), (10, 9, 33), (13, 19, 70), (40, 10, 9)] {
            twin.compare(&Data::new(1, layout), |add, data| {
                let [a, mut sums, mut visits] = [(); 3].map(|()| data.field(shape));
                let tuning = Tuning { planes: Some(planes), block: Some(block), ..Tuning::default() };
                tuned(tuning, || add(&a, &mut sums, &mut visits));
                (sums, visits)
            });
        }
    }
}

#[test]
fn indices_beyond_32_bits() {
    let twin = twin!(
        #[program(strict)]
        fn number(a: &mut [u64], b: &[u64], first: usize) {
            for i in first..first + 50 {
                a[49 - (i - first)] = i as u64 + b[2 * (i - first)];
            }
        }
    );
    for first in [0, (1 << 31) - 20, 1 << 36] {
        let counts = twin.compare(&Data::new(1, Layout::C), |number, _| {
            let mut a = vec![0; 50];
            number(&mut a, &Vec::from_iter(0..100), first);
            a
        });
        assert_eq!(counts.declined, 0);
    }
}

#[test]
fn names_that_mean_something_in_cuda_stay_names() {
    #[expect(non_snake_case, reason = "that is how CUDA spells them")]
    let twin = twin!(
        #[program(strict)]
        fn odd(r#box: &mut [f64], threadIdx: &[f64], __device__: &[f64], größe: &[f64], _1: &[f64]) {
            for i in 0..r#box.len() {
                r#box[i] = threadIdx[i] * 1e-320 + __device__[i] * 1e300 - größe[i] / _1[i];
            }
        }
    );
    twin.compare(&Data::new(1, Layout::C), |odd, data| {
        let [mut a, b, c, d, e] = [(); 5].map(|()| data.field(9).to_vec());
        odd(&mut a, &b, &c, &d, &e);
        a
    });
}
