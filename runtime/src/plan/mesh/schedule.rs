//! Says who runs each task, and when.
//!
//! Each thread owns a share of the elements, and passes through it once, in steps. A task runs as soon as that pass has
//! produced what it needs, or in the next phase if some of that is another thread's. On a mesh whose neighbours have
//! nearby numbers, the first phase then holds most of the work, and the later ones close the seams.

use std::ops::Range;

use super::super::Settings;
use super::super::chain::{Code, Stage, Store};
use super::super::reductions::depends;
use super::tables::Reach;
use super::{Division, flat};
use crate::link::Mode;

/// Elements of the longest stage in one step. Longer steps make fewer calls, and shorter ones keep less in use.
const STEP: usize = 64;

/// Tasks run in the order of their fields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    pub phase: u32,
    pub lane: u32,
    step: u32,
    pub stage: u32,
    elements: [i32; 2],
}

impl Task {
    pub fn elements(&self) -> Range<isize> {
        self.elements[0] as isize..self.elements[1] as isize
    }
}

/// When the last of some tasks runs. The default lies before all.
#[derive(Clone, Copy, Default)]
struct Mark {
    phase: u32,
    /// The lanes are counted from one here. Zero makes every lane wait for the next phase.
    lane: u32,
    step: u32,
}

impl Mark {
    fn join(&mut self, other: Self) {
        if other.phase > self.phase {
            *self = other;
        } else if other.phase == self.phase {
            self.lane = if self.lane == other.lane { self.lane } else { 0 };
            self.step = self.step.max(other.step);
        }
    }

    fn for_all(self) -> Self {
        Self { lane: 0, ..self }
    }
}

#[derive(Clone, Copy, Default)]
struct Uses {
    written: Mark,
    read: Mark,
}

impl Uses {
    /// What a further use has to wait for.
    fn before(mut self, writes: bool) -> Mark {
        if writes {
            self.written.join(self.read);
        }
        self.written
    }

    fn note(&mut self, writes: bool, mark: Mark) {
        if writes { &mut self.written } else { &mut self.read }.join(mark);
    }
}

/// The latest uses of a store.
#[derive(Clone, Default)]
struct History {
    /// Empty if no stage writes it.
    elements: Vec<Uses>,
    /// Of those that might have been anywhere.
    anywhere: Uses,
    all: Uses,
}

/// In the order in which they run.
pub fn tasks(
    stages: &[Stage],
    reaches: &[Vec<Reach>],
    stores: &[Store],
    division: Division,
    settings: &Settings,
) -> Vec<Task> {
    let dim = division.dim;
    let mut histories = vec![History::default(); stores.len()];
    for (store, _) in stages.iter().flat_map(|stage| stage.outputs(stage.bounds)) {
        histories[store].elements.resize(stores[store].shape[dim] as usize, Uses::default());
    }
    // A zone takes its place among all the elements of its kind.
    let kind = |stage: &Stage| {
        stage
            .accesses
            .iter()
            .take(1)
            .map(|access| stores[access.store].shape[dim])
            .fold(stage.bounds.hi[dim].max(1), isize::max)
    };
    let step = settings
        .tuning
        .planes
        .map_or(if division.is_flat { 2 << division.shift } else { STEP }, |planes| planes as usize);
    let steps = stages.iter().map(kind).max().unwrap_or(0) as f64 / step as f64;
    let (mut tasks, mut accumulators) = (Vec::new(), Uses::default());
    for (number, (stage, reaches)) in stages.iter().zip(reaches).enumerate() {
        let parts = Vec::from_iter(division.tasks(stage));
        let accesses =
            stage.accesses.iter().zip(reaches).map(|(access, reach)| (access.store, access.mode == Mode::Write, reach));
        let accesses = Vec::from_iter(accesses.filter(|&(store, ..)| !histories[store].elements.is_empty()));
        // Threads add to accumulators of their own, so for them only the finish counts as a write.
        let finishes = match stage.code {
            Code::Accumulate { .. } => Some(false),
            Code::Finish(_) => Some(true),
            _ => None,
        };

        let mut marks = vec![finishes.map_or(Mark::default(), |writes| accumulators.before(writes)); parts.len()];
        for &(store, writes, reach) in &accesses {
            let History { elements, anywhere, all } = &histories[store];
            // Following a scattered table would only scatter the stage's own elements too.
            let is_scattered = reach.is_scattered(elements.len())
                || division.is_flat && flat::is_patchy(reach, elements.len(), division);
            let always = if is_scattered { all } else { anywhere }.before(writes).for_all();
            for (part, mark) in parts.iter().zip(&mut marks) {
                mark.join(always);
                reach.each(part.clone(), |element| mark.join(elements[element].before(writes)));
            }
        }
        for (part, mark) in parts.iter().zip(&mut marks) {
            // If its own lane could go on from a stage that is not shared, the others would stand idle meanwhile.
            let is_shared = division.divides(stage) && kind(stage) > 1;
            let share = if is_shared { (part.start + part.end) as f64 / (2 * kind(stage)) as f64 } else { 0.0 };
            let (lane, step) =
                (((share * settings.threads as f64) as u32).min(settings.threads as u32 - 1), (share * steps) as u32);
            let follows = mark.lane == lane + 1;
            let (phase, step) = if follows { (mark.phase, step.max(mark.step)) } else { (mark.phase + 1, step) };
            *mark = Mark { phase, lane: if is_shared { lane + 1 } else { 0 }, step };
            tasks.push(Task {
                phase,
                lane,
                step,
                stage: number as u32,
                elements: [part.start as i32, part.end as i32],
            });
        }

        let mut latest = Mark::default();
        marks.iter().for_each(|&mark| latest.join(mark));
        finishes.inspect(|&writes| accumulators.note(writes, latest));
        for (store, writes, reach) in accesses {
            let History { elements, anywhere, all } = &mut histories[store];
            all.note(writes, latest);
            if let Reach::Anywhere = reach {
                anywhere.note(writes, latest);
            }
            for (part, &mark) in parts.iter().zip(&marks) {
                reach.each(part.clone(), |element| elements[element].note(writes, mark));
            }
        }
    }
    tasks.sort();
    level(&mut tasks, stages, division, settings);
    tasks
}

/// Puts off tasks that nothing waits for, from a phase that their lane holds up to one in which it has time to spare.
fn level(tasks: &mut [Task], stages: &[Stage], division: Division, settings: &Settings) {
    let is_last = |(number, stage): (usize, &Stage)| {
        matches!(stage.code, Code::Kernel(_) | Code::Copy)
            && !stages[number + 1..].iter().any(|later| depends(later, stage))
    };
    let is_last = Vec::from_iter(stages.iter().enumerate().map(is_last));
    let each =
        Vec::from_iter(stages.iter().map(|stage| stage.work(&stage.bounds.with(division.dim, 0, 1), settings.layout)));
    let work = |task: &Task| each[task.stage as usize] * task.elements().len() as f64;
    let mut loads = vec![vec![0.0; settings.threads]; tasks.last().map_or(0, |task| task.phase as usize + 1)];
    tasks.iter().for_each(|task| loads[task.phase as usize][task.lane as usize] += work(task));
    let longest = |loads: &[f64], but: Option<usize>| {
        (0..loads.len()).filter(|&lane| Some(lane) != but).map(|lane| loads[lane]).fold(0.0, f64::max)
    };
    for task in tasks.chunk_by_mut(|a, b| a.phase == b.phase).flat_map(|phase| phase.iter_mut().rev()) {
        let (phase, lane, work) = (task.phase as usize, task.lane as usize, work(task));
        if is_last[task.stage as usize]
            && loads[phase][lane] > longest(&loads[phase], Some(lane))
            && let Some(later) =
                (phase + 1..loads.len()).find(|&later| loads[later][lane] + work <= longest(&loads[later], None))
        {
            loads[phase][lane] -= work;
            loads[later][lane] += work;
            task.phase = later as u32;
        }
    }
    tasks.sort();
}
