//! The IR of a region: a run of statements that foehn understands completely.
//!
//! Structured control flow holds maps, and each map computes stores from a shared graph of scalar values. Everything is
//! named by a typed id. The [`Dataflow`] graph says which step moves which part of which array.

mod affine;
mod dataflow;
mod expr;
mod fold;
mod ids;
mod map;
mod op;
mod print;
mod refusal;
mod step;
mod trail;
mod types;
mod validate;

pub use affine::Affine;
pub use dataflow::{Dataflow, Position};
pub use expr::{Exprs, Node};
pub use ids::{ArrayId, Expr, Id, InputId, LoopId, MapId, Table, Ty};
pub use map::{Access, Axis, Check, Checked, Map, Store};
pub use op::Op;
pub use print::Names;
pub use refusal::Refusal;
pub use step::{Fold, Step};
pub use trail::{Call, Loop, LoopKind, Origin, Pass, Sources, Trail};
pub use types::{Kind, Mismatch, Types};

/// The most axes that an array or a map can have.
pub const DIMS: usize = 4;

#[derive(Clone, Default)]
pub struct Region {
    pub exprs: Exprs,
    pub arrays: Table<ArrayId, Array>,
    pub maps: Table<MapId, Map>,
    pub body: Vec<Step>,
    /// Unless all hold, the region runs as written.
    pub requirements: Vec<Requirement>,
    /// Invariants that the code after the region needs.
    pub results: Vec<Expr>,
    /// The outermost loops of the nests that the code as written runs in an order of ndarray's choosing.
    pub unordered: Vec<LoopId>,
    /// Constants of callees, each with an earlier one of the same name. They are most likely one constant.
    pub namesakes: Vec<(InputId, InputId)>,
    /// Whether float operations may be contracted, regrouped or turned into reciprocals.
    pub fast_math: bool,
    /// Whether this is the copy that is scheduled and printed for the GPU.
    pub is_for_gpu: bool,
    pub hints: Hints,
    pub trail: Trail,
}

/// What the user would like. None of it can change a result.
#[derive(Clone, Default)]
pub struct Hints {
    /// By name, each with whether to compute it where it is read, rather than store it.
    pub temporaries: Vec<(String, bool)>,
    /// The build is for the trap for NaN, which can look only at what is stored.
    pub traps: bool,
    /// The planes in a step of a sweep, and then the widths of a block, the contiguous one last.
    pub tile: Vec<usize>,
    pub time_depth: Option<usize>,
}

impl Hints {
    pub fn inlines(&self, temporary: &str) -> Option<bool> {
        let named = self.temporaries.iter().find(|(name, _)| name == temporary).map(|&(_, inlines)| inlines);
        if self.traps { Some(false) } else { named }
    }
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: Ty,
    pub shape: Vec<Affine>,
    pub role: Role,
}

impl Array {
    /// A temporary of no axes.
    pub fn cell(name: String, ty: Ty) -> Self {
        Self { name, ty, shape: Vec::new(), role: Role::TEMPORARY }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It existed before the region.
    Outer,
    /// The region creates it for the code that follows.
    Result,
    /// Its leading `added` axes give each iteration of as many loops a copy of its own.
    Temporary { added: usize, first_reads: FirstReads },
}

/// What the runtime must find to be true of the elements that are read before they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FirstReads {
    Any,
    NeverWritten,
    None,
}

impl Role {
    pub const TEMPORARY: Self = Self::Temporary { added: 0, first_reads: FirstReads::Any };

    /// The leading axes that the array has for the loops around its declaration.
    pub fn added_axes(self) -> usize {
        if let Self::Temporary { added, .. } = self { added } else { 0 }
    }

    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Temporary { .. })
    }
}

/// `claim` must hold if `when` does. Both are invariant.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub when: Expr,
    pub claim: Claim,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    NotNegative(Affine),
    Fits(Affine, Ty),
    /// The operation cannot panic on these operands.
    Safe(Op, Vec<Expr>),
    True(Expr),
}

impl Region {
    pub fn require(&mut self, when: Expr, claim: Claim) {
        let trivial = match &claim {
            Claim::NotNegative(value) => {
                value.constant >= 0
                    && value
                        .terms
                        .iter()
                        .all(|&(term, factor)| factor > 0 && self.exprs.is(term, Kind::Exactly("usize")))
            }
            Claim::Fits(value, _) => value.as_constant().is_some_and(|value| (0..128).contains(&value)),
            Claim::True(value) => self.exprs.truth(*value) == Some(true),
            Claim::Safe(..) => false,
        };
        if !trivial && self.exprs.truth(when) != Some(false) {
            self.requirements.push(Requirement { when, claim });
        }
    }

    pub fn require_always(&mut self, claim: Claim) {
        let always = self.exprs.bool(true);
        self.require(always, claim);
    }

    /// The claim that `a` and `b` are equal, or that they are not.
    pub fn equality(&mut self, a: &Affine, b: &Affine, equal: bool) -> Claim {
        let (zero, gap) = (self.exprs.isize(0.into()), self.exprs.isize(a - b));
        let same = self.exprs.compare(Op::Equal, gap, zero);
        Claim::True(if equal { same } else { self.exprs.not(same) })
    }

    /// [`Step::replace`] on the body.
    pub fn replace_steps(&mut self, mut new: impl FnMut(&mut Self, Step) -> Vec<Step>) {
        let body = std::mem::take(&mut self.body);
        self.body = Step::replace(body, &mut |step| new(self, step));
    }

    /// The arrays that swaps connect, the lowest standing for each group.
    pub fn swap_groups(&self) -> Table<ArrayId, ArrayId> {
        let mut groups = petgraph::unionfind::UnionFind::new(self.arrays.len());
        for step in Step::all(&self.body) {
            if let Step::Swap(a, b) = step {
                groups.union(a.number(), b.number());
            }
        }
        let (mut lowest, mut table) = (vec![None; self.arrays.len()], Table::default());
        for array in self.arrays.ids() {
            table.push(*lowest[groups.find(array.number())].get_or_insert(array));
        }
        table
    }

    pub fn swapped(&self) -> Vec<ArrayId> {
        let pair = |step: &Step| if let Step::Swap(a, b) = *step { vec![a, b] } else { Vec::new() };
        Step::all(&self.body).into_iter().flat_map(pair).collect()
    }
}
