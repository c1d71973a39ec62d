//! Goes back through a round along the tables, to find which of other ranks' elements each stage must compute here, and
//! which must be fetched. Every stage computes all the elements that the rank owns.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{Along, Loops};
use super::tables::Table;
use crate::bounds::{Bounds, Points};
use crate::link::{IndexSource, Mode};
use crate::mpi::engine::spread::refuse;
use crate::mpi::layout::Owners;
use crate::mpi::post::Post;
use crate::plan::chain::Stage;

/// What is wanted of a store: some points of a column, for each of some elements.
type Wanted = Vec<(Points, BTreeSet<u32>)>;

pub struct Trace {
    pub stages: Vec<Traced>,
    /// For each store, a box of a column, and the elements to fetch it for.
    pub fetched: Vec<Option<(Bounds, BTreeSet<u32>)>>,
}

pub struct Traced {
    pub along: Option<Along>,
    pub halo: Vec<u32>,
    /// The stores that it reads as tables.
    pub tables: Vec<usize>,
}

pub struct Tracer<'a> {
    pub loops: Loops<'a>,
    pub owners: &'a [Arc<Owners>],
    pub tables: &'a mut [Table],
    /// For each kind, the halo so far, with the stages that compute each element.
    pub halos: Vec<FxHashMap<u32, Vec<u32>>>,
    pub stages_seen: u32,
    pub post: &'a mut Post,
}

/// The elements that a stage computes, and that each of its arguments touches.
struct Reach<'a> {
    stage: &'a Stage,
    computed: Vec<u32>,
    /// `None` while they are being found.
    gathered: FxHashMap<usize, Option<Vec<u32>>>,
    /// The tables that have the rows of all that is computed.
    fetched: FxHashSet<usize>,
}

impl Tracer<'_> {
    pub fn round(&mut self, stages: &[Stage], mut traced: Vec<Traced>) -> Trace {
        let mut wanted = vec![Wanted::new(); self.loops.kinds.len()];
        for (stage, traced) in stages.iter().zip(&mut traced).rev() {
            let Some(along) = traced.along else { continue };
            traced.halo = self.computed(stage, along, &mut wanted).into_iter().collect();
            self.stages_seen += 1;
            traced.halo.iter().for_each(|&own| self.halos[along.kind].entry(own).or_default().push(self.stages_seen));
            self.read(stage, along, traced, &mut wanted);
        }
        let fetched = wanted.into_iter().zip(&self.loops.problem.keepings).map(|(wanted, keeping)| {
            let hull =
                Bounds::hull(wanted.iter().flat_map(|(points, _)| points.boxes())).filter(|_| keeping.is_some())?;
            Some((hull, wanted.into_iter().flat_map(|(_, elements)| elements).collect()))
        });
        Trace { stages: traced, fetched: fetched.collect() }
    }

    /// The wanted elements that the stage writes. What it writes of them is then no longer wanted.
    fn computed(&self, stage: &Stage, along: Along, wanted: &mut [Wanted]) -> BTreeSet<u32> {
        let (range, mut computed) = (along.range(stage), BTreeSet::new());
        for access in stage.accesses.iter().filter(|access| access.mode == Mode::Write) {
            let Some((_, dim)) = self.loops.kinds[access.store] else { continue };
            let column = access.footprint(&stage.bounds).with(dim, 0, 1);
            for (points, elements) in std::mem::take(&mut wanted[access.store]) {
                let mut rest = points.clone();
                let is_touched = !rest.take(&column).is_empty();
                let (inside, outside): (BTreeSet<_>, _) =
                    elements.into_iter().partition(|&own| is_touched && range.contains(&(own as isize)));
                computed.extend(&inside);
                let rest = if access.is_dense() { rest } else { points.clone() };
                [(rest, inside), (points, outside)].into_iter().for_each(|own| want(&mut wanted[access.store], own));
            }
        }
        computed
    }

    fn read(&mut self, stage: &Stage, along: Along, traced: &Traced, wanted: &mut [Wanted]) {
        let owners = &self.owners[along.kind];
        let computed = [&owners.own[owners.own_among(along.range(stage))], &traced.halo].concat();
        let mut reach = Reach { stage, computed, gathered: FxHashMap::default(), fetched: FxHashSet::default() };
        let first = stage.bounds.with(along.dim, stage.bounds.lo[along.dim], stage.bounds.lo[along.dim] + 1);
        let args = (0..stage.accesses.len())
            .filter(|&arg| stage.accesses[arg].mode != Mode::Write || !stage.accesses[arg].is_dense());
        for (arg, (store, points)) in args.zip(stage.inputs(first)) {
            let Some((kind, dim)) = self.loops.kinds[store] else { continue };
            let elements = match self.loops.gather(stage, arg) {
                Some(_) => self
                    .touched(&mut reach, arg)
                    .into_iter()
                    .filter(|&own| self.owners[kind].local(own).is_none())
                    .collect(),
                None => BTreeSet::from_iter(traced.halo.iter().copied()),
            };
            elements.iter().for_each(|&element| _ = self.halos[kind].entry(element).or_default());
            if traced.tables.contains(&store) {
                self.fetch_rows(&mut reach, arg);
            } else {
                let mut column = Points::default();
                points.boxes().for_each(|bounds| column.insert(bounds.with(dim, 0, 1)));
                want(&mut wanted[store], (column, elements));
            }
        }
    }

    /// Gives the table's number, and the rows that the argument reads.
    fn fetch_rows(&mut self, reach: &mut Reach, arg: usize) -> (usize, Vec<u32>) {
        let (store, rows) = (reach.stage.accesses[arg].store, self.touched(reach, arg));
        let table = self.tables.iter().position(|table| table.store == store).expect("the stage follows it");
        let (kind, _) = self.loops.kinds[store].expect("it is divided");
        if self.loops.gather(reach.stage, arg).is_some() || reach.fetched.insert(table) {
            self.tables[table].fetch(&rows, &self.owners[kind], self.post);
        }
        (table, rows)
    }

    fn touched(&mut self, reach: &mut Reach, arg: usize) -> Vec<u32> {
        let stage = reach.stage;
        let Some(gather) = self.loops.gather(stage, arg) else { return reach.computed.clone() };
        if let Some(known) = reach.gathered.get(&arg) {
            let (what, way_out) =
                ("it follows a chain of tables that comes back to one of them", "Make a table for several hops");
            return known.clone().unwrap_or_else(|| refuse(stage, what, way_out));
        }
        reach.gathered.insert(arg, None);
        let mut found = Vec::new();
        for &source in gather.sources {
            let IndexSource::Entry { table: arg, .. } = source else {
                found.extend(&reach.computed);
                continue;
            };
            let (table, rows) = self.fetch_rows(reach, arg);
            let (table, slots) = (&self.tables[table], stage.accesses[arg].footprint(&stage.bounds));
            let (kind, _) = self.loops.kinds[table.store].expect("it is divided");
            table.follow(&rows, &self.owners[kind], &slots, self.owners[table.target.kind].count(), &mut found);
        }
        found.sort_unstable();
        found.dedup();
        reach.gathered.insert(arg, Some(found.clone()));
        found
    }
}

fn want(wanted: &mut Wanted, (points, mut elements): (Points, BTreeSet<u32>)) {
    let is_same = |own: &Points| own.clone().without(&points).is_empty() && points.clone().without(own).is_empty();
    match wanted.iter_mut().find(|(own, _)| is_same(own)) {
        _ if points.is_empty() || elements.is_empty() => {}
        Some((_, known)) => known.append(&mut elements),
        None => wanted.push((points, elements)),
    }
}
