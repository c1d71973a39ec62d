//! Makes a time loop of one that uses its index only for values that all points share, such as a source's strength.
//!
//! ```text
//! for t in 0..n                    declare step = 0
//!   u[0] = sin(t as f64)     =>    repeat n
//!   for i: ..                        now = sin(step as f64); step = step + 1
//!                                    u[0] = now
//!                                    for i: ..
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{hoist, not_empty};
use super::points::value_at;
use crate::ir::{
    Array, ArrayId, Axis, Expr, Exprs, Kind, LoopKind, Map, MapId, Node, Op, Origin, Region, Role, Step, Store,
};

/// Beyond this many values in each step, the loop runs as written around its compiled body.
const MOST_VALUES: usize = 32;

/// Gives the position that each step of the region's body comes from.
pub fn count_steps(region: &mut Region) -> Vec<usize> {
    let mut positions = Vec::new();
    for (position, step) in std::mem::take(&mut region.body).into_iter().enumerate() {
        let clocked = match &step {
            Step::Loop(axis, body) if is_stepping(region, axis, body) => {
                let mut copy = region.clone();
                clock(&mut copy, axis, body).inspect(|_| *region = copy)
            }
            _ => None,
        };
        region.body.extend(clocked.map_or(vec![step], Vec::from));
        positions.resize(region.body.len(), position);
    }
    positions
}

/// Whether each trip writes the same elements. A loop around just one nest is better off as an axis of that.
fn is_stepping(region: &Region, axis: &Axis, body: &[Step]) -> bool {
    let steps = Step::all(body);
    let subscripts = |step: &Step| {
        Vec::from_iter(step.map().iter().flat_map(|&map| &region.maps[map].stores).flat_map(|own| &own.subscripts))
    };
    steps.iter().any(|step| matches!(step, Step::Loop(..)))
        && steps.iter().filter(|step| matches!(step, Step::Swap(..)) || !subscripts(step).is_empty()).count() > 1
        && !steps.iter().flat_map(|step| subscripts(step)).any(|&own| region.exprs.uses(own, axis.index))
}

fn clock(region: &mut Region, axis: &Axis, body: &[Step]) -> Option<[Step; 2]> {
    let changed = |step: &Step| match *step {
        Step::Map(map) => region.maps[map].stores.iter().map(|store| store.array).collect(),
        Step::Swap(a, b) => vec![a, b],
        Step::Declare(array, _) => vec![array],
        _ => Vec::new(),
    };
    let changed = Step::all(body).into_iter().flat_map(changed).collect();
    let Node::Index(id) = region.exprs[axis.index] else { unreachable!("an axis has an index") };
    let noted = region.trail.loops.iter_mut().find(|noted| noted.kind == LoopKind::Indexed(id))?;
    noted.kind = LoopKind::Time;
    let (origin, always) = (noted.origin, region.exprs.bool(true));
    let (map, cells, declarations) = Default::default();
    let mut clock = Clock { region, time: axis.index, changed, origin, map, cells, declarations };
    clock.steps(body, std::slice::from_ref(axis), always)?;

    let Clock { mut map, declarations, .. } = clock;
    let (first, by) = if axis.descending { (&axis.hi + -1, -1) } else { (axis.lo.clone(), 1) };
    let (first, by) = (region.exprs.isize(first), region.exprs.isize(by.into()));
    let (array, step) = cell(region, "step", first);
    map.roots_mut().into_iter().for_each(|root| *root = value_at(&mut region.exprs, *root, &[(axis.index, step)]));
    let value = region.exprs.apply(Op::Add, &[step, by], region.exprs.ty(step));
    map.stores.push(Store { array, subscripts: Vec::new(), value, origin });
    let body = [&declarations, &[Step::Map(region.maps.push(map))][..], body].concat();
    Some([Step::Declare(array, first), Step::Repeat(axis.extent(), body)])
}

/// A new cell for values like this one, and its load.
fn cell(region: &mut Region, name: &str, like: Expr) -> (ArrayId, Expr) {
    let ty = region.exprs.ty(like);
    let array = region.arrays.push(Array { name: name.into(), ty, shape: Vec::new(), role: Role::TEMPORARY });
    (array, region.exprs.load(array, &[], ty, 0))
}

struct Clock<'a> {
    region: &'a mut Region,
    time: Expr,
    /// The arrays that the loop writes.
    changed: FxHashSet<ArrayId>,
    origin: Origin,
    /// It begins each step.
    map: Map,
    /// The load that stands for each of its values.
    cells: FxHashMap<Expr, Expr>,
    declarations: Vec<Step>,
}

impl Clock<'_> {
    /// `when` says whether the steps run.
    fn steps(&mut self, steps: &[Step], axes: &[Axis], when: Expr) -> Option<()> {
        steps.iter().try_for_each(|step| match step {
            Step::Map(map) => self.free_of_time(*map, axes, when),
            Step::Loop(axis, body) => self.steps(body, &[axes, std::slice::from_ref(axis)].concat(), when),
            Step::Repeat(count, body) => {
                let runs = self.region.exprs.less(&0.into(), count);
                let when = self.region.exprs.and(when, runs);
                self.steps(body, axes, when)
            }
            _ => Some(()),
        })
    }

    /// What `roots` need that differs between points, or within a step.
    fn local(&self, roots: impl Iterator<Item = Expr>) -> FxHashSet<Expr> {
        let (exprs, mut local) = (&self.region.exprs, FxHashSet::default());
        for expr in exprs.down_to_invariants(roots) {
            let is_local = match &exprs[expr] {
                Node::Index(_) => expr != self.time,
                Node::Load { array, .. } if self.changed.contains(array) => true,
                Node::Carried { .. } => true,
                node => node.operands().iter().any(|operand| local.contains(operand)),
            };
            local.extend(is_local.then_some(expr));
        }
        local
    }

    fn free_of_time(&mut self, id: MapId, axes: &[Axis], when: Expr) -> Option<()> {
        let (mut map, time) = (self.region.maps[id].clone(), self.time);
        let local = self.local(map.roots());
        let is_timed = |exprs: &Exprs, expr: Expr| exprs.uses(expr, time);
        for mut check in std::mem::take(&mut map.checks) {
            if !check.operands.iter().any(|&operand| is_timed(&self.region.exprs, operand)) {
                map.checks.push(check);
            } else if !hoist(self.region, &check, axes, when) {
                check.operands.iter().chain([&check.guard]).all(|root| !local.contains(root)).then_some(())?;
                let (runs, exprs) = (not_empty(&mut self.region.exprs, axes), &mut self.region.exprs);
                check.guard = [when, runs].into_iter().fold(check.guard, |all, own| exprs.and(all, own));
                self.map.checks.push(check);
            }
        }
        let exprs = &self.region.exprs;
        let mut shared = exprs.reachable_through(map.roots(), |expr| local.contains(&expr));
        shared.retain(|&expr| !local.contains(&expr) && is_timed(exprs, expr));
        // As written, the loop gives its body constant subscripts, and skips the nests that a step leaves out.
        let is_better_as_written =
            |&value: &Expr| exprs.is(value, Kind::Integer) || axes.len() > 1 && exprs.is(value, Kind::Exactly("bool"));
        (!shared.iter().any(is_better_as_written)).then_some(())?;
        shared.into_iter().try_for_each(|value| self.keep(value))?;
        let mut rebuilt = FxHashMap::default();
        let exprs = &mut self.region.exprs;
        for expr in exprs.reachable_through(map.roots(), |expr| local.contains(&expr)) {
            let new = match self.cells.get(&expr) {
                _ if local.contains(&expr) => exprs.with_operands(expr, |operand| rebuilt[&operand]),
                cell => cell.copied().unwrap_or(expr),
            };
            rebuilt.insert(expr, new);
        }
        map.roots_mut().into_iter().for_each(|root| *root = rebuilt[root]);
        self.region.maps[id] = map;
        Some(())
    }

    fn keep(&mut self, value: Expr) -> Option<()> {
        if !self.cells.contains_key(&value) {
            let (array, load) = cell(self.region, &format!("now{}", self.cells.len()), value);
            let zero = self.region.exprs.zero(self.region.exprs.ty(value));
            self.declarations.push(Step::Declare(array, zero));
            self.map.stores.push(Store { array, subscripts: Vec::new(), value, origin: self.origin });
            self.cells.insert(value, load);
        }
        (self.cells.len() <= MOST_VALUES).then_some(())
    }
}
