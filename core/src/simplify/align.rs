//! Numbers a map's points by the elements that they write, so that the planner runs it beside its neighbours.
//!
//! `map i in 0..h: a[n - h + i] = b[i]` becomes `map i in n - h..n: a[i] = b[i - n + h]`.

use crate::ir::{Affine, Region, Step};

pub fn align_with_stores(region: &mut Region) {
    for step in Step::all(&region.body) {
        let Step::Map(map) = *step else { continue };
        let (map, exprs) = (&mut region.maps[map], &mut region.exprs);
        let places = Vec::from_iter(
            map.stores.iter().take(1).flat_map(|store| &store.subscripts).filter_map(|&own| exprs.affine(own)),
        );
        for number in 0..map.axes.len() {
            let axis = &mut map.axes[number];
            let index = axis.index;
            let offset =
                places.iter().find(|place| place.coefficient(index) == 1).map(|place| place.replace(index, &0.into()));
            let Some(offset) = offset.filter(|offset| !offset.terms.is_empty()) else { continue };
            (axis.lo, axis.hi) = (&axis.lo + &offset, &axis.hi + &offset);
            let old = exprs.isize(&Affine::of(index) - &offset);
            map.rewrite(exprs, |_, expr| if expr == index { old } else { expr });
        }
    }
}
