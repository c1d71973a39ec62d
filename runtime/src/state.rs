//! Access to what threads share, and to what each keeps for itself.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::LocalKey;

/// Ignores poison, so that one call's panic does not become every later call's.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Sets `cell` while `work` runs, and puts its value back even after a panic.
pub fn with_value<T, R>(cell: &'static LocalKey<Cell<T>>, value: T, work: impl FnOnce() -> R) -> R {
    struct Restore<T: 'static>(&'static LocalKey<Cell<T>>, Option<T>);
    impl<T> Drop for Restore<T> {
        fn drop(&mut self) {
            self.0.set(self.1.take().expect("dropped once"));
        }
    }
    let _restore = Restore(cell, Some(cell.replace(value)));
    work()
}
