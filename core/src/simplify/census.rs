//! Measures a region between two passes, so that the report can say what each did.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ir::{Origin, Pass, Region, Step};

pub struct Census {
    counts: [(&'static str, usize); 6],
    /// For each store, a hash of what it stores and where.
    stores: Vec<(u64, Origin)>,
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
        let stores = maps().flat_map(|map| {
            let axes = FxBuildHasher.hash_one(Vec::from_iter(map.axes.iter().map(|axis| (&axis.lo, &axis.hi))));
            map.stores
                .iter()
                .map(move |own| (FxBuildHasher.hash_one((axes, own.array, &own.subscripts, own.value)), own.origin))
        });
        Self { counts, stores: stores.collect() }
    }

    /// Notes what has become of the region since, and starts afresh.
    pub fn note(&mut self, region: &mut Region, name: &'static str, purpose: &'static str) {
        let before = std::mem::replace(self, Self::of(region));
        let counts = before.counts.iter().zip(self.counts).map(|(&(what, old), (_, new))| (what, old, new));
        let old = FxHashSet::from_iter(before.stores.iter().map(|&(hash, _)| hash));
        let changed = self.stores.iter().filter(|(hash, _)| !old.contains(hash)).map(|&(_, origin)| origin).collect();
        region.trail.passes.push(Pass { name, purpose, counts: counts.collect(), changed });
    }
}
