//! The programs that one program can inline, and the form in which they travel.

use std::cell::{OnceCell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use rustc_hash::{FxBuildHasher, FxHashSet};
use syn::parse::{Parse, ParseStream};

use crate::explain::Lines;
use crate::ir::Kind;
use crate::syntax::{Access, Mentions, Place, name_of, rank_in, spelling, words};

/// Every program in a chain of calls compiles all that it inlines, so inlining stops at this total weight.
pub const TALLEST: usize = 64;
const TOO_TALL: &str = "its own calls nest too deeply";

/// The program's own unit comes first.
#[derive(Default)]
pub struct Library(Vec<Unit>);

/// What one `#[program]` exports: a function, or the methods of an `impl` block.
#[derive(Clone)]
pub struct Unit {
    pub id: u64,
    /// What the unit adds to the height of a chain of calls, or in an answer, the height of the chain from it down.
    pub height: usize,
    /// The names that were asked for, each with the unit that answered.
    pub links: Vec<(String, Option<u64>)>,
    pub functions: Vec<Function>,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub fast_math: bool,
    /// Or else the reason why it cannot be inlined.
    pub source: Result<String, String>,
    /// See [`Hints::temporaries`](crate::ir::Hints::temporaries).
    pub hints: Vec<(String, bool)>,
    /// See [`Options::guesses`](crate::attribute::Options::guesses).
    pub guesses: Vec<(String, i64)>,
    /// Its text and lines, for reports. They stay literals, as most steps of a chain only pass them on.
    pub listing: Literal,
    pub lines: Literal,
    pub parsed: OnceCell<Option<Rc<Definition>>>,
}

pub struct Definition {
    pub syntax: syn::ItemFn,
    /// The constants and imports that were taken out of the body.
    pub items: Vec<syn::Stmt>,
    pub parameters: Vec<Parameter>,
    /// Its const generics, which are passed like arguments.
    pub constants: Vec<Parameter>,
    pub weight: usize,
    pub lines: Rc<Lines>,
    /// The parameters that the body indexes.
    indexed: Vec<String>,
    /// The leaves that its home can read, once someone has asked.
    pub offered: RefCell<Option<Rc<Offers>>>,
}

/// Places by name, each with a way in which it can be read.
pub type Offers = FxHashSet<(String, Access)>;

pub struct Parameter {
    pub name: Ident,
    pub pattern: syn::Pat,
    pub ty: syn::Type,
}

#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// The key to its home.
    pub id: u64,
    pub unit: &'a Unit,
    pub function: &'a Function,
    pub definition: &'a Definition,
}

impl Library {
    pub fn new(units: Vec<Unit>) -> Self {
        Self(units)
    }

    pub fn own(&self) -> &Unit {
        &self.0[0]
    }

    /// What `key` names in the unit `from`. `None` if nobody asked, and `Some(None)` if it is no program.
    pub fn resolve(&self, from: u64, key: &str) -> Option<Option<&Unit>> {
        let unit = |id: u64| self.0.iter().find(|unit| unit.id == id);
        let (_, link) = unit(from)?.links.iter().find(|(own, _)| own == key)?;
        Some(link.and_then(unit))
    }

    /// That of the program with this id.
    pub fn listing(&self, program: u64) -> &Literal {
        let of_unit = |unit: &'_ Unit| unit.functions.iter().position(|own| unit.id_of(&own.name) == program);
        let found = self.0.iter().find_map(|unit| Some(&unit.functions[of_unit(unit)?]));
        &found.expect("only the library's programs are inlined").listing
    }

    pub fn into_answer(mut self) -> Vec<Unit> {
        let below = self.0[1..].iter().map(|unit| unit.height).max().unwrap_or(0);
        let own = &mut self.0[0];
        own.height += below;
        if own.height > TALLEST {
            own.functions.iter_mut().for_each(|function| function.source = Err(TOO_TALL.into()));
            own.height = 0;
            self.0.truncate(1);
        }
        self.0
    }
}

impl Unit {
    pub fn new(id: u64) -> Self {
        Self { id, height: 0, links: Vec::new(), functions: Vec::new() }
    }

    pub fn id_of(&self, function: &str) -> u64 {
        FxBuildHasher.hash_one((self.id, function))
    }

    /// `function` is one of this unit's.
    pub fn callee<'a>(&'a self, function: &'a Function) -> Result<Callee<'a>, &'a str> {
        let source = function.source.as_deref().map_err(String::as_str)?;
        let definition = function.parsed.get_or_init(|| Definition::parse(source, &function.lines).map(Rc::new));
        let definition = definition.as_deref().ok_or("it names `$crate`")?;
        Ok(Callee { id: self.id_of(&function.name), unit: self, function, definition })
    }

    /// The type whose methods these are.
    pub fn type_name(&self) -> Option<Ident> {
        let (name, _) = self.links.iter().find(|&(key, link)| *link == Some(self.id) && key != "Self")?;
        syn::parse_str(name).ok()
    }
}

impl Definition {
    fn parse(source: &str, lines: &Literal) -> Option<Self> {
        let mut syntax: syn::ItemFn = syn::LitStr::new(source, Span::mixed_site()).parse().ok()?;
        let items = syntax.block.stmts.extract_if(.., |statement| matches!(statement, syn::Stmt::Item(_))).collect();
        let parameter = |(number, input): (usize, &syn::FnArg)| {
            let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
            let name = match &**pat {
                syn::Pat::Ident(pattern) => pattern.ident.clone(),
                _ => format_ident!("__foehn_argument{number}"),
            };
            Some(Parameter { name, pattern: (**pat).clone(), ty: (**ty).clone() })
        };
        let parameters = syntax.sig.inputs.iter().enumerate().map(parameter).collect::<Option<_>>()?;
        let constant = |syn::ConstParam { ident, ty, .. }: &syn::ConstParam| Parameter {
            name: ident.clone(),
            pattern: syn::parse_quote!(#ident),
            ty: ty.clone(),
        };
        let constants = syntax.sig.generics.const_params().map(constant).collect();
        let indexed = Mentions::in_block(&syntax.block).indexed;
        let indexed = indexed.iter().filter_map(|index| Some(Place::of(&index.expr)?.name)).collect();
        let weight = super::source::weight(&syntax.sig, &syntax.block);
        let lines = Lines::read(lines.to_string().trim_matches('"'), &syntax.block).into();
        Some(Self { syntax, items, parameters, constants, weight, lines, indexed, offered: RefCell::default() })
    }

    pub fn generics(&self) -> impl Iterator<Item = &Ident> {
        self.syntax.sig.generics.params.iter().filter_map(|parameter| match parameter {
            syn::GenericParam::Type(parameter) => Some(&parameter.ident),
            syn::GenericParam::Const(parameter) => Some(&parameter.ident),
            syn::GenericParam::Lifetime(_) => None,
        })
    }

    pub fn mentions_generics(&self, tokens: impl ToTokens) -> bool {
        let words = words(tokens);
        self.generics().any(|name| words.contains(&name_of(name)))
    }

    pub fn is_scalar(&self, parameter: &Parameter) -> bool {
        let name = spelling(parameter.referent());
        Kind::primitive(&name).is_some() || self.generics().any(|own| *own == name)
    }

    /// Whether the parameter may be a reference to a struct, whose fields the home then reads.
    pub fn is_struct(&self, parameter: &Parameter) -> bool {
        let is_array = rank_in(&parameter.ty).is_some() || self.indexed.iter().any(|name| parameter.is(name));
        matches!((&parameter.ty, parameter.referent()), (syn::Type::Reference(_), syn::Type::Path(_)))
            && !(is_array || self.is_scalar(parameter) || self.mentions_generics(&parameter.ty))
    }

    /// Arguments for the generics. A function has a type, and so an identity, only once it has those.
    pub fn any_instance(&self) -> TokenStream {
        let arguments = self.syntax.sig.generics.params.iter().filter_map(|parameter| match parameter {
            syn::GenericParam::Type(_) => Some(quote!(f64)),
            syn::GenericParam::Const(_) => Some(quote!(1)),
            syn::GenericParam::Lifetime(_) => None,
        });
        quote!(::<#(#arguments),*>)
    }
}

impl Parameter {
    pub fn is(&self, name: &str) -> bool {
        name_of(&self.name) == name
    }

    pub fn is_mutable(&self) -> bool {
        matches!(&self.ty, syn::Type::Reference(reference) if reference.mutability.is_some())
    }

    /// The declared type without its `&` or `&mut`.
    pub fn referent(&self) -> &syn::Type {
        if let syn::Type::Reference(reference) = &self.ty { &reference.elem } else { &self.ty }
    }
}

impl ToTokens for Unit {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { id, height, links, functions } = self;
        let links = links.iter().map(|(key, link)| quote!(#key #link));
        let functions =
            functions.iter().map(|Function { name, fast_math, source, hints, guesses, listing, lines, .. }| {
                let (is_source, Ok(text) | Err(text)) = (source.is_ok(), source);
                let hints = hints.iter().map(|(name, inlines)| quote!(#name #inlines));
                let guesses = guesses.iter().map(|(place, value)| quote!(#place #value));
                quote!(#name #fast_math #is_source #text [#(#hints)*] [#(#guesses)*] #listing #lines)
            });
        tokens.extend(quote!(#id #height [#(#links)*] [#(#functions)*]));
    }
}

impl Parse for Unit {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let text = |input: ParseStream| input.parse::<syn::LitStr>().map(|text| text.value());
        let flag = |input: ParseStream| input.parse::<syn::LitBool>().map(|flag| flag.value);
        let number = |input: ParseStream| input.parse::<syn::LitInt>()?.base10_parse::<u64>();
        let link = |input: ParseStream| Ok((text(input)?, input.peek(syn::LitInt).then(|| number(input)).transpose()?));
        let function = |input: ParseStream| {
            let (name, fast_math, is_source, source) = (text(input)?, flag(input)?, flag(input)?, text(input)?);
            let source = if is_source { Ok(source) } else { Err(source) };
            let hints = list(input, |input| Ok((text(input)?, flag(input)?)))?;
            let guesses = list(input, crate::attribute::parse_guess)?;
            let (listing, lines, parsed) = (input.parse()?, input.parse()?, OnceCell::new());
            Ok(Function { name, fast_math, source, hints, guesses, listing, lines, parsed })
        };
        let (id, height) = (number(input)?, number(input)? as usize);
        Ok(Self { id, height, links: list(input, link)?, functions: list(input, function)? })
    }
}

/// Items between square brackets, with nothing to separate them.
pub fn list<T>(input: ParseStream, item: impl Fn(ParseStream) -> syn::Result<T>) -> syn::Result<Vec<T>> {
    let items;
    syn::bracketed!(items in input);
    std::iter::from_fn(|| (!items.is_empty()).then(|| item(&items))).collect()
}
