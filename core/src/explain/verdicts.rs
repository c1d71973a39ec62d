//! What became of each loop and call of a region, in a few words.

use std::collections::BTreeMap;

use jzon::{JsonValue, object};
use rustc_hash::FxHashMap;

use super::region::Describer;
use crate::ir::{Axis, DIMS, LoopKind, MapId, Node, Origin, Region, Step};
use crate::lower::{self, Code};

pub(super) fn kind_of(region: &Region, axis: &Axis) -> LoopKind {
    let Node::Index(id) = region.exprs[axis.index] else { unreachable!("an axis has an index") };
    LoopKind::Indexed(id)
}

/// How a kernel runs a loop. Of several, the greatest speaks for the loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Parallel,
    Vector,
    Reduction,
    Scan,
}

impl Describer<'_> {
    pub fn verdicts(&self) -> Vec<JsonValue> {
        let (draft, region) = (self.draft, &self.of.region);
        // For each loop: the kernels that run it, and the temporaries that it wrote at first.
        let mut kernels = FxHashMap::<LoopKind, Vec<(MapId, usize, bool)>>::default();
        let mut readers = FxHashMap::<Origin, Vec<Origin>>::default();
        for step in Step::all(&region.body) {
            let Some(id) = step.map() else { continue };
            let map = &region.maps[id];
            for (axis, &dim) in map.axes.iter().zip(&self.of.lowered.kernels[&id].dims) {
                kernels.entry(kind_of(region, axis)).or_default().push((id, dim, matches!(step, Step::Reduce(..))));
            }
            for &(_, origin) in &map.sources.fused {
                readers.entry(origin).or_default().extend(map.stores.first().map(|store| store.origin));
            }
        }
        let mut stores = FxHashMap::<LoopKind, Vec<Origin>>::default();
        for step in Step::all(&draft.body) {
            let Step::Loop(axis, body) = step else { continue };
            let own = Step::maps(body).into_iter().flat_map(|map| &draft.maps[map].stores);
            stores.insert(kind_of(draft, axis), own.map(|store| store.origin).collect());
        }

        // Array notation has several loops on one line.
        let mut statements = BTreeMap::<Origin, Vec<LoopKind>>::new();
        region.trail.loops.iter().for_each(|own| statements.entry(own.origin).or_default().push(own.kind));
        let loops = statements.into_iter().map(|(origin, kinds)| {
            let kernels = Vec::from_iter(kinds.iter().filter_map(|kind| kernels.get(kind)).flatten().copied());
            let written = kinds.iter().filter_map(|kind| stores.get(kind)).flatten();
            let into = self.lines(written.filter_map(|store| readers.get(store)).flatten().copied());
            let only = |kind: &str, text: &str| object! { at: self.at(origin), kind: kind, texts: [text] };
            match kinds[kinds.len() - 1] {
                _ if !kernels.is_empty() => self.of_kernels(origin, &kernels, kinds.len() > 1),
                LoopKind::Time => only("time", "time loop: its steps can go through the cache together"),
                LoopKind::Unrolled => only("inlined", "unrolled"),
                LoopKind::While => only("inlined", "runs for each point, until all lanes of a vector are done"),
                LoopKind::Indexed(_) if into.is_empty() => only("fused", "removed: it leaves nothing that is used"),
                LoopKind::Indexed(_) => {
                    object! { at: self.at(origin), kind: "fused", texts: ["fused into"], into: into }
                }
            }
        });
        let calls = region.trail.calls.iter().map(|call| {
            object! { at: self.at(call.origin), kind: "inlined", texts: ["inlines"], callee: &call.name[..] }
        });
        loops.chain(calls).collect()
    }

    /// There is a text for each layout, since the arrays decide which axis is the vector's.
    fn of_kernels(&self, origin: Origin, kernels: &[(MapId, usize, bool)], is_nest: bool) -> JsonValue {
        let lowered = &self.of.lowered;
        // Edges have fewer axes, and run them in other ways.
        let most_axes = kernels.iter().map(|(id, ..)| lowered.kernels[id].dims.len()).max();
        let main = || kernels.iter().filter(|(id, ..)| Some(lowered.kernels[id].dims.len()) == most_axes);
        let way = |layout: usize| {
            let of_kernel = |&(id, dim, reduces): &(MapId, usize, bool)| {
                let kernel = &lowered.kernels[&id];
                let variant = kernel.variants[layout];
                match kernel.axes[dim] {
                    _ if reduces => Way::Reduction,
                    lower::Axis::Free if variant.code != Code::Scalar && variant.order[DIMS - 1] == dim => Way::Vector,
                    lower::Axis::Free => Way::Parallel,
                    _ => Way::Scan,
                }
            };
            main().map(of_kernel).max().unwrap_or(Way::Parallel)
        };
        let texts = (0..lowered.layouts).map(|layout| match way(layout) {
            Way::Parallel => "parallel",
            Way::Vector if is_nest => "parallel, vectorised",
            Way::Vector => "parallel, vector axis",
            Way::Reduction => "parallel reduction",
            Way::Scan => "scan: in order, while the other axes run in parallel",
        });
        let kind = if way(0) == Way::Scan { "scan" } else { "parallel" };
        object! { at: self.at(origin), kind: kind, texts: Vec::from_iter(texts) }
    }
}
