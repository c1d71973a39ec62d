//! A run of launches. One that comes again with the same addresses and scalars becomes a CUDA graph.

use std::cell::RefCell;

use super::GpuError;
use super::driver::{Driver, Function, Graph, Queue};
use crate::plan::gpu::{Launch, Word};
use crate::testing::Counts;

/// Fewer launches gain nothing from a graph.
const FEWEST_LAUNCHES: usize = 3;
/// Swaps take the addresses round a short cycle.
const MOST_REMEMBERED: usize = 8;

/// What a call fills into the parameters.
#[derive(Clone, PartialEq)]
pub struct Bindings {
    /// By slot.
    pub addresses: Vec<u64>,
    pub scalars: Vec<u64>,
    pub claims: u64,
    pub records: u64,
}

pub struct Batch {
    launches: Vec<(Function, Launch)>,
    /// The latest last.
    seen: RefCell<Vec<(Bindings, Option<Graph>)>>,
}

impl Batch {
    pub fn new(launches: Vec<Launch>, functions: &[Function]) -> Self {
        Self {
            launches: launches.into_iter().map(|own| (functions[own.entry], own)).collect(),
            seen: RefCell::default(),
        }
    }

    /// # Safety
    /// The bindings are those of a call that the launches were planned for.
    pub unsafe fn run(&self, driver: &'static Driver, bindings: &Bindings) -> Result<(), GpuError> {
        let (launches, mut seen) = (&self.launches, self.seen.borrow_mut());
        let launch_all = |queue: Queue| {
            launches.iter().try_for_each(|(function, launch)| {
                let words = Vec::from_iter(launch.parameters.iter().map(|&word| bindings.value(word)));
                unsafe { queue.launch(*function, launch.blocks, launch.threads_per_block, &words) }
            })
        };
        let known = seen.iter().position(|(own, _)| own == bindings).map(|at| seen.remove(at));
        let graphs = usize::from(known.is_some());
        Counts { launches: launches.len(), graphs, ..Counts::default() }.record();
        if let Some((bindings, graph)) = known {
            let graph = graph.map_or_else(|| driver.record(launch_all), Ok)?;
            unsafe { graph.launch() }?;
            seen.push((bindings, Some(graph)));
            return Ok(());
        } else if launches.len() >= FEWEST_LAUNCHES {
            if seen.len() == MOST_REMEMBERED {
                seen.remove(0);
            }
            seen.push((bindings.clone(), None));
        }
        driver.submit(launch_all)
    }
}

impl Bindings {
    fn value(&self, word: Word) -> u64 {
        match word {
            Word::Value(value) => value,
            Word::Address(slot, bytes) => self.addresses[slot].wrapping_add_signed(bytes as i64),
            Word::Scalar(number) => self.scalars[number],
            Word::Claims => self.claims,
            Word::Records => self.records,
        }
    }
}
