//! Rounds on a grid.
//!
//! A field has no room for a halo. The interior is computed in place while the messages travel. Each strip around it is
//! then a small problem of its own, in temporaries that start as copies of the halo and of the rank's old values. Where
//! the halo lies makes no difference to that, so periodic borders and turned corners need no code.

mod demand;
mod shares;

use std::collections::BTreeMap;

use self::demand::{Demand, absorb, joined, touching};
use self::shares::Share;
use super::problem::Problem;
use super::schedule::{Fetch, Requests, Round, Route, ask, reduction};
use super::spread::Spread;
use super::task::{Draft, Slot, Task, packed, window};
use crate::bounds::{Bounds, DIMS, Points};
use crate::kernel::Kernel;
use crate::link::Mode;
use crate::mpi::post::Post;
use crate::plan::chain::{Stage, Store, Traffic};

/// What a further round costs, in vector instructions: some five microseconds, and a pass over the rank's arrays.
const ROUND: f64 = 20_000.0;
const ROUND_PER_BYTE: f64 = 0.1;
/// The strips and the interior between them compute each point of a deep halo's slope this many times.
const SLOPES: f64 = 3.0;
const POINTS_PER_VECTOR: f64 = 8.0;

/// How many time steps to take between two exchanges: as many as cost one round in redundant work, on any rank.
pub fn depth(stages: &[Stage], stores: &[Store], spreads: &[Spread], post: &mut Post) -> usize {
    let own = Vec::from_iter(stores.iter().zip(spreads).map(|(store, spread)| spread.own(store, post.rank)));
    let is_written = |&store: &usize| stages.iter().any(|stage| stage.writes(store));
    let bytes: f64 =
        (0..own.len()).filter(is_written).map(|store| own[store].volume() * stores[store].element as f64).sum();
    let mut demand = Demand { wanted: vec![Points::default(); stores.len()], stages: Vec::new() };
    let (mut budget, mut steps) = (ROUND + ROUND_PER_BYTE * bytes, 0);
    for stage in stages.iter().rev() {
        let written = stage.accesses.first().filter(|access| access.mode == Mode::Write);
        let home = written.and_then(|access| touching(access, stage, &own[access.store]));
        let redundant = demand.add(stage, home) - home.map_or(0.0, |home| home.volume());
        budget -= SLOPES * redundant * stage.kernel().map_or(1, |kernel| kernel.cost) as f64 / POINTS_PER_VECTOR;
        steps += usize::from(stage.starts_step);
        if budget < 0.0 && stage.starts_step {
            break;
        }
    }
    post.combine(steps, usize::min)
}

/// A box of a store's values as they were when the round began, and where it is.
struct Source {
    store: Store,
    slot: Slot,
}

pub fn round(problem: &Problem, stages: &[Stage], post: &mut Post) -> Round {
    let count = problem.stores.len();
    let written = Traffic::of(stages, count).written;
    let (interior, strips) = shares::divide(problem, stages, &written);
    let mut round = Round::default();
    round.reductions.extend(stages.iter().filter_map(reduction).map(|own| (own, None)));

    let (mut sources, mut asked) = (Vec::from_iter((0..count).map(|_| Vec::new())), vec![Requests::new(); count]);
    let mut saving = Draft::default();
    for (store, keeping) in problem.keepings.iter().enumerate().filter_map(|(store, own)| Some((store, own.as_ref()?)))
    {
        let (mut wanted, own) = (Points::default(), problem.own(store));
        strips.iter().for_each(|strip| wanted.insert(strip.demand.wanted[store].clone()));
        let local = wanted.take(&own);
        asked[store] = by_owner(&wanted, &problem.spreads[store], problem.rank);
        for bounds in joined(&local).into_iter().filter(|_| !written[store].is_empty()) {
            round.saved_bytes = round.saved_bytes.next_multiple_of(8);
            let copy = packed(&bounds, keeping.element, keeping.order, &mut round.saved_bytes);
            let (to, from) = (saving.add(copy.clone(), Some(Slot::Saved)), saving.kept(problem, store, &own));
            saving.stages.push(Stage::copy(to, from, bounds));
            sources[store].push(Source { store: copy, slot: Slot::Saved });
        }
    }
    for (store, request, theirs) in ask(problem, &asked, post) {
        let (inbox, receives) = lay_out(problem, store, &asked[store]);
        sources[store].extend(inbox.into_iter().map(|store| Source { store, slot: Slot::Inbox(round.fetches.len()) }));
        let ((outbox, sends), mut packing) = (lay_out(problem, store, &theirs), Draft::default());
        for copy in outbox {
            let (bounds, from) = (copy.bounds(), packing.kept(problem, store, &problem.own(store)));
            let to = packing.add(copy, Some(Slot::Outbox));
            packing.stages.push(Stage::copy(to, from, bounds));
        }
        round.fetches.push(Fetch { store, request, sends, receives, route: Route::Boxes(packing.finish(problem)) });
    }
    round.early.extend(saving.finish(problem).into_iter().chain(task(problem, interior, None)));
    round.late.extend(strips.into_iter().filter_map(|strip| task(problem, strip, Some((&sources, &written)))));
    round
}

/// Of ranks that hold copies, it asks the nearest.
fn by_owner(wanted: &Points, spread: &Spread, rank: usize) -> Requests {
    let mut pieces = Vec::from_iter(wanted.boxes().map(|bounds| (rank, bounds)));
    for (dim, blocks) in spread.blocks() {
        let divide = |(rank, bounds): (usize, Bounds)| {
            (blocks.holding(bounds.lo[dim])..=blocks.holding(bounds.hi[dim] - 1)).filter_map(move |block| {
                let (range, owner) =
                    (blocks.range(block), rank - blocks.block_of(rank) * blocks.stride + block * blocks.stride);
                Some((owner, bounds.overlap(&bounds.with(dim, range.start, range.end))?))
            })
        };
        pieces = pieces.into_iter().flat_map(divide).collect();
    }
    let mut owners = BTreeMap::<usize, Points>::new();
    pieces.into_iter().for_each(|(owner, bounds)| owners.entry(owner).or_default().insert(bounds));
    let ends =
        |points: &Points| joined(points).into_iter().flat_map(|bounds| [bounds.lo, bounds.hi]).flatten().collect();
    owners.iter().map(|(&owner, points)| (owner, ends(points))).collect()
}

/// Puts the boxes of the requests one after another. Also gives each rank's bytes.
fn lay_out(problem: &Problem, store: usize, requests: &Requests) -> (Vec<Store>, Vec<(usize, usize)>) {
    let keeping = problem.keepings[store].as_ref().expect("it is kept");
    let (mut stores, mut offset) = (Vec::new(), 0);
    let sizes = requests.iter().map(|(rank, ends)| {
        let start = offset;
        for &[lo, hi] in ends.as_chunks::<DIMS>().0.as_chunks().0 {
            stores.push(packed(&Bounds { lo, hi }, keeping.element, keeping.order, &mut offset));
        }
        (*rank, offset - start)
    });
    let sizes = sizes.collect();
    (stores, sizes)
}

/// Whether the kernel may reach one argument through the address of the other.
fn share_an_address(stage: &Stage, a: usize, b: usize) -> bool {
    match stage.kernel() {
        #[cfg(feature = "cuda")]
        Some(Kernel { cuda: Some(cuda), .. }) => cuda.shared[a] == cuda.shared[b],
        Some(Kernel { mesh: Some(_), .. }) => stage.accesses[a].store == stage.accesses[b].store,
        _ => a == b,
    }
}

/// For a strip, `old` has the sources of each store, and what the round writes.
fn task(problem: &Problem, share: Share, old: Option<(&[Vec<Source>], &[Points])>) -> Option<Task> {
    let Share { boxes, results, demand: Demand { wanted, mut stages } } = share;
    let mut clusters = vec![Vec::new(); problem.stores.len()];
    for stage in &stages {
        for (arg, access) in stage.accesses.iter().enumerate() {
            let sharers = stage.footprints().enumerate().filter(|&(other, _)| share_an_address(stage, arg, other));
            let hull = Bounds::hull(sharers.map(|(_, (_, footprint))| footprint));
            absorb(&mut clusters[access.store], hull.expect("it shares its own"), 0);
        }
    }
    let (mut draft, mut endings) = (Draft::default(), Vec::new());
    let mut place = |store: usize, cluster: &Bounds| {
        let own = problem.own(store);
        if problem.keepings[store].is_none() {
            return draft.passing(problem, store, cluster);
        }
        let Some((sources, written)) = old else { return draft.kept(problem, store, &own) };
        let is_only_read = written[store].is_empty();
        let is_only_written = wanted[store].is_empty() && boxes[store].is_some_and(|own| own.contains(cluster));
        if is_only_read && own.contains(cluster) || is_only_written {
            return draft.kept(problem, store, &own);
        }
        let copy = draft.add(window(cluster, problem.stores[store].element), None);
        if let Some(bounds) = own.overlap(cluster).filter(|_| is_only_read) {
            let from = draft.kept(problem, store, &own);
            draft.stages.push(Stage::copy(copy, from, bounds));
        }
        for source in &sources[store] {
            let Some(bounds) = source.store.bounds().overlap(cluster) else { continue };
            let from = draft.add(source.store.clone(), Some(source.slot));
            draft.stages.push(Stage::copy(copy, from, bounds));
        }
        for bounds in joined(&results[store].clone().take(cluster)) {
            endings.push(Stage::copy(draft.kept(problem, store, &own), copy, bounds));
        }
        copy
    };
    let numbers = Vec::from_iter(
        clusters.iter().enumerate().map(|(store, own)| Vec::from_iter(own.iter().map(|cluster| place(store, cluster)))),
    );
    for Stage { bounds, accesses, .. } in &mut stages {
        for access in accesses {
            let cluster = clusters[access.store].iter().position(|own| own.contains(&access.footprint(bounds)));
            access.store = numbers[access.store][cluster.expect("the clusters cover all footprints")];
        }
    }
    draft.stages.extend(stages.into_iter().chain(endings));
    draft.finish(problem)
}
