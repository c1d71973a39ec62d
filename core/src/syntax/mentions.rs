//! What a piece of code mentions, by name alone. Each answer errs towards yes.

use proc_macro2::{TokenStream, TokenTree};
use rustc_hash::FxHashSet;
use syn::visit::{self, Visit};

use super::{Place, bare, is_assignment, last_name, name_of};

#[derive(Default)]
pub struct Mentions<'a> {
    /// Variables, and every word in a macro or its strings.
    pub names: FxHashSet<String>,
    /// The names that patterns bind.
    pub bound: Vec<String>,
    pub methods: FxHashSet<String>,
    /// What is assigned, apart from elements of arrays of several axes.
    pub assigned: Vec<&'a syn::Expr>,
    /// The targets that are given a whole tuple, with its length.
    tuples: Vec<(&'a syn::Expr, usize)>,
    pub indexed: Vec<&'a syn::ExprIndex>,
    pub loops: Vec<&'a syn::ExprForLoop>,
    pub has_cfg: bool,
}

impl<'a> Mentions<'a> {
    pub fn of(walk: impl FnOnce(&mut Self)) -> Self {
        let mut mentions = Self::default();
        walk(&mut mentions);
        mentions
    }

    pub fn in_expr(expr: &'a syn::Expr) -> Self {
        Self::of(|mentions| mentions.visit_expr(expr))
    }

    pub fn in_statement(statement: &'a syn::Stmt) -> Self {
        Self::of(|mentions| mentions.visit_stmt(statement))
    }

    pub fn in_block(block: &'a syn::Block) -> Self {
        Self::of(|mentions| mentions.visit_block(block))
    }

    pub fn in_function(signature: &'a syn::Signature, body: &'a syn::Block) -> Self {
        Self::of(|mentions| {
            mentions.visit_signature(signature);
            mentions.visit_block(body);
        })
    }

    pub fn in_pattern(pattern: &'a syn::Pat) -> Self {
        Self::of(|mentions| mentions.visit_pat(pattern))
    }

    fn words(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.words(group.stream()),
                TokenTree::Ident(name) => self.names.extend([name_of(&name)]),
                TokenTree::Literal(text) => {
                    let text = text.to_string();
                    self.names.extend(text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_string));
                }
                TokenTree::Punct(_) => {}
            }
        }
    }

    fn assign(&mut self, target: &'a syn::Expr) {
        match bare(target) {
            syn::Expr::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.assign(part)),
            syn::Expr::Index(index) if matches!(bare(&index.index), syn::Expr::Array(_)) => {}
            other => self.assigned.push(other),
        }
    }

    pub fn assigned_places(&self) -> impl Iterator<Item = Place> {
        self.assigned.iter().flat_map(|target| self.places_of(target))
    }

    /// A tuple is assigned field by field.
    pub fn places_of(&self, target: &syn::Expr) -> Vec<Place> {
        match (Place::of(target), self.tuples.iter().find(|(own, _)| std::ptr::eq(*own, target))) {
            (Some(place), Some(&(_, length))) => {
                (0..length).map(|number| place.clone().field(&number.into())).collect()
            }
            (place, _) => Vec::from_iter(place),
        }
    }
}

/// The variable that an assignment's target starts from.
pub fn root_variable(target: &syn::Expr) -> Option<&syn::Ident> {
    match bare(target) {
        syn::Expr::Path(path) => path.path.get_ident(),
        syn::Expr::Field(syn::ExprField { base: inner, .. })
        | syn::Expr::Index(syn::ExprIndex { expr: inner, .. })
        | syn::Expr::Unary(syn::ExprUnary { expr: inner, .. }) => root_variable(inner),
        _ => None,
    }
}

impl<'a> Visit<'a> for Mentions<'a> {
    fn visit_expr(&mut self, expr: &'a syn::Expr) {
        match expr {
            syn::Expr::Path(path) => self.names.extend(path.path.segments.first().map(|first| name_of(&first.ident))),
            syn::Expr::MethodCall(call) => self.methods.extend([call.method.to_string()]),
            syn::Expr::Assign(assign) => {
                if let syn::Expr::Tuple(tuple) = bare(&assign.right) {
                    self.tuples.push((bare(&assign.left), tuple.elems.len()));
                }
                self.assign(&assign.left)
            }
            syn::Expr::Binary(binary) if is_assignment(binary.op) => self.assign(&binary.left),
            syn::Expr::Index(index) => self.indexed.push(index),
            syn::Expr::ForLoop(for_loop) => self.loops.push(for_loop),
            syn::Expr::Verbatim(tokens) => self.words(tokens.clone()),
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        self.names.insert(last_name(&call.path).to_string());
        self.words(call.tokens.clone());
    }

    fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
        self.bound.push(name_of(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_attribute(&mut self, attribute: &'a syn::Attribute) {
        self.has_cfg |= attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr");
    }
}
