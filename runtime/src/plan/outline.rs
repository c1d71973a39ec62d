//! A plan in the terms that a profile and a report need. It is made only while one of those is on.

use super::chain::{Stage, Store, Traffic};
use super::segment::Segment;
use super::share::Piece;
use super::sweep::Sweep;
use super::{FIRST_OUTER_SLOT, SCALARS_SLOT, Settings, Tree};
use crate::bounds::{Bounds, Order};
use crate::link::{Region, RegionId, Step};
use crate::machine::Isa;

/// Of a plan's segments, so many are kept for drawing, each with up to so many boxes.
const MOST_DRAWN: usize = 6;
const MOST_BOXES: usize = 4000;

/// What the time of a kernel call is booked to: a step of the region's table, or one of two kinds of copy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Job(pub usize);

impl Job {
    pub const PACKING: Self = Self(0);
    pub const FILLING: Self = Self(1);

    fn of_step(step: usize) -> Self {
        Self(step + 2)
    }

    pub fn step(self) -> usize {
        self.0 - 2
    }

    pub(super) fn of(stage: &Stage, stores: &[Store]) -> Self {
        let slots = || stage.accesses.iter().filter_map(|access| Some(stores[access.store].placement()?.slot));
        let packs = || slots().any(|slot| slot >= FIRST_OUTER_SLOT) && slots().all(|slot| slot != SCALARS_SLOT);
        stage.step.map_or_else(|| if packs() { Self::PACKING } else { Self::FILLING }, Self::of_step)
    }
}

pub struct Outline {
    pub region: RegionId,
    pub layout: usize,
    pub isa: Isa,
    pub threads: usize,
    pub is_mesh: bool,
    pub streams: bool,
    pub scratch_bytes: usize,
    /// For each job.
    pub loads: Vec<Load>,
    /// For each of the table's arrays, unless this is a rank's part of a region.
    pub rooms: Vec<Room>,
    /// How many segments run.
    pub passes: f64,
    pub drawn: Vec<Tiling>,
}

#[derive(Clone, Copy, Default)]
pub struct Load {
    pub points: f64,
    /// Of whole arrays, what the job is the first to read or write in a segment.
    pub bytes: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Room {
    Unused,
    /// A window that rolls over so many planes.
    Rolling(isize),
    /// A window as large as a tile.
    Tile,
    /// The pages of a mesh.
    Paged,
    /// An array of a flat mesh, which other temporaries use before and after it.
    Shared,
    /// With its bytes.
    Whole(usize),
}

/// How a segment is divided.
pub struct Tiling {
    pub times: f64,
    pub order: Order,
    pub planes: isize,
    pub time_steps: usize,
    pub stages: usize,
    /// That of the first of its large stages.
    step: Option<usize>,
    /// Their parts are those of some of the large stages, in order.
    pub tiles: Vec<Piece>,
}

impl Outline {
    pub(super) fn new(region: &Region, settings: &Settings) -> Self {
        Self {
            region: region.id,
            layout: settings.layout,
            isa: settings.isa,
            threads: 1,
            is_mesh: false,
            streams: settings.streaming,
            scratch_bytes: 0,
            loads: vec![Load::default(); Job::of_step(Step::count(region.steps)).0],
            rooms: vec![Room::Unused; region.arrays.len()],
            passes: 0.0,
            drawn: Vec::new(),
        }
    }

    pub fn points(&self) -> f64 {
        self.loads.iter().map(|load| load.points).sum()
    }

    /// Counts stages that go through the cache together.
    pub(super) fn add(&mut self, stages: &[Stage], times: f64, stores: &[Store]) {
        self.passes += times;
        let is_flat = stages.iter().any(|stage| stage.kernel().and_then(|own| own.mesh).is_some_and(|own| own.is_flat));
        let on_mesh = self.is_mesh.then_some(if is_flat { Room::Shared } else { Room::Paged });
        let mut traffic = Traffic::of([], stores.len());
        for stage in stages {
            let mut touched = Vec::from_iter(stage.accesses.iter().map(|access| access.store));
            touched.sort_unstable();
            touched.dedup();
            touched.retain(|&store| stores[store].placement().is_some_and(|own| own.slot != SCALARS_SLOT));
            let bytes = |traffic: &Traffic| -> f64 {
                let of_store = |&store: &usize| {
                    let boxes = traffic.first_read[store].boxes().chain(traffic.written[store].boxes());
                    boxes.map(|bounds| bounds.volume()).sum::<f64>() * stores[store].element as f64
                };
                touched.iter().map(of_store).sum()
            };
            let before = bytes(&traffic);
            traffic.add(stage);
            let load = &mut self.loads[Job::of(stage, stores).0];
            load.points += times * stage.bounds.volume();
            load.bytes += times * (bytes(&traffic) - before);
            for access in &stage.accesses {
                let store = &stores[access.store];
                let whole = store.placement().map(|_| Room::Whole(store.bytes() as usize));
                self.give(access.store, whole.or(on_mesh).unwrap_or(Room::Unused));
            }
        }
    }

    pub(super) fn add_mesh(&mut self, stages: &[Tree<Vec<Stage>>], stores: &[Store]) {
        self.is_mesh = true;
        Tree::leaves(stages).for_each(|(stages, times)| self.add(stages, times, stores));
    }

    fn give(&mut self, store: usize, room: Room) {
        if let Some(known) = self.rooms.get_mut(store) {
            *known = room.max(*known);
        }
    }

    pub(super) fn add_windows(&mut self, stages: &[Stage], sweep: &Sweep) {
        for (stage, args) in stages.iter().zip(sweep.args()) {
            for (access, arg) in stage.accesses.iter().zip(args) {
                // An access to one fixed plane does not show that its window rolls.
                let is_known = matches!(self.rooms.get(access.store), Some(Room::Rolling(_)));
                if arg.mask != -1 {
                    self.rooms.get_mut(access.store).into_iter().for_each(|room| room.roll(arg.mask + 1));
                } else if !is_known {
                    self.give(access.store, Room::Tile);
                }
            }
        }
    }

    pub(super) fn add_tiling(&mut self, segment: &Segment, times: f64, pieces: &[Piece], planes: isize) {
        let stages = &segment.stages;
        let computing = || stages.iter().enumerate().filter(|(_, stage)| stage.step.is_some());
        let most = computing().map(|(_, stage)| stage.bounds.volume()).fold(0.0, f64::max);
        let large =
            Vec::from_iter(computing().filter(|(_, stage)| 2.0 * stage.bounds.volume() > most).map(|own| own.0));
        let step = large.first().and_then(|&first| stages[first].step);
        let time_steps = stages.iter().filter(|stage| stage.starts_step).count();
        let is_alike = |own: &&mut Tiling| (own.step, own.stages, own.time_steps) == (step, stages.len(), time_steps);
        if let Some(known) = self.drawn.iter_mut().find(is_alike) {
            known.times += times;
        } else if self.drawn.len() < MOST_DRAWN && step.is_some() {
            let samples = (MOST_BOXES / pieces.len().max(1)).clamp(1, 24).min(large.len());
            let sampled =
                |parts: &[Bounds], sample: usize| parts[large[sample * (large.len() - 1) / (samples - 1).max(1)]];
            let tile =
                |piece: &Piece| Piece { parts: (0..samples).map(|own| sampled(&piece.parts, own)).collect(), ..*piece };
            let (order, tiles) = (segment.order, pieces.iter().take(MOST_BOXES).map(tile).collect());
            self.drawn.push(Tiling { times, order, planes, time_steps, stages: stages.len(), step, tiles });
        }
    }
}

impl Room {
    /// A window that rolls in a large tile may hold all of a small one.
    fn roll(&mut self, planes: isize) {
        *self = if *self == Self::Tile { Self::Rolling(planes) } else { Self::Rolling(planes).max(*self) };
    }
}
