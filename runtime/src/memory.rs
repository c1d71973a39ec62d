//! Memory that starts on a cache line and, when large, lies on huge pages.

use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
use std::ops::Range;
use std::ptr::NonNull;

pub(crate) const CACHE_LINE: usize = 64;
pub(crate) const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// A global allocator that starts arrays on a cache line, and asks Linux for huge pages under large ones. Vector loads
/// then straddle fewer lines, and sweeps miss the TLB less.
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;
/// # fn main() { assert_eq!(vec![0.0; 1000].as_ptr() as usize % 64, 0); }
/// ```
pub struct ArrayAllocator;

fn aligned(layout: Layout) -> Layout {
    if layout.size() < 8 * CACHE_LINE { layout } else { layout.align_to(CACHE_LINE).unwrap_or(layout) }
}

// SAFETY: every request goes to `System`, with a layout that is at least as aligned and is the same on release.
unsafe impl GlobalAlloc for ArrayAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let start = unsafe { System.alloc(aligned(layout)) };
        if !start.is_null() && layout.size() >= HUGE_PAGE {
            advise_huge_pages(start, layout.size());
        }
        start
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, aligned(layout)) }
    }
}

#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn advise_huge_pages(start: *mut u8, bytes: usize) {
    let skipped = start.align_offset(PAGE);
    // SAFETY: the range lies in one allocation, and the advice changes no contents. A refusal only costs speed.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::madvise(start.add(skipped).cast(), bytes - skipped, libc::MADV_HUGEPAGE);
    }
}

/// Writes a cache line or half of one, without reading it first.
///
/// # Safety
/// Both point to `bytes` bytes, a multiple of `REGISTER`; `to` is aligned; the processor has vectors of that size;
/// and [`finish_streaming`] is called before anyone reads it.
#[inline(always)]
pub(crate) unsafe fn stream<const REGISTER: usize>(to: *mut u8, from: *const u8, bytes: usize) {
    // Narrower stores would lead LLVM to compute the values in narrow registers too.
    #[cfg(target_arch = "x86_64")]
    for piece in 0..bytes / REGISTER {
        use std::arch::x86_64::*;
        unsafe {
            let (to, from) = (to.add(piece * REGISTER), from.add(piece * REGISTER));
            match REGISTER {
                64 => _mm512_stream_si512(to.cast(), _mm512_loadu_si512(from.cast())),
                32 => _mm256_stream_si256(to.cast(), _mm256_loadu_si256(from.cast())),
                _ => _mm_stream_si128(to.cast(), _mm_loadu_si128(from.cast())),
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    unsafe {
        to.copy_from_nonoverlapping(from, bytes);
    }
}

/// From the first byte of an array's lowest element to the last of its highest. The strides are in elements.
pub(crate) fn span(first: *mut u8, shape: &[usize], strides: &[isize], element: usize) -> Range<*mut u8> {
    if shape.contains(&0) {
        return first..first;
    }
    let ends = shape.iter().zip(strides).map(|(&extent, stride)| (extent - 1) as isize * stride * element as isize);
    let (low, high) = ends.fold((0, element as isize), |(low, high), end| (low + end.min(0), high + end.max(0)));
    first.wrapping_offset(low)..first.wrapping_offset(high)
}

/// A hint, so any address will do.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch(address: *const u8) {
    // SAFETY: every x86-64 processor has SSE.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
}

pub(crate) fn finish_streaming() {
    // SAFETY: every x86-64 processor has SSE.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

/// Uninitialised bytes for the temporaries of one call.
pub(crate) struct Scratch {
    start: NonNull<u8>,
    layout: Layout,
}

impl Scratch {
    pub fn new(bytes: usize) -> Self {
        let align = if bytes < HUGE_PAGE / 4 { PAGE } else { HUGE_PAGE };
        let layout = Layout::from_size_align(bytes.max(1), align).expect("temporaries too large").pad_to_align();
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { ArrayAllocator.alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout));
        Self { start, layout }
    }

    pub fn start(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    pub fn bytes(&self) -> usize {
        self.layout.size()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { ArrayAllocator.dealloc(self.start(), self.layout) }
    }
}
