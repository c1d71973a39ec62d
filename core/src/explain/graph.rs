//! A region's dataflow as it is drawn. An array gets a new node each time that it is overwritten, so there are no cycles.

use jzon::{JsonValue, array, object};
use rustc_hash::{FxHashMap, FxHashSet};

use super::region::{Describer, array_name};
use crate::ir::{ArrayId, Axis, Map, Origin, Region, Step};

/// The pieces that one statement has been split into are drawn as one.
struct Group<'a> {
    kind: &'static str,
    /// With their positions among the steps.
    maps: Vec<(usize, &'a Map)>,
    /// The loops around it that have not become axes yet.
    loops: Vec<&'a Axis>,
    repeats: bool,
    swapped: Vec<ArrayId>,
}

#[derive(Default)]
struct Drawing {
    nodes: Vec<JsonValue>,
    edges: Vec<JsonValue>,
    /// The node for an array's present values, and whether they have been read.
    current: FxHashMap<ArrayId, (usize, bool)>,
}

impl Describer<'_> {
    pub fn graph(&self, region: &Region) -> JsonValue {
        let mut groups = Vec::new();
        collect(region, &region.body, (&[], false), &mut 0, &mut groups);
        let loops = FxHashMap::from_iter(region.trail.loops.iter().map(|own| (own.kind, own.origin)));
        let mut drawing = Drawing::default();
        for group in groups {
            let accesses = Vec::from_iter(group.maps.iter().flat_map(|(_, map)| map.accesses(&region.exprs)));
            let arrays = |writes: bool| {
                let mut seen = FxHashSet::default();
                let own = accesses.iter().filter(|access| access.writes == writes).map(|access| access.array);
                Vec::from_iter(own.chain(group.swapped.iter().copied()).filter(|&array| seen.insert(array)))
            };
            let (read, written) = (arrays(false), arrays(true));
            let maps = || group.maps.iter().map(|&(_, map)| map);
            let stores = || maps().flat_map(|map| &map.stores).map(|store| store.origin);
            let axes = group.loops.iter().copied().chain(maps().flat_map(|map| &map.axes));
            let headers = axes.filter_map(|axis| loops.get(&super::verdicts::kind_of(region, axis)).copied());
            let statements = maps().flat_map(|map| map.sources.statements.iter().copied());
            let origin = stores().next();
            let node = object! {
                kind: group.kind,
                name: if group.kind == "reduction" { group.kind.into() } else { name(region, &written) },
                call: origin.and_then(|origin| origin.call),
                repeats: group.repeats,
                lines: self.lines(stores().chain(headers).chain(statements)),
                steps: Vec::from_iter(group.maps.iter().map(|&(position, _)| position)),
                text: String::from_iter(maps().map(|map| region.map_text(map, &group.loops, self.names))),
            };
            drawing.add(region, node, &read, &written);
        }
        object! { nodes: drawing.nodes, edges: drawing.edges }
    }
}

/// That of a step which writes these arrays.
fn name(region: &Region, written: &[ArrayId]) -> String {
    let mut names = Vec::from_iter(written.iter().map(|&array| array_name(region, array)));
    names.dedup();
    if names.len() > 2 { format!("{} and {} more", names[0], names.len() - 1) } else { names.join(", ") }
}

fn collect<'a>(
    region: &'a Region,
    steps: &'a [Step],
    (loops, repeats): (&[&'a Axis], bool),
    position: &mut usize,
    groups: &mut Vec<Group<'a>>,
) {
    let origins = |map: &Map| Vec::<Origin>::from_iter(map.stores.iter().map(|store| store.origin));
    for step in steps {
        let new = |kind| Group { kind, maps: Vec::new(), loops: loops.to_vec(), repeats, swapped: Vec::new() };
        *position += 1;
        match step {
            Step::Map(map) | Step::Reduce(_, map) if !region.maps[*map].stores.is_empty() => {
                let (map, kind) = (&region.maps[*map], if let Step::Map(_) = step { "map" } else { "reduction" });
                let is_piece = |last: &Group| last.kind == kind && origins(last.maps[0].1) == origins(map);
                if !groups.last().is_some_and(is_piece) {
                    groups.push(new(kind));
                }
                groups.last_mut().expect("pushed above").maps.push((*position - 1, map));
            }
            &Step::Swap(a, b) => groups.push(Group { swapped: vec![a, b], ..new("swap") }),
            Step::Repeat(_, body) => {
                collect(region, body, (loops, repeats || step.condition(&region.exprs).is_none()), position, groups)
            }
            Step::Loop(axis, body) => collect(region, body, (&[loops, &[axis]].concat(), repeats), position, groups),
            _ => {}
        }
    }
}

impl Drawing {
    fn add(&mut self, region: &Region, node: JsonValue, read: &[ArrayId], written: &[ArrayId]) {
        let own = self.nodes.len();
        self.nodes.push(node);
        for &array in read {
            let from = self.current.get(&array).map(|&(from, _)| from).unwrap_or_else(|| self.array(region, array));
            self.current.insert(array, (from, true));
            self.edges.push(array![from, own]);
        }
        for &array in written {
            let unread = self.current.get(&array).filter(|(_, is_read)| !is_read).map(|&(to, _)| to);
            let to = unread.unwrap_or_else(|| self.array(region, array));
            self.current.insert(array, (to, false));
            self.edges.push(array![own, to]);
        }
    }

    fn array(&mut self, region: &Region, id: ArrayId) -> usize {
        let kind = if region.arrays[id].role.is_temporary() { "temporary" } else { "array" };
        self.nodes.push(object! { kind: kind, name: array_name(region, id) });
        self.nodes.len() - 1
    }
}
