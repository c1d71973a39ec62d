//! Variables, constants and their fields, as the code around a region names them.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

use super::{bare, hygiene, last_name, name_of, name_of_field};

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
    pub away: Option<Rc<Away>>,
    /// What it dereferences, if that is the last thing that it does.
    pub pointer: Option<Rc<Place>>,
}

/// How a region takes a place: as a number, or as an array to read or to write.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Scalar,
    Source,
    Sink,
}

/// The way to a place that an inlined callee names. Its fields may be private, and its constants out of scope.
#[derive(Clone)]
pub struct Away {
    /// The id of the callee.
    pub program: u64,
    /// What the caller passed, and the parameter that took it. `None` for a constant of the callee's.
    pub argument: Option<(Place, String)>,
    /// Whether the callee writes the array, so that its home can lend that mutably.
    writes: bool,
}

impl Place {
    pub fn of_path(path: &syn::ExprPath) -> Self {
        let tokens = path.to_token_stream();
        let last = last_name(&path.path);
        let name = path.path.get_ident().map_or_else(|| tokens.to_string().replace(' ', ""), name_of);
        Self { tokens, name, hygiene: hygiene(last), span: last.span(), matched: false, away: None, pointer: None }
    }

    /// A value that the user's code does not spell as such.
    pub fn named(name: String, tokens: TokenStream, span: Span) -> Self {
        Self { tokens, name, hygiene: String::new(), span, matched: false, away: None, pointer: None }
    }

    /// As a constant in the scope of the callee `program`.
    pub fn in_scope_of(self, program: u64) -> Self {
        Self {
            hygiene: program.to_string(),
            away: Some(Away { program, argument: None, writes: false }.into()),
            ..self
        }
    }

    /// As an argument of the callee `program`. If it comes from a callee further out, that one's home stays in charge.
    pub fn lent(self, program: u64, parameter: Option<&Ident>) -> Self {
        let argument = Some((self.clone(), parameter.map(name_of).unwrap_or_default()));
        Self { away: self.away.clone().or_else(|| Some(Away { program, argument, writes: false }.into())), ..self }
    }

    /// Undoes [`Self::lent`], if this is still the argument itself.
    pub fn given_back(self, program: u64) -> Self {
        let is_argument = self.route(Access::Source).is_none();
        Self { away: self.away.clone().filter(|away| !is_argument || away.program != program), ..self }
    }

    /// The same array by way of the callee `program`, which has written it, if it is a field of that one's `argument`.
    pub fn written_through(self, argument: &Self, program: u64) -> Option<Self> {
        let is_field = self.name.strip_prefix(&argument.name).is_some_and(|rest| rest.starts_with('.'));
        let way = argument.away.as_deref().filter(|way| way.program == program && is_field)?;
        let is_needed = self.away.as_ref().is_some_and(|own| !own.writes) && self.hygiene == argument.hygiene;
        is_needed.then(|| Self { away: Some(Away { writes: true, ..way.clone() }.into()), ..self })
    }

    /// The home that reads the place, with the name and the access that it has there. `None` if the caller's own code
    /// names it.
    pub fn route(&self, access: Access) -> Option<(&Away, String, Access)> {
        let away = self.away.as_deref().filter(|away| access != Access::Sink || away.writes)?;
        let access = if away.writes { Access::Sink } else { access };
        let Some((argument, parameter)) = &away.argument else { return Some((away, self.name.clone(), access)) };
        let rest = self.name.strip_prefix(&argument.name).filter(|rest| rest.contains('.'))?;
        Some((away, format!("{parameter}{rest}"), access))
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
        let name = format!("{}.{}", self.name, name_of_field(member));
        Self { tokens: quote_spanned!(self.span=> #tokens.#member), name, matched: false, pointer: None, ..self }
    }

    pub fn matched_field(self, member: &syn::Member) -> Self {
        Self { matched: true, ..self.field(member) }
    }

    pub fn element(self, index: usize) -> Self {
        let (tokens, name) = (&self.tokens, format!("{}[{index}]", self.name));
        Self { tokens: quote_spanned!(self.span=> #tokens[#index]), name, matched: false, pointer: None, ..self }
    }

    /// A value that `tokens` derives from this place, with no side effect or panic.
    pub fn derived(&self, what: &str, tokens: TokenStream) -> Self {
        Self { tokens, name: format!("{}.({what})", self.name), matched: true, pointer: None, ..self.clone() }
    }

    pub fn deref(self) -> Self {
        let (tokens, pointer) = (&self.tokens, Some(self.clone().into()));
        if self.matched { self } else { Self { tokens: quote_spanned!(self.span=> (*#tokens)), pointer, ..self } }
    }
}
