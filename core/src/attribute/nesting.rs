//! Parsing recurses, so a function that nests too deeply is turned down before it is parsed.

use proc_macro2::{TokenStream, TokenTree};

/// Each bracket counts for one level, and so does each operator in a chain within one statement or list item.
const DEEPEST: usize = 1000;
const PER_BRACKET: usize = 8;

pub fn check_nesting(tokens: &TokenStream) -> syn::Result<()> {
    let mut pending = vec![(tokens.clone(), 0)];
    while let Some((tokens, outer)) = pending.pop() {
        let (mut depth, mut after_block) = (outer, false);
        for token in tokens {
            match &token {
                TokenTree::Punct(punct) if matches!(punct.as_char(), ',' | ';') => depth = outer,
                TokenTree::Punct(punct) if punct.as_char() != ':' && punct.spacing() == proc_macro2::Spacing::Alone => {
                    depth += 1
                }
                TokenTree::Ident(word) if after_block && word != "else" && word != "as" => depth = outer,
                TokenTree::Group(group) => pending.push((group.stream(), depth + PER_BRACKET)),
                _ => {}
            }
            after_block =
                matches!(&token, TokenTree::Group(group) if group.delimiter() == proc_macro2::Delimiter::Brace);
            if depth > DEEPEST {
                let message = format!(
                    "this nests too deeply for `#[program]` (over {DEEPEST} operators in a chain, or {} brackets); \
                     store intermediate results in variables",
                    DEEPEST / PER_BRACKET
                );
                return Err(syn::Error::new(token.span(), message));
            }
        }
    }
    Ok(())
}
