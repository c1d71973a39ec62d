//! Frees the axes of a red-black sweep. Points of one colour read only the other, so no point reads what the map writes,
//! although the subscripts alone say that it might.
//!
//! ```text
//! map j, i: a[j, i] = select((i + j) % 2 == c, f(a[j, i + 1]), a[j, i])
//!     =>    map j, i: t[j, i] = select((i + j) % 2 == c, f(a[j, i + 1]), a[j, i])
//!           map j, i: a[j, i] = t[j, i]
//! ```

use crate::ir::{Affine, Array, Expr, Exprs, Map, MapId, Node, Op, Region, Role, Step, Store};

pub fn free_sweeps(region: &mut Region, steps: Vec<Step>) -> Vec<Step> {
    Step::replace(steps, &mut |step| match step {
        Step::Map(map) => through_temporary(region, map).unwrap_or(vec![step]),
        _ => vec![step],
    })
}

/// The steps that do what `map` does, if it is such a sweep.
fn through_temporary(region: &mut Region, id: MapId) -> Option<Vec<Step>> {
    let (exprs, map) = (&region.exprs, &region.maps[id]);
    let [store] = &map.stores[..] else { return None };
    let &[guard, _, old] = exprs.operands_of(Op::Select, store.value)? else { return None };
    store.is_old_value(exprs, old).then_some(())?;
    let conditions = exprs.conjuncts([guard]);
    let colour = conditions.into_iter().find_map(|condition| colour(exprs, condition))?;

    let axes = map.axes_along(exprs, store)?;
    let mut neighbours = map.loads(exprs);
    neighbours.retain(|load| load.array == store.array && load.subscripts != store.subscripts);
    (!neighbours.is_empty()).then_some(())?;
    for load in neighbours {
        let mut change = 0;
        for (&subscript, (axis, offset)) in load.subscripts.iter().zip(&axes) {
            let written = &Affine::of(axis.index) + offset;
            change += (&exprs.affine(subscript)? - &written).as_constant()? * colour.coefficient(axis.index);
        }
        (change % 2 != 0).then_some(())?;
    }

    let (store, axes) = (store.clone(), map.axes.clone());
    let own = &region.arrays[store.array];
    let (ty, name) = (own.ty, format!("{}'", own.name));
    let array = region.arrays.push(Array { name, role: Role::TEMPORARY, ..own.clone() });
    region.maps[id].stores[0].array = array;
    let value = region.exprs.load(array, &store.subscripts, ty, 0);
    let copy = region.maps.push(Map { axes, stores: vec![Store { value, ..store }], ..Map::default() });
    Some(vec![Step::Declare(array, region.exprs.zero(ty)), Step::Map(id), Step::Map(copy)])
}

/// A sum whose parity is the same at all points where `condition` holds.
fn colour(exprs: &Exprs, condition: Expr) -> Option<Affine> {
    let (test, is_negated) = exprs.operands_of(Op::Not, condition).map_or((condition, false), |inner| (inner[0], true));
    let &[a, b] = exprs.operands_of(Op::Equal, test)? else { return None };
    let is_odd_test = || halved(exprs, a).is_some() && exprs.constant(b) == Some(0);
    let sum = &parity(exprs, a, 0)? + &parity(exprs, b, 0)?;
    ((!is_negated || is_odd_test()) && !exprs.is_fixed(&sum)).then_some(sum)
}

/// The `x` of `x % 2` and its like.
fn halved(exprs: &Exprs, value: Expr) -> Option<Expr> {
    let Node::Apply(op, operands) = &exprs[value] else { return None };
    match (op, exprs.constant(*operands.get(1)?)?) {
        (Op::Rem | Op::Method("rem_euclid"), 2) | (Op::And, 1) => Some(operands[0]),
        _ => None,
    }
}

/// A sum with the parity of `value`.
fn parity(exprs: &Exprs, value: Expr, depth: usize) -> Option<Affine> {
    let inner = |value| if depth < 8 { parity(exprs, value, depth + 1) } else { None };
    match (exprs.affine(value), &exprs[value]) {
        (Some(sum), _) => Some(sum),
        (_, Node::Apply(Op::Add | Op::Sub, operands)) => Some(&inner(operands[0])? + &inner(operands[1])?),
        _ => inner(halved(exprs, value)?),
    }
}
