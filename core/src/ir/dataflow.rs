//! The dataflow graph of a region: which step reads and writes which part of which array.

use std::ops::Range;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::stable_graph::{NodeIndex, StableDiGraph};
use petgraph::visit::{Dfs, EdgeRef, Reversed};

use super::{ArrayId, Expr, Exprs, Id, Region, Step};

/// The number of a step in the order of [`Step::all`].
pub type Position = usize;

/// The part of an array that an edge moves: one element for each point of a map, or else all of it.
pub type Subset = Option<Vec<Expr>>;

/// Arrays are the first nodes and steps the rest. Edges point the way that values flow.
pub struct Dataflow {
    graph: StableDiGraph<(), Subset>,
    arrays: usize,
    /// Each step, without its body.
    pub steps: Vec<Step>,
    /// For each step, the positions that each loop around it spans, the outermost first.
    pub loops: Vec<Vec<Range<Position>>>,
    /// For each step, the invariants that the `if`s around it test, and the value that each must have.
    conditions: Vec<Vec<(Expr, bool)>>,
}

impl Dataflow {
    pub fn new(region: &Region) -> Self {
        let (graph, steps, loops, conditions) = Default::default();
        let mut flow = Self { graph, arrays: region.arrays.len(), steps, loops, conditions };
        flow.list(&region.exprs, &region.body, &[], &[]);
        for _ in 0..flow.arrays + flow.steps.len() {
            flow.graph.add_node(());
        }
        (0..flow.steps.len()).for_each(|position| flow.update(region, position));
        flow
    }

    fn list(&mut self, exprs: &Exprs, steps: &[Step], loops: &[Range<Position>], conditions: &[(Expr, bool)]) {
        for step in steps {
            let start = self.steps.len();
            self.loops.push(loops.to_vec());
            self.conditions.push(conditions.to_vec());
            self.steps.push(match step {
                Step::Repeat(count, _) => Step::Repeat(count.clone(), Vec::new()),
                Step::Loop(axis, _) => Step::Loop(axis.clone(), Vec::new()),
                other => other.clone(),
            });
            if let Some(condition) = step.condition(exprs) {
                self.list(exprs, step.body(), loops, &[conditions, &exprs.factors(condition, true)].concat());
            } else if !step.body().is_empty() {
                let span = start..start + 1 + Step::all(step.body()).len();
                self.list(exprs, step.body(), &[loops, &[span]].concat(), conditions);
            }
        }
    }

    pub fn is_conditional(&self, step: Position) -> bool {
        !self.conditions[step].is_empty()
    }

    /// Whether the `if`s around `other` let it run in every call in which those around `step` do.
    pub fn implies(&self, step: Position, other: Position) -> bool {
        self.conditions[other].iter().all(|condition| self.conditions[step].contains(condition))
    }

    /// Whether the two never run in one call.
    pub fn excludes(&self, step: Position, other: Position) -> bool {
        self.conditions[other].iter().any(|&(test, value)| self.conditions[step].contains(&(test, !value)))
    }

    /// Draws a step's edges afresh.
    pub fn update(&mut self, region: &Region, position: Position) {
        let step = NodeIndex::new(self.arrays + position);
        let old = [Incoming, Outgoing].into_iter().flat_map(|way| self.graph.edges_directed(step, way));
        for edge in Vec::from_iter(old.map(|edge| edge.id())) {
            self.graph.remove_edge(edge);
        }
        let edges = match self.steps[position] {
            Step::Map(map) | Step::Reduce(_, map) => region.maps[map]
                .accesses(&region.exprs)
                .into_iter()
                .map(|a| (a.array, a.writes, Some(a.subscripts)))
                .collect(),
            Step::Declare(array, _) => vec![(array, true, None)],
            Step::Swap(a, b) => vec![(a, false, None), (b, false, None), (a, true, None), (b, true, None)],
            Step::Repeat(..) | Step::Loop(..) => Vec::new(),
        };
        for (array, writes, subset) in edges {
            let array = NodeIndex::new(array.number());
            let (from, to) = if writes { (step, array) } else { (array, step) };
            self.graph.add_edge(from, to, subset);
        }
    }

    /// In order of position.
    fn edges(&self, array: ArrayId, way: Direction) -> Vec<(Position, &Subset)> {
        let edges = self.graph.edges_directed(NodeIndex::new(array.number()), way);
        let mut edges =
            Vec::from_iter(edges.map(|edge| (edge.source().max(edge.target()).index() - self.arrays, edge.weight())));
        edges.sort();
        edges
    }

    pub fn reads(&self, array: ArrayId) -> Vec<(Position, &Subset)> {
        self.edges(array, Outgoing)
    }

    pub fn writes(&self, array: ArrayId) -> Vec<(Position, &Subset)> {
        self.edges(array, Incoming)
    }

    /// For each array, whether its values can reach one of these arrays or steps.
    pub fn feeding(&self, arrays: &[ArrayId], steps: &[Position]) -> Vec<bool> {
        let backwards = Reversed(&self.graph);
        let mut search = Dfs::empty(backwards);
        search.stack.extend(arrays.iter().map(|array| NodeIndex::new(array.number())));
        search.stack.extend(steps.iter().map(|step| NodeIndex::new(self.arrays + step)));
        while search.next(backwards).is_some() {}
        (0..self.arrays).map(|array| search.discovered[array]).collect()
    }
}
