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
use crate::analysis::{Distance, SelfDependences, Sweeping, distance};
use crate::ir::{Access, Array, ArrayId, Axis, DIMS, Region, Role, Step};
use crate::refusal::Refusal;

pub fn loops_to_maps(region: &mut Region) -> Result<(), Vec<(usize, Refusal)>> {
    let (mut body, mut refusals) = (Vec::new(), Vec::new());
    for (position, step) in std::mem::take(&mut region.body).into_iter().enumerate() {
        let steps = convert(region, step).map(|steps| super::colours::free_sweeps(region, steps));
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
    obstacle(region, axis, body).map_or(Ok(()), |array| Err(carried(region, axis, array)))
}

/// An array through which an iteration depends on a later statement of an earlier iteration.
fn obstacle(region: &Region, axis: &Axis, body: &[Step]) -> Option<ArrayId> {
    let mut accesses: Vec<(Access, &[Axis], usize, bool)> = Vec::new();
    for (position, step) in body.iter().enumerate() {
        for map in Step::maps(std::slice::from_ref(step)).into_iter().map(|map| &region.maps[map]) {
            let repeated = matches!(step, Step::Repeat(..));
            accesses.extend(
                map.accesses(&region.exprs).into_iter().map(|access| (access, &map.axes[..], position, repeated)),
            );
        }
    }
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
fn check_parallel(region: &Region, steps: &[Step]) -> Result<(), Refusal> {
    for map in Step::maps(steps).into_iter().map(|map| &region.maps[map]).filter(|map| !map.axes.is_empty()) {
        let dependences = SelfDependences::new(&region.exprs, map);
        if let Some(arrays) = map.axes.iter().map(|axis| dependences.binding(axis)).collect::<Option<Vec<_>>>() {
            return Err(carried(region, &map.axes[0], arrays[0]));
        }
    }
    Ok(())
}

fn carried(region: &Region, axis: &Axis, array: ArrayId) -> Refusal {
    let Array { name, shape, role, .. } = &region.arrays[array];
    let added = if let Role::Temporary { added, .. } = role { *added } else { 0 };
    if shape.len() == added {
        let reason = format!("`{name}` carries a value from one iteration to the next");
        Refusal::new(axis.span, reason, "compute it from the indices, or in a loop of its own")
    } else {
        let reason = format!("an iteration may touch an element of `{name}` that another one writes");
        Refusal::new(axis.span, reason, "write to a second array")
    }
}
