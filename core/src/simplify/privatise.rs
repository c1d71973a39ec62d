//! Moves the declaration of scratch into the loops that share it, so that each iteration has its own.
//!
//! ```text
//! declare row                       for j
//! for j                       =>      declare row (private)
//!   for i: row[i] = ..                for i: row[i] = ..
//!   for i: out[j, i] = row[i]         for i: out[j, i] = row[i]
//! ```
//!
//! That is right if no iteration reads what an earlier one left, which depends on the sizes. So this pass only rules out
//! the plain cases, and marks the array for the runtime to check.

use rustc_hash::FxHashMap;

use crate::ir::{Access, Array, ArrayId, Expr, FirstReads, MapId, Node, Region, Role, Step};

pub fn sink_scratch(region: &mut Region) {
    let swapped = region.swapped();
    let mut body = std::mem::take(&mut region.body);
    sink_in(region, &mut body, &swapped);
    region.body = body;
}

fn sink_in(region: &mut Region, steps: &mut [Step], swapped: &[ArrayId]) {
    let mut users = FxHashMap::<ArrayId, Vec<usize>>::default();
    for (at, step) in steps.iter().enumerate() {
        for access in accesses(region, step) {
            let users = users.entry(access.array).or_default();
            users.extend((users.last() != Some(&at)).then_some(at));
        }
    }
    for at in 0..steps.len() {
        let Step::Declare(array, value) = steps[at] else { continue };
        let (Role::Temporary { added, first_reads }, Some(users)) = (region.arrays[array].role, users.get(&array))
        else {
            continue;
        };
        if swapped.contains(&array) || !users.iter().all(|&user| is_scratch(region, array, &steps[user])) {
            continue;
        }
        let first_reads = first_reads.max(if users.len() == 1 { FirstReads::NeverWritten } else { FirstReads::None });
        for &user in users {
            let own = region
                .arrays
                .push(Array { role: Role::Temporary { added, first_reads }, ..region.arrays[array].clone() });
            for map in Step::maps(steps[user].body()) {
                retarget(region, map, &|old| (old == array).then_some((own, None)));
            }
            if let Step::Repeat(_, body) | Step::Loop(_, body) = &mut steps[user] {
                body.insert(0, Step::Declare(own, value));
            }
        }
    }
    for step in steps {
        if let Step::Repeat(_, body) | Step::Loop(_, body) = step {
            sink_in(region, body, swapped);
        }
    }
}

fn accesses(region: &Region, step: &Step) -> Vec<Access> {
    Step::maps(std::slice::from_ref(step))
        .into_iter()
        .flat_map(|map| region.maps[map].accesses(&region.exprs))
        .collect()
}

/// Whether `step` is a loop over space whose iterations each seem to fill `array` anew, or a repeat around such loops.
fn is_scratch(region: &Region, array: ArrayId, step: &Step) -> bool {
    let own = |step: &Step| Vec::from_iter(accesses(region, step).into_iter().filter(|access| access.array == array));
    let moves_with =
        |index: Expr| own(step).iter().flat_map(|access| &access.subscripts).any(|&e| region.exprs.uses(e, index));
    match step {
        Step::Repeat(_, body) => body.iter().all(|step| own(step).is_empty() || is_scratch(region, array, step)),
        Step::Loop(axis, body) if !moves_with(axis.index) => {
            let first = Step::maps(body).into_iter().map(|map| own(&Step::Map(map))).find(|own| !own.is_empty());
            // A scan may start by reading a neighbour that keeps its initial value.
            let beside_store = |load: &Access, own: &[Access]| {
                own.iter().any(|store| store.writes)
                    && own.iter().all(|store| !store.writes || store.subscripts != load.subscripts)
            };
            first.is_some_and(|own| own.iter().all(|access| access.writes || beside_store(access, &own)))
        }
        _ => false,
    }
}

/// Sends the accesses to some arrays to others, perhaps with one more subscript in front.
pub fn retarget(region: &mut Region, map: MapId, new: &impl Fn(ArrayId) -> Option<(ArrayId, Option<Expr>)>) {
    let map = &mut region.maps[map];
    for store in &mut map.stores {
        if let Some((array, first)) = new(store.array) {
            store.array = array;
            store.subscripts.splice(0..0, first);
        }
    }
    region.exprs.rewrite(map.roots_mut(), |exprs, expr| {
        let Node::Load { array, subscripts, .. } = &exprs[expr] else { return expr };
        let Some((array, first)) = new(*array) else { return expr };
        exprs.load(array, &Vec::from_iter(first.into_iter().chain(subscripts.clone())), exprs.ty(expr), 0)
    });
}
