//! Goes back through a round, to find the parts of its stages that some results need, and the values that those read.

use crate::bounds::{Bounds, DIMS, Points};
use crate::kernel::Axis;
use crate::link::Mode;
use crate::plan::chain::{Access, Stage};

pub struct Demand {
    /// For each store, what must be there before the stages so far.
    pub wanted: Vec<Points>,
    /// The last first.
    pub stages: Vec<Stage>,
}

impl Demand {
    /// Puts a stage before the others. It computes `duty`, whether that is wanted or not. Gives the points computed.
    pub fn add(&mut self, stage: &Stage, duty: Option<Bounds>) -> f64 {
        let mut parts = Vec::new();
        for access in stage.accesses.iter().filter(|access| access.mode == Mode::Write) {
            let wanted = self.wanted[access.store].boxes().filter_map(|wanted| touching(access, stage, &wanted));
            wanted.for_each(|part| absorb(&mut parts, widened(stage, part), 1));
        }
        duty.into_iter().for_each(|part| absorb(&mut parts, widened(stage, part), 1));
        for access in stage.accesses.iter().filter(|access| access.mode == Mode::Write && access.is_dense()) {
            self.wanted[access.store].take(&access.footprint(&stage.bounds));
        }
        for &bounds in &parts {
            stage.inputs(bounds).for_each(|(store, needed)| self.wanted[store].insert(needed));
            self.stages.push(Stage { bounds, starts_step: false, ..stage.clone() });
        }
        if let Some(first) = self.stages.last_mut() {
            first.starts_step |= stage.starts_step;
        }
        parts.iter().map(Bounds::volume).sum()
    }
}

/// The points of a stage at which an access touches `target`.
pub fn touching(access: &Access, stage: &Stage, target: &Bounds) -> Option<Bounds> {
    let (mut part, target) = (stage.bounds, access.footprint(&stage.bounds).overlap(target)?);
    for (dim, own) in access.subscripts.iter().enumerate().filter(|(_, own)| own.scale != 0) {
        let (least, most) =
            (target.lo[dim] - own.offset - own.reach[1], target.hi[dim] - 1 - own.offset - own.reach[0]);
        let (least, most, scale) = if own.scale > 0 { (least, most, own.scale) } else { (-most, -least, -own.scale) };
        let (lo, hi) = (-(-least).div_euclid(scale), most.div_euclid(scale) + 1);
        part = part.overlap(&part.with(own.dim, lo, hi))?;
    }
    Some(part)
}

/// A scan cannot start in the middle.
fn widened(stage: &Stage, part: Bounds) -> Bounds {
    let ordered = (0..DIMS).filter(|&dim| stage.axis(dim) != Axis::Free);
    ordered.fold(part, |part, dim| part.with(dim, stage.bounds.lo[dim], stage.bounds.hi[dim]))
}

/// Adds a box to some that are more than `gap` apart, and joins those that no longer are. Across a periodic border, the
/// two ends of an axis thus stay apart.
pub fn absorb(clusters: &mut Vec<Bounds>, mut new: Bounds, gap: isize) {
    let is_near =
        |a: &Bounds, b: &Bounds| (0..DIMS).all(|dim| a.lo[dim] < b.hi[dim] + gap && b.lo[dim] < a.hi[dim] + gap);
    while let Some(near) = clusters.iter().position(|own| is_near(own, &new)) {
        new = Bounds::hull([clusters.swap_remove(near), new]).expect("neither is empty");
    }
    clusters.push(new);
}

/// The same points in fewer boxes.
pub fn joined(points: &Points) -> Vec<Bounds> {
    let mut boxes = Vec::<Bounds>::new();
    for mut new in points.boxes() {
        let both = |a: Bounds, b: Bounds| Bounds::hull([a, b]).filter(|hull| hull.volume() == a.volume() + b.volume());
        while let Some((at, hull)) = boxes.iter().enumerate().find_map(|(at, &own)| Some((at, both(own, new)?))) {
            boxes.swap_remove(at);
            new = hull;
        }
        boxes.push(new);
    }
    boxes.sort_unstable_by_key(|bounds| bounds.lo);
    boxes
}
