//! Scans that carry many values.

use foehn::program;
use foehn::testing::counted;
use foehn_tests::twin;
use ndarray::prelude::*;

use crate::check;

#[derive(Clone, Copy)]
struct Parcel {
    heat: f64,
    water: [f64; 3],
    has_begun: bool,
    layers: i32,
}

#[program]
fn mixed(parcel: Parcel, x: f64) -> Parcel {
    let water = parcel.water.map(|q| (q + x).sqrt() / (1.0 + q).sqrt() / (1.0 + x * q));
    Parcel { heat: parcel.heat / (1.0 + water[0]) + water[2], water, has_begun: true, layers: parcel.layers + 1 }
}

#[test]
fn a_parcel_sinks_and_rises_level_by_level() {
    let twin = twin!(
        #[program(strict)]
        fn convect(q: &mut ArrayRef2<f64>, top: &mut ArrayRef1<f64>) {
            let (levels, cells) = q.dim();
            for i in 0..cells {
                let mut parcel = Parcel { heat: top[i], water: [0.0, 0.5, 1.0], has_begun: false, layers: 0i32 };
                let mut left = vec![0.0; levels];
                for k in 0..levels {
                    if parcel.has_begun || q[[k, i]] > 0.95 {
                        parcel = mixed(parcel, q[[k, i]].abs());
                        left[k] = parcel.water[1];
                    }
                }
                for k in (0..levels).rev() {
                    if left[k] > 0.0 && parcel.layers < 20 {
                        parcel = mixed(parcel, left[k]);
                        q[[k, i]] = parcel.heat;
                    }
                }
                top[i] = parcel.heat + parcel.layers as f64;
            }
        }
    );
    check(twin, |convect, data, shape| {
        let (mut q, mut top) = (data.field(shape), data.field(shape[1]));
        convect(&mut q, &mut top);
        (q, top)
    });

    let (mut q, mut top) = (Array2::from_elem((16, 40_000), 1.0), Array1::zeros(40_000));
    let counts = counted(|| (twin.compiled)(&mut q, &mut top));
    assert_eq!((counts.segments, counts.whole_temporaries), (1, 0), "{counts:?}");
}

#[test]
fn a_level_offset_comes_from_data() {
    let twin = twin!(
        #[program(strict)]
        fn gradient(p: &ArrayRef2<f64>, offset: &ArrayRef2<i32>, out: &mut ArrayRef2<f64>) {
            let (levels, cells) = p.dim();
            for k in 0..levels {
                for i in 0..cells {
                    let other = k as i32 + offset[[k, i]];
                    if other >= 0 && other < levels as i32 {
                        out[[k, i]] = p[[other as usize, i]] - p[[k, i]];
                    }
                }
            }
        }
    );
    check(twin, |gradient, data, shape| {
        let mut out = data.field(shape);
        gradient(&data.field(shape), &data.array(shape, |random| random.i32(-3..=3)), &mut out);
        out
    });
}
