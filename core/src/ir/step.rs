//! The control flow around maps.

use super::{Affine, ArrayId, Axis, Expr, Exprs, Kind, MapId, Op};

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
