//! The facts about one region.

use jzon::{JsonValue, array, object};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Facts;
use crate::frontend::Links;
use crate::ir::{ArrayId, Call, DIMS, Id, Kind, LoopKind, MapId, Names, Node, Op, Origin, Pass, Region, Step};
use crate::lower::Lowered;

pub struct Description<'a> {
    /// As the front end left it.
    pub draft: &'a Region,
    pub compiled: Compiled,
    pub for_gpu: Option<Compiled>,
    pub links: &'a Links,
    pub fingerprint: u64,
    /// That of its first loop.
    pub line: usize,
}

pub struct Compiled {
    pub region: Region,
    pub lowered: Lowered,
    pub contents: Contents,
}

/// What has been printed for a region.
pub struct Contents {
    /// In the order of the runtime's table.
    pub arrays: Vec<ArrayId>,
    /// The text of each distinct kernel, and the one that each map runs.
    pub kernels: Vec<String>,
    pub kernel_of: FxHashMap<MapId, usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Describer<'a> {
    pub draft: &'a Region,
    pub of: &'a Compiled,
    pub names: &'a Names,
    /// For each inlined call.
    listings: &'a [usize],
}

impl Facts {
    pub fn add_region(&mut self, Description { draft, compiled, for_gpu, links, fingerprint, line }: Description) {
        let trail = &compiled.region.trail;
        let inputs = links.inputs.iter().map(|(id, (place, _))| (Node::Input(id), place.name.clone()));
        let indices = trail.loops.iter().filter_map(|own| match own.kind {
            LoopKind::Indexed(id) => Some((Node::Index(id), own.name.clone()?)),
            _ => None,
        });
        let names = &inputs.chain(indices).collect();
        let listings = &Vec::from_iter(trail.calls.iter().map(|call| self.listing_of(call.program)));
        let describer = Describer { draft, of: &compiled, names, listings };

        let call =
            |call: &Call| object! { name: &call.name[..], at: describer.at(call.origin), parent: call.origin.call };
        let temporaries = describer.temporaries();
        self.temporaries.extend(temporaries.iter().map(|temporary| temporary["name"].to_string()));
        let region = object! {
            line: line,
            fingerprint: format!("{fingerprint:016x}"),
            fast_math: draft.fast_math,
            calls: Vec::from_iter(trail.calls.iter().map(call)),
            verdicts: describer.verdicts(),
            before: describer.graph(draft),
            after: describer.graph(&compiled.region),
            passes: Vec::from_iter(trail.passes.iter().map(|pass| describer.pass(pass))),
            temporaries: temporaries,
        };
        let mut region = describer.with_table(region, &mut self.kernels);
        region["gpu"] =
            for_gpu.map(|of| Describer { of: &of, ..describer }.with_table(object! {}, &mut self.kernels)).into();
        self.regions.push(region);
    }
}

/// The variable for a function's result is not the user's.
pub(super) fn array_name(region: &Region, array: ArrayId) -> &str {
    region.arrays[array].name.trim_start_matches("__foehn_")
}

impl Describer<'_> {
    fn place(&self, origin: Origin) -> [usize; 2] {
        [origin.call.map_or(0, |call| self.listings[call]), origin.line]
    }

    /// A listing, and a line of it.
    pub fn at(&self, origin: Origin) -> JsonValue {
        let [listing, line] = self.place(origin);
        array![listing, line]
    }

    /// Each line once.
    pub fn lines(&self, origins: impl IntoIterator<Item = Origin>) -> Vec<JsonValue> {
        let mut seen = FxHashSet::default();
        origins.into_iter().filter(|&origin| seen.insert(self.place(origin))).map(|origin| self.at(origin)).collect()
    }

    fn pass(&self, Pass { name, purpose, counts, changed }: &Pass) -> JsonValue {
        let counts = counts.iter().filter(|(_, old, new)| old != new);
        let counts = Vec::from_iter(counts.map(|(what, old, new)| format!("{what} {old} → {new}")));
        object! { name: *name, purpose: *purpose, counts: counts, lines: self.lines(changed.iter().copied()) }
    }

    /// Adds what goes by the numbers of the runtime's table, and appends the kernels' texts to `kernels`.
    fn with_table(&self, mut facts: JsonValue, kernels: &mut Vec<String>) -> JsonValue {
        let Compiled { region, contents, .. } = self.of;
        let array =
            |&id: &ArrayId| object! { name: array_name(region, id), added: region.arrays[id].role.added_axes() };
        facts["arrays"] = Vec::from_iter(contents.arrays.iter().map(array)).into();
        facts["steps"] =
            Vec::from_iter(Step::all(&region.body).into_iter().map(|step| self.kernel(step, kernels.len()))).into();
        facts["requirements"] = region.requirement_texts(self.names).into();
        kernels.extend_from_slice(&contents.kernels);
        facts
    }

    /// Null unless the step is a kernel or a reduction.
    fn kernel(&self, step: &Step, first_kernel: usize) -> JsonValue {
        let Some(id) = step.map() else { return JsonValue::Null };
        let (region, map) = (&self.of.region, &self.of.region.maps[id]);
        let exprs = &region.exprs;
        let is_arithmetic = |&expr: &_| match &exprs[expr] {
            Node::Apply(Op::Select | Op::Cast, _) => false,
            Node::Apply(..) => !exprs.is_invariant(expr) && !exprs.is(expr, Kind::Exactly("bool")),
            _ => false,
        };
        let values = exprs.down_to_invariants(map.stores.iter().map(|store| store.value));
        let named = |array: ArrayId, origin| object! { name: &region.arrays[array].name[..], at: self.at(origin) };
        let mut loops = vec![JsonValue::Null; DIMS];
        for (axis, &dim) in map.axes.iter().zip(&self.of.lowered.kernels[&id].dims) {
            loops[dim] = self.names.get(&exprs[axis.index]).map(String::as_str).into();
        }
        object! {
            stores: Vec::from_iter(map.stores.iter().map(|store| named(store.array, store.origin))),
            fused: Vec::from_iter(map.sources.fused.iter().map(|&(array, origin)| named(array, origin))),
            loops: loops,
            operations: values.into_iter().filter(is_arithmetic).count() + usize::from(matches!(step, Step::Reduce(..))),
            code: self.of.contents.kernel_of.get(&id).map(|number| first_kernel + number),
        }
    }

    /// Those that the source has, other than the scalars that loops carry.
    fn temporaries(&self) -> Vec<JsonValue> {
        let (draft, region, arrays) = (self.draft, &self.of.region, &self.of.contents.arrays);
        let slots = FxHashMap::from_iter(arrays.iter().copied().zip(0_usize..));
        let mut readers = FxHashMap::<ArrayId, Vec<Origin>>::default();
        for map in Step::maps(&region.body).into_iter().map(|map| &region.maps[map]) {
            for (array, _) in &map.sources.fused {
                readers.entry(*array).or_default().extend(map.stores.first().map(|store| store.origin));
            }
        }
        let mut seen = FxHashSet::default();
        // Scratch that each iteration has been given a copy of is a new array, which only the later region has.
        let stores = [region, draft].into_iter().flat_map(|own| {
            Step::maps(&own.body).into_iter().flat_map(move |map| &own.maps[map].stores).map(move |store| (own, store))
        });
        let mut named = FxHashSet::default();
        let mut found = Vec::new();
        for (own, store) in stores {
            let (id, array) = (store.array, &own.arrays[store.array]);
            let is_array = array.role.is_temporary() && array.shape.len() > array.role.added_axes();
            if is_array && seen.insert(id) && named.insert((&array.name, store.origin)) {
                let temporary = object! {
                    name: &array.name[..],
                    at: self.at(store.origin),
                    call: store.origin.call,
                    slot: slots.get(&id).copied(),
                    kept: region.trail.kept.get(&id).copied(),
                    fused: self.lines(readers.remove(&id).unwrap_or_default()),
                };
                found.push((id.number(), temporary));
            }
        }
        found.sort_by_key(|&(number, _)| number);
        found.into_iter().map(|(_, temporary)| temporary).collect()
    }
}
