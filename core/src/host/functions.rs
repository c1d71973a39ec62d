//! The functions that a program declares in its own body.

use quote::quote;
use syn::visit::Visit;

use crate::syntax::Mentions;

/// A closure that means the same, so that regions can inline it. `None` unless the function is a plain one.
pub fn as_closure(function: &syn::ItemFn) -> Option<syn::ExprClosure> {
    let syn::ItemFn { attrs, sig, block, .. } = function;
    let syn::Signature { ident, inputs, output, .. } = sig;
    let is_inert = |attribute: &syn::Attribute| {
        ["allow", "doc", "expect", "inline", "must_use"].iter().any(|name| attribute.path().is_ident(name))
    };
    let is_plain = quote!(#sig).to_string() == quote!(fn #ident(#inputs) #output).to_string()
        && attrs.iter().all(is_inert)
        && !Mentions::of(|mentions| mentions.visit_block(block)).has_cfg;
    is_plain.then(|| syn::parse2(quote!(|#inputs| #output #block)).ok())?
}
