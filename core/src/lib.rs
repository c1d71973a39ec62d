//! The compiler behind foehn's `#[program]`. It does no I/O and starts no threads.
//!
//! `host` walks a function and finds its regions. For each, `frontend` builds the `ir`, `simplify` improves it with the
//! help of `analysis`, `lower` turns its maps into kernels, and `emit` prints them.

mod analysis;
mod emit;
mod frontend;
mod host;
mod ir;
mod lower;
mod refusal;
mod simplify;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// Expands `#[program(options)] item`. On an error the item is emitted too, so that its callers still compile.
pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    try_expand(options, item.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

fn try_expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let strict = is_strict(options)?;
    host::check_nesting(&item)?;
    let mut function: syn::ImplItemFn = syn::parse2(item).map_err(|error| {
        syn::Error::new(error.span(), format!("`#[program]` goes on a function or method with a body ({error})"))
    })?;
    if let Some(constness) = function.sig.constness {
        return Err(syn::Error::new_spanned(constness, "a program runs on threads, so it cannot be `const`"));
    }
    host::compile(&function.sig, &mut function.block, strict);
    Ok(function.into_token_stream())
}

fn is_strict(options: TokenStream) -> syn::Result<bool> {
    let mut strict = false;
    let parser = syn::meta::parser(|option| {
        strict = true;
        if option.path.is_ident("strict") {
            Ok(())
        } else {
            Err(option.error("unknown option; `#[program]` takes only `strict`"))
        }
    });
    syn::parse::Parser::parse2(parser, options)?;
    Ok(strict)
}
