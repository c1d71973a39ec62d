//! Removes the temporaries whose values reach neither the caller nor a check, and the steps that only serve them.

use crate::ir::{Dataflow, Id, Region, Step};

pub fn remove_dead(region: &mut Region) {
    while remove_once(region) {}
}

/// Removing one store of a map can leave that map's other inputs dead, hence the repeats.
fn remove_once(region: &mut Region) -> bool {
    let flow = Dataflow::new(region);
    let kept = Vec::from_iter(region.arrays.iter().filter(|(_, array)| !array.role.is_temporary()).map(|(id, _)| id));
    let checks =
        |&position: &usize| matches!(flow.steps[position], Step::Map(map) if !region.maps[map].checks.is_empty());
    let mut live = flow.feeding(&kept, &Vec::from_iter((0..flow.steps.len()).filter(checks)));
    for step in &flow.steps {
        // A reduction gives both of its results or neither.
        let Step::Reduce(_, map) = *step else { continue };
        let results = [0, 1].map(|result| region.maps[map].stores[result].array.number());
        let needed = results.iter().any(|&result| live[result]);
        results.into_iter().for_each(|result| live[result] = needed);
    }
    let mut again = false;
    region.replace_steps(|region, step| {
        let needed = match step {
            Step::Map(map) | Step::Reduce(_, map) => {
                let map = &mut region.maps[map];
                let before = map.stores.len();
                map.stores.retain(|store| live[store.array.number()]);
                again |= map.stores.len() < before && !map.is_empty();
                !map.is_empty()
            }
            Step::Declare(array, _) | Step::Swap(array, _) => live[array.number()],
            Step::Repeat(..) | Step::Loop(..) => true,
        };
        Vec::from_iter(needed.then_some(step))
    });
    again
}
