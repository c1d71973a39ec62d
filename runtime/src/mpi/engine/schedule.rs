//! What one rank does in a call.

use std::hash::{BuildHasher, Hash};

use super::problem::{Keeping, Problem};
use super::rounds::Step;
use super::selection::Selection;
use super::task::Task;
use super::{grid, mesh};
use crate::mpi::post::{Post, from_bytes, to_bytes};
use crate::plan::Tree;
use crate::plan::chain::{Code, Stage};
use crate::plan::reductions::Reduction;

pub struct Schedule {
    /// No other has the same.
    pub number: u64,
    pub actions: Vec<Tree<Action>>,
    pub keepings: Vec<Option<Keeping>>,
    /// For each of the caller's arrays.
    pub written: Vec<bool>,
    pub handle_swaps: Vec<(usize, usize)>,
    pub reductions: usize,
    pub tables: Vec<mesh::LocalTable>,
    pub limits: Vec<mesh::Limit>,
}

pub enum Action {
    Round(Round),
    Finish(Box<Stage>),
}

#[derive(Default)]
pub struct Round {
    /// One for each store of which any rank needs a halo.
    pub fetches: Vec<Fetch>,
    /// They run while the halos are on their way.
    pub early: Vec<Task>,
    pub late: Vec<Task>,
    /// How many bytes the first of the early tasks saves for the late ones.
    pub saved_bytes: usize,
    pub written: Vec<usize>,
    pub reductions: Vec<(Reduction, Option<mesh::Renumbering>)>,
}

pub struct Fetch {
    pub store: usize,
    /// A hash of what all ranks ask for. A field that still has the answer is not sent again.
    pub request: u64,
    /// Ranks in order, each with a number of bytes.
    pub sends: Vec<(usize, usize)>,
    pub receives: Vec<(usize, usize)>,
    pub route: Route,
}

pub enum Route {
    /// The task packs what is sent. The late tasks read what has come where it is.
    Boxes(Option<Task>),
    /// What is sent, and where to put what has come.
    Elements { from: Vec<Selection>, to: Vec<Selection> },
}

impl Schedule {
    pub fn new(mut problem: Problem, post: &mut Post) -> Self {
        let mut mesh = problem.is_mesh().then(|| mesh::Mesh::new(&mut problem, post));
        let steps = std::mem::take(&mut problem.steps);
        let mut written = vec![false; problem.views.arrays.len()];
        let actions = Tree::flat_map(steps, &mut |step| {
            let is_written = |&store: &usize| step.stages().iter().any(|stage| stage.writes(store));
            let stores = Vec::from_iter((0..problem.stores.len()).filter(is_written));
            stores.iter().for_each(|&store| _ = written.get_mut(store).map(|written| *written = true));
            vec![match step {
                Step::Finish(stage) => Action::Finish(stage),
                Step::Round(stages) => Action::Round(Round {
                    written: stores,
                    ..match &mut mesh {
                        Some(mesh) => mesh.round(&problem, &stages, post),
                        None => grid::round(&problem, &stages, post),
                    }
                }),
            }]
        });
        let (tables, limits) = mesh.map(mesh::Mesh::into_tables).unwrap_or_default();
        let Problem { keepings, handle_swaps, reductions, .. } = problem;
        Self { number: post.new_number(), actions, keepings, written, handle_swaps, reductions, tables, limits }
    }
}

pub fn reduction(stage: &Stage) -> Option<Reduction> {
    if let Code::Accumulate { reduction, .. } = stage.code { Some(reduction) } else { None }
}

/// What ranks ask of each other for one store: for each rank in order, some integers that describe it.
pub type Requests = Vec<(usize, Vec<isize>)>;

/// Tells the other ranks what this one asks of them. For each store of which any rank asks anything, gives a hash of
/// all the requests, and those that have come here.
pub fn ask(problem: &Problem, asked: &[Requests], post: &mut Post) -> Vec<(usize, u64, Requests)> {
    let form = |store: usize| problem.keepings[store].as_ref().map(|own| (own.axes, own.order));
    let digest = |store: usize| if asked[store].is_empty() { 0 } else { hash((post.rank, &asked[store], form(store))) };
    let digests = to_bytes(&Vec::from_iter((0..asked.len()).map(digest)));
    let digests: Vec<u64> = from_bytes(&post.all_reduce(digests, |all, more| {
        let sums = from_bytes::<u64>(all).into_iter().zip(from_bytes(more)).map(|(all, more)| all.wrapping_add(more));
        *all = to_bytes(&Vec::from_iter(sums));
    }));
    let mut messages = std::collections::BTreeMap::<usize, Vec<isize>>::new();
    for (store, requests) in asked.iter().enumerate() {
        for (rank, request) in requests {
            messages.entry(*rank).or_default().extend([store as isize, request.len() as isize].iter().chain(request));
        }
    }
    let mut received = vec![Requests::new(); asked.len()];
    for (rank, message) in post.deliver(messages.into_iter().map(|(rank, message)| (rank, to_bytes(&message)))) {
        let mut rest = &from_bytes::<isize>(&message)[..];
        while let [store, length, tail @ ..] = rest {
            let (request, tail) = tail.split_at(*length as usize);
            received[*store as usize].push((rank, request.to_vec()));
            rest = tail;
        }
    }
    let all = digests.into_iter().zip(received).enumerate();
    all.filter(|(_, (digest, _))| *digest != 0).map(|(store, (digest, requests))| (store, digest, requests)).collect()
}

/// Sums of these must not collide, which a hash that is nearly linear would not ensure.
fn hash(value: impl Hash) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one(value)
}
