//! What a region may learn from the function around it. The hints are only guesses, which rustc confirms.

use std::rc::Rc;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::place::{Place, bare};
use super::{Mentions, arrays};
use crate::ir::Kind;

#[derive(Default)]
pub struct Context {
    /// By the name of a place, the number of axes that it seems to have.
    pub(super) ranks: FxHashMap<String, usize>,
    /// The primitive type that a parameter's declaration mentions.
    pub(super) elements: FxHashMap<String, Kind>,
    /// The places that are assigned anywhere.
    pub(super) assigned: FxHashSet<String>,
    /// Variables that are declared without a value.
    pub(super) deferred: FxHashSet<String>,
    /// Closures in scope, none of whose names has been bound again since.
    pub(super) closures: Vec<Rc<OuterClosure>>,
    /// The contents of the macros that have been parsed.
    parsed: typed_arena::Arena<syn::Expr>,
}

pub(super) struct OuterClosure {
    pub name: syn::Ident,
    pub syntax: syn::ExprClosure,
    mentions: FxHashSet<String>,
}

impl Context {
    pub fn new(signature: &syn::Signature, body: &syn::Block) -> Self {
        let mut context = Self::default();
        context.visit_block(body);
        let mentions = Mentions::of(|mentions| mentions.visit_block(body));
        context.assigned.extend(mentions.assigned_places().map(|place| place.name));
        for input in &signature.inputs {
            let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
            let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &**pat else { continue };
            let (name, words) = (ident.to_string(), words(ty.to_token_stream()));
            if !mentions.bound.contains(&name) {
                let primitives = Vec::from_iter(words.iter().filter_map(|word| Kind::primitive(word)));
                context.elements.extend(<[Kind; 1]>::try_from(primitives).ok().map(|[kind]| (name.clone(), kind)));
            }
            let slice = || ty.to_token_stream().to_string().ends_with(']').then_some(1);
            if let Some(rank) = words.iter().find_map(|word| arrays::rank_of_type(word)).or_else(slice) {
                context.ranks.entry(name).or_insert(rank);
            }
        }
        context
    }

    /// Notes a statement that stays outside any region, or has become part of one.
    pub fn pass(&mut self, statement: &syn::Stmt) {
        match statement {
            syn::Stmt::Local(local) => {
                self.rebind(&Mentions::in_pattern(&local.pat).bound);
                if let (syn::Pat::Ident(pattern), Some(init)) = (&local.pat, &local.init)
                    && let syn::Expr::Closure(closure) = bare(&init.expr)
                    && (pattern.mutability.is_none() && closure.capture.is_none() && local.attrs.is_empty())
                {
                    let (name, mentions) = (pattern.ident.clone(), Mentions::in_expr(&init.expr).names);
                    if !mentions.contains(&name.to_string()) {
                        self.closures.push(Rc::new(OuterClosure { name, syntax: closure.clone(), mentions }));
                    }
                }
            }
            syn::Stmt::Macro(call) if is_std_macro(&call.mac) => {}
            // It may declare any of the names that it is given.
            syn::Stmt::Macro(_) => self.rebind(&Vec::from_iter(Mentions::in_statement(statement).names)),
            syn::Stmt::Item(_) | syn::Stmt::Expr(..) => {}
        }
    }

    /// Forgets the closures that would mean something else if they were inlined from here on.
    pub fn rebind(&mut self, names: &[String]) {
        self.closures
            .retain(|closure| !names.iter().any(|name| closure.name == name || closure.mentions.contains(name)));
    }

    pub fn forget_closures(&mut self) {
        self.closures.clear();
    }

    /// Runs `work` for an inner block, whose bindings end with it.
    pub fn scoped<R>(owner: &mut R, context: impl Fn(&mut R) -> &mut Self, work: impl FnOnce(&mut R)) {
        let closures = context(owner).closures.clone();
        work(owner);
        context(owner).closures = closures;
    }

    pub(super) fn keep(&self, expr: syn::Expr) -> &syn::Expr {
        self.parsed.alloc(expr)
    }

    fn hint(&mut self, array: &syn::Expr, rank: usize) {
        if let Some(place) = Place::of(array) {
            self.ranks.entry(place.name).or_insert(rank);
        }
    }
}

fn is_std_macro(call: &syn::Macro) -> bool {
    let names = ["assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "print", "println", "eprintln"];
    names.iter().any(|name| call.path.is_ident(name))
}

pub(super) fn words(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Ident(name) => vec![name.to_string()],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}

impl Visit<'_> for Context {
    fn visit_expr_index(&mut self, index: &syn::ExprIndex) {
        match bare(&index.index) {
            syn::Expr::Array(syn::ExprArray { elems, .. }) | syn::Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                self.hint(&index.expr, elems.len())
            }
            syn::Expr::Range(_) | syn::Expr::Reference(_) => {}
            _ => self.hint(&index.expr, 1),
        }
        visit::visit_expr_index(self, index);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if call.method == "nrows" || call.method == "ncols" {
            self.hint(&call.receiver, 2);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        match (&local.pat, local.init.as_ref().map(|init| bare(&init.expr))) {
            (pattern, None) => self.deferred.extend(Mentions::in_pattern(pattern).bound),
            (syn::Pat::Tuple(extents), Some(syn::Expr::MethodCall(call))) if call.method == "dim" => {
                self.hint(&call.receiver, extents.elems.len())
            }
            (syn::Pat::Type(typed), _) if words(typed.ty.to_token_stream()).iter().any(|word| word == "Sum") => {
                self.ranks.extend(Mentions::in_pattern(&typed.pat).bound.into_iter().map(|name| (name, 0)));
            }
            (syn::Pat::Ident(pattern), Some(syn::Expr::Call(call))) => {
                let rank = words(call.func.to_token_stream()).iter().find_map(|word| arrays::rank_of_type(word));
                self.ranks.extend(rank.map(|rank| (pattern.ident.to_string(), rank)));
            }
            _ => {}
        }
        visit::visit_local(self, local);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
