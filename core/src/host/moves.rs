//! Finds the arrays that can surely still be named after some statements, so that a debugger may look at them there,
//! and those that surely cannot.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use crate::frontend::Context;
use crate::syntax::{Mentions, Place, bare, has_word, is_among, is_assignment, name_of, rank_of_type, words};

/// Methods of arrays that only borrow them, besides those whose names end in `_mut` or `_inplace`.
const BORROWING: &str = "dim raw_dim shape len len_of nrows ncols is_empty assign fill scaled_add zip_mut_with slice \
                         view row column index_axis t iter indexed_iter outer_iter axis_iter lanes rows columns \
                         windows to_owned clone mapv map sum dot fold";

#[derive(Clone, Copy, PartialEq)]
enum Declared {
    Reference,
    Array,
    Otherwise,
}

/// What a function's declarations show of its variables.
pub struct Variables {
    kinds: FxHashMap<String, Declared>,
    bindings: Bindings,
}

impl Variables {
    pub fn new(signature: &syn::Signature, body: &syn::Block) -> Self {
        let mut found = Vec::new();
        for input in &signature.inputs {
            match input {
                syn::FnArg::Receiver(own) if matches!(own.kind, syn::ReceiverKind::Reference(..)) => {
                    found.push(("self".into(), Declared::Reference))
                }
                syn::FnArg::Typed(syn::PatType { pat, ty, .. }) => found.extend(match **ty {
                    syn::Type::Reference(_) => declared(pat, Declared::Reference),
                    _ => declared(pat, by_words(ty)),
                }),
                syn::FnArg::Receiver(_) => {}
            }
        }
        let parameters = found.len();
        Locals(&mut found).visit_block(body);
        // A name that is bound more often than these say may be anything.
        let mut unexplained = FxHashMap::<String, isize>::default();
        let bound = Mentions::in_block(body).bound;
        bound.into_iter().for_each(|name| *unexplained.entry(name).or_default() += 1);
        found[parameters..].iter().for_each(|(name, _)| *unexplained.entry(name.clone()).or_default() -= 1);
        found.extend(
            unexplained.into_iter().filter(|(_, count)| *count > 0).map(|(name, _)| (name, Declared::Otherwise)),
        );
        let mut variables = FxHashMap::default();
        for (name, kind) in found {
            let known = variables.entry(name).or_insert(kind);
            *known = if *known == kind { kind } else { Declared::Otherwise };
        }
        let mut bindings = Bindings::default();
        bindings.visit_signature(signature);
        bindings.visit_block(body);
        Self { kinds: variables, bindings }
    }

    /// The places that the statements may move.
    pub fn moved_by(&self, statements: &[syn::Stmt], context: &Context) -> Moved {
        let mut finder =
            Finder { variables: self, context, moved: FxHashSet::default(), consumed: FxHashSet::default() };
        statements.iter().for_each(|statement| finder.visit_stmt(statement));
        let Finder { moved, mut consumed, .. } = finder;
        let Bindings { mutable, immutable } = &self.bindings;
        consumed.retain(|name| immutable.contains(name));
        consumed
            .extend(moved.iter().filter(|&name| self.is(name, Declared::Array) && !mutable.contains(name)).cloned());
        Moved { maybe: moved, if_written: consumed }
    }

    fn is(&self, name: &str, kind: Declared) -> bool {
        self.kinds.get(name) == Some(&kind)
    }

    fn is_borrowed_by(&self, place: &str, root: &str, method: &str) -> bool {
        let borrows = method.ends_with("_mut") || method.ends_with("_inplace") || is_among(method, BORROWING);
        self.is(root, Declared::Reference) || borrows && self.is(place, Declared::Array)
    }
}

fn declared(pattern: &syn::Pat, kind: Declared) -> Option<(String, Declared)> {
    if let syn::Pat::Ident(own) = pattern { Some((name_of(&own.ident), kind)) } else { None }
}

/// By the first word, which is not `Option`, say.
fn by_words(code: impl ToTokens) -> Declared {
    let first = words(code).into_iter().find(|word| word != "ndarray" && word != "foehn");
    let is_array = first.is_some_and(|word| rank_of_type(&word).is_some() || word == "vec" || word == "Vec");
    if is_array { Declared::Array } else { Declared::Otherwise }
}

struct Locals<'a>(&'a mut Vec<(String, Declared)>);

impl Visit<'_> for Locals<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        self.0.extend(match (&local.pat, local.init.as_ref().map(|init| bare(&init.expr))) {
            (syn::Pat::Type(typed), _) => declared(&typed.pat, by_words(&typed.ty)),
            (pattern, Some(syn::Expr::Reference(_))) => declared(pattern, Declared::Reference),
            (pattern, Some(syn::Expr::Call(call))) => declared(pattern, by_words(&call.func)),
            (pattern, Some(syn::Expr::Macro(call))) => declared(pattern, by_words(&call.mac.path)),
            (pattern, Some(syn::Expr::MethodCall(call)))
                if ["to_owned", "view_mut", "slice_mut", "row_mut", "column_mut", "index_axis_mut"]
                    .iter()
                    .any(|name| call.method == name) =>
            {
                declared(pattern, Declared::Array)
            }
            _ => None,
        });
        visit::visit_local(self, local);
    }
}

/// The names that are anywhere declared with `mut`, and without.
#[derive(Default)]
struct Bindings {
    mutable: FxHashSet<String>,
    immutable: FxHashSet<String>,
}

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let names = if pattern.mutability.is_some() { &mut self.mutable } else { &mut self.immutable };
        names.insert(name_of(&pattern.ident));
        visit::visit_pat_ident(self, pattern);
    }
}

pub struct Moved {
    maybe: FxHashSet<String>,
    /// Variables whose elements the statements can write only by moving them, so that they need not be `mut`.
    pub if_written: FxHashSet<String>,
}

impl Moved {
    /// Whether the place, or one that holds it, is among them.
    pub fn includes(&self, place: &str) -> bool {
        let mut ends = place.match_indices(['.', '[']).map(|(end, _)| end).chain([place.len()]);
        ends.any(|end| self.maybe.contains(&place[..end]))
    }
}

struct Finder<'a> {
    variables: &'a Variables,
    context: &'a Context,
    moved: FxHashSet<String>,
    /// What a loop or a `Zip` takes by value.
    consumed: FxHashSet<String>,
}

impl Finder<'_> {
    /// Visits an operand, unless it is a place that `stays`.
    fn operand(&mut self, expr: &syn::Expr, stays: impl Fn(&Variables, &Place) -> bool) {
        if !Place::of(expr).is_some_and(|place| stays(self.variables, &place)) {
            self.visit_expr(expr);
        }
    }

    fn tokens(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let text = |position: usize| tokens.get(position).map(TokenTree::to_string).unwrap_or_default();
        for (position, token) in tokens.iter().enumerate() {
            let (name, before) = match token {
                TokenTree::Ident(name) => (name_of(name), position.wrapping_sub(1)),
                TokenTree::Group(group) => {
                    self.tokens(group.stream());
                    continue;
                }
                _ => continue,
            };
            let stays = match tokens.get(position + 1) {
                Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Bracket => true,
                Some(TokenTree::Punct(dot)) if dot.as_char() == '.' => {
                    self.variables.is_borrowed_by(&name, &name, &text(position + 2))
                }
                _ => {
                    ["mut", "&"].contains(&&text(before)[..])
                        || text(before) == "*" && self.variables.is(&name, Declared::Reference)
                }
            };
            self.moved.extend((!stays).then_some(name));
        }
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        let taken = match bare(expr) {
            syn::Expr::ForLoop(own) => Some(&*own.expr),
            syn::Expr::Call(call) if has_word(&call.func, "Zip") => call.args.first(),
            syn::Expr::MethodCall(call) if call.method == "and" || call.method == "zip" => call.args.first(),
            _ => None,
        };
        self.consumed.extend(taken.and_then(Place::of).map(|place| place.name));
        let is_reference = |variables: &Variables, place: &Place| variables.is(place.root(), Declared::Reference);
        match (bare(expr), Place::of(expr)) {
            // Nothing can be moved from behind a reference.
            (syn::Expr::Field(_) | syn::Expr::Unary(_), Some(place)) if is_reference(self.variables, &place) => {}
            (_, Some(place)) => drop(self.moved.insert(place.name)),
            (syn::Expr::Reference(reference), _) => self.operand(&reference.expr, |_, _| true),
            (syn::Expr::Index(syn::ExprIndex { expr: place, index: other, .. }), _)
            | (syn::Expr::Assign(syn::ExprAssign { left: place, right: other, .. }), _) => {
                self.operand(place, |_, _| true);
                self.visit_expr(other);
            }
            (syn::Expr::Binary(binary), _) if is_assignment(binary.op) => {
                self.operand(&binary.left, |_, _| true);
                self.visit_expr(&binary.right);
            }
            (syn::Expr::MethodCall(call), _) => {
                let method = call.method.to_string();
                self.operand(&call.receiver, |all, place| all.is_borrowed_by(&place.name, place.root(), &method));
                call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            // Their parameters are declared as references, so a reference is lent to them.
            (syn::Expr::Call(call), _)
                if self.context.is_program(call) || words(&call.func).ends_with(&["swap".into()]) =>
            {
                call.args.iter().for_each(|argument| self.operand(argument, is_reference))
            }
            (syn::Expr::Closure(closure), _) if closure.capture.is_some() => {
                self.moved.extend(Mentions::in_expr(&closure.body).names)
            }
            (other, _) => visit::visit_expr(self, other),
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        match (&local.pat, &local.init) {
            (syn::Pat::Struct(_) | syn::Pat::Tuple(_), Some(init)) => {
                self.operand(&init.expr, |variables, place| variables.is(place.root(), Declared::Reference))
            }
            _ => visit::visit_local(self, local),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.tokens(call.tokens.clone());
    }
}
