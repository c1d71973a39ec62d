//! Computes a temporary where it is read, when that costs little more than storing it.
//!
//! ```text
//! map i in 1..n: t[i] = a[i] - a[i - 1]
//! map i in 1..n - 1: b[i] = t[i + 1] - t[i]    =>    map i in 1..n - 1: b[i] = (a[i + 1] - a[i]) - (a[i] - a[i - 1])
//! ```
//!
//! Where a reader looks past what the producer wrote, it gets a select of the initial value, which splitting resolves.

use rustc_hash::FxHashMap;

use super::likely::{Bets, Likely};
use crate::analysis::{Overlap, SelfDependences, range};
use crate::ir::{
    Access, Affine, ArrayId, Axis, Claim, Dataflow, Expr, Exprs, FirstReads, Map, MapId, Node, Position, Region, Role,
    Step, Store,
};

struct Limits {
    /// Recomputing may add this many instructions per point.
    worth_recomputing: usize,
    /// Beyond this a kernel spills its registers, and takes long to compile.
    largest_kernel: usize,
}

/// A window costs about as much, in calls and cache traffic.
const CPU: Limits = Limits { worth_recomputing: 24, largest_kernel: 160 };
/// A temporary goes to memory and back, in which time an H100 does some 90 operations on `f64`.
const GPU: Limits = Limits { worth_recomputing: 80, largest_kernel: 400 };
/// Not even a hint takes a kernel beyond this, since a chain of stencils would grow without end.
const LARGEST_HINTED_KERNEL: usize = 2000;

/// Why a temporary has to be stored.
type Kept = &'static str;

pub fn fuse_producers(region: &mut Region) {
    fuse(region, false);
}

/// Splitting has put more readers under their producer's condition. It is over, so this adds no selects.
pub fn fuse_within_branches(region: &mut Region) {
    fuse(region, true);
}

fn fuse(region: &mut Region, is_split: bool) {
    let (mut flow, likely) = (Dataflow::new(region), Likely::new(region));
    // Consumers first, so that each decision sees how often the value will really be needed.
    for position in (0..flow.steps.len()).rev() {
        let Step::Map(map) = flow.steps[position] else { continue };
        if is_split && !flow.is_conditional(position) {
            continue;
        }
        for store in region.maps[map].stores.clone().iter().rev() {
            let mut bets = Bets::new(&likely);
            let consumers = Producer::new(region, &flow, position, map, store, !is_split)
                .ok_or("several statements write it, or one does so more than once")
                .and_then(|producer| fused_consumers(region, &flow, position, &producer, &mut bets));
            let Ok(consumers) = consumers.map_err(|why| *region.trail.kept.entry(store.array).or_insert(why)) else {
                continue;
            };
            bets.gaps.into_iter().for_each(|gap| region.require_always(Claim::NotNegative(gap)));
            region.maps[map].stores.retain(|own| own.array != store.array);
            flow.update(region, position);
            for (position, id, mut consumer) in consumers {
                consumer.sources.statements.extend(&region.maps[map].sources.statements);
                consumer.sources.statements.sort();
                consumer.sources.statements.dedup();
                consumer.sources.fused.push((store.array, store.origin));
                region.maps[id] = consumer;
                flow.update(region, position);
            }
        }
    }
}

/// The readers of the stored array as they are with the value in place of each load, if that is right and worth it.
fn fused_consumers(
    region: &mut Region,
    flow: &Dataflow,
    at: Position,
    producer: &Producer,
    bets: &mut Bets,
) -> Result<Vec<(Position, MapId, Map)>, Kept> {
    let store = producer.store;
    let hint = region.hints.inlines(&region.arrays[store.array].name);
    if hint == Some(false) {
        return Err(if region.hints.traps { "the build is for FOEHN_DEBUG=nan" } else { "a hint says so" });
    }
    let alone = Map { stores: vec![store.clone()], ..Map::default() };
    let loads = alone.loads(&region.exprs);
    // Without levels to share it, a gather costs more than a load of its result. Its check would stay behind, too.
    let is_gather = |load: &Access| load.subscripts.iter().any(|&index| region.exprs.epoch(index).is_some());
    if hint.is_none() && producer.axes.len() == 1 && loads.iter().any(is_gather) {
        return Err("gathering its inputs again would cost more");
    }
    let inputs = Vec::from_iter(loads.iter().map(|load| load.array));
    let mut readers = Vec::from_iter(flow.reads(store.array).into_iter().map(|(position, _)| position));
    readers.dedup();
    readers.retain(|&reader| !flow.excludes(at, reader));
    let limits = if region.is_for_gpu { GPU } else { CPU };
    let largest = if hint.is_some() { LARGEST_HINTED_KERNEL } else { limits.largest_kernel };
    let mut budget = limits.worth_recomputing + alone.cost(&region.exprs);
    let mut fused = Vec::new();
    for reader in readers {
        let Step::Map(id) = flow.steps[reader] else { return Err("it is reduced or swapped") };
        (reader > at).then_some(()).ok_or("it is read before its loop has finished")?;
        let inner_loops = flow.loops[reader].strip_prefix(&flow.loops[at][..]).filter(|_| flow.implies(reader, at));
        let inner_loop = inner_loops.ok_or("it is read outside the branch or loop that writes it")?.first();
        let until = inner_loop.map_or(reader, |span| span.end);
        let is_between = |step: Position| (at..until).contains(&step) && !flow.excludes(reader, step);
        let overwritten = |&input: &ArrayId| flow.writes(input).iter().any(|&(step, _)| is_between(step));
        if inputs.iter().any(overwritten) {
            return Err("its inputs are overwritten before it is read");
        }
        let (exprs, before) = (&mut region.exprs, &region.maps[id]);
        let after =
            producer.substitute(exprs, before, bets).ok_or("its reader may look past the part that is written")?;
        let (old, new) = (before.cost(exprs), after.cost(exprs));
        // Work that moves into a deeper loop is done many times over.
        let deeper = inner_loop.is_some() || before.axes.len() > producer.axes.len();
        if new > old.max(largest) {
            return Err("its reader's kernel would grow too large");
        }
        if hint.is_none() {
            let left = (budget + old).checked_sub(new).filter(|_| !deeper || new <= old + 2);
            budget = left.ok_or("computing it at each read would cost more")?;
        }
        let dependences = SelfDependences::new(exprs, &after);
        let mut loads = after.loads(exprs).into_iter().filter(|load| inputs.contains(&load.array));
        if loads.any(|load| !matches!(dependences.overlap(&load), Overlap::None | Overlap::SamePoint)) {
            return Err("its reader overwrites its inputs");
        }
        fused.push((reader, id, after));
    }
    Ok(fused)
}

/// The only store to a temporary, which writes one element for each point of its map.
struct Producer<'a> {
    store: &'a Store,
    /// For each of the array's axes, the map's axis that runs along it, and the offset between the two.
    axes: Vec<(Axis, Affine)>,
    shape: Vec<Affine>,
    /// The value of the other elements, if they may be read.
    initial: Option<Expr>,
    /// Whether a reader may be given a test for those.
    may_test: bool,
}

impl<'a> Producer<'a> {
    fn new(
        region: &Region,
        flow: &Dataflow,
        at: Position,
        map: MapId,
        store: &'a Store,
        may_test: bool,
    ) -> Option<Self> {
        let (array, map) = (&region.arrays[store.array], &region.maps[map]);
        let Role::Temporary { first_reads, .. } = array.role else { return None };
        let mut writes = flow.writes(store.array);
        writes.retain(|&(step, _)| !flow.excludes(at, step));
        let &[(declared, None), (written, _)] = &writes[..] else { return None };
        let Step::Declare(_, initial) = flow.steps[declared] else { return None };
        let axes = map.axes_along(&region.exprs, store)?;
        let initial = (first_reads != FirstReads::None).then_some(initial);
        (written == at).then(|| Self { store, axes, shape: array.shape.clone(), initial, may_test })
    }

    fn substitute(&self, exprs: &mut Exprs, consumer: &Map, bets: &mut Bets) -> Option<Map> {
        let (mut fused, mut possible, mut tested) = (consumer.clone(), true, Vec::new());
        fused.rewrite(exprs, |exprs, expr| match exprs[expr].clone() {
            Node::Load { array, subscripts, .. } if array == self.store.array => {
                let value = self.value_at(exprs, &subscripts, &consumer.axes, &mut tested, bets);
                possible &= value.is_some();
                value.unwrap_or(expr)
            }
            _ => expr,
        });
        // Tests on several axes would multiply the pieces, and one on an inner ordered axis could not be split off.
        tested.dedup();
        let divisible = |axis: usize| SelfDependences::new(exprs, consumer).divisible()[axis];
        (possible && tested.len() <= usize::from(self.may_test) && tested.into_iter().all(divisible)).then_some(fused)
    }

    /// Adds to `tested` the reader's axes along which it looks past the producer.
    fn value_at(
        &self,
        exprs: &mut Exprs,
        subscripts: &[Expr],
        reader: &[Axis],
        tested: &mut Vec<usize>,
        bets: &mut Bets,
    ) -> Option<Expr> {
        let (mut inside, mut indices) = (exprs.bool(true), Vec::new());
        for ((&subscript, (axis, offset)), extent) in subscripts.iter().zip(&self.axes).zip(&self.shape) {
            let index = &exprs.affine(subscript)? - offset;
            let [least, most] = range(&index, reader);
            // No load leaves the array, so a producer that reaches an end of it needs no test there.
            let low_covered = (&axis.lo + offset).at_most(&0.into()) || bets.at_most(exprs, &axis.lo, &least, axis);
            let high_covered =
                extent.at_most(&(&axis.hi + offset)) || bets.at_most(exprs, &(&most + 1), &axis.hi, axis);
            let tests = [
                (low_covered, &axis.lo + -1, index.clone(), &least, &axis.lo),
                (high_covered, index.clone(), axis.hi.clone(), &most, &axis.hi),
            ];
            for (_, below, above, extreme, end) in tests.into_iter().filter(|(covered, ..)| !covered) {
                (extreme - end).as_constant()?;
                tested.push(reader.iter().position(|axis| index.coefficient(axis.index).abs() == 1)?);
                let test = exprs.less(&below, &above);
                inside = exprs.and(inside, test);
            }
            indices.push((axis.index, index));
        }
        // Producer and reader may be parts of one loop, so all indices are replaced at once.
        let mut rebuilt = FxHashMap::default();
        for expr in exprs.reachable([self.store.value]) {
            let new = match indices.iter().find(|(own, _)| *own == expr) {
                Some((_, index)) => exprs.sum(index.clone(), exprs.ty(expr)),
                None => exprs.with_operands(expr, |operand| rebuilt[&operand]),
            };
            rebuilt.insert(expr, new);
        }
        let value = rebuilt[&self.store.value];
        if exprs.truth(inside) == Some(true) { Some(value) } else { Some(exprs.select(inside, value, self.initial?)) }
    }
}
