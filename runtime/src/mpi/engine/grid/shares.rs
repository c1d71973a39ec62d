//! Divides what a rank has to compute into an interior, which needs nothing from other ranks, and strips around it.

use super::demand::{Demand, touching};
use crate::bounds::{Bounds, Points};
use crate::mpi::engine::problem::Problem;
use crate::mpi::engine::schedule::reduction;
use crate::mpi::engine::spread::rank_axes;
use crate::plan::chain::Stage;

/// No axis is longer.
const EVERYTHING: isize = 1 << 48;

/// A part of the rank's work.
pub struct Share {
    /// For each store, the points whose final values this share gives.
    pub boxes: Vec<Option<Bounds>>,
    pub results: Vec<Points>,
    pub demand: Demand,
}

/// For each axis of the grid of ranks, how far the interior stays from the low and the high end of a block.
#[derive(Clone, Copy)]
struct Margins {
    widths: [[isize; 2]; 2],
    /// Whether the interior also has the stores that are not divided along all those axes.
    has_rest: bool,
}

impl Margins {
    fn place_of_rest(self) -> Place {
        if self.has_rest { Place::Interior } else { Place::Rest }
    }
}

struct Division<'a> {
    problem: &'a Problem<'a>,
    stages: &'a [Stage],
    written: &'a [Points],
    rank_axes: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Interior,
    Strip { axis: usize, side: usize },
    Rest,
}

/// The interior, and the others.
pub fn divide(problem: &Problem, stages: &[Stage], written: &[Points]) -> (Share, Vec<Share>) {
    let division = Division { problem, stages, written, rank_axes: rank_axes(&problem.spreads) };
    let margins = division.margins();
    let strips = (0..division.rank_axes.len()).flat_map(|axis| [0, 1].map(|side| Place::Strip { axis, side }));
    let others = strips.chain((!margins.has_rest).then_some(Place::Rest)).map(|place| division.share(place, margins));
    (division.share(Place::Interior, margins), others.collect())
}

impl Division<'_> {
    fn margins(&self) -> Margins {
        let even = |width: isize, has_rest: bool| Margins { widths: [[width; 2]; 2], has_rest };
        let has_rest = self.fits(even(EVERYTHING, true));
        let (mut narrow, mut wide) = (-1, 0);
        while !self.fits(even(wide, has_rest)) {
            (narrow, wide) = (wide, 2 * wide + 1);
        }
        while wide - narrow > 1 {
            let middle = (narrow + wide) / 2;
            *if self.fits(even(middle, has_rest)) { &mut wide } else { &mut narrow } = middle;
        }
        let mut margins = even(wide, has_rest);
        for (axis, side) in (0..self.rank_axes.len()).flat_map(|axis| [(axis, 0), (axis, 1)]).filter(|_| wide > 0) {
            let mut without = margins;
            without.widths[axis][side] = 0;
            margins = if self.fits(without) { without } else { margins };
        }
        margins
    }

    fn fits(&self, margins: Margins) -> bool {
        let Problem { keepings, .. } = self.problem;
        let stages = self.share(Place::Interior, margins).demand.stages;
        let mut kept = stages.iter().flat_map(Stage::footprints).filter(|(access, _)| keepings[access.store].is_some());
        kept.all(|(access, footprint)| self.problem.own(access.store).contains(&footprint))
    }

    fn part(&self, store: usize, place: Place, margins: Margins) -> Option<Bounds> {
        let (spread, mut part) = (&self.problem.spreads[store], self.problem.own(store));
        if spread.rank_axes() != self.rank_axes {
            return (place == margins.place_of_rest()).then_some(part);
        }
        for (axis, (&(stride, _), [low, high])) in self.rank_axes.iter().zip(margins.widths).enumerate() {
            let (dim, _) = spread.blocks().find(|(_, blocks)| blocks.stride == stride).expect("it has the axis");
            let lo = (part.lo[dim] + low).min(part.hi[dim]);
            let hi = (part.hi[dim] - high).max(lo);
            match place {
                Place::Strip { axis: own, side: 0 } if own == axis => return Some(part.with(dim, part.lo[dim], lo)),
                Place::Strip { axis: own, .. } if own == axis => return Some(part.with(dim, hi, part.hi[dim])),
                _ => part = part.with(dim, lo, hi),
            }
        }
        (place == Place::Interior).then_some(part)
    }

    fn share(&self, place: Place, margins: Margins) -> Share {
        let Problem { stores, keepings, needed, .. } = self.problem;
        let boxes = Vec::from_iter((0..stores.len()).map(|store| self.part(store, place, margins)));
        let results = Vec::from_iter((0..stores.len()).map(|store| {
            let Some(own) = boxes[store].filter(|_| keepings[store].is_some()) else { return Points::default() };
            let written = self.written[store].clone().take(&own);
            written.clone().without(&written.without(&needed[store]))
        }));
        let mut demand = Demand { wanted: results.clone(), stages: Vec::new() };
        for stage in self.stages.iter().rev() {
            demand.add(stage, self.duty(stage, &boxes, place == margins.place_of_rest()));
        }
        demand.stages.reverse();
        Share { boxes, results, demand }
    }

    /// What a share must run of a stage for its effects. Of ranks that hold copies, only the first accumulates them.
    fn duty(&self, stage: &Stage, boxes: &[Option<Bounds>], has_rest: bool) -> Option<Bounds> {
        let Problem { spreads, rank, .. } = self.problem;
        let divided = stage.accesses.iter().rev().max_by_key(|access| spreads[access.store].blocks().count());
        if reduction(stage).is_some() {
            let blocks = spreads[stage.accesses[0].store].blocks();
            (blocks.map(|(_, blocks)| blocks.block_of(*rank) * blocks.stride).sum::<usize>() == *rank).then_some(())?;
        } else {
            stage.notes?.can_fail.then_some(())?;
        }
        divided.map_or(has_rest.then_some(stage.bounds), |access| touching(access, stage, &boxes[access.store]?))
    }
}
