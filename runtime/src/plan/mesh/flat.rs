//! Meshes without levels. An element is then so little work that looking up its page, or checking its neighbours'
//! numbers, would cost as much as computing it.

use super::super::chain::{Access, Chain, Stage};
use super::forms::Form;
use super::tables::{Reach, gather};
use super::{Division, Work};
use crate::bounds::DIMS;
use crate::kernel::Entry;

/// The elements in a task: about as many as lie across a surface. Then a task waits for few others, and is still long
/// enough for the processor to prefetch its tables.
pub fn page(chain: &Chain, dim: usize) -> usize {
    let elements = chain.stages().map(|(stage, _)| stage.bounds.extent(dim)).max().unwrap_or(0);
    2 * elements.max(1 << 10).unsigned_abs().isqrt()
}

/// Whether many tasks reach across much of the store, as they do if the mesh is numbered patch by patch. Each stage
/// would then put off a wider rim of every patch, until little was left in the cache or in the first phase.
pub fn is_patchy(reach: &Reach, elements: usize, division: Division) -> bool {
    let Reach::Listed { lists, .. } = reach else { return false };
    let is_wide = |page: &&[u32]| {
        // Zero also stands in for a skip value.
        let used = || page.iter().filter(|&&element| element != 0);
        used()
            .max()
            .zip(used().min())
            .is_some_and(|(most, least)| (most - least) as usize > (elements / 16).max(8 << division.shift))
    };
    let pages = || lists.iter().flat_map(|list| list.chunks(1 << division.shift));
    16 * pages().filter(is_wide).count() > pages().count()
}

/// Lets temporaries of one form take turns in a store, where their lives do not overlap. The pass that has just used a
/// part of it for one then finds that in the cache for the next.
pub fn take_turns(stages: &mut [Stage], forms: &[Form]) {
    let mut last_use = vec![0; forms.len()];
    for (number, stage) in stages.iter().enumerate() {
        stage.accesses.iter().for_each(|access| last_use[access.store] = number);
    }
    let kind = |store: usize| (forms[store].store.shape, forms[store].store.element, forms[store].contiguous);
    let (mut names, mut free) = (vec![None; forms.len()], Vec::new());
    for (number, stage) in stages.iter_mut().enumerate() {
        let mut ended = Vec::new();
        for access in stage.accesses.iter_mut().filter(|access| !forms[access.store].lasts) {
            let own = access.store;
            access.store = *names[own].get_or_insert_with(|| {
                free.iter().rposition(|&store| kind(store) == kind(own)).map_or(own, |place| free.remove(place))
            });
            ended.extend((last_use[own] == number && !ended.contains(&access.store)).then_some(access.store));
        }
        free.append(&mut ended);
    }
}

/// A stage's [`Variant::pointwise`](crate::kernel::Variant::pointwise) code, if all that it assumes is so.
pub(super) fn pointwise_entry(work: &Work, number: usize) -> Option<Entry> {
    let (stage, dim) = (&work.stages[number], work.memory.division.dim);
    let entries = stage.variant(work.settings.layout)?.pointwise?;
    let is_contiguous = |access: &Access| {
        let store = &work.memory.stores[access.store];
        let is_field = (0..DIMS).all(|own| own == dim || store.shape[own] == 1);
        let moves = store.shape[dim] > 1 || access.subscripts[dim].scale != 0;
        !(is_field && moves) || work.memory.stride(access.store) == store.element as isize
    };
    let is_in_range = |(arg, reach): (usize, &Reach)| {
        gather(stage, arg, dim).is_none_or(|gather| !gather.is_trusted)
            || matches!(reach, Reach::Listed { has_strays: false, .. })
    };
    (stage.accesses.iter().all(is_contiguous) && work.reaches[number].iter().enumerate().all(is_in_range))
        .then(|| entries.pick(work.settings.isa))
}
