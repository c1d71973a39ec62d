//! Finds for each value the tests that a lane passes whenever it needs that value: those common to all of its uses, and
//! one for the rest.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grouping::{Task, group};
use super::{Test, Truth, Work, either};
use crate::ir::{Expr, Exprs, Kind, LoopId, Map, Node, Op};

/// Forgetting a test only makes a value run more often, and these bound the time spent on each.
const MOST_TESTS: usize = 16;
const MOST_USES: usize = 12;

/// A value, and what its user adds to its own tests before it needs the value.
type Use = (Expr, Vec<Truth>);

/// A `while`, or for `None` the body outside any.
type Scope = Option<LoopId>;

pub struct Body<'a> {
    exprs: &'a Exprs,
    map: &'a Map,
    /// The innermost `while` in which each value changes from trip to trip.
    scopes: FxHashMap<Expr, LoopId>,
    checks: FxHashMap<Scope, Vec<usize>>,
}

/// Whether it is as cheap to get again wherever it is used as to keep.
pub fn is_repeatable(exprs: &Exprs, expr: Expr) -> bool {
    let is_leaf = |&expr: &Expr| match &exprs[expr] {
        Node::Load { subscripts, .. } => subscripts.iter().all(|&subscript| exprs.affine(subscript).is_some()),
        Node::Apply(..) | Node::While(_) | Node::Last { .. } => exprs.is_invariant(expr),
        _ => true,
    };
    is_leaf(&expr)
        || matches!(&exprs[expr], Node::Apply(Op::Less | Op::LessOrEqual | Op::Equal, both) if both.iter().all(is_leaf))
}

impl<'a> Body<'a> {
    /// `values` are the map's, operands first.
    pub fn new(exprs: &'a Exprs, map: &'a Map, values: &[Expr]) -> Self {
        let mut body = Self { exprs, map, scopes: FxHashMap::default(), checks: FxHashMap::default() };
        for &expr in values {
            let scope = match exprs[expr] {
                Node::Carried { by, .. } => Some(by),
                Node::While(ref state) => body.scope(exprs.first_value(state[0].0)),
                Node::Last { repeat, .. } => body.scope(repeat),
                // An inner loop has the greater number.
                ref other => other.operands().into_iter().filter_map(|operand| body.scope(operand)).max(),
            };
            body.scopes.extend(scope.map(|scope| (expr, scope)));
        }
        for (number, check) in map.checks.iter().enumerate() {
            body.checks.entry(body.scope(check.awaited().unwrap_or(check.guard))).or_default().push(number);
        }
        body
    }

    fn scope(&self, expr: Expr) -> Scope {
        self.scopes.get(&expr).copied()
    }

    fn checks(&self, scope: Scope) -> &[usize] {
        self.checks.get(&scope).map_or(&[], Vec::as_slice)
    }

    pub fn work(&self, changes: &[Option<Truth>]) -> Vec<Work> {
        let uses = self.map.stores.iter().zip(changes).flat_map(|(store, change)| match *change {
            Some(test) => vec![(test.0, Vec::new()), (store.value, self.implied(test))],
            None => vec![(store.value, Vec::new())],
        });
        self.work_in(None, uses.collect())
    }

    fn work_in(&self, scope: Scope, results: Vec<Use>) -> Vec<Work> {
        let mut walk = Walk { body: self, scope, numbers: FxHashMap::default(), tasks: Vec::new(), uses: Vec::new() };
        let (mut roots, mut due, mut barrier) = (Vec::new(), Vec::new(), Vec::new());
        for &number in self.checks(scope) {
            let check = &self.map.checks[number];
            if let Some(repeat) = check.awaited() {
                // After a failed check the loop might never end, so the checks before it must not wait for it.
                barrier.extend(walk.checks(std::mem::take(&mut due), &barrier));
                let Some(own) = walk.visit(repeat) else { continue };
                walk.tasks[own].after.extend(barrier.drain(..).filter(|&earlier| earlier < own));
                barrier.push(own);
            } else {
                let uses = self.uses_of_check(number);
                due.push((number, Vec::from_iter(uses.iter().filter_map(|own| walk.visit(own.0)))));
                roots.extend(uses);
            }
        }
        results.iter().for_each(|own| _ = walk.visit(own.0));
        walk.checks(due, &barrier);
        roots.extend(results);
        group(self.exprs, walk.finish(roots))
    }

    fn uses_of_check(&self, number: usize) -> Vec<Use> {
        let check = &self.map.checks[number];
        let tests = self.implied((check.guard, true));
        let operands = check.operands.iter().map(|&operand| (operand, tests.clone()));
        [(check.guard, Vec::new())].into_iter().chain(operands).collect()
    }

    /// Each test comes before the operands that it decides on.
    fn uses(&self, expr: Expr) -> Vec<Use> {
        let always = |operand: Expr| (operand, Vec::new());
        let when = |test: Truth, operand: Expr| (operand, self.implied(test));
        match (&self.exprs[expr], &self.exprs[expr].operands()[..]) {
            (Node::Apply(Op::Select, _), &[test, a, b]) => {
                vec![always(test), when((test, true), a), when((test, false), b)]
            }
            (Node::Apply(op @ (Op::And | Op::Or), _), &[a, b]) if self.exprs.is(expr, Kind::Exactly("bool")) => {
                vec![always(a), when((a, *op == Op::And), b)]
            }
            (Node::While(state), _) => {
                let enters = self.exprs.first_value(state[0].0);
                let inputs = self.inputs(expr).into_iter().map(|input| when((enters, true), input));
                [always(enters)].into_iter().chain(inputs).collect()
            }
            (Node::Last { repeat, .. }, _) => vec![always(*repeat)],
            (_, operands) => operands.iter().copied().map(always).collect(),
        }
    }

    /// The values from outside that a `while` uses.
    fn inputs(&self, repeat: Expr) -> Vec<Expr> {
        let (mut stack, mut seen, mut inputs) = (vec![repeat], FxHashSet::default(), Vec::new());
        while let Some(expr) = stack.pop() {
            if !seen.insert(expr) {
                continue;
            } else if expr != repeat && self.scope(expr) <= self.scope(repeat) {
                inputs.push(expr);
                continue;
            }
            stack.extend(self.exprs[expr].operands());
            if let Node::While(state) = &self.exprs[expr] {
                let checks = self.checks(self.scope(state[0].0)).iter();
                stack.extend(checks.flat_map(|&check| self.uses_of_check(check)).map(|own| own.0));
            }
        }
        inputs
    }

    /// The simple tests that hold if this one does, in the order in which they are evaluated.
    fn implied(&self, test: Truth) -> Vec<Truth> {
        let (mut stack, mut tests) = (vec![test], Vec::new());
        for _ in 0..4 * MOST_TESTS {
            let Some((expr, truth)) = stack.pop() else { break };
            match (&self.exprs[expr], truth) {
                _ if self.exprs.is_invariant(expr) => {
                    tests.extend(self.exprs.truth(expr).is_none().then_some((expr, truth)))
                }
                (Node::Apply(Op::Not, operand), _) => stack.push((operand[0], !truth)),
                (Node::Apply(Op::And, both), true) | (Node::Apply(Op::Or, both), false) => {
                    stack.extend([(both[1], truth), (both[0], truth)]);
                }
                _ => tests.push((expr, truth)),
            }
        }
        tests
    }

    fn task(&self, expr: Expr) -> Work {
        let Node::While(state) = &self.exprs[expr] else { return Work::Value(expr) };
        let results = state.iter().map(|&(_, next)| (next, Vec::new())).collect();
        Work::While(expr, self.work_in(self.scope(state[0].0), results))
    }
}

/// Lists the work of one scope as lazy evaluation would meet it. So a value comes after the tests that it needs.
struct Walk<'a> {
    body: &'a Body<'a>,
    scope: Scope,
    numbers: FxHashMap<Expr, usize>,
    tasks: Vec<Task>,
    /// For each task.
    uses: Vec<Vec<Use>>,
}

impl Walk<'_> {
    fn is_new(&self, expr: Expr) -> bool {
        !self.numbers.contains_key(&expr)
            && self.body.scope(expr) == self.scope
            && !is_repeatable(self.body.exprs, expr)
    }

    /// The number of the value's task, if it takes one.
    fn visit(&mut self, root: Expr) -> Option<usize> {
        let mut stack = Vec::from_iter(self.is_new(root).then(|| (root, self.body.uses(root), 0)));
        while let Some((expr, uses, done)) = stack.pop() {
            if let Some(skipped) = uses[done..].iter().position(|own| self.is_new(own.0)) {
                let operand = uses[done + skipped].0;
                stack.extend([(expr, uses, done + skipped + 1), (operand, self.body.uses(operand), 0)]);
            } else {
                let after = uses.iter().filter_map(|own| self.numbers.get(&own.0).copied()).collect();
                let number = self.add(self.body.task(expr), after, uses);
                self.numbers.insert(expr, number);
            }
        }
        self.numbers.get(&root).copied()
    }

    /// Adds one task for the checks, each of which comes with the tasks that it reads.
    fn checks(&mut self, checks: Vec<(usize, Vec<usize>)>, barrier: &[usize]) -> Option<usize> {
        let (numbers, after): (Vec<_>, Vec<_>) = checks.into_iter().unzip();
        (!numbers.is_empty()).then(|| self.add(Work::Checks(numbers), [barrier, &after.concat()].concat(), Vec::new()))
    }

    fn add(&mut self, work: Work, after: Vec<usize>, uses: Vec<Use>) -> usize {
        self.tasks.push(Task { work, after, tests: Vec::new() });
        self.uses.push(uses);
        self.tasks.len() - 1
    }

    fn finish(mut self, roots: Vec<Use>) -> Vec<Task> {
        // For each task, the tests of each use.
        let mut needs = vec![Vec::new(); self.tasks.len()];
        self.pass_on(&mut needs, &[], &roots);
        for number in (0..self.tasks.len()).rev() {
            // A loop must know exactly which lanes enter it, and skips itself if none does.
            let is_value = matches!(self.tasks[number].work, Work::Value(_));
            let tests = if is_value { self.for_all(&std::mem::take(&mut needs[number])) } else { Vec::new() };
            self.pass_on(&mut needs, &tests, &self.uses[number]);
            let task = &mut self.tasks[number];
            task.after.extend(tests.iter().filter_map(|test| match test {
                Test::Is((value, _)) => self.numbers.get(value),
                Test::Either(_) => None,
            }));
            task.tests = tests;
        }
        self.tasks
    }

    fn pass_on(&self, needs: &mut [Vec<Vec<Test>>], tests: &[Test], uses: &[Use]) {
        for (operand, added) in uses {
            let Some(&number) = self.numbers.get(operand) else { continue };
            let added = added.iter().copied().map(Test::Is).filter(|test| !tests.contains(test));
            let (own, here) = (&mut needs[number], tests.iter().cloned().chain(added).take(MOST_TESTS).collect());
            own.extend((!own.contains(&here)).then_some(here));
            if own.len() > MOST_USES {
                *own = vec![self.for_all(own)];
            }
        }
    }

    /// Tests that a lane passes if it passes all those of any one use.
    fn for_all(&self, uses: &[Vec<Test>]) -> Vec<Test> {
        let [first, others @ ..] = uses else { return Vec::new() };
        let mut common = first.clone();
        common.retain(|test| others.iter().all(|own| own.contains(test)));
        let always = [Vec::new()];
        let terms = |tests: &Vec<Test>| {
            let (mut alternatives, mut truths) = (&always[..], Vec::new());
            for test in tests.iter().filter(|test| !common.contains(test)) {
                match test {
                    Test::Is(truth) => truths.extend(is_repeatable(self.body.exprs, truth.0).then_some(*truth)),
                    Test::Either(terms) => alternatives = terms,
                }
            }
            Vec::from_iter(alternatives.iter().map(|own| [&own[..], &truths].concat()))
        };
        let either = (!others.is_empty()).then(|| either::shortened(uses.iter().flat_map(terms).collect())).flatten();
        common.extend(either.map(|terms| Test::Either(terms.into())));
        common
    }
}
