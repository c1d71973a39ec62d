//! Maps: perfect nests around one block of stores and checks.

use proc_macro2::Span;

use super::{Affine, ArrayId, Expr, Exprs, Kind, Node, Op, Origin, Sources, Ty};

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
        stores.chain(self.loads(exprs)).collect()
    }

    pub fn loads(&self, exprs: &Exprs) -> Vec<Access> {
        let values = exprs.reachable_through(self.roots(), |expr| exprs.epoch(expr).is_some());
        let load = |expr: Expr| match &exprs[expr] {
            Node::Load { array, subscripts, .. } => {
                Some(Access { array: *array, subscripts: subscripts.clone(), writes: false })
            }
            _ => None,
        };
        values.into_iter().filter_map(load).collect()
    }

    /// For each subscript of `store`, the axis that runs along it and the offset between the two. `None` unless each
    /// point has an element of its own.
    pub fn axes_along(&self, exprs: &Exprs, store: &Store) -> Option<Vec<(Axis, Affine)>> {
        let along = |&subscript: &Expr| {
            let subscript = exprs.affine(subscript)?;
            let axis = self.axes.iter().find(|axis| subscript.coefficient(axis.index) == 1)?;
            let offset = subscript.replace(axis.index, &0.into());
            exprs.is_fixed(&offset).then(|| (axis.clone(), offset))
        };
        let axes: Vec<_> = store.subscripts.iter().map(along).collect::<Option<_>>()?;
        let is_used = |axis: &Axis| axes.iter().any(|(own, _)| own.index == axis.index);
        (axes.len() == self.axes.len() && self.axes.iter().all(is_used)).then_some(axes)
    }

    /// Roughly the vector instructions per point.
    pub fn cost(&self, exprs: &Exprs) -> usize {
        let varies = |expr: Expr| !exprs.is_invariant(expr);
        // Splitting removes these.
        let tests_indices =
            |expr: Expr| varies(expr) && exprs.epoch(expr).is_none() && exprs.is(expr, Kind::Exactly("bool"));
        let of_node = |expr: Expr| match &exprs[expr] {
            Node::Apply(Op::Select, operands) if tests_indices(operands[0]) => 0,
            node if varies(expr) && !tests_indices(expr) => node.cost(exprs),
            _ => 0,
        };
        exprs.down_to_invariants(self.roots()).into_iter().map(of_node).sum::<usize>() + 2 * self.stores.len()
    }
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

impl Store {
    pub fn is_old_value(&self, exprs: &Exprs, value: Expr) -> bool {
        matches!(&exprs[value], Node::Load { array, subscripts, .. } if (*array, subscripts) == (self.array, &self.subscripts))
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

    /// Each subscript with its extent, if this is a check of subscripts.
    pub fn subscripts(&self) -> impl Iterator<Item = (Expr, Expr)> {
        let rank = if let Checked::Subscripts(_) = self.of { self.operands.len() / 2 } else { 0 };
        (0..rank).map(move |axis| (self.operands[axis], self.operands[rank + axis]))
    }

    /// Whether it panics only in builds that check for overflow.
    pub fn is_of_overflow(&self) -> bool {
        matches!(self.of, Checked::Op(op, _) if !matches!(op.risk(), Some("Div" | "Rem" | "Clamp")))
    }

    pub fn awaited(&self) -> Option<Expr> {
        (self.of == Checked::Ends).then(|| self.operands[0])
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

/// A load or a store.
#[derive(Clone, PartialEq)]
pub struct Access {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
    pub writes: bool,
}
