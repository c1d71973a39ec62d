//! Subscripts that only a test on data keeps in range.

use foehn::program;
use foehn_tests::{Data, Layout, catch, twin};
use ndarray::prelude::*;

#[test]
fn a_column_looks_below_only_while_it_is_wet() {
    let twin = twin!(
        #[program(strict)]
        fn sink(a: &mut ArrayRef2<f64>, below: &mut ArrayRef2<f64>, wet: &ArrayRef1<usize>) {
            let (_, columns) = a.dim();
            for c in 0..columns {
                for k in 1..wet[c] {
                    a[[k, c]] += 0.5 * a[[k - 1, c]] + if k + 1 < wet[c] { a[[k + 1, c]] } else { 7.0 };
                    if k + 1 < wet[c] {
                        below[[k + 1, c]] = k as f64;
                    }
                }
            }
        }
    );
    for (deepest, levels_below) in [(9, 9), (9, 10), (9, 5), (10, 9)] {
        let counts = twin.check(|sink, data| {
            let (mut a, mut below) = (data.field((9, 40)), data.field((levels_below, 40)));
            let wet = Array1::from_shape_fn(40, |c| c % (deepest + 1));
            catch(|| sink(&mut a, &mut below, &wet)).map_or(Vec::new(), |()| vec![a, below])
        });
        assert!(counts.declined == 0 || levels_below < 9, "{counts:?}");
    }
}

#[test]
fn a_mask_keeps_a_stencil_off_the_border() {
    let twin = twin!(
        #[program(strict)]
        fn sea(h: &ArrayRef2<f64>, is_sea: &ArrayRef2<bool>, out: &mut ArrayRef2<f64>) {
            let (ny, nx) = out.dim();
            for j in 0..ny {
                for i in 0..nx {
                    if is_sea[[j, i]] {
                        out[[j, i]] = h[[j - 1, i]] + h[[j + 1, i]] + h[[j, i - 1]] + h[[j, i + 1]];
                    }
                }
            }
        }
    );
    for leak in [None, Some((0, 5)), Some((7, 5)), Some((3, 0)), Some((3, 39)), Some((0, 0))] {
        let counts = twin.compare(&Data::new(1, Layout::C), |sea, data| {
            let [h, mut out] = [(); 2].map(|()| data.field((8, 40)));
            let inland = |(j, i)| (1..7).contains(&j) && (1..39).contains(&i) && (i + j) % 5 > 0;
            let is_sea = Array2::from_shape_fn((8, 40), |at| inland(at) || Some(at) == leak);
            let outcome = catch(|| sea(&h, &is_sea, &mut out));
            assert_eq!(outcome.is_err(), leak.is_some());
            outcome.map_or(Vec::new(), |()| vec![out])
        });
        assert!(counts.declined == 0 && counts.vector_points > counts.scalar_points, "{counts:?}");
    }
}
