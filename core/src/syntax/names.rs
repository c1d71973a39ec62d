//! Names as text, and what they suggest. The macro cannot resolve one, so rustc confirms whatever rests on a guess.

use proc_macro2::Ident;
use syn::ext::IdentExt;

use super::bare;

/// Without any `r#`. Variables and fields are always compared by this.
pub fn name_of(name: &Ident) -> String {
    name.unraw().to_string()
}

pub fn name_of_field(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name_of(name),
        syn::Member::Unnamed(number) => number.index.to_string(),
    }
}

/// Stable Rust shows a span's syntax context only in its debug form, as `#12 bytes(..)`.
pub fn hygiene(name: &Ident) -> String {
    let span = format!("{:?}", name.span());
    span.split(' ').next().filter(|context| context.starts_with('#')).unwrap_or_default().to_string()
}

pub fn last_name(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

/// The spelling of a path, without generic arguments.
pub fn path_key(path: &syn::Path) -> String {
    let names = Vec::from_iter(path.segments.iter().map(|segment| name_of(&segment.ident)));
    format!("{}{}", if path.leading_colon.is_some() { "::" } else { "" }, names.join("::"))
}

/// The segments of a path, without the name of a crate that foehn knows.
pub fn segments(function: &syn::Expr) -> Vec<String> {
    let syn::Expr::Path(syn::ExprPath { path, qself: None, .. }) = bare(function) else { return Vec::new() };
    let names = path.segments.iter().map(|segment| segment.ident.to_string());
    names
        .skip_while(|name| path.segments.len() > 1 && matches!(&name[..], "std" | "core" | "ndarray" | "foehn"))
        .collect()
}

/// `list` has spaces between its names.
pub fn is_among(name: &str, list: &str) -> bool {
    list.split_whitespace().any(|own| own == name)
}

/// Whether a name looks like a type parameter or the alias of a precision, such as `T` or `Wp`.
pub fn is_real_type(name: &str) -> bool {
    name.len() <= 2 && name.starts_with(char::is_uppercase)
}

/// The number of axes that a name such as `ArrayView2`, `Ix3` or `Vec` implies.
pub fn rank_of_type(name: &str) -> Option<usize> {
    if name == "Sum" {
        return Some(0);
    }
    let stem = name.trim_end_matches(char::is_numeric);
    let known = ["Array", "ArrayRef", "ArrayView", "ArrayViewMut", "ArcArray", "Field", "Ix"].contains(&stem);
    if name == "Vec" { Some(1) } else { name[stem.len()..].parse().ok().filter(|_| known) }
}
