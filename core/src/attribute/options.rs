//! What goes between the brackets of `#[program(..)]`.

use proc_macro2::TokenStream;
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};

use crate::ir::{DIMS, Hints};
use crate::syntax::name_of;

/// The runtime's arithmetic on sizes has ample room for this.
const LARGEST_HINT: usize = 1 << 20;

#[derive(Default)]
pub struct Options {
    pub strict: bool,
    pub fast_math: bool,
    /// Functions and types that are not to be looked up. A program's own name hides it from its callers.
    pub opaque: Vec<syn::Ident>,
    pub export: Option<Export>,
    pub hints: Hints,
    /// The temporaries that the hints name.
    pub hinted: Vec<syn::Ident>,
    /// The macro's own [guesses](crate::guess_constants), by place.
    pub guesses: Vec<(String, i64)>,
}

/// The program can be called from other languages.
#[derive(Default)]
pub struct Export {
    /// Fortran lists the indices in the opposite order.
    pub reversed: bool,
}

impl Export {
    fn parse(option: &ParseNestedMeta) -> syn::Result<Self> {
        let mut export = Self::default();
        if option.input.peek(syn::token::Paren) {
            option.parse_nested_meta(|detail| {
                export.reversed = detail.path.is_ident("reversed");
                if export.reversed { Ok(()) } else { Err(detail.error("`export` takes only the option `reversed`")) }
            })?;
        }
        Ok(export)
    }
}

impl Options {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            match option.path.get_ident().map(ToString::to_string).as_deref() {
                Some("strict") => options.strict = true,
                Some("fast_math") => options.fast_math = true,
                Some("export") => options.export = Some(Export::parse(&option)?),
                Some("opaque") if option.input.peek(syn::token::Paren) => option.parse_nested_meta(|name| {
                    options.opaque.extend(name.path.segments.last().map(|last| last.ident.clone()));
                    Ok(())
                })?,
                Some("__guesses") => {
                    let list;
                    syn::parenthesized!(list in option.input);
                    options.guesses = std::iter::from_fn(|| (!list.is_empty()).then(|| super::parse_guess(&list)))
                        .collect::<Result<_, _>>()?
                }
                // The attribute adds this one itself, under `FOEHN_DEBUG=nan`.
                Some("__trap") => options.hints.traps = true,
                Some(hint @ ("store" | "inline")) if option.input.peek(syn::token::Paren) => {
                    option.parse_nested_meta(|name| options.hint(name.path.require_ident()?, hint == "inline"))?
                }
                Some("tile") if option.input.peek(syn::token::Paren) => options.hints.tile = sizes(&option, DIMS - 1)?,
                Some("time_depth") if option.input.peek(syn::token::Paren) => {
                    options.hints.time_depth = sizes(&option, 1)?.pop()
                }
                _ => {
                    let message = "`#[program]` takes only the options `strict`, `fast_math`, `export` and \
                                   `opaque(name, ..)`, and the hints `store(name, ..)`, `inline(name, ..)`, \
                                   `tile(size, ..)` and `time_depth(steps)`";
                    return Err(option.error(message));
                }
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    fn hint(&mut self, name: &syn::Ident, inlines: bool) -> syn::Result<()> {
        let text = name_of(name);
        if self.hints.temporaries.contains(&(text.clone(), !inlines)) {
            return Err(syn::Error::new(name.span(), format!("`{text}` cannot be both stored and inlined")));
        }
        self.hints.temporaries.push((text, inlines));
        self.hinted.push(name.clone());
        Ok(())
    }

    /// An error for each hint that names none of `temporaries`.
    pub fn unmet_hints(&self, mut temporaries: Vec<String>) -> TokenStream {
        temporaries.sort();
        temporaries.dedup();
        let unknown = self.hinted.iter().filter(|name| !temporaries.contains(&name_of(name)));
        let error = |name: &syn::Ident| {
            let message = match temporaries.join("`, `") {
                _ if temporaries.is_empty() => format!("`{name}` is no temporary array: the compiled code has none"),
                names => format!("`{name}` is no temporary array of the compiled code; those are `{names}`"),
            };
            // Under rustdoc no program is inlined.
            quote::quote_spanned!(name.span()=> #[cfg(not(doc))] ::core::compile_error!(#message);)
        };
        unknown.map(error).collect()
    }
}

/// A list of one to `most` positive literals.
fn sizes(option: &ParseNestedMeta, most: usize) -> syn::Result<Vec<usize>> {
    let list;
    syn::parenthesized!(list in option.input);
    let size = |literal: syn::LitInt| match literal.base10_parse() {
        Ok(size @ 1..=LARGEST_HINT) => Ok(size),
        _ => Err(syn::Error::new(literal.span(), format!("this hint takes numbers from 1 to {LARGEST_HINT}"))),
    };
    let sizes = list.parse_terminated(syn::LitInt::parse, syn::Token![,])?.into_iter().map(size);
    let sizes = sizes.collect::<syn::Result<Vec<_>>>()?;
    let wanted = if most == 1 { "one number".into() } else { format!("1 to {most} numbers") };
    if (1..=most).contains(&sizes.len()) { Ok(sizes) } else { Err(option.error(format!("this hint takes {wanted}"))) }
}
