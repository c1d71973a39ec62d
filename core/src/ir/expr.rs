//! Scalar values, as a graph in which equal values are one node.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Affine, ArrayId, Expr, InputId, Kind, LoopId, Op, Table, Ty, Types};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Bool(bool),
    Int(i128),
    /// The bits of a literal as each type reads it, since which one it has is not known.
    Real {
        double: u64,
        single: u32,
    },
    Zero,
    Input(InputId),
    Extent(ArrayId, usize),
    Index(LoopId),
    Affine(Affine),
    /// The element as it is when its block begins. Only the front end tells blocks apart, by `epoch`.
    Load {
        array: ArrayId,
        subscripts: Vec<Expr>,
        epoch: usize,
    },
    Apply(Op, Vec<Expr>),
    /// What a variable holds as a trip of the `while` loop `by` begins. It counts as a load of its block.
    Carried {
        by: LoopId,
        position: usize,
        first: Expr,
        epoch: usize,
    },
    /// Each `Carried` of a loop, with its value for the next trip. The first says whether there is a trip, and those
    /// that a `Last` reads keep their values if not. The node itself has no value.
    While(Vec<(Expr, Expr)>),
    /// What is carried out of a `While`. It is arbitrary if there was no trip.
    Last {
        repeat: Expr,
        carried: Expr,
    },
}

impl Node {
    pub fn operands(&self) -> Vec<Expr> {
        match self {
            Self::Affine(affine) => affine.terms.iter().map(|&(term, _)| term).collect(),
            Self::Load { subscripts: operands, .. } | Self::Apply(_, operands) => operands.clone(),
            Self::Carried { first, .. } => vec![*first],
            Self::While(state) => state.iter().flat_map(|&(carried, next)| [carried, next]).collect(),
            Self::Last { repeat, carried } => vec![*repeat, *carried],
            _ => Vec::new(),
        }
    }

    /// In units of one vector addition.
    pub fn cost(&self, exprs: &Exprs) -> usize {
        let is_shift = |divisor: Expr| exprs.constant(divisor).is_some_and(|divisor| divisor.count_ones() == 1);
        match self {
            Self::Apply(Op::Div | Op::Rem | Op::Method("div_ceil" | "div_euclid" | "rem_euclid"), operands)
                if is_shift(operands[1]) =>
            {
                1
            }
            Self::Apply(op, _) => op.cost(),
            Self::Load { .. } => 1,
            // The trips are unknown. This much keeps a loop from being copied to points that the user's code leaves out.
            Self::While(_) => 500,
            _ => 0,
        }
    }
}

#[derive(Clone)]
struct Entry {
    node: Node,
    ty: Ty,
    uses_index: bool,
    /// The latest of any load within.
    epoch: Option<usize>,
    affine: Option<Affine>,
}

#[derive(Clone, Default)]
pub struct Exprs {
    pub types: Types,
    entries: Table<Expr, Entry>,
    known: FxHashMap<(Node, Ty), Expr>,
}

impl std::ops::Index<Expr> for Exprs {
    type Output = Node;

    fn index(&self, expr: Expr) -> &Node {
        &self.entries[expr].node
    }
}

impl Exprs {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn ty(&self, expr: Expr) -> Ty {
        self.types.root(self.entries[expr].ty)
    }

    pub fn is(&self, expr: Expr, kind: Kind) -> bool {
        self.types.is(self.entries[expr].ty, kind)
    }

    /// Whether it has one value throughout the region.
    pub fn is_invariant(&self, expr: Expr) -> bool {
        !self.entries[expr].uses_index && self.entries[expr].epoch.is_none()
    }

    pub fn epoch(&self, expr: Expr) -> Option<usize> {
        self.entries[expr].epoch
    }

    /// Makes the node as it is. `apply` and `sum` simplify first.
    pub fn intern(&mut self, node: Node, ty: Ty) -> Expr {
        let key = (node, self.types.root(ty));
        if let Some(&expr) = self.known.get(&key) {
            return expr;
        }
        let node = &key.0;
        let operands = node.operands();
        let uses_index = matches!(node, Node::Index(_)) || operands.iter().any(|&e| self.entries[e].uses_index);
        let own_epoch =
            if let Node::Load { epoch, .. } | Node::Carried { epoch, .. } = node { Some(*epoch) } else { None };
        let epoch = operands.iter().map(|&operand| self.epoch(operand)).fold(own_epoch, Option::max);
        let affine = self.see_through(node, ty).filter(Affine::is_small);
        let expr = self.entries.push(Entry { node: node.clone(), ty, uses_index, epoch, affine });
        self.known.insert(key, expr);
        expr
    }

    /// What the node is as a sum of others, should its type be an integer.
    fn see_through(&self, node: &Node, ty: Ty) -> Option<Affine> {
        let (op, operands) = match node {
            Node::Int(value) => return i64::try_from(*value).ok().map(Affine::from),
            Node::Affine(affine) => return Some(affine.clone()),
            Node::Apply(op, operands) if !self.types.is(ty, Kind::Float) => (op, operands),
            _ => return None,
        };
        let operand = |number: usize| self.as_affine(operands[number]);
        match op {
            Op::Add => Some(&operand(0)? + &operand(1)?),
            Op::Sub => Some(&operand(0)? - &operand(1)?),
            Op::Neg => Some(&operand(0)? * -1),
            Op::Mul => match (operand(0)?, operand(1)?) {
                (a, b) if b.terms.is_empty() => Some(&a * b.constant),
                (a, b) => Some(&b * a.as_constant()?),
            },
            // Other casts may well be meant to wrap.
            Op::Cast
                if matches!(self.types.kind(ty), Kind::Exactly("usize" | "isize" | "i64" | "u64" | "i32" | "u32")) =>
            {
                let is_size = |&(term, _): &(Expr, i64)| matches!(self[term], Node::Index(_) | Node::Extent(..));
                let sizes = |affine: &Affine| !self.is_invariant(operands[0]) || affine.terms.iter().all(is_size);
                operand(0).filter(|affine| self.is(operands[0], Kind::Integer) && sizes(affine))
            }
            _ => None,
        }
    }

    fn as_affine(&self, expr: Expr) -> Option<Affine> {
        let is_term = || self.is_invariant(expr) || matches!(self[expr], Node::Index(_));
        self.entries[expr].affine.clone().or_else(|| is_term().then(|| Affine::of(expr)))
    }

    /// An integer as a sum of loop indices and invariants.
    pub fn affine(&self, expr: Expr) -> Option<Affine> {
        self.is(expr, Kind::Integer).then(|| self.as_affine(expr))?
    }

    /// Whether `affine` sees more in it than a symbol.
    pub fn is_seen_through(&self, expr: Expr) -> bool {
        self.is(expr, Kind::Integer) && self.entries[expr].affine.is_some()
    }

    pub fn constant(&self, expr: Expr) -> Option<i64> {
        self.affine(expr)?.as_constant()
    }

    pub fn is_fixed(&self, affine: &Affine) -> bool {
        affine.terms.iter().all(|&(term, _)| self.is_invariant(term))
    }

    /// Whether it is affine, with at most one loop index.
    pub fn follows_one_index(&self, subscript: Expr) -> bool {
        let indices = |affine: Affine| affine.terms.iter().filter(|&&(term, _)| !self.is_invariant(term)).count();
        self.affine(subscript).is_some_and(|affine| indices(affine) <= 1)
    }

    pub fn sum(&mut self, affine: Affine, ty: Ty) -> Expr {
        match affine.terms[..] {
            [] => self.intern(Node::Int(affine.constant.into()), ty),
            [(term, 1)] if affine.constant == 0 && self.ty(term) == self.types.root(ty) => term,
            _ => self.intern(Node::Affine(affine), ty),
        }
    }

    pub fn usize(&mut self, affine: Affine) -> Expr {
        let ty = self.types.exactly("usize");
        self.sum(affine, ty)
    }

    pub fn isize(&mut self, affine: Affine) -> Expr {
        let ty = self.types.exactly("isize");
        self.sum(affine, ty)
    }

    pub fn bool(&mut self, value: bool) -> Expr {
        let ty = self.types.exactly("bool");
        self.intern(Node::Bool(value), ty)
    }

    pub fn zero(&mut self, ty: Ty) -> Expr {
        self.intern(Node::Zero, ty)
    }

    pub fn truth(&self, expr: Expr) -> Option<bool> {
        if let Node::Bool(value) = self[expr] { Some(value) } else { None }
    }

    /// One form for each affine subscript, so that equal loads are one node.
    pub fn subscript(&mut self, expr: Expr) -> Expr {
        self.affine(expr).map_or(expr, |affine| self.usize(affine))
    }

    pub fn load(&mut self, array: ArrayId, subscripts: &[Expr], ty: Ty, epoch: usize) -> Expr {
        let subscripts = subscripts.iter().map(|&subscript| self.subscript(subscript)).collect();
        self.intern(Node::Load { array, subscripts, epoch }, ty)
    }

    /// Everything that the roots need, operands first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        self.reachable_through(roots, |_| true)
    }

    /// As `reachable`, but does not look into the nodes that `enter` turns down.
    pub fn reachable_through(&self, roots: impl IntoIterator<Item = Expr>, enter: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let (mut stack, mut seen, mut found): (Vec<_>, FxHashSet<_>, Vec<_>) =
            (Vec::from_iter(roots), Default::default(), Vec::new());
        while let Some(expr) = stack.pop() {
            if seen.insert(expr) {
                found.push(expr);
                if enter(expr) {
                    stack.extend(self[expr].operands());
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// As `reachable`, but does not look into invariants.
    pub fn down_to_invariants(&self, roots: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        self.reachable_through(roots, |expr| !self.is_invariant(expr))
    }

    pub fn uses(&self, root: Expr, part: Expr) -> bool {
        self.reachable_through([root], |expr| expr > part).contains(&part)
    }

    /// Rebuilds the roots from the leaves up. `rule` sees each node with its operands rebuilt, and gives its replacement.
    pub fn rewrite(&mut self, mut roots: Vec<&mut Expr>, mut rule: impl FnMut(&mut Self, Expr) -> Expr) {
        let mut rebuilt = FxHashMap::default();
        for expr in self.reachable(roots.iter().map(|root| **root)) {
            let new = self.with_operands(expr, |operand| rebuilt[&operand]);
            rebuilt.insert(expr, rule(self, new));
        }
        roots.iter_mut().for_each(|root| **root = rebuilt[root]);
    }

    pub fn with_operands(&mut self, expr: Expr, new: impl Fn(Expr) -> Expr) -> Expr {
        let ty = self.ty(expr);
        match self[expr].clone() {
            Node::Affine(affine) => {
                let term =
                    |&(term, factor): &(Expr, i64)| &self.as_affine(new(term)).expect("terms stay affine") * factor;
                let sum = affine.terms.iter().map(term).fold(Affine::from(affine.constant), |sum, term| &sum + &term);
                self.sum(sum, ty)
            }
            Node::Load { array, subscripts, epoch } => {
                self.load(array, &Vec::from_iter(subscripts.into_iter().map(new)), ty, epoch)
            }
            Node::Apply(op, operands) => self.apply(op, &Vec::from_iter(operands.into_iter().map(new)), ty),
            Node::Carried { by, position, first, epoch } => self.carried(by, position, new(first), epoch),
            Node::While(state) => self.repeat(state.into_iter().map(|(own, next)| (new(own), new(next))).collect()),
            Node::Last { repeat, carried } => self.last(new(repeat), new(carried)),
            leaf => self.intern(leaf, ty),
        }
    }
}
