//! Lengths and offsets that only a name gives, and numbers behind references.

use foehn::program;
use foehn_tests::{Data, Layout, twin};
use ndarray::prelude::*;

const SPEEDS: usize = 3;
const STEPS: [(i32, i32); SPEEDS] = [(0, 0), (0, -1), (1, 1)];
const PAIRS: [[isize; 2]; 2] = [[-1, 0], [0, 1]];

type Populations = [f64; SPEEDS];

#[program]
fn relaxed(f: Populations, rate: f64) -> Populations {
    let mean = f.iter().sum::<f64>() / SPEEDS as f64;
    if mean < 0.0 { f } else { std::array::from_fn(|q| f[q] + rate * (mean - f[q])) }
}

#[test]
fn a_lattice_with_named_lengths_and_offsets_is_vector_code() {
    let twin = twin!(
        #[program(strict)]
        fn stream(f: &ArrayRef3<f64>, next: &mut ArrayRef3<f64>) {
            let (_, ny, nx) = f.dim();
            for y in 0..ny {
                for x in 0..nx {
                    let mut arrived = [0.0; SPEEDS];
                    for q in 0..SPEEDS {
                        let from_y = (y as i32 - STEPS[q].0).rem_euclid(ny as i32) as usize;
                        arrived[q] = f[[q, from_y, (x as i32 - STEPS[q].1).rem_euclid(nx as i32) as usize]];
                    }
                    let after = relaxed(arrived, 0.7);
                    for q in 0..SPEEDS {
                        next[[q, y, x]] = after[q];
                    }
                }
            }
        }
    );
    let counts = twin.check(|stream, data| {
        let [f, mut next] = [(); 2].map(|()| data.field((SPEEDS, 9, 60)));
        stream(&f, &mut next);
        next
    });
    assert!(counts.declined == 0 && counts.vector_points > 10 * counts.scalar_points, "{counts:?}");
}

mod elsewhere {
    pub use super::OTHER_PAIRS as PAIRS;
}

pub const OTHER_PAIRS: [[isize; 2]; 2] = [[1, 1], [0, 1]];

#[test]
fn a_wrong_guess_runs_as_written() {
    macro_rules! declined {
        ($($table:ident)::*) => {{
            let twin = twin!(
                #[program(strict)]
                fn shift(a: &ArrayRef2<f64>, b: &mut ArrayRef2<f64>) {
                    for j in 1..a.nrows() - 1 {
                        for i in 1..a.ncols() - 1 {
                            let (dj, di) = ($($table)::*[0][0], $($table)::*[0][1]);
                            b[[j, i]] = a[[(j as isize + dj) as usize, (i as isize + di) as usize]];
                        }
                    }
                }
            );
            let counts = twin.compare(&Data::new(1, Layout::C), |shift, data| {
                let [a, mut b] = [(); 2].map(|()| data.field((7, 20)));
                shift(&a, &mut b);
                b
            });
            counts.declined
        }};
    }
    assert_eq!((declined!(PAIRS), declined!(elsewhere::PAIRS)), (0, 1));
}

#[test]
fn a_namesake_is_not_guessed() {
    mod gas {
        pub use std::f64::consts::PI as SPEEDS;
    }
    #[program(strict)]
    fn scale<const PAIRS: usize>(a: &mut [f64]) {
        for i in 0..a.len() {
            a[i] *= gas::SPEEDS + PAIRS as f64;
        }
    }
    let mut a = [1.0; 20];
    assert_eq!(foehn::testing::counted(|| scale::<2>(&mut a)).declined, 0);
    assert_eq!(a, [std::f64::consts::PI + 2.0; 20]);
}

#[test]
fn a_number_behind_a_reference() {
    let twin = twin!(
        #[program(strict)]
        fn force(a: &mut ArrayRef2<f64>, forcing: &[f64]) {
            let (ny, nx) = a.dim();
            for push in forcing {
                for j in 0..ny {
                    for i in 0..nx {
                        a[[j, i]] = a[[j, i]] * push + push.abs();
                    }
                }
                a[[1, 1]] += push;
            }
        }
    );
    let counts = twin.check(|force, data| {
        let mut a = data.field((4, 20));
        force(&mut a, &[0.5, -2.0]);
        a
    });
    assert!(counts.compiled > 0 && counts.declined == 0, "{counts:?}");
}
