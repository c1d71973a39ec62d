//! Lifts statements into the IR, by running them on symbols.
//!
//! Closures are inlined, tuples taken apart and short loops unrolled on the way. An `if` becomes a guard on what is
//! stored. Whatever is not understood gives a [`Refusal`], and nothing else happens.

mod adapters;
mod arrays;
mod assignments;
mod block;
mod calls;
mod closures;
mod context;
mod exits;
mod expressions;
mod fixed;
mod folds;
mod homes;
mod iteration;
mod links;
mod loops;
mod notation;
mod operators;
mod patterns;
mod programs;
mod ragged;
mod scope;
mod settle;
mod statements;
mod sums;
mod swaps;
mod types;
mod value;
mod views;
mod whiles;

pub use context::Context;
pub use homes::{Survey, survey};
pub use links::{Constructor, Links, OuterArray, Output, Source, Target};
use syn::spanned::Spanned;

use crate::explain::Marked;
use crate::ir::{Loop, LoopKind, Mismatch, Origin, Refusal, Region, Step};

/// Expressions nested deeper than this run as written, so that the macro cannot overflow its stack.
const DEEPEST: usize = 200;
/// Inlining closures and unrolling loops stop at this many expressions in one statement.
const LONGEST: usize = 100_000;

const MOVE_OUT: &str = "move that out of the loop";

type Lift<T> = Result<T, Refusal>;

/// A region under construction.
pub struct Lifter<'a> {
    context: &'a Context,
    region: Region,
    links: Links,
    names: scope::Names<'a>,
    block: block::Block<'a>,
    /// The steps of the loop that is being lifted.
    steps: Vec<Step>,
    /// The region's own steps, each with the number of its statement.
    lifted: Vec<(usize, Step)>,
    statement: usize,
    /// The line that is being lifted.
    origin: Origin,
    depth: usize,
    visited: usize,
}

pub struct Lifted {
    pub region: Region,
    /// The same region for the GPU, once it is simplified, under the feature `cuda`.
    pub for_gpu: Option<Region>,
    pub links: Links,
    /// For each step of the region's body, the statement that it came from.
    pub statements: Vec<usize>,
}

impl<'a> Lifter<'a> {
    pub fn new(context: &'a Context) -> Self {
        let mut region = Region { hints: context.hints.clone(), ..Region::default() };
        let block = block::Block::new(&mut region.exprs);
        let (links, names, steps, lifted, origin) = Default::default();
        Self { context, region, links, names, block, steps, lifted, statement: 0, origin, depth: 0, visited: 0 }
    }

    /// Adds statement `number`, and says whether it loops over arrays. After a refusal the lifter is of no more use.
    pub fn lift(&mut self, number: usize, statement: &'a syn::Stmt) -> Lift<bool> {
        (self.statement, self.visited) = (number, 0);
        let value = self.statement(statement)?;
        if !value.is_unit() {
            return Err(unsupported(statement, "it gives the value of a block"));
        }
        self.end_block();
        let loops = Step::all(&self.steps).iter().any(|step| matches!(step, Step::Loop(..)));
        self.lifted.extend(self.steps.drain(..).map(|step| (number, step)));
        Ok(loops)
    }

    /// Notes that what `work` adds comes from this line.
    fn at<T>(&mut self, marked: Marked, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.origin;
        self.origin.line = self.context.line_of(marked).unwrap_or(outer.line);
        self.block.body.sources.statements.push(self.origin);
        let result = work(self);
        self.origin = outer;
        result
    }

    fn note_loop(&mut self, kind: LoopKind) {
        self.region.trail.loops.push(Loop { origin: self.origin, kind, name: None });
    }
}

fn unsupported(syntax: &impl Spanned, reason: impl Into<String>) -> Refusal {
    Refusal::new(syntax.span(), reason, MOVE_OUT)
}

/// Either the user has a type error, which rustc will report, or a value is not the primitive that it looks like.
fn mismatch<T>(result: Result<T, Mismatch>, syntax: &impl Spanned) -> Lift<T> {
    result.map_err(|Mismatch| unsupported(syntax, "its types do not fit").instead("use primitive numbers of one type"))
}
