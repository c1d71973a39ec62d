//! Gives a program the floating-point environment that Rust assumes, whatever the caller's is.
//!
//! `-ffast-math` flushes subnormals, which would change results. `-ffpe-trap` would stop at values that a kernel
//! computes and then discards. Threads that start during the call inherit the standard environment too.

/// Puts the caller's environment back when it is dropped.
pub struct Standard(u64);

impl Standard {
    pub fn enter() -> Self {
        Self(exchange(STANDARD))
    }
}

impl Drop for Standard {
    fn drop(&mut self) {
        exchange(self.0);
    }
}

/// Round to nearest, keep subnormals, and trap nothing.
const STANDARD: u64 = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };

#[cfg(target_arch = "x86_64")]
fn exchange(new: u64) -> u64 {
    let (mut old, new) = (0u32, new as u32);
    // SAFETY: the new value is the standard one, or came from this register.
    unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new, options(nostack)) };
    old.into()
}

#[cfg(target_arch = "aarch64")]
fn exchange(new: u64) -> u64 {
    let old;
    // SAFETY: the new value is the standard one, or came from this register.
    unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new, options(nostack)) };
    old
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn exchange(new: u64) -> u64 {
    new
}
