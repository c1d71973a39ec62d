//! A region borrows all its leaves at once. So it must end where a view's borrow ends and its owner is used again.
//!
//! ```text
//! let old = a.view();
//! for .. { b[i] = old[i] }
//! for .. { a[i] = 0.0 }        starts a new region
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::warnings::is_bulk;
use crate::ir::Op;
use crate::syntax::{Mentions, Place, spelling};

/// For each variable that may hold a borrow, the variables that it may borrow from.
#[derive(Default)]
pub struct Borrows(FxHashMap<String, FxHashSet<String>>);

impl Borrows {
    pub fn new(body: &syn::Block) -> Self {
        let mut borrows = Self::default();
        borrows.visit_block(body);
        borrows
    }

    /// How many of the statements, which mention these names, can share a region. The first always can.
    /// `earlier` are the variables that the code before them has declared.
    pub fn safe_length(
        &self,
        earlier: &FxHashSet<String>,
        statements: &[syn::Stmt],
        names: &[FxHashSet<String>],
    ) -> usize {
        let (mut declared, mut borrowers) = (FxHashSet::default(), Vec::new());
        for (number, (statement, names)) in statements.iter().zip(names).enumerate() {
            // A borrower that is used again here or later is still alive, so its owner is not touched in a way that clashes.
            let has_ended = |borrower: &String| !names.contains(borrower);
            let clashes = |borrower: &&String| has_ended(borrower) && !self.0[*borrower].is_disjoint(names);
            if borrowers.iter().any(clashes) {
                return number;
            }
            let bound = Mentions::in_statement(statement).bound;
            let is_inner = |name: &String| declared.contains(name) || bound.contains(name) && !earlier.contains(name);
            borrowers.extend(names.iter().filter(|name| self.0.contains_key(*name) && !is_inner(name)));
            if let syn::Stmt::Local(local) = statement {
                declared.extend(Mentions::in_pattern(&local.pat).bound);
            }
        }
        statements.len()
    }

    /// Whether one of `names` may hold a borrow of `owner`.
    pub fn any_borrows(&self, names: &FxHashSet<String>, owner: &str) -> bool {
        names.iter().any(|name| self.0.get(name).is_some_and(|owners| owners.contains(owner)))
    }

    fn note(&mut self, borrowers: Vec<String>, value: &syn::Expr) {
        if !may_borrow(value) {
            return;
        }
        let mut owners = Mentions::in_expr(value).names;
        owners.extend(owners.clone().iter().filter_map(|owner| self.0.get(owner)).flatten().cloned());
        for borrower in borrowers {
            self.0
                .entry(borrower.clone())
                .or_default()
                .extend(owners.iter().filter(|&owner| *owner != borrower).cloned());
        }
    }
}

/// `false` for expressions that plainly give a number, a shape or an array of their own.
fn may_borrow(value: &syn::Expr) -> bool {
    let owning =
        ["dim", "raw_dim", "len", "nrows", "ncols", "len_of", "to_owned", "to_vec", "mapv", "sum", "min", "max"];
    match value {
        syn::Expr::MethodCall(call) => {
            !owning.iter().any(|name| call.method == name) && Op::method(&call.method.to_string()).is_none()
        }
        syn::Expr::Call(call) => {
            let name = spelling(&call.func);
            !["zeros", "ones", "from_elem", "from_shape_fn"].iter().any(|constructor| name.ends_with(constructor))
        }
        syn::Expr::Paren(inner) => may_borrow(&inner.expr),
        syn::Expr::Tuple(tuple) => tuple.elems.iter().any(may_borrow),
        syn::Expr::Macro(call) => !call.mac.path.is_ident("vec"),
        syn::Expr::Lit(_) | syn::Expr::Binary(_) | syn::Expr::Cast(_) | syn::Expr::Index(_) | syn::Expr::Range(_) => {
            false
        }
        _ => true,
    }
}

/// Whether the receiver of this method may keep what it is lent.
fn may_keep_arguments(method: &str) -> bool {
    !is_bulk(method) && Op::method(method).is_none() && method != "dot"
}

impl Visit<'_> for Borrows {
    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        if let Some(init) = &local.init {
            self.note(Mentions::in_pattern(&local.pat).bound, &init.expr);
        }
    }

    fn visit_expr(&mut self, expr: &syn::Expr) {
        match expr {
            syn::Expr::Let(syn::ExprLet { pat, expr: value, .. })
            | syn::Expr::ForLoop(syn::ExprForLoop { pat, expr: value, .. }) => {
                self.note(Mentions::in_pattern(pat).bound, value);
            }
            syn::Expr::Match(matched) => {
                matched.arms.iter().for_each(|arm| self.note(Mentions::in_pattern(&arm.pat).bound, &matched.expr))
            }
            syn::Expr::Assign(assign) if !matches!(*assign.left, syn::Expr::Index(_)) => {
                self.note(Vec::from_iter(Mentions::in_expr(&assign.left).names), &assign.right);
            }
            syn::Expr::MethodCall(call) if may_keep_arguments(&call.method.to_string()) => {
                let receiver = Vec::from_iter(Place::of(&call.receiver).map(|place| place.root().to_string()));
                let lent =
                    call.args.iter().filter(|own| matches!(own, syn::Expr::Reference(_) | syn::Expr::MethodCall(_)));
                lent.for_each(|argument| self.note(receiver.clone(), argument));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }
}
