//! The row loop for a body with branches, which computes and stores a whole chunk by itself.

use std::hint::select_unpredictable;
use std::mem::MaybeUninit;

use super::apart::opaque;
use super::loops::lanes_in;
use super::{At, Body, Layout, Mask};

/// The last chunk steps back to end with the row, and leaves alone the lanes that have been done.
///
/// # Safety
/// See [`super::Entry`].
#[inline(always)]
pub(super) unsafe fn row<K: Body, L: Layout, const REGISTER: usize>(
    mut at: At<L, true>,
    end: isize,
    scalars: &K::Scalars,
) {
    let (lanes, mut done) = (const { lanes_in::<K>(REGISTER, 1) }, 0);
    loop {
        unsafe {
            // Beside such a body this costs little, and less than a test of whether it is needed.
            K::prefetch(at);
            if const { lanes_in::<K>(REGISTER, 1) == 4 } {
                K::chunk::<L, true, REGISTER, 4>(at, scalars, Mask::starting_at(done));
            } else if const { lanes_in::<K>(REGISTER, 1) == 8 } {
                K::chunk::<L, true, REGISTER, 8>(at, scalars, Mask::starting_at(done));
            } else {
                K::chunk::<L, true, REGISTER, 16>(at, scalars, Mask::starting_at(done));
            }
        }
        let step = (end - lanes as isize - at.x[3]).min(lanes as isize);
        if step == 0 {
            return;
        }
        at.x[3] += step;
        done = lanes - step as usize;
    }
}

impl<L: Layout, const VECTOR: bool> At<'_, L, VECTOR> {
    /// The same point. LLVM cannot tell, so each loop over the lanes gets loads of its own.
    #[inline(always)]
    pub fn anew(mut self) -> Self {
        if const { VECTOR } {
            self.x[3] = opaque(self.x[3]);
        }
        self
    }

    /// Sets this point's element of argument `arg`, if it `is_new`. The constants are those of [`At::load`].
    ///
    /// # Safety
    /// The argument exists, has elements of type `T`, and covers this point.
    #[inline(always)]
    pub unsafe fn store<T, const FOLLOWS: u8, const STRIDED: u8>(&self, arg: usize, value: T, is_new: bool) {
        unsafe {
            let to = self.address::<MaybeUninit<T>, FOLLOWS, STRIDED>(arg, [0; 4]);
            to.write(select_unpredictable(is_new, MaybeUninit::new(value), to.read()));
        }
    }
}
