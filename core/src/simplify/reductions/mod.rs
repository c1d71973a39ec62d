//! Takes the cells that a map updates out of it, so that its axes can be free.
//!
//! ```text
//! map i: m[] = max(m[], abs(a[i]))    =>    map i: term[i] = abs(a[i])
//!                                           reduce Greatest i: value[] = term[i]
//!                                           map: m[] = max(m[], value[])
//! ```
//!
//! The terms are a temporary like any other, so the planner keeps them in windows.

mod checks;
mod forms;
mod joins;

use forms::Form;
pub use forms::{adds_floats, commuting_op};

use super::checks::not_empty;
use super::points;
use crate::ir::{
    Affine, Array, ArrayId, Axis, Expr, FirstReads, Fold, Map, Node, Op, Origin, Region, Role, Step, Store, Ty,
};

/// `when` says whether the steps run. A map is left alone unless all that it does to cells is understood.
pub fn extract(region: &mut Region, steps: Vec<Step>, when: Expr) -> Vec<Step> {
    let of_step = |step| match step {
        Step::Repeat(count, body) => {
            let runs = region.exprs.less(&0.into(), &count);
            let when = region.exprs.and(when, runs);
            vec![Step::Repeat(count, extract(region, body, when))]
        }
        Step::Map(map) => Nest::take_apart(region, region.maps[map].clone(), when).unwrap_or(vec![step]),
        other => vec![other],
    };
    steps.into_iter().flat_map(of_step).collect()
}

/// Whether a store adds to a `Sum`, or to the result of `.sum()`.
pub fn accumulates(region: &Region, store: &Store) -> bool {
    let mut value = store.value;
    while let Some(&[_, then, _]) = region.exprs.operands_of(Op::Select, value) {
        value = then;
    }
    region.exprs.operands_of(Op::Accumulate, value).is_some()
}

/// A map that is being taken apart.
struct Nest<'a> {
    region: &'a mut Region,
    /// What is left of it, and the stores of the terms.
    map: Map,
    written: Vec<ArrayId>,
    /// The loads of the cells that it updates.
    running: Vec<Expr>,
    declarations: Vec<Step>,
    reductions: Vec<Step>,
    /// Combines the results with what the cells held before.
    join: Map,
    /// That of its first update.
    origin: Origin,
}

impl<'a> Nest<'a> {
    fn take_apart(region: &'a mut Region, mut map: Map, when: Expr) -> Option<Vec<Step>> {
        let written = Vec::from_iter(map.stores.iter().map(|store| store.array));
        let is_cell = |store: &Store| store.subscripts.is_empty() && !map.axes.is_empty();
        let updates: Vec<Store>;
        (updates, map.stores) =
            map.stores.iter().cloned().partition(|store| is_cell(store) || accumulates(region, store));
        if updates.is_empty() {
            return None;
        }
        let running = Vec::from_iter(updates.iter().map(|store| forms::old_value(&mut region.exprs, store)));
        let form = |store: &Store| Form::of(&mut region.exprs, store, &running);
        let forms: Vec<_> = updates.iter().map(form).collect::<Option<_>>()?;
        let is_unordered =
            |axis: &Axis| matches!(&region.exprs[axis.index], Node::Index(id) if region.unordered.contains(id));
        if map.axes.iter().any(is_unordered) && !forms.iter().all(|form| form.ignores_order(&region.exprs)) {
            return None;
        }
        let (declarations, reductions) = Default::default();
        let (join, origin) = (Map { sources: map.sources.clone(), ..Map::default() }, updates[0].origin);
        let mut nest = Self { region, map, written, running, declarations, reductions, join, origin };
        nest.reduce_all(&updates, &forms)?;
        nest.free_checks(when)?;
        if nest.map.roots().any(|root| nest.is_running(root)) {
            return None;
        }
        let runs = not_empty(&mut nest.region.exprs, &nest.map.axes);
        let Self { region, map, declarations, reductions, join, .. } = nest;
        let [map, join] =
            [map, join].map(|map| Vec::from_iter((!map.is_empty()).then(|| Step::Map(region.maps.push(map)))));
        // An empty nest has no last point.
        let results = Step::only_if(&mut region.exprs, runs, [reductions, join].concat());
        Some([declarations, map, vec![results]].concat())
    }

    fn is_running(&self, expr: Expr) -> bool {
        forms::uses_any(&self.region.exprs, expr, &self.running)
    }

    fn temporary(&mut self, name: &str, ty: Ty, shape: Vec<Affine>) -> ArrayId {
        let role = Role::Temporary { added: shape.len(), first_reads: FirstReads::None };
        let array =
            self.region.arrays.push(Array { name: format!("{name}{}", self.region.arrays.len()), ty, shape, role });
        self.declarations.push(Step::Declare(array, self.region.exprs.zero(ty)));
        array
    }

    /// A load that has the value of `term` at each point, once the map has run.
    fn stored(&mut self, term: Expr) -> Expr {
        let exprs = &self.region.exprs;

        if let Node::Load { array, subscripts, .. } = &exprs[term]
            && !self.written.contains(array)
            && subscripts.iter().all(|&subscript| exprs.follows_one_index(subscript))
        {
            return term;
        }
        let ty = exprs.ty(term);
        let array = self.temporary("term", ty, self.map.axes.iter().map(Axis::extent).collect());
        let position = |axis: &Axis| self.region.exprs.usize(&Affine::of(axis.index) - &axis.lo);
        let subscripts = Vec::from_iter(self.map.axes.iter().map(position));
        let load = self.region.exprs.load(array, &subscripts, ty, 0);
        self.map.stores.push(Store { array, subscripts, value: term, origin: self.origin });
        load
    }

    /// Gives the fold's two results.
    fn reduce(&mut self, fold: Fold, term: Expr, axes: Vec<Axis>) -> [Expr; 2] {
        let ty = self.region.exprs.ty(term);
        let value = self.temporary("value", ty, Vec::new());
        let detail = self.reduce_into(
            fold,
            Store { array: value, subscripts: Vec::new(), value: term, origin: self.origin },
            axes,
        );
        [self.region.exprs.load(value, &[], ty, 0), detail]
    }

    /// Gives the fold's second result.
    fn reduce_into(&mut self, fold: Fold, mut store: Store, axes: Vec<Axis>) -> Expr {
        store.value = self.stored(store.value);
        let ty = self.region.exprs.types.exactly("isize");
        let (array, value) = (self.temporary("detail", ty, Vec::new()), self.region.exprs.zero(ty));
        let stores = vec![store, Store { array, subscripts: Vec::new(), value, origin: self.origin }];
        self.reductions.push(Step::Reduce(
            fold,
            self.region.maps.push(Map { axes, stores, sources: self.map.sources.clone(), ..Map::default() }),
        ));
        self.region.exprs.load(array, &[], ty, 0)
    }
}
