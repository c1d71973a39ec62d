//! Counts and sums of integers.

use foehn::program;
use foehn_tests::{catch, twin};
use ndarray::prelude::*;

use crate::check;

#[test]
fn counts_and_sums() {
    let twin = twin!(
        #[program(strict)]
        fn tally(a: &ArrayRef2<i64>) -> (usize, i64, u8, i64) {
            let (ny, nx) = a.dim();
            let (mut count, mut total, mut hash) = (5, -7, 3u8);
            for j in 0..ny {
                for i in 0..nx {
                    if a[[j, i]] > 0 {
                        count += 1;
                    }
                    if a[[j, i]] & 3 == 0 {
                        count += 2;
                    }
                    total += a[[j, i]];
                    hash = hash.wrapping_add(a[[j, i]] as u8);
                }
            }
            let whole = a.sum();
            (count, total, hash, whole)
        }
    );
    check(twin, |tally, data, shape| tally(&data.array(shape, |random| random.i64(-1 << 50..1 << 50))));
}

#[test]
fn a_total_overflows_when_the_plain_one_does() {
    macro_rules! totals {
        ($type:ty: $($start:expr, $term:expr, $count:expr;)*) => {
            let twin = twin!(
                #[program(strict)]
                fn total(a: &[$type], mut total: $type) -> $type {
                    for i in 0..a.len() {
                        total += a[i];
                    }
                    total
                }
            );
            $(assert_eq!(
                catch(|| (twin.compiled)(&[$term; $count], $start)),
                catch(|| (twin.plain)(&[$term; $count], $start))
            );)*
        };
    }
    totals!(u8: 0, 1, 255; 1, 1, 255; 0, 1, 256; 0, 128, 512;);
    totals!(i8: -100, 1, 227; -100, 1, 228; 100, -1, 228; 100, -1, 229; 0, 1, 256;);
    totals!(u64: 0, u64::MAX, 1; 0, 1 << 63, 2;);
}
