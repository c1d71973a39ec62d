//! Exact comparison, since a tolerance would hide faults.

use ndarray::{Array, Dimension};

/// A result that can be compared bit by bit. Any NaN equals any other, since Rust leaves their bits open.
pub trait Bits {
    fn bits(self) -> Vec<u64>;
}

/// Panics at the first difference, without printing whole arrays.
#[track_caller]
pub fn assert_same_bits(plain: impl Bits, compiled: impl Bits, context: &str) {
    let (plain, compiled) = (plain.bits(), compiled.bits());
    let mut differences = plain.iter().zip(&compiled).enumerate().filter(|(_, (want, got))| want != got);
    if let Some((at, (&want, &got))) = differences.next() {
        let show = |word| format!("{word:#x} ({:e} as f64)", f64::from_bits(word));
        let (others, all) = (differences.count(), plain.len());
        panic!("{context}: word {at} of {all} is {}, not {}; {others} more differ", show(got), show(want));
    }
    assert_eq!(plain.len(), compiled.len(), "{context}: the results differ in size");
}

macro_rules! scalars {
    ($($type:ty),* => |$value:ident| $word:expr) => {$(
        impl Bits for $type {
            fn bits(self) -> Vec<u64> {
                let $value = self;
                vec![$word]
            }
        }
    )*};
}
scalars!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |value| value as u64);
scalars!(f32, f64 => |value| if value.is_nan() { f64::NAN } else { value as f64 }.to_bits());

impl Bits for () {
    fn bits(self) -> Vec<u64> {
        Vec::new()
    }
}

impl<T: Bits> Bits for Vec<T> {
    fn bits(self) -> Vec<u64> {
        self.into_iter().flat_map(T::bits).collect()
    }
}

impl<T: Bits, const N: usize> Bits for [T; N] {
    fn bits(self) -> Vec<u64> {
        Vec::from(self).bits()
    }
}

/// The shape and the elements, and then the whole buffer if that has gaps or margins.
impl<T: Bits + Clone, D: Dimension> Bits for Array<T, D> {
    fn bits(self) -> Vec<u64> {
        let (shape, elements) = (self.shape().to_vec(), Vec::from_iter(self.iter().cloned()));
        let (buffer, _) = self.into_raw_vec_and_offset();
        let hidden = if buffer.len() > elements.len() { buffer } else { Vec::new() };
        (shape, elements, hidden).bits()
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt),*))*) => {$(
        impl<$($part: Bits),*> Bits for ($($part,)*) {
            fn bits(self) -> Vec<u64> {
                [$(self.$position.bits()),*].concat()
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
