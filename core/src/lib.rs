//! The compiler behind foehn's `#[program]`. It does no I/O and starts no threads.
//!
//! `attribute` takes the item apart, and `compose` fetches the programs that a function calls. `host` then walks the
//! function and finds its regions. For each, `frontend` builds the `ir`, `simplify` improves it with the help of
//! `analysis`, `lower` turns its maps into kernels, and `emit` prints them. `explain` describes all this for the
//! runtime's reports.

mod analysis;
mod attribute;
mod compose;
mod emit;
mod explain;
mod frontend;
mod host;
mod ir;
mod lower;
mod simplify;
mod syntax;

pub use attribute::{Declarations, guess_constants};
use proc_macro2::TokenStream;
use quote::quote;

/// What the tokens of an item do not say about it.
#[derive(Clone, Copy)]
pub struct Site {
    /// It differs from that of every other program in the build, in any crate.
    pub id: u64,
    /// The item looks to be in an `impl` block or a trait.
    pub seems_associated: bool,
}

/// Expands `#[program(options)] item`. On an error the item is emitted too, so that its callers still compile.
pub fn expand(options: TokenStream, item: TokenStream, site: Site) -> TokenStream {
    attribute::expand(options, item.clone(), site).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

/// Carries on with an expansion that has asked for a callee.
pub fn resume(state: TokenStream) -> TokenStream {
    attribute::resume(state).unwrap_or_else(syn::Error::into_compile_error)
}
