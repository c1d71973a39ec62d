//! How a region connects to the code around it.

use proc_macro2::{Ident, TokenStream};

use crate::ir::{ArrayId, InputId, Table, Ty};
use crate::syntax::Place;

#[derive(Default)]
pub struct Links {
    pub inputs: Table<InputId, (Place, Ty)>,
    pub arrays: Vec<OuterArray>,
    /// Types that the code names, other than primitives.
    pub types: Vec<(syn::Type, Ty)>,
    pub constructors: Vec<Constructor>,
    pub outputs: Vec<Output>,
    /// What must be true for the leaves to be read without a panic.
    pub preconditions: Vec<TokenStream>,
    /// A result is row-major, as ndarray would make it only from row-major arrays.
    pub needs_row_major: bool,
}

pub struct OuterArray {
    pub id: ArrayId,
    pub place: Place,
    /// The `&mut` that `mem::swap` is given.
    pub swapped: Option<TokenStream>,
}

/// An expression that creates an array. rustc is asked to confirm its type.
pub struct Constructor {
    pub address: *const syn::Expr,
    pub array: ArrayId,
    pub rank: usize,
}

/// A value that the code after the region needs.
pub struct Output {
    pub target: Target,
    pub source: Source,
    pub ty: Ty,
}

pub enum Target {
    /// A variable that the region declares.
    Let {
        name: Ident,
        mutable: bool,
    },
    Assign(Place),
}

#[derive(Clone, Copy)]
pub enum Source {
    /// By its position in the region's results.
    Invariant(usize),
    /// An array of no axes.
    Cell(ArrayId),
    /// With the position of its constructor.
    Array(ArrayId, usize),
}
