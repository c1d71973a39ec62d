//! Puts foehn's own sums and elementary functions into code that runs as written, so that it agrees with kernels.

mod maths;
mod sums;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};

use crate::syntax::{is_among, last_name};

/// The macros of std and ndarray whose arguments are expressions, with at most patterns and punctuation between them.
const MACROS: &str = "array assert assert_eq assert_ne azip dbg debug_assert debug_assert_eq debug_assert_ne eprint \
                      eprintln format format_args matches panic par_azip print println s vec write writeln";

/// Leaves the parts of `expr` to the caller. Says whether it changed anything.
pub fn depart(expr: &mut syn::Expr) -> bool {
    sums::make_exact(expr) || maths::make_own(expr)
}

pub fn depart_in_macro(call: &mut syn::Macro) {
    Departures(false).visit_macro_mut(call);
}

/// For an expression in which nothing else may change.
pub fn depart_within(expr: &mut syn::Expr) {
    Departures(false).visit_expr_mut(expr);
}

pub fn depart_in_block(block: &mut syn::Block) {
    Departures(false).visit_block_mut(block);
}

/// Holds whether anything has changed.
struct Departures(bool);

impl Departures {
    fn tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let parse = |input: ParseStream| {
            let mut out = TokenStream::new();
            while !input.is_empty() {
                let ahead = input.fork();
                if let Ok(mut expr) = ahead.parse::<syn::Expr>() {
                    input.advance_to(&ahead);
                    self.visit_expr_mut(&mut expr);
                    expr.to_tokens(&mut out);
                    continue;
                }
                out.extend([match input.parse()? {
                    TokenTree::Group(group) => {
                        let mut rewritten = Group::new(group.delimiter(), self.tokens(group.stream()));
                        rewritten.set_span(group.span());
                        rewritten.into()
                    }
                    other => other,
                }]);
            }
            Ok(out)
        };
        parse.parse2(tokens.clone()).unwrap_or(tokens)
    }
}

impl VisitMut for Departures {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        if !matches!(expr, syn::Expr::Const(_)) {
            visit_mut::visit_expr_mut(self, expr);
            self.0 |= depart(expr);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let name = last_name(&call.path).to_string();
        if !is_among(&name, MACROS) {
            return;
        }
        let (mut inner, written) = (Self(false), call.tokens.clone());
        let rewritten = inner.tokens(written.clone());
        self.0 |= inner.0;
        call.tokens = match syn::parse2(quote!([#rewritten])) {
            _ if !inner.0 => written,
            // The message would quote the rewritten code.
            Ok(syn::ExprArray { elems, .. }) if name.ends_with("assert") && elems.len() == 1 => {
                let test = &elems[0];
                quote!(#test, "assertion failed: {}", ::core::stringify!(#written))
            }
            _ => rewritten,
        };
    }
}
