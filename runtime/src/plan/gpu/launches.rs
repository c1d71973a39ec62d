//! Gathers jobs into few launches. Nothing orders the threads of a launch, so a job may join one only if what it
//! depends on there is done by the very thread that needs it.

use super::jobs::{Job, Kind};
use super::parameters;
use crate::link::Mode;
use crate::plan::Tree;
use crate::plan::chain::{Access, Store, Subscript};

/// Jobs that the same threads do one after the other, as the two sweeps of a column solver.
pub type Team = Vec<Job>;
/// Teams that are independent of each other, as the edges of a grid.
pub type Teams = Vec<Team>;

/// A job moves up past at most this many launches, which keeps planning linear.
const LOOK_BACK: usize = 8;
/// Every driver passes this many words to a kernel.
const MOST_WORDS: usize = 512;

pub fn gather(jobs: Vec<Tree<Vec<Job>>>, stores: &[Store]) -> Vec<Tree<Vec<Teams>>> {
    let points = Tree::leaves(&jobs).flat_map(|(jobs, _)| jobs).map(|job| job.stage.bounds.volume());
    let large = points.fold(0.0, f64::max) / 4.0;
    Tree::flat_map(jobs, &mut |jobs| {
        let mut gatherer = Gatherer { launches: Vec::new(), open: 0, large, stores };
        jobs.into_iter().for_each(|job| gatherer.add(job));
        vec![gatherer.launches]
    })
}

struct Gatherer<'a> {
    launches: Vec<Teams>,
    /// The launches before this belong to an earlier time step. Closing them makes all steps use the same entries.
    open: usize,
    /// Jobs with more points fill the device, so side by side they would only make each other short of registers.
    large: f64,
    stores: &'a [Store],
}

impl Gatherer<'_> {
    fn add(&mut self, job: Job) {
        let count = self.launches.len();
        self.open = if job.stage.starts_step { count } else { self.open.max(count.saturating_sub(LOOK_BACK)) };
        let is_awaited = |team: &Team| team.iter().any(|earlier| conflicts(&job, earlier).next().is_some());
        let awaited = (self.open..count).rfind(|&launch| self.launches[launch].iter().any(is_awaited));
        let has_room = |teams: &Teams| {
            let words = |job| parameters::count(job, self.stores);
            teams.iter().flatten().map(words).sum::<usize>() + words(&job) <= MOST_WORDS
        };
        if let Some(teams) = awaited.map(|launch| &mut self.launches[launch])
            && has_room(teams)
            && teams.iter().filter(|team| is_awaited(team)).flatten().all(|earlier| can_follow(&job, earlier))
        {
            let mut team = Vec::from_iter(teams.extract_if(.., |team| is_awaited(team)).flatten());
            team.push(job);
            return teams.push(team);
        }
        let is_large = |job: &Job| job.stage.bounds.volume() > self.large;
        let suits = |teams: &Teams| has_room(teams) && !(is_large(&job) && teams.iter().flatten().any(is_large));
        // An early fill would only keep its temporary's memory from others.
        let open = if let Kind::Fill(_) = job.kind { self.open.max(count.saturating_sub(1)) } else { self.open };
        match (awaited.map_or(open, |launch| open.max(launch + 1))..count).find(|&launch| suits(&self.launches[launch]))
        {
            Some(launch) => self.launches[launch].push(vec![job]),
            None => self.launches.push(vec![vec![job]]),
        }
    }
}

/// The pairs of accesses whose order matters.
fn conflicts<'a>(job: &'a Job, earlier: &'a Job) -> impl Iterator<Item = (&'a Access, &'a Access)> {
    let pairs = job.stage.accesses.iter().flat_map(|a| earlier.stage.accesses.iter().map(move |b| (a, b)));
    pairs.filter(|(a, b)| {
        a.store == b.store
            && (a.mode == Mode::Write || b.mode == Mode::Write)
            && a.footprint(&job.stage.bounds).overlap(&b.footprint(&earlier.stage.bounds)).is_some()
    })
}

/// Whether the same threads can do both, and then meet only their own elements.
fn can_follow(job: &Job, earlier: &Job) -> bool {
    let ends = |job: &Job| {
        let shared = job.dims.iter().filter(|&&dim| job.shared.extent(dim) > 1);
        Vec::from_iter(shared.map(|&dim| (dim, job.shared.lo[dim], job.shared.hi[dim])))
    };
    let pins = |a: &Subscript, b: &Subscript, dim: usize| {
        let place = |own: &Subscript| (own.dim, own.scale, own.reach.map(|reach| own.offset + reach));
        place(a) == place(b) && a.dim == dim && a.scale != 0 && a.reach[0] == a.reach[1]
    };
    let keeps_apart = |&(dim, ..): &(usize, _, _)| {
        job.is_over_points()
            && earlier.is_over_points()
            && conflicts(job, earlier)
                .all(|(a, b)| a.subscripts.iter().zip(&b.subscripts).any(|(a, b)| pins(a, b, dim)))
    };
    ends(job) == ends(earlier) && ends(job).iter().all(keeps_apart)
}
