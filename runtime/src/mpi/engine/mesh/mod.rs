//! Rounds on a mesh.
//!
//! A rank numbers the elements of each kind in its own way, and its fields have room for a halo after its own. Kernels
//! run unchanged, on translated copies of the tables, so they must do nothing with an element's number but follow it.

mod loops;
mod numbering;
mod tables;
mod trace;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::loops::Limit;
use self::loops::{Along, Loops};
use self::numbering::Numbering;
pub use self::numbering::Renumbering;
pub use self::tables::LocalTable;
use self::tables::Table;
use self::trace::{Trace, Traced, Tracer};
use super::problem::Problem;
use super::rounds::Step;
use super::schedule::{Fetch, Requests, Round, Route, ask};
use super::selection::Selection;
use super::spread::refuse;
use super::task::{Draft, Slot};
use crate::bounds::{Bounds, DIMS};
use crate::mpi::layout::Owners;
use crate::mpi::post::Post;
use crate::plan::Tree;
use crate::plan::chain::{Code, Stage};

pub struct Mesh {
    /// For each store that is divided, its kind and the dimension of its elements.
    kinds: Vec<Option<(usize, usize)>>,
    numberings: Vec<Numbering>,
    tables: Vec<Table>,
    limits: Vec<Limit>,
    /// For the rounds that are yet to be made, the last first.
    traces: Vec<Trace>,
}

impl Mesh {
    /// Also gives the stores room for their halos.
    pub fn new(problem: &mut Problem, post: &mut Post) -> Self {
        let mut owners = Vec::<Arc<Owners>>::new();
        let kinds = Vec::from_iter(problem.spreads.iter().map(|spread| {
            let (dim, own) = spread.elements()?;
            owners.extend((!owners.contains(own)).then(|| own.clone()));
            Some((owners.iter().position(|known| known == own)?, dim))
        }));
        let loops = Loops { problem, kinds: &kinds };
        let steps = Tree::leaves(&problem.steps).map(|(step, _)| step);
        let rounds = Vec::from_iter(steps.filter(|step| matches!(step, Step::Round(_))).map(Step::stages));
        let is_written = |store| rounds.iter().copied().flatten().any(|stage| stage.writes(store));
        let (written, mut tables, mut limits) =
            (Vec::from_iter((0..kinds.len()).map(is_written)), Vec::new(), Vec::new());
        let mut examine = |stage| examine(&loops, stage, &written, &owners, &mut tables, &mut limits);
        let traced = Vec::from_iter(rounds.iter().map(|stages| Vec::from_iter(stages.iter().map(&mut examine))));

        let halos = vec![Default::default(); owners.len()];
        let mut tracer = Tracer { loops, owners: &owners, tables: &mut tables, halos, stages_seen: 0, post };
        let traces =
            rounds.into_iter().zip(traced).rev().map(|(stages, traced)| tracer.round(stages, traced)).collect();
        let numberings =
            Vec::from_iter(owners.iter().zip(tracer.halos).map(|(own, halo)| Numbering::new(own.clone(), halo)));
        for (store, kind) in kinds.iter().enumerate() {
            let first = first_index(problem, problem.spreads[store].shift);
            if let (Some(keeping), &Some((kind, dim))) = (&mut problem.keepings[store], kind) {
                (keeping.origin[dim], keeping.room[dim]) = (first, numberings[kind].count());
            }
        }
        Self { kinds, numberings, tables, limits, traces }
    }

    pub fn into_tables(self) -> (Vec<LocalTable>, Vec<Limit>) {
        let translate =
            |table: &Table| table.translate(self.numbering(table.store).0, &self.numberings[table.target.kind]);
        (self.tables.iter().map(translate).collect(), self.limits)
    }

    /// With the dimension of the elements.
    fn numbering(&self, store: usize) -> (&Numbering, usize) {
        self.kinds[store].map(|(kind, dim)| (&self.numberings[kind], dim)).expect("the store is divided")
    }

    /// The rounds must come in their order.
    pub fn round(&mut self, problem: &Problem, stages: &[Stage], post: &mut Post) -> Round {
        let trace = self.traces.pop().expect("each round has been traced");
        let (mut round, mut draft) =
            (Round { fetches: self.fetches(problem, &trace, post), ..Round::default() }, Draft::default());
        let mut numbers = BTreeMap::new();
        for (stage, Traced { along, halo, tables }) in stages.iter().zip(trace.stages) {
            let mut local = self.localised(problem, stage);
            for access in &mut local.accesses {
                let (store, is_table) = (access.store, tables.contains(&access.store));
                access.store = *numbers
                    .entry((store, is_table))
                    .or_insert_with(|| self.store(problem, store, is_table, &mut draft));
            }
            let renumbering = along.and_then(|along| self.renumber(problem, &mut local, along));
            let parts = match along {
                Some(along) => {
                    let runs = self.numberings[along.kind].runs(along.range(stage), &halo).into_iter();
                    let first = first_index(problem, along.shift);
                    runs.map(|run| stage.bounds.with(along.dim, first + run.start, first + run.end)).collect()
                }
                None if matches!(stage.code, Code::Accumulate { .. }) && problem.rank > 0 => Vec::new(),
                None => vec![stage.bounds],
            };
            round.reductions.extend(super::schedule::reduction(stage).map(|own| (own, renumbering)));
            draft.stages.extend(parts.into_iter().map(|bounds| Stage { bounds, starts_step: false, ..local.clone() }));
        }
        round.late.extend(draft.finish(problem));
        round
    }

    fn store(&self, problem: &Problem, store: usize, is_table: bool, draft: &mut Draft) -> usize {
        if let Some(table) = self.tables.iter().position(|table| is_table && table.store == store) {
            return draft.add(self.tables[table].local_store(self.numbering(store).0), Some(Slot::Table(table)));
        }
        let (whole, first) = (problem.stores[store].bounds(), first_index(problem, problem.spreads[store].shift));
        let local =
            |(kind, dim): (usize, usize)| whole.with(dim, first, first + self.numberings[kind].count() as isize);
        let bounds = self.kinds[store].map_or(whole, local);
        if problem.keepings[store].is_some() {
            return draft.kept(problem, store, &bounds);
        }
        // A gather's footprint is the whole axis, including elements that nothing here computes or reads.
        let temporary = draft.passing(problem, store, &bounds);
        draft.back_by_zeros(temporary);
        temporary
    }

    /// With subscripts for the local numbers.
    fn localised(&self, problem: &Problem, stage: &Stage) -> Stage {
        let (loops, mut local) = (Loops { problem, kinds: &self.kinds }, stage.clone());
        for (arg, access) in local.accesses.iter_mut().enumerate() {
            let Some((kind, dim)) = self.kinds[access.store] else { continue };
            let own = &mut access.subscripts[dim];
            match loops.gather(stage, arg) {
                Some(_) => own.reach = [0, self.numberings[kind].count() as isize - 1],
                None if problem.views.region.is_for_gpu => {}
                None => own.offset = -own.reach[0],
            }
        }
        local
    }

    /// Has a reduction rank the rank's first element as the loop's first.
    fn renumber(&self, problem: &Problem, stage: &mut Stage, along: Along) -> Option<Renumbering> {
        let (owners, range) = (self.numberings[along.kind].owners.clone(), along.range(stage));
        let Code::Accumulate { ranking, .. } = &mut stage.code else { return None };
        let first = first_index(problem, along.shift) + owners.own_among(range.clone()).start as isize;
        ranking.offset += (stage.bounds.lo[along.dim] - first) * ranking.strides[along.dim];
        Some(Renumbering { owners, ranking: *ranking, dim: along.dim, range })
    }

    /// A request is the ends of a box, and then the elements.
    fn fetches(&self, problem: &Problem, trace: &Trace, post: &mut Post) -> Vec<Fetch> {
        let requests = |(store, fetched): (usize, &Option<(Bounds, _)>)| {
            let mut requests = BTreeMap::<usize, Vec<isize>>::new();
            if let Some((Bounds { lo, hi }, elements)) = fetched {
                for &element in elements {
                    let owner = self.numbering(store).0.owners.owner(element as usize);
                    requests.entry(owner).or_insert_with(|| [*lo, *hi].concat()).push(element as isize);
                }
            }
            Requests::from_iter(requests)
        };
        let asked = Vec::from_iter(trace.fetched.iter().enumerate().map(requests));
        let fetch = |(store, request, theirs): (usize, u64, Requests)| {
            let (numbering, dim) = self.numbering(store);
            let select = |(rank, request): &(usize, Vec<isize>)| {
                let (ends, elements) = request.split_at(2 * DIMS);
                let &[lo, hi] = ends.as_chunks().0 else { unreachable!("a box has two ends") };
                let first = first_index(problem, problem.spreads[store].shift);
                let locals =
                    elements.iter().map(|&own| first + numbering.local(own as u32).expect("it is numbered") as isize);
                let selection = Selection::of_box(&Bounds { lo, hi }).with(dim, locals);
                ((*rank, selection.count() * problem.stores[store].element), selection)
            };
            let ((sends, from), (receives, to)) =
                (theirs.iter().map(select).unzip(), asked[store].iter().map(select).unzip());
            Fetch { store, request, sends, receives, route: Route::Elements { from, to } }
        };
        ask(problem, &asked, post).into_iter().map(fetch).collect()
    }
}

/// The index of local element 0, in a loop or a store whose index 0 was element `shift`. The CPU's planner counts from
/// zero. The GPU's kernels add their subscripts' offsets themselves, so there the shift has to stay.
fn first_index(problem: &Problem, shift: isize) -> isize {
    if problem.views.region.is_for_gpu { -shift } else { 0 }
}

/// Adds the stage's tables and limits to the others.
fn examine(
    loops: &Loops,
    stage: &Stage,
    written: &[bool],
    owners: &[Arc<Owners>],
    tables: &mut Vec<Table>,
    limits: &mut Vec<Limit>,
) -> Traced {
    let along = loops.along(stage);
    let followed = loops.tables(stage, along, written);
    for &(store, target) in &followed {
        match tables.iter().find(|table| table.store == store) {
            Some(table) if table.target == target => {}
            Some(_) => refuse(stage, "one table leads to elements of two decompositions", "Use one, or two tables"),
            None => tables.push(Table::new(loops.problem, store, target)),
        }
    }
    limits.extend(loops.limits(stage, along, &followed, owners));
    Traced { along, halo: Vec::new(), tables: followed.iter().map(|&(store, _)| store).collect() }
}
