//! The IR of a region: a run of statements that foehn understands completely.
//!
//! Structured control flow holds maps, and each map computes stores from a shared graph of scalar values. Everything is
//! named by a typed id. The [`Dataflow`] graph says which step moves which part of which array.

mod affine;
mod dataflow;
mod expr;
mod fold;
mod ids;
mod op;
mod print;
mod trail;
mod types;
mod validate;

pub use affine::Affine;
pub use dataflow::{Dataflow, Position};
pub use expr::{Exprs, Node};
pub use ids::{ArrayId, Expr, Id, InputId, LoopId, MapId, Table, Ty};
pub use op::Op;
pub use print::Names;
use proc_macro2::Span;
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

    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Temporary { .. })
    }
}

#[derive(Clone)]
pub enum Step {
    Map(MapId),
    /// The map's first store has a load as its value. The fold of those goes to the targets of its two stores.
    Reduce(Fold, MapId),
    /// The array starts anew, with an invariant value everywhere.
    Declare(ArrayId, Expr),
    Swap(ArrayId, ArrayId),
    /// A time loop, or an `if` when the count is zero or one.
    Repeat(Affine, Vec<Step>),
    /// Simplifying leaves none of these.
    Loop(Axis, Vec<Step>),
}

/// The variants of the runtime's type of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Greatest,
    Least,
    Sum,
    AddToSum,
}

#[derive(Clone)]
pub struct Axis {
    /// A `Node::Index`.
    pub index: Expr,
    pub lo: Affine,
    pub hi: Affine,
    pub descending: bool,
    pub span: Span,
}

impl Axis {
    pub fn extent(&self) -> Affine {
        &self.hi - &self.lo
    }
}

/// A perfect loop nest around one block. At each point all loads come first, and then the stores in order.
#[derive(Clone, Default)]
pub struct Map {
    /// The outermost first. The front end leaves them empty.
    pub axes: Vec<Axis>,
    pub stores: Vec<Store>,
    pub checks: Vec<Check>,
    pub sources: Sources,
}

#[derive(Clone)]
pub struct Store {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
    pub value: Expr,
    pub origin: Origin,
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        (self.array, &self.subscripts, self.value) == (other.array, &other.subscripts, other.value)
    }
}

/// Something that panics in the user's code if it goes wrong while `guard` holds.
#[derive(Clone)]
pub struct Check {
    pub guard: Expr,
    pub of: Checked,
    pub operands: Vec<Expr>,
    pub span: Span,
}

impl Check {
    /// What decides whether an operation panics: its last two operands, or one twice.
    pub fn risked(operands: &[Expr]) -> [Expr; 2] {
        [operands[operands.len().saturating_sub(2)], operands[operands.len() - 1]]
    }

    /// Whether it panics only in builds that check for overflow.
    pub fn is_of_overflow(&self) -> bool {
        matches!(self.of, Checked::Op(op, _) if !matches!(op.risk(), Some("Div" | "Rem" | "Clamp")))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Checked {
    /// With the type of its result. A cast never panics, but is taken not to wrap where it is part of an index.
    Op(Op, Ty),
    /// The operands are the subscripts, and then the extents of the array or view.
    Subscripts(ArrayId),
    /// The operand is a `Node::While`, which runs here even if only its own checks need it.
    Ends,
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

/// A load or a store.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
    pub writes: bool,
}

impl Store {
    pub fn is_old_value(&self, exprs: &Exprs, value: Expr) -> bool {
        matches!(&exprs[value], Node::Load { array, subscripts, .. } if (*array, subscripts) == (self.array, &self.subscripts))
    }
}

impl Check {
    pub fn awaited(&self) -> Option<Expr> {
        (self.of == Checked::Ends).then(|| self.operands[0])
    }
}

impl Map {
    pub fn roots(&self) -> impl Iterator<Item = Expr> {
        let stores = self.stores.iter().flat_map(|store| store.subscripts.iter().chain([&store.value]));
        stores.chain(self.checks.iter().flat_map(|check| check.operands.iter().chain([&check.guard]))).copied()
    }

    pub fn roots_mut(&mut self) -> Vec<&mut Expr> {
        let stores = self.stores.iter_mut().flat_map(|store| store.subscripts.iter_mut().chain([&mut store.value]));
        stores
            .chain(self.checks.iter_mut().flat_map(|check| check.operands.iter_mut().chain([&mut check.guard])))
            .collect()
    }

    /// See [`Exprs::rewrite`]. Also drops the stores and checks that have come to do nothing.
    pub fn rewrite(&mut self, exprs: &mut Exprs, rule: impl FnMut(&mut Exprs, Expr) -> Expr) {
        exprs.rewrite(self.roots_mut(), rule);
        for subscript in self.stores.iter_mut().flat_map(|store| &mut store.subscripts) {
            *subscript = exprs.subscript(*subscript);
        }
        let mut written = Vec::new();
        self.stores.retain(|store| {
            // After another store to the array, putting the old value back may undo that one.
            let needed = !store.is_old_value(exprs, store.value) || written.contains(&store.array);
            written.extend(needed.then_some(store.array));
            needed
        });
        self.checks.retain(|check| exprs.truth(check.guard) != Some(false));
    }

    pub fn is_empty(&self) -> bool {
        self.stores.is_empty() && self.checks.is_empty()
    }

    /// The stores, and then the loads.
    pub fn accesses(&self, exprs: &Exprs) -> Vec<Access> {
        let stores = self.stores.iter().map(|store| Access {
            array: store.array,
            subscripts: store.subscripts.clone(),
            writes: true,
        });
        let values = exprs.reachable_through(self.roots(), |expr| exprs.epoch(expr).is_some());
        let loads = values.into_iter().filter_map(|expr| match &exprs[expr] {
            Node::Load { array, subscripts, .. } => {
                Some(Access { array: *array, subscripts: subscripts.clone(), writes: false })
            }
            _ => None,
        });
        stores.chain(loads).collect()
    }

    /// Roughly the vector instructions per point.
    pub fn cost(&self, exprs: &Exprs) -> usize {
        let varies = |expr: Expr| !exprs.is_invariant(expr);
        // Splitting removes these.
        let tests_indices =
            |expr: Expr| varies(expr) && exprs.epoch(expr).is_none() && exprs.is(expr, Kind::Exactly("bool"));
        let of_node = |expr: Expr| match &exprs[expr] {
            Node::Apply(Op::Select, operands) if tests_indices(operands[0]) => 0,
            node if varies(expr) && !tests_indices(expr) => node.cost(),
            _ => 0,
        };
        exprs.reachable_through(self.roots(), varies).into_iter().map(of_node).sum::<usize>() + 2 * self.stores.len()
    }
}

impl Step {
    pub fn only_if(exprs: &mut Exprs, condition: Expr, body: Vec<Self>) -> Self {
        let ty = exprs.types.exactly("usize");
        Self::Repeat(Affine::of(exprs.apply(Op::Cast, &[condition], ty)), body)
    }

    /// What [`only_if`](Self::only_if) was given.
    pub fn condition(&self, exprs: &Exprs) -> Option<Expr> {
        let Self::Repeat(Affine { terms, constant: 0 }, _) = self else { return None };
        let [(count, 1)] = terms[..] else { return None };
        Some(exprs.operands_of(Op::Cast, count)?[0]).filter(|&test| exprs.is(test, Kind::Exactly("bool")))
    }

    pub fn body(&self) -> &[Step] {
        match self {
            Self::Repeat(_, body) | Self::Loop(_, body) => body,
            _ => &[],
        }
    }

    /// The steps and all within them, in order.
    pub fn all(steps: &[Step]) -> Vec<&Step> {
        steps.iter().flat_map(|step| std::iter::once(step).chain(Self::all(step.body()))).collect()
    }

    pub fn map(&self) -> Option<MapId> {
        if let Self::Map(map) | Self::Reduce(_, map) = *self { Some(map) } else { None }
    }

    pub fn maps(steps: &[Step]) -> Vec<MapId> {
        Self::all(steps).into_iter().filter_map(Self::map).collect()
    }

    /// Replaces each step that has no body by any number of others, and drops the loops that this leaves empty.
    pub fn replace(steps: Vec<Step>, new: &mut impl FnMut(Step) -> Vec<Step>) -> Vec<Step> {
        let replace = |mut step: Step| match &mut step {
            Self::Repeat(_, body) | Self::Loop(_, body) => {
                *body = Self::replace(std::mem::take(body), new);
                if body.is_empty() { Vec::new() } else { vec![step] }
            }
            _ => new(step),
        };
        steps.into_iter().flat_map(replace).collect()
    }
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
