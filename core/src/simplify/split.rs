//! Splits a map where a condition on an index changes, so that the interior has no test and each part an exact footprint.
//!
//! ```text
//! map i in 0..n: b[i] = select(0 < i, a[i - 1], 0)    =>    map i in 0..1: b[i] = 0
//!                                                           map i in 1..n: b[i] = a[i - 1]
//! ```
//!
//! An invariant condition that chooses between loads splits the map too, into two of which one runs.

use crate::analysis::SelfDependences;
use crate::ir::{Affine, Axis, Claim, Expr, Exprs, Kind, Map, Node, Op, Region, Step};

/// Each piece is a kernel to compile.
const MOST_PIECES: usize = 125;
const MOST_SWITCHES: usize = 3;

pub fn split_index_sets(region: &mut Region) {
    region.replace_steps(|region, step| {
        let Step::Map(map) = step else { return vec![step] };
        let (pieces, assumed) = pieces(&mut region.exprs, region.maps[map].clone());
        assumed.into_iter().for_each(|value| region.require_always(Claim::NotNegative(value)));
        let place = |Piece { map, condition }| {
            let step = Step::Map(region.maps.push(map));
            if region.exprs.truth(condition) == Some(true) {
                step
            } else {
                Step::only_if(&mut region.exprs, condition, vec![step])
            }
        };
        pieces.into_iter().filter(|piece| !piece.map.is_empty()).map(place).collect()
    });
}

pub struct Piece {
    pub map: Map,
    /// An invariant that says whether the piece runs.
    pub condition: Expr,
}

/// The pieces in the order in which they run, and the invariants that were assumed not to be negative: that an axis is
/// long enough for the cuts near its two ends not to cross.
pub fn pieces(exprs: &mut Exprs, map: Map) -> (Vec<Piece>, Vec<Affine>) {
    let condition = exprs.bool(true);
    let known =
        map.axes.iter().map(|axis| Known { at_least: vec![axis.lo.clone()], below: vec![axis.hi.clone()] }).collect();
    let mut splitter = Splitter { exprs, whole: map.axes.clone(), pieces: Vec::new(), assumed: Vec::new(), count: 1 };
    splitter.split(Piece { map, condition }, known, 0);
    (splitter.pieces, splitter.assumed)
}

/// What holds for an index throughout a piece.
#[derive(Clone)]
struct Known {
    at_least: Vec<Affine>,
    below: Vec<Affine>,
}

/// A comparison as the interval of one index in which it is true.
struct Interval {
    axis: usize,
    from: Option<Affine>,
    until: Option<Affine>,
}

struct Splitter<'a> {
    exprs: &'a mut Exprs,
    whole: Vec<Axis>,
    pieces: Vec<Piece>,
    assumed: Vec<Affine>,
    count: usize,
}

impl Splitter<'_> {
    fn split(&mut self, mut piece: Piece, known: Vec<Known>, switches: usize) {
        let (whole, assumed) = (&self.whole, &mut self.assumed);
        let mut below = |axis: usize, cut: &Affine| is_below(&known[axis], &whole[axis], cut, assumed);
        let comparisons = |exprs: &Exprs, map: &Map| {
            let values = exprs.down_to_invariants(map.roots());
            Vec::from_iter(values.into_iter().filter_map(|expr| interval(exprs, expr, whole)))
        };
        if !comparisons(self.exprs, &piece.map).is_empty() {
            piece.map.rewrite(self.exprs, |exprs, expr| {
                let Some(Interval { axis, from, until }) = interval(exprs, expr, whole) else { return expr };
                let after_start = from.map_or(Some(true), |from| below(axis, &from).map(|below| !below));
                match (after_start, until.map_or(Some(true), |until| below(axis, &until))) {
                    (Some(false), _) | (_, Some(false)) => exprs.bool(false),
                    (Some(true), Some(true)) => exprs.bool(true),
                    _ => expr,
                }
            });
        }
        let open = comparisons(self.exprs, &piece.map)
            .into_iter()
            .flat_map(|Interval { axis, from, until }| from.into_iter().chain(until).map(move |cut| (axis, cut)));
        let mut open = Vec::from_iter(open.filter(|(axis, cut)| below(*axis, cut).is_none()));
        if !open.is_empty() {
            let divisible = SelfDependences::new(self.exprs, &piece.map).divisible();
            open.retain(|&(axis, _)| divisible[axis]);
        }
        let switch = switch(self.exprs, &piece.map).filter(|_| switches < MOST_SWITCHES);
        self.count += 1;
        match (switch, open.into_iter().min_by_key(|&(axis, _)| axis)) {
            (Some(switch), _) if self.count <= 2 * MOST_PIECES => self.unswitch(piece, known, switch, switches),
            (_, Some((axis, cut))) if self.count <= 2 * MOST_PIECES => self.cut(piece, known, axis, cut, switches),
            _ => self.pieces.push(piece),
        }
    }

    fn unswitch(&mut self, piece: Piece, known: Vec<Known>, switch: Expr, switches: usize) {
        for value in [true, false] {
            let mut map = piece.map.clone();
            map.rewrite(self.exprs, |exprs, expr| if expr == switch { exprs.bool(value) } else { expr });
            let own = if value { switch } else { self.exprs.not(switch) };
            let condition = self.exprs.and(piece.condition, own);
            self.split(Piece { map, condition }, known.clone(), switches + 1);
        }
    }

    fn cut(&mut self, piece: Piece, known: Vec<Known>, axis: usize, cut: Affine, switches: usize) {
        let (Axis { lo, hi, descending, .. }, whole) = (piece.map.axes[axis].clone(), &self.whole[axis]);
        let place = if [&cut, &lo, &hi].into_iter().all(|place| end_near(whole, place).is_some()) {
            self.assumed.extend([&cut - &lo, &hi - &cut]);
            cut.clone()
        } else {
            let at_most_hi = self.exprs.symbol("min", &cut, &hi);
            self.exprs.symbol("max", &at_most_hi, &lo)
        };
        for lower in [!descending, descending] {
            let (mut map, mut known) = (piece.map.clone(), known.clone());
            if lower {
                map.axes[axis].hi = place.clone();
                known[axis].below.push(cut.clone());
            } else {
                map.axes[axis].lo = place.clone();
                known[axis].at_least.push(cut.clone());
            }
            self.split(Piece { map, condition: piece.condition }, known, switches);
        }
    }
}

/// Whether `place` is a constant away from the low (`false`) or the high (`true`) end of the axis.
fn end_near(axis: &Axis, place: &Affine) -> Option<bool> {
    [(&axis.lo, false), (&axis.hi, true)].into_iter().find(|(end, _)| end.terms == place.terms).map(|(_, high)| high)
}

/// Whether the index is below `cut` throughout the piece, or nowhere in it.
fn is_below(known: &Known, whole: &Axis, cut: &Affine, assumed: &mut Vec<Affine>) -> Option<bool> {
    if known.below.iter().any(|bound| bound.at_most(cut)) {
        return Some(true);
    }
    if known.at_least.iter().any(|bound| cut.at_most(bound)) {
        return Some(false);
    }
    let high = end_near(whole, cut)?;
    let bounds = if high { &known.below } else { &known.at_least };
    let bound = bounds.iter().rfind(|bound| end_near(whole, bound) == Some(!high))?;
    assumed.push(if high { cut - bound } else { bound - cut });
    Some(high)
}

fn interval(exprs: &Exprs, expr: Expr, axes: &[Axis]) -> Option<Interval> {
    let Node::Apply(op @ (Op::Less | Op::LessOrEqual | Op::Equal), operands) = &exprs[expr] else { return None };
    // The comparison holds where this is at least zero, or for `Equal`, where it is zero.
    let margin = &(&exprs.affine(operands[1])? - &exprs.affine(operands[0])?) + -i64::from(*op == Op::Less);
    let axis = axes.iter().position(|axis| margin.coefficient(axis.index) != 0)?;
    let factor = margin.coefficient(axes[axis].index);
    let zero_at = &margin.replace(axes[axis].index, &0.into()) * -factor;
    (factor.abs() == 1 && exprs.is_fixed(&zero_at)).then(|| Interval {
        axis,
        until: (*op == Op::Equal || factor < 0).then(|| &zero_at + 1),
        from: (*op == Op::Equal || factor > 0).then_some(zero_at),
    })
}

/// An invariant condition that decides whether some load is needed.
fn switch(exprs: &Exprs, map: &Map) -> Option<Expr> {
    let varies = |expr: Expr| !exprs.is_invariant(expr);
    let invariant_part = |condition: Expr| {
        let parts = exprs.reachable_through([condition], |expr| varies(expr) && exprs.is(expr, Kind::Exactly("bool")));
        parts
            .into_iter()
            .find(|&part| !varies(part) && exprs.is(part, Kind::Exactly("bool")) && exprs.truth(part).is_none())
    };
    let of_select = |expr: Expr| {
        let &[condition, then, otherwise] = exprs.operands_of(Op::Select, expr)? else { return None };
        exprs.epoch(then).or(exprs.epoch(otherwise)).and(invariant_part(condition))
    };
    let mut switch = exprs.down_to_invariants(map.roots()).into_iter().find_map(of_select)?;
    while let Some(&[inner]) = exprs.operands_of(Op::Not, switch) {
        switch = inner;
    }
    Some(switch)
}
