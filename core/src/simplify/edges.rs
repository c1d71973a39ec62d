//! Gives each edge that a map writes a map of its own, so that one end of an array does not wait for the other.
//!
//! ```text
//! map j: p[j, 0] = p[j, 1]; p[j, n - 1] = 0    =>    map j: p[j, 0] = p[j, 1]
//!                                                    map j: p[j, n - 1] = 0
//! ```

use crate::ir::{Access, Affine, Claim, Exprs, Map, Region, Step, Store};

pub fn separate_edges(region: &mut Region) {
    region.replace_steps(|region, step| {
        let Step::Map(map) = step else { return vec![step] };
        let Some(parts) = separate(region, &region.maps[map].clone()) else { return vec![step] };
        parts.into_iter().map(|part| Step::Map(region.maps.push(part))).collect()
    });
}

/// For each axis, the symbols of a fixed subscript. Stores that differ only by constants are at the same edge.
fn edge(exprs: &Exprs, store: &Store) -> Vec<Option<Affine>> {
    let fixed = |&subscript| {
        exprs.affine(subscript).filter(|place| exprs.is_fixed(place)).map(|place| Affine { constant: 0, ..place })
    };
    store.subscripts.iter().map(fixed).collect()
}

fn separate(region: &mut Region, map: &Map) -> Option<Vec<Map>> {
    let mut parts: Vec<(Vec<_>, Map)> = Vec::new();
    for store in &map.stores {
        let mut edge = edge(&region.exprs, store);
        edge.retain(Option::is_some);
        let at = parts.iter().position(|(own, _)| *own == edge).unwrap_or_else(|| {
            parts.push((edge, Map { axes: map.axes.clone(), sources: map.sources.clone(), ..Map::default() }));
            parts.len() - 1
        });
        parts[at].1.stores.push(store.clone());
    }
    if parts.len() < 2 || !map.checks.is_empty() || parts.iter().any(|(edge, _)| edge.is_empty()) {
        return None;
    }
    let accesses = Vec::from_iter(parts.iter().map(|(_, part)| part.accesses(&region.exprs)));
    let mut claims = Vec::new();
    for (number, earlier) in accesses.iter().enumerate() {
        for (a, b) in earlier.iter().flat_map(|a| accesses[number + 1..].iter().flatten().map(move |b| (a, b))) {
            if a.array == b.array && (a.writes || b.writes) {
                claims.push(apart(region, a, b)?);
            }
        }
    }
    claims.into_iter().for_each(|claim| region.require_always(claim));
    Some(parts.into_iter().map(|(_, part)| part).collect())
}

/// A claim that keeps two accesses apart at all points: that their fixed subscripts on some axis differ.
fn apart(region: &mut Region, a: &Access, b: &Access) -> Option<Claim> {
    let fixed = |subscript| region.exprs.affine(subscript).filter(|place| region.exprs.is_fixed(place));
    let pairs = a.subscripts.iter().zip(&b.subscripts).filter_map(|(&a, &b)| fixed(a).zip(fixed(b)));
    let (a, b) = pairs.filter(|(a, b)| a != b).max_by_key(|(a, b)| a.terms == b.terms)?;
    Some(region.equality(&a, &b, false))
}
