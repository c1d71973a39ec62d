//! Puts a new array's initial value in place of the loads that can only see that, so that a sum into `zeros` reads nothing.
//!
//! ```text
//! declare t = 0.0
//! map i in 0..n: t[i] = t[i] + a[i]    =>    map i in 0..n: t[i] = 0.0 + a[i]
//! ```

use crate::analysis::{Overlap, SelfDependences};
use crate::ir::{Dataflow, FirstReads, Node, Region, Role, Step};

pub fn forward_initial_values(region: &mut Region) {
    let flow = Dataflow::new(region);
    for (declared, step) in flow.steps.iter().enumerate() {
        let Step::Declare(array, initial) = *step else { continue };
        // Scratch that was made private has its first reads checked by the planner.
        let is_checked =
            matches!(region.arrays[array].role, Role::Temporary { first_reads, .. } if first_reads != FirstReads::Any);
        let Some(&(first, _)) = flow.writes(array).iter().find(|&&(position, _)| position > declared) else { continue };
        let Step::Map(id) = flow.steps[first] else { continue };
        let (map, exprs) = (&mut region.maps[id], &mut region.exprs);
        let dependences = SelfDependences::new(exprs, map);
        let loads = Vec::from_iter(map.loads(exprs).into_iter().filter(|load| load.array == array));
        let is_first_touch =
            !loads.is_empty() && loads.iter().all(|load| dependences.overlap(load) == Overlap::SamePoint);
        if is_first_touch && !is_checked && flow.loops[first] == flow.loops[declared] {
            map.rewrite(exprs, |exprs, expr| match exprs[expr] {
                Node::Load { array: own, .. } if own == array => initial,
                _ => expr,
            });
        }
    }
}
