//! Says so when work on arrays stays serial.

use proc_macro2::Span;
use quote::{quote, quote_spanned};
use rustc_hash::FxHashSet;
use syn::spanned::Spanned;
use syn::visit::Visit;

use crate::ir::Refusal;
use crate::syntax::{Mentions, has_word, is_among, rank_in, spelling, words};

/// Methods that go over a whole array.
const BULK: &str = "assign fill scaled_add mapv mapv_inplace mapv_into map_inplace zip_mut_with map_collect";
/// Those that give an iterator over one.
const ITERATORS: &str = "indexed_iter indexed_iter_mut outer_iter outer_iter_mut axis_iter axis_iter_mut lanes lanes_mut \
                         rows rows_mut columns columns_mut iter_mut";

/// Other words that mark a statement as work on whole arrays.
const WHOLE: &str = "Zip azip from_shape_fn sum_axis mean_axis fold_axis map_axis";

pub fn is_bulk(method: &str) -> bool {
    is_among(method, BULK)
}

/// What a statement does with arrays itself, as opposed to in the statements within it.
#[derive(Default)]
pub struct ArrayWork {
    pub span: Option<Span>,
    pub is_loop_over_space: bool,
    /// It has the label `'serial`.
    pub is_meant: bool,
}

impl ArrayWork {
    pub fn of(statement: &syn::Stmt) -> Self {
        let calls =
            |mentions: &Mentions, methods: &str| methods.split_whitespace().any(|name| mentions.methods.contains(name));
        let (label, is_over_space) = match statement {
            syn::Stmt::Expr(syn::Expr::ForLoop(for_loop), _) => {
                let bound = Mentions::in_pattern(&for_loop.pat).bound;
                let is_over_elements = matches!(&*for_loop.expr, syn::Expr::Reference(own) if own.mutability.is_some());
                (
                    &for_loop.label,
                    is_over_elements
                        || calls(&Mentions::in_expr(&for_loop.expr), ITERATORS)
                        || indexes_by(&for_loop.body, bound),
                )
            }
            syn::Stmt::Expr(
                syn::Expr::While(syn::ExprWhile { label, body, .. })
                | syn::Expr::Loop(syn::ExprLoop { label, body, .. }),
                _,
            ) => {
                let mentions = Mentions::in_block(body);
                (
                    label,
                    mentions.loops.is_empty()
                        && indexes_by(body, mentions.assigned_places().map(|place| place.name).collect()),
                )
            }
            syn::Stmt::Expr(syn::Expr::If(_) | syn::Expr::Match(_) | syn::Expr::Block(_) | syn::Expr::Unsafe(_), _)
            | syn::Stmt::Item(_) => {
                return Self::default();
            }
            _ => {
                let mentions = Mentions::in_statement(statement);
                let is_whole = |word: &String| is_among(word, WHOLE);
                let is_bulk = calls(&mentions, BULK)
                    || calls(&mentions, "for_each") && (calls(&mentions, ITERATORS) || !mentions.indexed.is_empty())
                    || words(statement).iter().any(is_whole);
                return Self {
                    span: (is_bulk && mentions.loops.is_empty()).then(|| head(statement)),
                    ..Self::default()
                };
            }
        };
        let is_meant = label.as_ref().is_some_and(|label| label.name.ident == "serial");
        Self { span: is_over_space.then(|| head(statement)), is_loop_over_space: is_over_space, is_meant }
    }
}

/// Whether a function gives the value at a point, as in `fn mean(a, j, i) -> f64`. Its loop is then the inner loop of its
/// callers, which get any warning.
pub fn is_function_of_indices(signature: &syn::Signature, body: &syn::Block) -> bool {
    let loops = Mentions::in_block(body).loops;
    let is_nest = |own: &&syn::ExprForLoop| !Mentions::in_block(&own.body).loops.is_empty();
    let indices = signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(own) if spelling(&own.ty) == "usize" => Some(Mentions::in_pattern(&own.pat).bound),
        _ => None,
    });
    matches!(signature.output, syn::ReturnType::Type(..))
        && !has_word(&signature.inputs, "mut")
        && rank_in(&signature.output).is_none()
        && !loops.iter().any(is_nest)
        && indexes_by(body, indices.flatten().collect())
}

/// Whether one of `names`, or a variable made from them, is in a subscript.
fn indexes_by(body: &syn::Block, names: Vec<String>) -> bool {
    struct Finder {
        names: Vec<String>,
        /// The variables of the inner loops, if there are any.
        inner: Option<FxHashSet<String>>,
        found: bool,
    }
    impl Finder {
        fn is_in(&self, expr: &syn::Expr) -> bool {
            let mentioned = Mentions::in_expr(expr).names;
            self.names.iter().any(|name| mentioned.contains(name))
        }
    }
    impl Visit<'_> for Finder {
        fn visit_local(&mut self, local: &syn::Local) {
            syn::visit::visit_local(self, local);
            if local.init.as_ref().is_some_and(|init| self.is_in(&init.expr)) {
                self.names.extend(Mentions::in_pattern(&local.pat).bound);
            }
        }

        fn visit_expr_index(&mut self, index: &syn::ExprIndex) {
            // A loop around nests that only looks up its step's value, as in `source[t]`, is a time loop.
            let is_lookup = || {
                self.inner.as_ref().is_some_and(|inner| {
                    !matches!(*index.index, syn::Expr::Array(_))
                        && Mentions::in_expr(&index.index).names.is_disjoint(inner)
                })
            };
            self.found = self.found || self.is_in(&index.index) && !is_lookup();
            self.visit_expr(&index.expr);
        }
    }
    let loops = Mentions::in_block(body).loops;
    let inner = loops.iter().flat_map(|own| Mentions::of(|mentions| mentions.visit_expr_for_loop(own)).bound);
    let mut finder = Finder { names, inner: (!loops.is_empty()).then(|| inner.collect()), found: false };
    finder.visit_block(body);
    finder.found
}

/// rustc would call the label `'serial` unused.
pub fn drop_label(statement: &mut syn::Stmt) {
    if let syn::Stmt::Expr(
        syn::Expr::ForLoop(syn::ExprForLoop { label, body, .. })
        | syn::Expr::While(syn::ExprWhile { label, body, .. })
        | syn::Expr::Loop(syn::ExprLoop { label, body, .. }),
        _,
    ) = statement
        && !has_word(&*body, "serial")
    {
        *label = None;
    }
}

/// The token to point at.
pub fn head(statement: &syn::Stmt) -> Span {
    let expr = match statement {
        syn::Stmt::Expr(expr, _) => expr,
        // The `let` of a function's result is not the user's.
        syn::Stmt::Local(syn::Local { init: Some(init), .. }) => &init.expr,
        other => return other.span(),
    };
    match expr {
        syn::Expr::ForLoop(for_loop) => for_loop.for_token.span,
        syn::Expr::MethodCall(call) => call.method.span(),
        other => other.span(),
    }
}

/// Stable Rust has no warnings from macros, but it has deprecation notes.
pub fn serial(span: Span, refusal: &Refusal, is_loop: bool, strict: bool) -> syn::Stmt {
    let Refusal { span: cause, reason, way_out } = refusal;
    let (line, own_line) = (cause.start().line, span.start().line);
    let place = if line > own_line { format!(" (line {line})") } else { String::new() };
    let message = if is_loop {
        format!("this loop stays serial: {reason}{place}; {way_out}, or label the loop `'serial:`")
    } else if way_out.contains("the loop") {
        format!("this statement stays serial: {reason}{place}; write it as a loop over indices")
    } else {
        format!("this statement stays serial: {reason}{place}; {way_out}, or write a loop that is labelled `'serial:`")
    };
    let name = quote_spanned!(span=> serial_code);
    let tokens = if strict {
        // Under rustdoc no program is inlined.
        quote_spanned!(span=> #[cfg(not(doc))] ::core::compile_error!(#message);)
    } else {
        quote!({ #[deprecated(note = #message)] struct serial_code {} let _ = #name {}; })
    };
    syn::Stmt::Expr(syn::Expr::Verbatim(tokens), None)
}
