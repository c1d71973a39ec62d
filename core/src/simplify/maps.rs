//! Turns loops into maps, from the innermost outwards, by giving each statement of a loop's body a copy of the loop.
//!
//! ```text
//! for j                             declare t          (with an axis for j)
//!   declare t                 =>    map j, i: t[j, i] = ..
//!   map i: t[i] = ..                map j, i: out[j, i] = t[j, i - 1]
//!   map i: out[j, i] = t[i - 1]
//! ```
//!
//! A loop that carries a dependence of a map on itself is kept as an ordered axis: a scan.

use super::privatise::retarget;
use super::reductions::{self, accumulates, adds_floats, commuting_op};
use crate::analysis::{Distance, SelfDependences, Sweeping, distance};
use crate::ir::{Access, Array, ArrayId, Axis, DIMS, MapId, Refusal, Region, Role, Step};

pub fn loops_to_maps(region: &mut Region) -> Result<(), Vec<(usize, Refusal)>> {
    let (mut body, mut refusals) = (Vec::new(), Vec::new());
    for (position, step) in std::mem::take(&mut region.body).into_iter().enumerate() {
        let always = region.exprs.bool(true);
        let steps = convert(region, step).map(|steps| reductions::extract(region, steps, always));
        let steps = steps.map(|steps| super::colours::free_sweeps(region, steps));
        match steps.and_then(|steps| check_parallel(region, &steps).map(|()| steps)) {
            Ok(steps) => body.extend(steps),
            Err(refusal) => refusals.push((position, refusal)),
        }
    }
    region.body = body;
    if refusals.is_empty() { Ok(()) } else { Err(refusals) }
}

fn convert(region: &mut Region, step: Step) -> Result<Vec<Step>, Refusal> {
    let mut convert_all = |body: Vec<Step>| -> Result<Vec<Step>, Refusal> {
        Ok(body.into_iter().map(|step| convert(region, step)).collect::<Result<Vec<_>, _>>()?.concat())
    };
    match step {
        Step::Repeat(count, body) => Ok(vec![Step::Repeat(count, convert_all(body)?)]),
        Step::Loop(axis, body) => {
            let body = convert_all(body)?;
            distribute(region, &axis, &body)?;
            Ok(body)
        }
        other => Ok(vec![other]),
    }
}

fn distribute(region: &mut Region, axis: &Axis, body: &[Step]) -> Result<(), Refusal> {
    let too_deep = || Refusal::new(axis.span, format!("it nests more than {DIMS} loops over arrays"), "use fewer axes");
    let mut private = Vec::new();
    for step in Step::all(body) {
        match *step {
            Step::Swap(..) => {
                let reason = "it swaps arrays in a loop whose index is used";
                return Err(Refusal::new(axis.span, reason, "index the arrays by that loop instead of swapping them"));
            }
            Step::Declare(array, _) => private.push(array),
            _ => {}
        }
    }
    let maps = Step::maps(body);
    let position = region.exprs.affine(axis.index).map(|index| &index - &axis.lo).expect("an index is affine");
    let position = region.exprs.usize(position);
    for &map in &maps {
        region.maps[map].axes.insert(0, axis.clone());
        if !private.is_empty() {
            retarget(region, map, &|array| private.contains(&array).then_some((array, Some(position))));
        }
        if region.maps[map].axes.len() > DIMS {
            return Err(too_deep());
        }
    }
    for array in private {
        let Array { shape, role: Role::Temporary { added, .. }, .. } = &mut region.arrays[array] else {
            unreachable!("results are declared outside loops")
        };
        shape.insert(0, axis.extent());
        *added += 1;
        if shape.len() > DIMS {
            return Err(too_deep());
        }
    }
    let commuting = commuting_cells(region, &maps);
    obstacle(region, axis, body, &commuting).map_or(Ok(()), |array| Err(carried(region, axis, array, &maps)))
}

/// The cells that the maps only update, all by one operation whose order does not matter.
fn commuting_cells(region: &mut Region, maps: &[MapId]) -> Vec<ArrayId> {
    let mut uses = Vec::new();
    for &map in maps {
        // A map that also reads a cell which it updates is no reduction, and is refused later.
        let updates =
            Vec::from_iter(region.maps[map].stores.iter().filter(|store| store.subscripts.is_empty()).cloned());
        let is_updated = |array: ArrayId| updates.iter().any(|store| store.array == array);
        let others = region.maps[map].accesses(&region.exprs).into_iter().filter(|access| !is_updated(access.array));
        uses.extend(others.filter(|access| access.subscripts.is_empty()).map(|access| (access.array, None)));
        uses.extend(updates.iter().map(|store| (store.array, commuting_op(&mut region.exprs, store))));
    }
    uses.sort_by_key(|&(cell, _)| cell);
    let agree = |uses: &&[(ArrayId, Option<_>)]| uses.iter().all(|(_, op)| op.is_some() && *op == uses[0].1);
    uses.chunk_by(|a, b| a.0 == b.0).filter(agree).map(|uses| uses[0].0).collect()
}

/// An array through which an iteration depends on a later statement of an earlier iteration.
fn obstacle(region: &Region, axis: &Axis, body: &[Step], commuting: &[ArrayId]) -> Option<ArrayId> {
    let mut accesses: Vec<(Access, &[Axis], usize, bool)> = Vec::new();
    for (position, step) in body.iter().enumerate() {
        for map in Step::maps(std::slice::from_ref(step)).into_iter().map(|map| &region.maps[map]) {
            let repeated = matches!(step, Step::Repeat(..));
            accesses.extend(
                map.accesses(&region.exprs).into_iter().map(|access| (access, &map.axes[..], position, repeated)),
            );
        }
    }
    accesses.retain(|(access, ..)| !commuting.contains(&access.array));
    accesses.sort_by_key(|(access, ..)| access.array);
    for same_array in accesses.chunk_by(|a, b| a.0.array == b.0.array).filter(|all| all.iter().any(|a| a.0.writes)) {
        for (first, first_axes, first_position, repeated) in same_array {
            for (second, second_axes, second_position, _) in same_array {
                let distance =
                    || distance(&region.exprs, Sweeping(first, first_axes), Sweeping(second, second_axes), axis);
                let reversed = first_position < second_position
                    && matches!(distance(), Distance::Exactly(..0) | Distance::Unknown);
                if reversed || first_position == second_position && *repeated && distance().is_carried() {
                    return Some(first.array);
                }
            }
        }
    }
    None
}

/// Every map that has loops needs a free one.
fn check_parallel(region: &mut Region, steps: &[Step]) -> Result<(), Refusal> {
    for step in Step::all(steps) {
        let &Step::Map(id) = step else { continue };
        let map = &region.maps[id];
        let Some(outermost) = map.axes.first().cloned() else { continue };
        let mut sums = map.stores.iter().filter(|store| accumulates(region, store));
        if sums.any(|store| !store.subscripts.is_empty() && region.arrays[store.array].role.is_temporary()) {
            let reason = "it takes an exact sum in each iteration";
            return Err(Refusal::new(outermost.span, reason, "add the elements in an inner loop"));
        }
        let dependences = SelfDependences::new(&region.exprs, map);
        let bindings = map.axes.iter().map(|axis| dependences.binding(axis)).collect::<Option<Vec<_>>>();
        // An axis of one point is free, but the loops have been distributed as if these were reductions.
        let unreduced = map.stores.iter().find(|store| store.subscripts.is_empty() || accumulates(region, store));

        let is_cell = |array| map.stores.iter().any(|store| store.array == array && store.subscripts.is_empty());
        if let Some(array) = bindings.map(|arrays| arrays[0]).or(unreduced.map(|store| store.array)) {
            let array =
                map.loads(&region.exprs).iter().map(|load| load.array).find(|&array| is_cell(array)).unwrap_or(array);
            return Err(carried(region, &outermost, array, &[id]));
        }
    }
    Ok(())
}

fn carried(region: &mut Region, axis: &Axis, array: ArrayId, maps: &[MapId]) -> Refusal {
    let mut cells = maps.iter().flat_map(|&map| &region.maps[map].stores).filter(|store| store.subscripts.is_empty());
    if let Some(store) = cells.find(|store| adds_floats(&mut region.exprs, store)) {
        let reason =
            format!("the float sum `{}` rounds in the order of the iterations", region.arrays[store.array].name);
        return Refusal::new(axis.span, reason, "add to a `foehn::Sum`, which is exact in any order");
    }
    let Array { name, shape, role, .. } = &region.arrays[array];
    if shape.len() == role.added_axes() {
        let reason = format!("`{name}` carries a value from one iteration to the next");
        Refusal::new(axis.span, reason, "compute it from the indices, or in a loop of its own")
    } else {
        let reason = format!("an iteration may touch an element of `{name}` that another one writes");
        let is_scratch = role.is_temporary() && maps.iter().any(|&map| region.maps[map].axes.len() > shape.len());
        Refusal::new(
            axis.span,
            reason,
            if is_scratch { "declare scratch inside the loop" } else { "write to a second array" },
        )
    }
}
