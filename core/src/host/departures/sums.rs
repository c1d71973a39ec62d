//! Makes ndarray's `.sum()` and `.dot()` exact in code that runs as written, as they are in kernels.
//!
//! `a.sum()` becomes `match Leaf(&a).exact_sum() { Some(sum) => sum, None => a.sum() }`, where any type but an ndarray
//! of floats gives `None`.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};

/// Says whether it changed anything.
pub fn make_exact(expr: &mut syn::Expr) -> bool {
    let syn::Expr::MethodCall(call) = expr else { return false };
    let is_sum = matches!((&call.method.to_string()[..], call.args.len()), ("sum", 0) | ("dot", 1));
    let (is_place, is_repeatable) = (is_place(&call.receiver), is_repeatable(&call.receiver));
    if !is_sum || call.turbofish.is_some() || !call.attrs.is_empty() || is_place && !is_repeatable {
        return false;
    }
    let [own, other, sum] =
        ["__foehn_own", "__foehn_other", "__foehn_sum"].map(|name| syn::Ident::new(name, Span::mixed_site()));
    let (mut names, mut values) = (Vec::new(), Vec::new());
    let mut bind = |name: &syn::Ident, value: &mut syn::Expr| {
        values.push(std::mem::replace(value, syn::Expr::Verbatim(name.to_token_stream())));
        names.push(name.clone());
    };
    // A place is named twice, since binding it would move it.
    if !is_place {
        bind(&own, &mut call.receiver);
    }
    if let Some(argument) = call.args.first_mut().filter(|argument| !self::is_repeatable(argument)) {
        bind(&other, argument);
    }
    let receiver = &call.receiver;
    // A field that is distributed panics, and names the line of this method.
    let method = syn::Ident::new(&format!("exact_{}", call.method), call.method.span());
    let method = quote_spanned!(method.span()=> .#method());
    let exact = match call.args.first() {
        Some(argument) => quote!(::foehn::__private::Leaf((&#receiver, &(#argument))) #method),
        None => quote!(::foehn::__private::Leaf(&#receiver) #method),
    };
    *expr = syn::Expr::Verbatim(quote!(::core::convert::identity(match (#(#values,)*) {
        #[allow(unused_mut, unused_parens)]
        (#(mut #names,)*) => match { use ::foehn::__private::NotNdarray as _; #exact } {
            ::core::option::Option::Some(#sum) => #sum,
            ::core::option::Option::None => #call,
        },
    })));
    true
}

/// A macro may be one too.
pub fn is_place(expr: &syn::Expr) -> bool {
    match expr {
        syn::Expr::Paren(syn::ExprParen { expr, .. }) | syn::Expr::Group(syn::ExprGroup { expr, .. }) => is_place(expr),
        syn::Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
        _ => matches!(expr, syn::Expr::Path(_) | syn::Expr::Field(_) | syn::Expr::Index(_) | syn::Expr::Macro(_)),
    }
}

/// Whether it is a place, or arithmetic that gives an index, with no calls in it.
fn is_repeatable(expr: &syn::Expr) -> bool {
    fn is_index(expr: &syn::Expr) -> bool {
        match expr {
            syn::Expr::Lit(_) => true,
            syn::Expr::Binary(binary) => is_index(&binary.left) && is_index(&binary.right),
            syn::Expr::Array(array) => array.elems.iter().all(is_index),
            syn::Expr::Cast(syn::ExprCast { expr, .. }) | syn::Expr::Paren(syn::ExprParen { expr, .. }) => {
                is_index(expr)
            }
            _ => is_repeatable(expr),
        }
    }
    match expr {
        syn::Expr::Path(_) => true,
        syn::Expr::Paren(syn::ExprParen { expr, .. })
        | syn::Expr::Group(syn::ExprGroup { expr, .. })
        | syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. })
        | syn::Expr::Field(syn::ExprField { base: expr, .. }) => is_repeatable(expr),
        syn::Expr::Index(index) => is_repeatable(&index.expr) && is_index(&index.index),
        _ => false,
    }
}
