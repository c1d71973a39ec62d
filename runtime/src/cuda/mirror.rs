//! A field's copy on the device, and which of the two is current.
//!
//! The host's is written only while it is out of date. A kernel made it so through `&mut`, so no reference into it is
//! left but those to the single elements that have been fetched since.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::driver::{Driver, Memory};
use super::{GpuError, device, fail};
use crate::state::lock;

/// Each element costs a round trip, so after this many the whole field moves.
const MOST_ELEMENTS: usize = 64;

pub struct Mirror {
    /// All of the field's memory on the host.
    host: Range<*mut u8>,
    /// Whether there is a copy.
    is_on_device: AtomicBool,
    is_host_stale: AtomicBool,
    copy: Mutex<Option<DeviceCopy>>,
}

// SAFETY: only fields of primitives get a copy, and the host's memory is written only under the lock.
unsafe impl Send for Mirror {}
unsafe impl Sync for Mirror {}

struct DeviceCopy {
    memory: Memory,
    is_stale: bool,
    /// The elements that the host has come to hold though it is stale, and those that it has changed. Each is a start
    /// and a length in bytes.
    fetched: BTreeMap<usize, usize>,
    changed: BTreeMap<usize, usize>,
}

impl Mirror {
    pub fn new(host: Range<*mut u8>) -> Self {
        let (is_on_device, is_host_stale, copy) = Default::default();
        Self { host, is_on_device, is_host_stale, copy }
    }

    pub fn bytes(&self) -> usize {
        self.offset(self.host.end)
    }

    fn offset(&self, address: *const u8) -> usize {
        address.addr().wrapping_sub(self.host.start.addr())
    }

    #[inline]
    pub fn is_on_device(&self) -> bool {
        self.is_on_device.load(Acquire)
    }

    /// The address on the device that stands for `address`. The values there are current if `with_values`.
    pub fn send(&self, driver: &'static Driver, address: *const u8, with_values: bool) -> Result<u64, GpuError> {
        let mut guard = lock(&self.copy);
        if guard.is_none() {
            let (memory, (fetched, changed)) = (driver.allocate(self.bytes())?, Default::default());
            *guard = Some(DeviceCopy { memory, is_stale: true, fetched, changed });
            self.is_on_device.store(true, Release);
        }
        let copy = guard.as_mut().expect("made above");
        if with_values {
            let whole = BTreeMap::from_iter(copy.is_stale.then_some((0, self.bytes())));
            for (&start, &bytes) in if copy.is_stale { &whole } else { &copy.changed } {
                // SAFETY: the range lies in the field.
                unsafe { driver.upload(self.host.start.add(start), copy.memory.address + start as u64, bytes) }?;
            }
            (copy.is_stale, copy.changed) = Default::default();
        }
        Ok(copy.memory.address.wrapping_add(self.offset(address) as u64))
    }

    pub fn send_all(&self) -> Result<(), GpuError> {
        self.send(&device()?.driver, self.host.start, true).map(drop)
    }

    /// A kernel is writing the copy, which it was sent or replaces whole.
    pub fn changed_on_device(&self) {
        if let Some(copy) = &mut *lock(&self.copy) {
            (copy.is_stale, copy.fetched, copy.changed) = Default::default();
            self.is_host_stale.store(true, Release);
        }
    }

    /// Makes the host's values current. With `changes` it may then change any.
    #[inline]
    pub fn fetch(&self, changes: bool) {
        if self.is_concerned(changes) {
            let copy = &mut *lock(&self.copy);
            self.fetch_rest(copy);
            copy.iter_mut().for_each(|copy| copy.is_stale |= changes);
        }
    }

    #[inline]
    fn is_concerned(&self, changes: bool) -> bool {
        if changes { self.is_on_device() } else { self.is_host_stale.load(Acquire) }
    }

    #[cold]
    fn fetch_rest(&self, copy: &mut Option<DeviceCopy>) {
        let Some(copy) = copy.as_mut().filter(|_| self.is_host_stale.load(Acquire)) else { return };
        let mut start = 0;
        for (&end, &bytes) in copy.fetched.iter().chain([(&self.bytes(), &0)]) {
            self.download(copy, start..end);
            start = end + bytes;
        }
        copy.fetched.clear();
        self.is_host_stale.store(false, Release);
    }

    fn download(&self, copy: &DeviceCopy, part: Range<usize>) {
        let Memory { driver, address, .. } = copy.memory;
        if !part.is_empty() {
            // SAFETY: the part lies in the field and is stale, so nothing refers to it.
            unsafe { driver.download(address + part.start as u64, self.host.start.add(part.start), part.len()) }
                .unwrap_or_else(fail);
        }
    }

    /// Makes one element current, which the host is about to read, or perhaps to change.
    #[inline]
    pub fn fetch_element<T>(&self, element: *const T, changes: bool) {
        if self.is_concerned(changes) {
            self.fetch_part(self.offset(element.cast()), size_of::<T>(), changes);
        }
    }

    #[cold]
    fn fetch_part(&self, start: usize, bytes: usize, changes: bool) {
        let guard = &mut *lock(&self.copy);
        let Some(copy) = guard.as_mut().filter(|copy| !copy.is_stale) else { return };
        if self.is_host_stale.load(Acquire) && !copy.fetched.contains_key(&start) {
            self.download(copy, start..start + bytes);
            copy.fetched.insert(start, bytes);
        }
        copy.changed.extend(changes.then_some((start, bytes)));
        copy.is_stale = copy.changed.len() > MOST_ELEMENTS;
        if copy.is_stale || copy.fetched.len() > MOST_ELEMENTS {
            self.fetch_rest(guard);
        }
    }

    /// Fetches the values, and frees the copy.
    pub fn leave_device(&mut self) {
        self.fetch(false);
        *self = Self::new(self.host.clone());
    }
}
