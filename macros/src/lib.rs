//! The `#[program]` attribute. Name it through the `foehn` crate.

use proc_macro::TokenStream;

/// Compiles a function's loops over arrays into fused, vectorised, parallel code with the same results.
///
/// Code that cannot be analysed runs as written, with a warning that gives the reason. `#[program(strict)]` makes
/// that warning an error, and the label in `'serial: for` says that a loop is meant to stay serial.
#[proc_macro_attribute]
pub fn program(options: TokenStream, function: TokenStream) -> TokenStream {
    foehn_core::expand(options.into(), function.into()).into()
}
