//! Keeps `x * $factor` meaning `x * (1.0 + 2.0)`. rustc ignores the invisible group around a fragment of a
//! `macro_rules!` once a procedural macro has handed it back.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};

pub struct ShowGroups;

impl VisitMut for ShowGroups {
    /// Without the group, `syn` prints the parentheses that the tree needs.
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let syn::Expr::Group(group) = expr
            && group.attrs.is_empty()
        {
            *expr = std::mem::replace(&mut group.expr, syn::Expr::PLACEHOLDER);
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = parenthesised(std::mem::take(&mut call.tokens));
    }
}

fn parenthesised(tokens: TokenStream) -> TokenStream {
    let shown = |token| {
        let TokenTree::Group(group) = token else { return token };
        let is_operation = group.delimiter() == Delimiter::None
            && matches!(
                syn::parse2(group.stream()),
                Ok(syn::Expr::Binary(_) | syn::Expr::Cast(_) | syn::Expr::Unary(_))
            );
        match group.delimiter() {
            Delimiter::None if is_operation => Group::new(Delimiter::Parenthesis, parenthesised(group.stream())).into(),
            Delimiter::None => group.into(),
            delimiter => {
                let mut new = Group::new(delimiter, parenthesised(group.stream()));
                new.set_span(group.span());
                new.into()
            }
        }
    };
    tokens.into_iter().map(shown).collect()
}
