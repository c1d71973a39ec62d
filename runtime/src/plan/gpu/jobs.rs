//! What threads do: a stage, or a pass of a reduction.

use rustc_hash::FxHashMap;

use super::Word;
use crate::bounds::{Bounds, DIMS, Order};
use crate::kernel::{Axis, Cuda};
use crate::link::Mode;
use crate::plan::chain::{Access, Chain, Code, Stage, Store, Subscript, Traffic};
use crate::plan::reductions::Ranking;
use crate::plan::{SCALARS_SLOT, Tree, fills};
use crate::reduce::{ACCUMULATOR_BYTES, Fold, Reducer};

/// A reduction has at most this many threads, each with at least so many values if there are enough.
const MOST_FOLDERS: isize = 1 << 17;
const VALUES_PER_FOLDER: isize = 32;
/// An exact sum has a long accumulator to clear and to hand over.
const VALUES_PER_SUMMER: isize = 256;
/// Three passes of this take the most threads' extremes down to one.
const FAN_IN: isize = 64;
const WORDS_PER_EXTREME: isize = 3;

pub struct Job {
    pub kind: Kind,
    /// Its footprints are all that the job touches.
    pub stage: Stage,
    /// The box that threads share, and the dimensions along which they do, the fastest first.
    pub shared: Bounds,
    pub dims: Vec<usize>,
}

pub enum Kind {
    Kernel(&'static Cuda),
    Copy,
    Fill(Word),
    /// From the values to the places of the threads, or to the accumulator. The points are numbered along the dimensions.
    Accumulate(Reducer, Ranking, Vec<usize>),
    /// From so many places in the first access to the second.
    Merge(Reducer, isize),
    /// The accesses are the two results, and the accumulator.
    Finish(Reducer),
}

impl Job {
    /// A thread for each point along the free dimensions.
    fn over_points(kind: Kind, stage: Stage, order: Order) -> Self {
        Self { kind, shared: stage.bounds, dims: free_dims(&stage, order), stage }
    }

    fn with_threads(kind: Kind, stage: Stage, threads: isize) -> Self {
        Self { kind, stage, shared: Bounds::of_shape([1, 1, 1, threads]), dims: vec![DIMS - 1] }
    }

    /// Whether a thread's accesses follow from its point.
    pub fn is_over_points(&self) -> bool {
        !matches!(self.kind, Kind::Accumulate(..) | Kind::Merge(..))
    }

    pub fn is_scan(&self) -> bool {
        (0..DIMS).any(|dim| !matches!(self.stage.axis(dim), Axis::Free | Axis::Absent))
    }
}

fn free_dims(stage: &Stage, order: Order) -> Vec<usize> {
    order.into_iter().rev().filter(|&dim| stage.axis(dim) == Axis::Free && stage.bounds.extent(dim) > 1).collect()
}

pub fn traffic(jobs: &[Tree<Vec<Job>>], stores: usize) -> Traffic {
    Traffic::of(Tree::leaves(jobs).flat_map(|(jobs, _)| jobs).map(|job| &job.stage), stores)
}

/// The stores gain the reductions' own.
pub fn of(chain: Chain, order: Order) -> (Vec<Tree<Vec<Job>>>, Vec<Store>) {
    let Chain { stages, stores, reductions } = chain;
    let mut maker = Maker { first_accumulator: stores.len(), stores, order };
    let accumulators = Vec::from_iter((0..reductions).map(|_| maker.words(ACCUMULATOR_BYTES as isize / 8)));
    let jobs = Tree::flat_map(stages, &mut |stages| vec![stages.into_iter().flat_map(|own| maker.jobs(own)).collect()]);

    // A fill waits for the first use of its store, so that until then the memory can serve another.
    let mut waiting = FxHashMap::<usize, Vec<Job>>::default();
    for stage in fills::backings(&traffic(&jobs, maker.stores.len()), &maker.stores) {
        waiting.entry(stage.accesses[0].store).or_default().extend(maker.jobs(stage));
    }
    for store in accumulators {
        let mut stage = Stage::copy(store, store, Bounds::of_shape(maker.stores[store].shape));
        stage.accesses.truncate(1);
        waiting.insert(store, vec![Job::over_points(Kind::Fill(Word::Value(0)), stage, order)]);
    }
    let mut fills = |job: &Job| {
        Vec::from_iter(job.stage.accesses.iter().filter_map(|access| waiting.remove(&access.store)).flatten())
    };
    let mut filled = Vec::new();
    for tree in jobs {
        if let Tree::Leaf(jobs) = tree {
            let jobs = jobs.into_iter().flat_map(|job| fills(&job).into_iter().chain([job]));
            Tree::append(&mut filled, Tree::Leaf(jobs.collect()));
        } else {
            let within = Tree::leaves(std::slice::from_ref(&tree)).flat_map(|(jobs, _)| jobs);
            Tree::append(&mut filled, Tree::Leaf(within.flat_map(&mut fills).collect()));
            filled.push(tree);
        }
    }
    (filled, maker.stores)
}

struct Maker {
    stores: Vec<Store>,
    first_accumulator: usize,
    order: Order,
}

impl Maker {
    fn words(&mut self, count: isize) -> usize {
        self.stores.push(Store::window([1, 1, 1, count], 8));
        self.stores.len() - 1
    }

    /// It may read and write any element.
    fn anywhere(&self, store: usize) -> Access {
        let subscripts =
            self.stores[store].shape.map(|extent| Subscript { reach: [0, extent - 1], ..Subscript::default() });
        Access { store, mode: Mode::Write, subscripts }
    }

    fn jobs(&mut self, mut stage: Stage) -> Vec<Job> {
        let kind = match stage.code {
            Code::Kernel(kernel) => Kind::Kernel(kernel.cuda.as_ref().expect("the region is for the GPU")),
            Code::Copy | Code::Declare => match self.stores[stage.accesses[1].store].placement() {
                Some(constant) if constant.slot == SCALARS_SLOT => {
                    stage.accesses.truncate(1);
                    Kind::Fill(Word::Scalar(constant.offset as usize / 8))
                }
                _ => Kind::Copy,
            },
            Code::Accumulate { reduction, ranking, .. } => {
                return self.passes(stage, reduction.reducer, ranking, self.first_accumulator + reduction.number);
            }
            Code::Finish(reduction) if reduction.reducer.hands_over => {
                let accumulator = self.first_accumulator + reduction.number;
                stage = Stage::copy(stage.accesses[0].store, accumulator, self.stores[accumulator].bounds());
                Kind::Copy
            }
            Code::Finish(reduction) => {
                if let Fold::AddToSum = reduction.reducer.of.0 {
                    stage.accesses[0] = self.anywhere(stage.accesses[0].store);
                }
                stage.accesses.push(self.anywhere(self.first_accumulator + reduction.number));
                Kind::Finish(reduction.reducer)
            }
        };
        vec![Job::over_points(kind, stage, self.order)]
    }

    /// Threads add their sums to the accumulator atomically. Extremes go there through a place for each thread.
    fn passes(&mut self, mut stage: Stage, reducer: Reducer, ranking: Ranking, accumulator: usize) -> Vec<Job> {
        let is_sum = matches!(reducer.of.0, Fold::Sum | Fold::AddToSum);
        let each = if is_sum { VALUES_PER_SUMMER } else { VALUES_PER_FOLDER };
        let mut threads = (stage.bounds.volume() as isize / each).clamp(1, MOST_FOLDERS);
        let places = if is_sum { accumulator } else { self.words(threads * WORDS_PER_EXTREME) };
        stage.accesses.push(self.anywhere(places));
        let kind = Kind::Accumulate(reducer, ranking, free_dims(&stage, self.order));
        let mut jobs = vec![Job::with_threads(kind, stage, threads)];
        for fewer in [FAN_IN * FAN_IN, FAN_IN, 1].into_iter().filter(|_| !is_sum) {
            if fewer < threads || fewer == 1 {
                let accesses =
                    vec![self.anywhere(places), self.anywhere(if fewer == 1 { accumulator } else { places })];
                let stage = Stage { accesses, ..Stage::copy(places, places, Bounds::of_shape([1; DIMS])) };
                jobs.push(Job::with_threads(Kind::Merge(reducer, threads), stage, fewer));
                threads = fewer;
            }
        }
        jobs
    }
}
