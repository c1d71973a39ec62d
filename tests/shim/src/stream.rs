//! The device. It does its work as late as CUDA allows, so that a missing wait shows as a wrong value.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex, MutexGuard};

/// Runs so many blocks of so many threads on the parameter. With none, gives its size.
pub type Grid = unsafe extern "C" fn(*const u64, u32, u32) -> usize;

/// Allocations are this far apart, and the gaps must stay as they were.
const GAP: usize = 256;
/// What memory holds at first. As a float it is NaN, and as an index out of range.
const GARBAGE: u8 = 0xff;
const LONGEST_QUEUE: usize = 10_000;

#[derive(Clone)]
pub enum Work {
    Copy { to: usize, from: usize, bytes: usize },
    Set { to: usize, value: u8, bytes: usize },
    Launch { grid: Grid, parameter: Vec<u64>, blocks: u32, threads: u32 },
    Free(Allocation),
}

#[derive(Clone)]
pub struct Allocation(Vec<u8>);

#[derive(Default)]
pub struct Device {
    /// By their addresses.
    allocations: BTreeMap<usize, Allocation>,
    queue: Vec<Work>,
    /// The stream whose launches go into a graph, and those so far.
    pub capture: Option<(usize, Vec<Work>)>,
}

pub fn device() -> MutexGuard<'static, Device> {
    static DEVICE: LazyLock<Mutex<Device>> = LazyLock::new(Mutex::default);
    DEVICE.lock().expect("a panic here aborts")
}

impl Allocation {
    fn bytes(&self) -> usize {
        self.0.len() - 2 * GAP
    }

    fn check_gaps(&self) {
        let mut gaps = self.0[..GAP].iter().chain(&self.0[GAP + self.bytes()..]);
        assert!(gaps.all(|&byte| byte == GARBAGE), "a kernel wrote outside its memory");
    }
}

impl Device {
    pub fn free_bytes(&self) -> usize {
        crate::setting("SHIM_BYTES", 8 << 30) - self.allocations.values().map(Allocation::bytes).sum::<usize>()
    }

    pub fn allocate(&mut self, bytes: usize) -> Option<usize> {
        let mut memory = (bytes <= self.free_bytes()).then(|| vec![GARBAGE; bytes + 2 * GAP])?;
        let address = memory.as_mut_ptr().expose_provenance() + GAP;
        self.allocations.insert(address, Allocation(memory));
        Some(address)
    }

    pub fn release(&mut self, address: usize) -> Option<Work> {
        self.allocations.remove(&address).map(Work::Free)
    }

    pub fn holds(&self, address: usize, bytes: usize) -> bool {
        self.allocations
            .range(..=address)
            .next_back()
            .is_some_and(|(start, own)| address + bytes <= start + own.bytes())
    }

    pub fn enqueue(&mut self, stream: usize, work: Work) {
        match &mut self.capture {
            Some((captured, graph)) if *captured == stream => graph.push(work),
            _ => self.queue.push(work),
        }
        if self.queue.len() > LONGEST_QUEUE {
            self.finish();
        }
    }

    pub fn finish(&mut self) {
        let pointer = std::ptr::with_exposed_provenance_mut::<u8>;
        for work in self.queue.drain(..) {
            // SAFETY: the ranges were checked, and memory is freed in its turn.
            unsafe {
                match work {
                    Work::Copy { to, from, bytes } => pointer(to).copy_from(pointer(from), bytes),
                    Work::Set { to, value, bytes } => pointer(to).write_bytes(value, bytes),
                    Work::Launch { grid, parameter, blocks, threads } => _ = grid(parameter.as_ptr(), blocks, threads),
                    Work::Free(allocation) => allocation.check_gaps(),
                }
            }
        }
        self.allocations.values().for_each(Allocation::check_gaps);
    }
}
