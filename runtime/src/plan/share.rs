//! Divides a segment among threads.
//!
//! Along one dimension, cuts of alternating slopes leave shrinking pieces, which depend on no other, and growing ones
//! between them for a second phase. Where one dimension is too short for the threads, two such divisions are crossed.

use super::Settings;
use super::chain::{Code, Stage};
use super::cut::{Cut, Side, between};
use super::segment::{Gauge, LONG_ROW_BYTES, Segment, jammed_planes};
use crate::bounds::{Bounds, DIMS};

/// Once a team is at work, a lane is worth this many vector instructions, and so much does a barrier cost.
const WORK_PER_LANE: f64 = 2_000.0;
const LANES_PER_THREAD: usize = 8;
/// A division that keeps its threads this busy is not worth improving on.
const BUSY_ENOUGH: f64 = 0.85;

/// A part of every stage of a segment. Phases run one after another, and so do the pieces of one lane.
#[derive(Clone)]
pub struct Piece {
    pub phase: usize,
    pub lane: usize,
    pub parts: Vec<Bounds>,
}

impl Piece {
    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(Bounds::is_empty)
    }
}

/// The work on the longest way through the phases, and all the work.
pub fn load(stages: &[Stage], pieces: &[Piece], settings: &Settings) -> (f64, f64) {
    let layout = settings.layout;
    let mut phases: Vec<Vec<f64>> = Vec::new();
    for piece in pieces {
        phases.resize(phases.len().max(piece.phase + 1), Vec::new());
        let lanes = &mut phases[piece.phase];
        lanes.resize(lanes.len().max(piece.lane + 1), 0.0);
        lanes[piece.lane] += stages.iter().zip(&piece.parts).map(|(stage, part)| stage.work(part, layout)).sum::<f64>();
    }
    let longest = |lanes: &Vec<f64>| {
        lanes.chunks(lanes.len().div_ceil(settings.threads).max(1)).map(|own| own.iter().sum()).fold(0.0, f64::max)
    };
    (phases.iter().map(longest).sum(), phases.iter().flatten().sum())
}

/// Of the ways to share the work, the one that ends soonest.
pub fn share(segment: &Segment, stores: usize, gauge: &Gauge, settings: &Settings) -> Vec<Piece> {
    let whole = Vec::from_iter(segment.stages.iter().map(|stage| stage.bounds));
    let sharing = Sharing { segment, whole, stores, gauge, layout: settings.layout };
    let work = sharing.work(sharing.whole.iter().copied());
    let most = settings.tuning.threads.unwrap_or(((work / WORK_PER_LANE) as usize).min(settings.threads));
    let barrier = if settings.tuning.threads.is_some() { 0.0 } else { WORK_PER_LANE };
    let mut best = (work, vec![Piece { phase: 0, lane: 0, parts: sharing.whole.clone() }]);
    let batch_first = if gauge.is_batch(segment.order[1]) { [1, 0, 2, 3] } else { [0, 1, 2, 3] };
    let singles = batch_first.into_iter().map(|role| (role, most, role, 1));
    let factors = || (2..most).filter(|factor| most % factor <= most / 16);
    let pairs = (0..DIMS)
        .flat_map(|a| (a + 1..DIMS).flat_map(move |b| factors().map(move |lanes| (a, most / lanes, b, lanes))));
    for (a, a_lanes, b, b_lanes) in singles.chain(pairs) {
        // Outer dimensions leave longer runs of memory, and threads that share rows share cache lines.
        let penalty = if gauge.is_batch(segment.order[b]) { 0.9 } else { 1.0 + 0.1 * b as f64 };
        let (a_lanes, b_lanes) = (a_lanes.min(sharing.room(a)), b_lanes.min(sharing.room(b).max(1)));
        let is_hopeless = best.0 * BUSY_ENOUGH <= penalty * work / (a_lanes * b_lanes) as f64;
        if a_lanes < 2 || a != b && b_lanes < 2 || is_hopeless {
            continue;
        }
        let pieces = match (sharing.along(a, a_lanes), (a != b).then(|| sharing.along(b, b_lanes))) {
            (Some(pieces), None) => sharing.finer(a, a_lanes, settings).unwrap_or(pieces),
            (Some(outer), Some(Some(inner))) => crossed(&outer, &inner, b_lanes),
            _ => continue,
        };
        let phases = pieces.iter().filter(|piece| !piece.is_empty()).map(|piece| piece.phase + 1).max();
        let time = penalty * load(&segment.stages, &pieces, settings).0 + barrier * phases.unwrap_or(0) as f64;
        if time < best.0 {
            best = (time, pieces);
        }
    }
    best.1
}

/// A dependence never leads to an earlier phase of either division, so tiles whose phases have one sum are independent.
fn crossed(outer: &[Piece], inner: &[Piece], inner_lanes: usize) -> Vec<Piece> {
    let tile = |a: &Piece, b: &Piece| Piece {
        phase: a.phase + b.phase,
        lane: a.lane * inner_lanes + b.lane,
        parts: a.parts.iter().zip(&b.parts).map(|(a, b)| a.overlap(b).unwrap_or(Bounds::of_shape([0; DIMS]))).collect(),
    };
    outer.iter().flat_map(|a| inner.iter().map(move |b| tile(a, b))).collect()
}

struct Sharing<'a> {
    segment: &'a Segment,
    whole: Vec<Bounds>,
    stores: usize,
    gauge: &'a Gauge,
    layout: usize,
}

impl Sharing<'_> {
    fn work(&self, parts: impl Iterator<Item = Bounds>) -> f64 {
        self.segment.stages.iter().zip(parts).map(|(stage, part)| stage.work(&part, self.layout)).sum()
    }

    /// How many lanes fit along the dimension of this role.
    fn room(&self, role: usize) -> usize {
        let (dim, least) = (self.segment.order[role], if role == DIMS - 1 { 16 } else { 1 });
        (self.gauge.extents.extent(dim) / least.max(2 * self.gauge.lags[dim])) as usize
    }

    /// Several lanes for each thread, where they are independent, so that one that is done can relieve a slower one.
    fn finer(&self, role: usize, lanes: usize, settings: &Settings) -> Option<Vec<Piece>> {
        let Segment { stages, order } = self.segment;
        // There is an accumulator for each thread's one lane.
        let accumulates = stages.iter().any(|stage| matches!(stage.code, Code::Accumulate { .. }));
        let least = match role {
            0 => 2 * jammed_planes(stages, self.layout) as usize,
            _ if role == DIMS - 1 => LONG_ROW_BYTES as usize / 8,
            _ => 8,
        };
        let by_work = (self.work(self.whole.iter().copied()) / (4.0 * WORK_PER_LANE)) as usize;
        // Neighbouring lanes would each fetch their overlap from memory.
        let reaches =
            stages.iter().flat_map(|stage| &stage.accesses).map(|access| access.subscripts[order[role]].reach);
        let overlap = reaches.map(|[lo, hi]| (hi - lo) as usize).max().filter(|_| settings.streaming).unwrap_or(0);
        let each = ((self.room(role) / least.max(16 * overlap)).min(by_work) / lanes).min(LANES_PER_THREAD);
        let may = each > 1 && lanes == settings.threads && self.gauge.lags[order[role]] == 0 && !accumulates;
        let pieces = may.then(|| self.along(role, lanes * each))??;
        pieces.iter().all(|piece| piece.phase == 0 || piece.is_empty()).then_some(pieces)
    }

    /// Equal pieces in both phases if they fit; else seams as thin as they can be, between as many lanes as fit.
    fn along(&self, role: usize, lanes: usize) -> Option<Vec<Piece>> {
        let dim = self.segment.order[role];
        let cut = |side, limit| Cut::new(self.stores, dim, side, limit).all(&self.segment.stages, &self.whole);
        let equal = |number: usize| {
            let side = if number % 2 == 1 { Side::Below } else { Side::Above };
            cut(side, self.limit(dim, side, number as f64 / (2 * lanes) as f64))
        };
        let seams = |lanes: usize| {
            let seam = |number: usize| {
                let [below, above] =
                    [Side::Below, Side::Above].map(|side| self.limit(dim, side, number as f64 / lanes as f64));
                [Side::Below, Side::Above].map(|side| cut(side, (below + above) / 2))
            };
            between(&self.whole, dim, &Vec::from_iter((1..lanes).flat_map(seam)))
        };
        let balanced =
            (self.gauge.lags[dim] > 0).then(|| between(&self.whole, dim, &Vec::from_iter((1..2 * lanes).map(equal))));
        let mut fewer = std::iter::successors(Some(lanes), |lanes| Some(lanes / 2).filter(|&lanes| lanes > 1));
        let pieces = balanced.flatten().or_else(|| fewer.find_map(seams))?.into_iter().enumerate();
        Some(pieces.map(|(number, parts)| Piece { phase: number % 2, lane: number / 2, parts }).collect())
    }

    /// The limit whose cut leaves about `share` of the work below it.
    fn limit(&self, dim: usize, side: Side, share: f64) -> isize {
        let hull = Bounds::hull(self.whole.iter().copied()).expect("stages are not empty");
        let wanted = share * self.work(self.whole.iter().copied());
        let below = |limit: isize| {
            let cut = Cut::new(self.stores, dim, side, limit).all(&self.segment.stages, &self.whole);
            self.work(self.whole.iter().zip(cut).map(|(part, x)| part.with(dim, part.lo[dim], x)))
        };
        let (mut lo, mut hi) = (hull.lo[dim], hull.hi[dim]);
        while hi - lo > 1 {
            let middle = lo + (hi - lo) / 2;
            *if below(middle) < wanted { &mut lo } else { &mut hi } = middle;
        }
        if wanted - below(lo) < below(hi) - wanted { lo } else { hi }
    }
}
