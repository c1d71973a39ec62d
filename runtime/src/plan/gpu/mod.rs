//! The planner for the GPU. It starts from the same chain as the one for the CPU, and touches no device.
//!
//! 1. `jobs` turns each stage into work for threads, and adds the fills and the passes of reductions.
//! 2. `launches` puts jobs into one launch where they are independent, or where each thread needs only its own results.
//! 3. `grid` says which thread gets which points.
//! 4. `memory` finds room for temporaries, and for copies of the caller's ordinary arrays.
//! 5. `parameters` lists what each launch is given, and `source` prints the module. No size is in its text.

mod grid;
mod jobs;
mod launches;
mod memory;
mod parameters;
mod source;

pub use memory::{Staging, Use};
pub use parameters::Word;

use super::chain::Chain;
use super::{Tree, fills, unroll};
use crate::kernel::Cuda;
use crate::link::{RawArray, Region};
use crate::testing::{Counts, Tuning};

pub struct Plan {
    /// CUDA C++, with the entries `launch0`, `launch1` and so on.
    pub source: String,
    pub entries: usize,
    /// Each launch waits for the one before.
    pub launches: Vec<Tree<Vec<Launch>>>,
    /// As a record of a failure numbers them.
    pub kernels: Vec<&'static Cuda>,
    /// For each of the caller's arrays.
    pub uses: Vec<Use>,
    pub handle_swaps: Vec<(usize, usize)>,
    pub scratch_bytes: usize,
    pub counts: Counts,
}

pub struct Launch {
    pub entry: usize,
    pub blocks: usize,
    pub threads_per_block: usize,
    pub parameters: Vec<Word>,
}

impl Plan {
    /// `None` if the call has to run as written.
    pub fn new(region: &Region, arrays: &[RawArray], ints: &[isize], tuning: Tuning) -> Option<Self> {
        let (mut chain, handle_swaps) = unroll::unroll(region, arrays, ints)?;
        fills::trim(&mut chain)?;
        Some(Self { handle_swaps, ..Self::of_chain(chain, arrays, tuning) })
    }

    /// The chain's first stores are the `arrays`. A field stays on the device, and lies there as it does on the host.
    pub fn of_chain(chain: Chain, arrays: &[RawArray], tuning: Tuning) -> Self {
        let stays = &Vec::from_iter(arrays.iter().map(|array| !array.residence.is_null()));
        let order = grid::order(&chain, stays.len());
        let (jobs, mut stores) = jobs::of(chain, order);
        let traffic = jobs::traffic(&jobs, stores.len());
        let teams = launches::gather(jobs, &stores);
        let (uses, scratch_bytes, whole_temporaries) = memory::place(&teams, &mut stores, &traffic, stays, order);

        let mut module = source::Module::default();
        let launches = Tree::flat_map(teams, &mut |launches| {
            vec![launches.into_iter().map(|teams| module.launch(teams, &stores, tuning)).collect()]
        });
        let counts = Counts { compiled: 1, whole_temporaries, scratch_bytes, ..Counts::default() };
        let (source, entries, kernels) = module.finish();
        Self { source, entries, launches, kernels, uses, handle_swaps: Vec::new(), scratch_bytes, counts }
    }
}
