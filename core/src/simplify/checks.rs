//! Moves checks out of the maps, where the extremes of an affine value tell whether they pass.
//!
//! `check a[i + 1]` for `i` in `0..n` becomes the requirement `n < a.0` when `0 < n`. If that fails the code runs as
//! written, and panics where it should.

use rustc_hash::{FxHashMap, FxHashSet};

use super::split::{Piece, pieces};
use crate::analysis::range;
use crate::ir::{Affine, Axis, Check, Checked, Claim, Expr, Exprs, Kind, Map, Op, Region, Requirement, Step, Ty};

pub fn hoist_checks(region: &mut Region) {
    let always = region.exprs.bool(true);
    hoist_in(region, &region.body.clone(), always);
    keep_strictest(&mut region.requirements);
}

/// After the last `hoist_checks`, a cast that is still checked is not part of an affine value.
pub fn forget_casts(region: &mut Region) {
    for map in Step::maps(&region.body) {
        region.maps[map].checks.retain(|check| !matches!(check.of, Checked::Op(Op::Cast, _)));
    }
}

pub fn not_empty(exprs: &mut Exprs, axes: &[Axis]) -> Expr {
    axes.iter().fold(exprs.bool(true), |all, axis| {
        let own = exprs.less(&axis.lo, &axis.hi);
        exprs.and(all, own)
    })
}

fn hoist_in(region: &mut Region, steps: &[Step], when: Expr) {
    for step in steps {
        match step {
            Step::Repeat(count, body) => {
                let runs = region.exprs.less(&0.into(), count);
                let when = region.exprs.and(when, runs);
                hoist_in(region, body, when);
            }
            Step::Map(map) => {
                let (axes, mut seen) = (region.maps[*map].axes.clone(), FxHashSet::default());
                let mut checks = std::mem::take(&mut region.maps[*map].checks);
                checks.retain(|check| {
                    seen.insert((check.guard, check.of, check.operands.clone())) && !hoist(region, check, &axes, when)
                });
                // A kernel then has to look only at the subscripts that come from data.
                for part in Vec::from_iter(checks.iter().filter_map(|check| affine_part(&region.exprs, check))) {
                    hoist(region, &part, &axes, when);
                }
                region.maps[*map].checks = checks;
            }
            _ => {}
        }
    }
}

fn affine_part(exprs: &Exprs, check: &Check) -> Option<Check> {
    let affine = check.subscripts().filter(|&(subscript, _)| exprs.affine(subscript).is_some());
    let (subscripts, extents): (Vec<Expr>, Vec<Expr>) = affine.unzip();
    (!subscripts.is_empty()).then(|| Check { operands: [subscripts, extents].concat(), ..check.clone() })
}

/// Whether requirements now stand for the check.
pub fn hoist(region: &mut Region, check: &Check, axes: &[Axis], when: Expr) -> bool {
    // Leaving out the part of the guard that comes from data can only make the requirements stricter.
    let guard = without_data(&mut region.exprs, check.guard);
    let alone = Map { axes: axes.to_vec(), checks: vec![Check { guard, ..check.clone() }], ..Map::default() };
    let from_data = guard != check.guard;
    let (pieces, assumed) = pieces(&mut region.exprs, alone);
    let mut requirements = Vec::from_iter(assumed.into_iter().map(|value| (when, Claim::NotNegative(value))));
    for Piece { map, condition } in pieces {
        let Some(check) = map.checks.first() else { continue };
        let Some(claims) = claims(&mut region.exprs, check, &map.axes, from_data) else { return false };
        let exprs = &mut region.exprs;
        let guard = if exprs.is_invariant(check.guard) { check.guard } else { exprs.bool(true) };
        let when =
            [not_empty(exprs, &map.axes), condition, guard].into_iter().fold(when, |all, own| exprs.and(all, own));
        requirements.extend(claims.into_iter().map(|claim| (when, claim)));
    }
    requirements.into_iter().for_each(|(when, claim)| region.require(when, claim));
    true
}

pub fn without_data(exprs: &mut Exprs, guard: Expr) -> Expr {
    match exprs.operands_of(Op::And, guard) {
        _ if exprs.epoch(guard).is_none() => guard,
        Some(&[a, b]) => {
            let (a, b) = (without_data(exprs, a), without_data(exprs, b));
            exprs.and(a, b)
        }
        _ => exprs.bool(true),
    }
}

/// What makes the check pass at every point, if invariants can say it.
fn claims(exprs: &mut Exprs, check: &Check, axes: &[Axis], guarded_by_data: bool) -> Option<Vec<Claim>> {
    let operands = &check.operands;
    let (op, ty) = match check.of {
        Checked::Op(op, ty) => (op, ty),
        Checked::Ends => return exprs.truth(operands[0]).map(|_| Vec::new()),
        Checked::Subscripts(_) => {
            let mut claims = Vec::new();
            for (subscript, extent) in check.subscripts() {
                let [least, most] = range(&exprs.affine(subscript)?, axes);
                claims.extend([least, &(&exprs.affine(extent)? - &most) + -1].map(Claim::NotNegative));
            }
            return Some(claims);
        }
    };
    let value = exprs.apply(op, operands, ty);
    let fixed = |operands: &[Expr]| operands.iter().all(|&operand| exprs.is_invariant(operand));
    match op {
        // Splitting may yet resolve a select within it.
        Op::Cast if !exprs.is_seen_through(value) => (exprs.epoch(value).is_some() || fixed(operands)).then(Vec::new),
        Op::Method("clamp") if fixed(&operands[1..]) && (!guarded_by_data || exprs.types.is(ty, Kind::Float)) => {
            Some(vec![Claim::Safe(op, operands[1..].to_vec())])
        }
        _ if op != Op::Cast && fixed(operands) && (!guarded_by_data || exprs.is_seen_through(value)) => {
            Some(vec![Claim::Safe(op, operands.clone())])
        }
        Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Cast if exprs.is_seen_through(value) => {
            Some(fits(exprs, &exprs.affine(value)?, ty, axes))
        }
        Op::Div | Op::Rem | Op::Method("div_euclid" | "rem_euclid") => {
            let divisor = exprs.affine(operands[1]).filter(|divisor| exprs.is_fixed(divisor))?;
            let of_indices = exprs.epoch(operands[0]).is_none() && !guarded_by_data;
            (divisor.as_constant().is_some_and(|divisor| divisor > 0) || of_indices && !divisor.terms.is_empty())
                .then(|| vec![Claim::NotNegative(&divisor + -1)])
        }
        Op::Shl | Op::Shr => exprs.constant(operands[1]).filter(|bits| (0..8).contains(bits)).map(|_| Vec::new()),
        _ => None,
    }
}

fn fits(exprs: &Exprs, value: &Affine, ty: Ty, axes: &[Axis]) -> Vec<Claim> {
    let [least, most] = range(value, axes);
    match exprs.types.kind(ty) {
        Kind::Exactly("isize" | "i64") => Vec::new(),
        Kind::Exactly("usize" | "u64") => vec![Claim::NotNegative(least)],
        _ => vec![Claim::Fits(least, ty), Claim::Fits(most, ty)],
    }
}

/// Of requirements that differ only in a constant, one implies the others.
fn keep_strictest(requirements: &mut Vec<Requirement>) {
    let mut places = FxHashMap::default();
    for requirement in std::mem::take(requirements) {
        let mut key = requirement.clone();
        if let Claim::NotNegative(value) = &mut key.claim {
            value.constant = 0;
        }
        let place = *places.entry(key).or_insert(requirements.len());
        match (requirements.get_mut(place).map(|kept| &mut kept.claim), &requirement.claim) {
            (None, _) => requirements.push(requirement),
            (Some(Claim::NotNegative(kept)), Claim::NotNegative(new)) => {
                kept.constant = kept.constant.min(new.constant)
            }
            _ => {}
        }
    }
}
