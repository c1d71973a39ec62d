//! Sums of integers, kept wide enough to tell whether they overflow.

use super::{Accumulator, Ranks};

pub struct Total(i128);

macro_rules! totals {
    ($($t:ty)*) => {$(
        // SAFETY: zero bytes are a total of zero.
        unsafe impl Accumulator<$t> for Total {
            /// Halves of 32 bits cannot overflow a lane of 64.
            #[inline(always)]
            fn add_block(&mut self, values: &[$t], _: Ranks) {
                let (mut low, mut high) = (0i64, 0i64);
                for &value in values {
                    low += i64::from(value as u32);
                    high += (value as i128 >> 32) as i64;
                }
                self.0 += i128::from(low) + (i128::from(high) << 32);
            }

            fn merge(&mut self, other: &Self) {
                self.0 += other.0;
            }

            fn result(&self) -> ($t, isize) {
                let wrapped = self.0 as $t;
                (wrapped, ((self.0 - wrapped as i128) >> <$t>::BITS) as isize)
            }
        }
    )*};
}
totals!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
