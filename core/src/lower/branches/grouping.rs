//! Orders tasks so that those which need the same test follow each other, and puts each costly run in a branch.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Test, Work};
use crate::ir::Exprs;

/// A branch costs about this many instructions, in its test, its mispredictions and the values that cross its end.
const WORTH_A_TEST: usize = 20;

pub struct Task {
    pub work: Work,
    /// The numbers of earlier tasks that it has to follow.
    pub after: Vec<usize>,
    /// It is needed only in lanes that pass all of these.
    pub tests: Vec<Test>,
}

pub fn group(exprs: &Exprs, tasks: Vec<Task>) -> Vec<Work> {
    let (mut queue, mut weights) = (Queue::new(&tasks), FxHashMap::<&Test, usize>::default());
    for task in &tasks {
        task.tests.iter().for_each(|test| *weights.entry(test).or_default() += task.work.own_cost(exprs));
    }
    let mut runs = vec![queue.take(None)];
    while let Some(&first) = queue.ready.first() {
        let widest = tasks[first].tests.iter().rev().max_by_key(|&test| weights[test]);
        runs.extend([queue.take(widest), queue.take(None)]);
    }
    let mut tasks = Vec::from_iter(tasks.into_iter().map(Some));
    let mut work = Vec::new();
    for run in runs {
        let renumbered = FxHashMap::from_iter(run.iter().copied().zip(0..));
        let mut own = Vec::from_iter(run.iter().map(|&number| tasks[number].take().expect("a task is in one run")));
        let mut common = own.first().map_or(Vec::new(), |first| first.tests.clone());
        common.retain(|test| own.iter().all(|task| task.tests.contains(test)));
        if common.is_empty() || own.iter().map(|task| task.work.own_cost(exprs)).sum::<usize>() < WORTH_A_TEST {
            work.extend(own.into_iter().map(|task| task.work));
            continue;
        }
        for task in &mut own {
            task.after = task.after.iter().filter_map(|earlier| renumbered.get(earlier).copied()).collect();
            task.tests.retain(|test| !common.contains(test));
        }
        work.push(Work::Branch(common, group(exprs, own)));
    }
    work
}

/// The tasks that wait for no other.
struct Queue<'a> {
    tasks: &'a [Task],
    followers: Vec<Vec<usize>>,
    waits: Vec<usize>,
    ready: BTreeSet<usize>,
    /// The same by each of their tests, or under `None` if they have none. Some may have been taken since.
    by_test: FxHashMap<Option<&'a Test>, BTreeSet<usize>>,
}

impl<'a> Queue<'a> {
    fn new(tasks: &'a [Task]) -> Self {
        let (followers, waits) = (vec![Vec::new(); tasks.len()], tasks.iter().map(|task| task.after.len()).collect());
        let mut queue = Self { tasks, followers, waits, ready: BTreeSet::new(), by_test: FxHashMap::default() };
        for (number, task) in tasks.iter().enumerate() {
            task.after.iter().for_each(|&earlier| queue.followers[earlier].push(number));
            queue.offer(number);
        }
        queue
    }

    fn offer(&mut self, number: usize) {
        if self.waits[number] == 0 {
            let tests = &self.tasks[number].tests;
            self.ready.insert(number);
            for test in tests.iter().map(Some).chain(tests.is_empty().then_some(None)) {
                self.by_test.entry(test).or_default().insert(number);
            }
        }
    }

    /// As many tasks with this test as can run now, in order.
    fn take(&mut self, test: Option<&'a Test>) -> Vec<usize> {
        let mut run = Vec::new();
        while let Some(number) = self.by_test.get_mut(&test).and_then(BTreeSet::pop_first) {
            if self.ready.remove(&number) {
                run.push(number);
                for follower in std::mem::take(&mut self.followers[number]) {
                    self.waits[follower] -= 1;
                    self.offer(follower);
                }
            }
        }
        run
    }
}
