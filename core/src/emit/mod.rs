//! Prints a lowered region as Rust. Every choice has been made by now, so this only spells things out.

mod call;
mod chunk;
mod cuda;
mod export;
mod kernel;
mod mesh;
mod module;
mod notes;
mod scalars;
mod table;
mod watch;

pub use call::{Setting, call, leaf};
pub use export::{export, refuse_method};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::ir::{Kind, Region, Ty};

/// A primitive, or the name of a type parameter.
fn type_name(region: &Region, ty: Ty) -> Ident {
    let types = &region.exprs.types;
    match types.kind(ty) {
        Kind::Exactly(name) => Ident::new(name, Span::call_site()),
        _ => format_ident!("{}", types.root(ty).to_string()),
    }
}

fn int(value: impl TryInto<i128>) -> TokenStream {
    let value = value.try_into().unwrap_or_else(|_| unreachable!("every integer fits"));
    let magnitude = Literal::u128_unsuffixed(value.unsigned_abs());
    if value < 0 { quote!(-#magnitude) } else { magnitude.into_token_stream() }
}

/// The variant of one of the runtime's enums that has the same name as ours.
fn variant_name(variant: impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{variant:?}"))
}

/// The type parameters of a region's items.
struct Generics {
    bounded: TokenStream,
    names: TokenStream,
}

impl Generics {
    fn of(region: &Region) -> Self {
        let types = &region.exprs.types;
        let classes = Vec::from_iter(
            types.all().filter(|&ty| types.root(ty) == ty && !matches!(types.kind(ty), Kind::Exactly(_))),
        );
        let names = Vec::from_iter(classes.iter().map(|&ty| type_name(region, ty)));
        let bounds = classes.iter().map(|&ty| variant_name(types.kind(ty)));
        Self { bounded: quote!(#(#names: #bounds,)*), names: quote!(#(#names,)*) }
    }
}
