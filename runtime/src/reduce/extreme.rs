//! The greatest or least value, and the first point that has it. Keeping the point also settles the sign of a zero.

use super::{Accumulator, Ranks};

/// Enough independent comparisons to hide their latency.
const LANES: usize = 32;

pub trait Bounded: Copy + PartialOrd {
    /// The least value, and the greatest.
    const ENDS: [Self; 2];
    /// What `max` ignores, and what `min` does.
    const IGNORED: [Self; 2] = Self::ENDS;
}

macro_rules! bounded {
    ($($t:ty)*: $ends:expr $(, $ignored:expr)?) => {
        bounded!(@each [$($t)*] { const ENDS: [Self; 2] = $ends; $(const IGNORED: [Self; 2] = [$ignored; 2];)? });
    };
    (@each [$($t:ty)*] $items:tt) => { $(impl Bounded for $t $items)* };
}
bounded!(f32 f64: [Self::NEG_INFINITY, Self::INFINITY], Self::NAN);
bounded!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize: [Self::MIN, Self::MAX]);
bounded!(bool: [false, true]);

#[repr(C)]
pub struct Extreme<T, const GREATEST: bool> {
    found: bool,
    value: T,
    rank: isize,
}

impl<T: Bounded, const GREATEST: bool> Extreme<T, GREATEST> {
    #[inline(always)]
    fn beats(new: T, old: T) -> bool {
        if GREATEST { new > old } else { new < old }
    }

    #[inline(always)]
    fn better(old: T, new: T) -> T {
        if Self::beats(new, old) { new } else { old }
    }

    #[inline(always)]
    fn yields_to(&self, value: T, rank: isize) -> bool {
        !self.found || Self::beats(value, self.value) || value == self.value && rank < self.rank
    }

    #[inline(always)]
    fn offer(&mut self, value: T, rank: isize) {
        if self.yields_to(value, rank) {
            *self = Self { found: true, value, rank };
        }
    }

    #[inline(always)]
    fn best_of(values: &[T]) -> T {
        let worst = T::ENDS[usize::from(!GREATEST)];
        let Some(last) = values.last_chunk::<LANES>() else { return values.iter().copied().fold(worst, Self::better) };
        // The last chunk may overlap the others, since seeing a value twice changes nothing.
        let mut lanes = [worst; LANES];
        Self::improve(&mut lanes, last);
        for chunk in values.as_chunks::<LANES>().0 {
            Self::improve(&mut lanes, chunk);
        }
        for half in [LANES / 2, LANES / 4] {
            let (low, high) = lanes.split_at_mut(half);
            Self::improve(low, high);
        }
        lanes[..LANES / 4].iter().copied().fold(worst, Self::better)
    }

    #[inline(always)]
    fn improve(lanes: &mut [T], values: &[T]) {
        for lane in 0..lanes.len() {
            lanes[lane] = Self::better(lanes[lane], values[lane]);
        }
    }
}

/// The first or last position of `wanted`. As a reduction over all positions, this vectorises.
#[inline(always)]
fn position<T: Bounded>(values: &[T], wanted: T, last: bool) -> Option<usize> {
    let (flip, mut least) = (if last { u32::MAX >> 1 } else { 0 }, u32::MAX);
    for (at, &value) in (0..values.len() as u32).zip(values) {
        least = least.min(if value == wanted { at ^ flip } else { u32::MAX });
    }
    (least != u32::MAX).then_some((least ^ flip) as usize)
}

// SAFETY: zero is a value of every primitive, and `found` is then false.
unsafe impl<T: Bounded, const GREATEST: bool> Accumulator<T> for Extreme<T, GREATEST> {
    #[inline(always)]
    fn add_block(&mut self, values: &[T], ranks: Ranks) {
        let (best, rank) = (Self::best_of(values), |at: usize| ranks.first + at as isize * ranks.step);
        if self.yields_to(best, rank(0).min(rank(values.len() - 1)))
            && let Some(at) = position(values, best, ranks.step < 0)
        {
            self.offer(values[at], rank(at));
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.found {
            self.offer(other.value, other.rank);
        }
    }

    fn renumber(&mut self, new: &dyn Fn(isize) -> isize) {
        self.rank = if self.found { new(self.rank) } else { 0 };
    }

    fn result(&self) -> (T, isize) {
        if self.found { (self.value, self.rank) } else { (T::IGNORED[usize::from(!GREATEST)], -1) }
    }
}
