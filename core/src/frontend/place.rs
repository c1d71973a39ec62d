//! Variables, constants and their fields, as the code around a region names them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

#[derive(Clone)]
pub struct Place {
    pub tokens: TokenStream,
    /// The spelling without dereferences, such as `state.u`.
    pub name: String,
    /// Tells apart equal names that come from different expansions of a `macro_rules!`.
    pub hygiene: String,
    pub span: Span,
    /// A pattern may have bound a reference to it, so that the user's `*` is not part of the place.
    matched: bool,
}

/// Stable Rust shows a span's syntax context only in its debug form, as `#12 bytes(..)`.
pub fn hygiene(name: &Ident) -> String {
    let span = format!("{:?}", name.span());
    span.split(' ').next().filter(|context| context.starts_with('#')).unwrap_or_default().to_string()
}

/// Looks through parentheses, and the invisible groups that macros leave.
pub fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Paren(syn::ExprParen { expr: inner, .. })
    | syn::Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

impl Place {
    pub fn of_path(path: &syn::ExprPath) -> Self {
        let tokens = path.to_token_stream();
        let last = &path.path.segments.last().expect("a path has a segment").ident;
        let name = path.path.get_ident().map_or_else(|| tokens.to_string().replace(' ', ""), Ident::to_string);
        Self { tokens, name, hygiene: hygiene(last), span: last.span(), matched: false }
    }

    /// The place that `expr` spells, whatever its variable turns out to be.
    pub fn of(expr: &syn::Expr) -> Option<Self> {
        match bare(expr) {
            syn::Expr::Path(path) => Some(Self::of_path(path)),
            syn::Expr::Field(field) => Some(Self::of(&field.base)?.field(&field.member)),
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => Some(Self::of(expr)?.deref()),
            _ => None,
        }
    }

    /// The variable or constant that the place starts from.
    pub fn root(&self) -> &str {
        self.name.split(['.', '[']).next().unwrap_or_default()
    }

    pub fn is_constant(&self) -> bool {
        !self.root().rsplit("::").next().unwrap_or_default().contains(char::is_lowercase)
    }

    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name && self.hygiene == other.hygiene
    }

    pub fn field(self, member: &syn::Member) -> Self {
        let tokens = &self.tokens;
        let name = format!("{}.{}", self.name, member.to_token_stream());
        Self { tokens: quote_spanned!(self.span=> #tokens.#member), name, matched: false, ..self }
    }

    pub fn matched_field(self, member: &syn::Member) -> Self {
        Self { matched: true, ..self.field(member) }
    }

    pub fn element(self, index: usize) -> Self {
        let (tokens, name) = (&self.tokens, format!("{}[{index}]", self.name));
        Self { tokens: quote_spanned!(self.span=> #tokens[#index]), name, matched: false, ..self }
    }

    /// A value that `tokens` derives from this place, with no side effect or panic.
    pub fn derived(&self, what: &str, tokens: TokenStream) -> Self {
        Self { tokens, name: format!("{}.({what})", self.name), matched: true, ..self.clone() }
    }

    pub fn deref(self) -> Self {
        let tokens = &self.tokens;
        if self.matched { self } else { Self { tokens: quote_spanned!(self.span=> (*#tokens)), ..self } }
    }
}
