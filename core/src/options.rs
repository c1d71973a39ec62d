//! What goes between the brackets of `#[program(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;

#[derive(Default)]
pub struct Options {
    pub strict: bool,
    pub fast_math: bool,
    /// Functions and types that are not to be looked up. A program's own name hides it from its callers.
    pub opaque: Vec<syn::Ident>,
    pub export: Option<Export>,
}

/// The program can be called from other languages.
#[derive(Default)]
pub struct Export {
    /// Fortran lists the indices in the opposite order.
    pub reversed: bool,
}

impl Export {
    fn parse(option: &syn::meta::ParseNestedMeta) -> syn::Result<Self> {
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
                _ => {
                    let message =
                        "`#[program]` takes only the options `strict`, `fast_math`, `export` and `opaque(name, ..)`";
                    return Err(option.error(message));
                }
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}
