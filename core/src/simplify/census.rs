//! Measures a region between two passes, so that the report can say what each did.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::ir::{MapId, Pass, Region, Step};

pub struct Census {
    counts: [(&'static str, usize); 6],
    /// A hash of what each map stores, and where.
    maps: FxHashMap<MapId, u64>,
}

impl Census {
    pub fn of(region: &Region) -> Self {
        let steps = Step::all(&region.body);
        let ids = Vec::from_iter(steps.iter().filter_map(|step| step.map()));
        let maps = || ids.iter().map(|&id| &region.maps[id]);
        let counts = [
            ("loops", steps.iter().filter(|step| matches!(step, Step::Loop(..))).count()),
            ("maps", maps().filter(|map| !map.stores.is_empty()).count()),
            ("stores", maps().map(|map| map.stores.len()).sum()),
            ("new arrays", steps.iter().filter(|step| matches!(step, Step::Declare(..))).count()),
            ("checks", maps().map(|map| map.checks.len()).sum()),
            ("requirements", region.requirements.len()),
        ];
        let hashes = maps().map(|map| {
            let mut hasher = FxHasher::default();
            map.axes.iter().for_each(|axis| (&axis.lo, &axis.hi).hash(&mut hasher));
            map.stores.iter().for_each(|store| (store.array, &store.subscripts, store.value).hash(&mut hasher));
            hasher.finish()
        });
        Self { counts, maps: ids.iter().copied().zip(hashes).collect() }
    }

    /// Notes what has become of the region since, and starts afresh.
    pub fn note(&mut self, region: &mut Region, name: &'static str, purpose: &'static str) {
        let before = std::mem::replace(self, Self::of(region));
        let counts = before.counts.iter().zip(self.counts).map(|(&(what, old), (_, new))| (what, old, new));
        let changed = Step::maps(&region.body).into_iter().filter(|id| before.maps.get(id) != self.maps.get(id));
        let changed = changed.flat_map(|id| &region.maps[id].stores).map(|store| store.origin).collect();
        region.trail.passes.push(Pass { name, purpose, counts: counts.collect(), changed });
    }
}
