//! Asks each callee's macro in turn, passing the state along as tokens.
//!
//! A name is imported as a macro in an inner scope, and an outer scope has a macro of that name which passes its input on
//! unchanged. So a plain function, which has no macro, gives no answer and no error.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};

use super::library::{Library, Unit, list};
use super::probes::Probe;

#[derive(Clone, Copy)]
pub enum Goal {
    /// The compiled body of a function. The chain runs inside that body.
    Body,
    /// The macro with which a function answers its own callers. The chain runs in nested modules beside the function,
    /// since nothing can be exported from a block.
    Answer,
}

pub struct Chain {
    goal: Goal,
    /// The function for a body, and its visibility for an answer.
    payload: TokenStream,
    pending: Vec<Probe>,
    /// The program's own, and then those that have answered.
    units: Vec<Unit>,
}

impl Chain {
    pub fn new(goal: Goal, payload: TokenStream, unit: Unit, pending: Vec<Probe>) -> Self {
        Self { goal, payload, pending, units: vec![unit] }
    }

    /// Asks the next callee. There must be one.
    pub fn start(mut self) -> TokenStream {
        let Probe { key, path } = self.pending.remove(0);
        let import = import_name(self.units[0].id, self.pending.len());
        let callee = format_ident!("{import}_callee");
        let supers = Vec::from_iter(self.units[0].links.iter().map(|_| quote!(super::)));
        self.units[0].links.push((key, None));
        let question = quote!({ _ => { ::foehn::__private::resume! { #self } } });
        match self.goal {
            // All three scopes are needed, or rustc cannot determine the macro's resolution.
            Goal::Body => quote! {
                #[allow(unused_imports)]
                use ::foehn::__private::pass as #callee;
                { #[allow(unused_imports, deprecated)] use #path as #callee; { #callee! #question } }
            },
            // The only scope outside a module is the prelude, where `cfg_select!` does what `pass!` does.
            Goal::Answer => quote! {
                pub mod next { use super::#(#supers)* callees::#import as cfg_select; cfg_select! #question }
            },
        }
    }

    pub fn resume(
        self,
        body: impl FnOnce(TokenStream, Library) -> syn::Result<TokenStream>,
    ) -> syn::Result<TokenStream> {
        match self.goal {
            _ if !self.pending.is_empty() => Ok(self.start()),
            Goal::Body => body(self.payload, Library::new(self.units)).map(|statements| quote!({ #statements })),
            Goal::Answer => Ok(answering_macro(self.payload.to_string() == "pub", Library::new(self.units))),
        }
    }
}

impl ToTokens for Chain {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { goal, payload, pending, units } = self;
        let is_body = matches!(goal, Goal::Body);
        let pending = pending.iter().map(|Probe { key, path }| quote!(#key #path;));
        tokens.extend(quote!(#is_body { #payload } [#(#pending)*] [#(#units)*]));
    }
}

impl Parse for Chain {
    /// A callee that is a program has added its units at the end.
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let goal = if input.parse::<syn::LitBool>()?.value { Goal::Body } else { Goal::Answer };
        let payload;
        syn::braced!(payload in input);
        let payload = payload.parse()?;
        let pending = list(input, |input| {
            let probe = Probe { key: input.parse::<syn::LitStr>()?.value(), path: input.parse()? };
            input.parse::<syn::Token![;]>().map(|_| probe)
        })?;
        let mut units = list(input, Unit::parse)?;
        let answer = if input.is_empty() { Vec::new() } else { list(input, Unit::parse)? };
        let own = units.first_mut().ok_or_else(|| input.error("this macro is only for `#[program]` to call"))?;
        if let (Some((_, link)), Some(callee)) = (own.links.last_mut(), answer.first()) {
            *link = Some(callee.id);
        }
        for unit in answer {
            if units.iter().all(|known| known.id != unit.id) {
                units.push(unit);
            }
        }
        Ok(Self { goal, payload, pending, units })
    }
}

fn module_name(id: u64) -> Ident {
    format_ident!("__foehn_{id:016x}")
}

fn import_name(id: u64, still_pending: usize) -> Ident {
    format_ident!("{}_{still_pending}", module_name(id))
}

/// The items that export a function's macro under the function's own name.
pub fn answer(visibility: &syn::Visibility, name: &Ident, unit: &Unit, probes: Vec<Probe>) -> TokenStream {
    let module = module_name(unit.id);
    let names = Vec::from_iter((0..probes.len()).rev().map(|number| import_name(unit.id, number)));
    let paths = Vec::from_iter(probes.iter().map(|probe| probe.path.clone()));
    let nested = names.iter().map(|_| quote!(next::));
    let contents = if probes.is_empty() {
        answering_macro(matches!(visibility, syn::Visibility::Public(_)), Library::new(vec![unit.clone()]))
    } else {
        let chain = Chain::new(Goal::Answer, visibility.to_token_stream(), unit.clone(), probes).start();
        // Inside a function's body, `super` does not see the imports. The dummies then stand in for them.
        quote!(mod callees { pub use super::super::*; #(pub fn #names() {})* } #chain)
    };
    // To rustdoc, a link to the function would be ambiguous.
    quote! {
        #(#[allow(unused_imports, deprecated)] use #paths as #names;)*
        #[doc(hidden)]
        #[allow(unused, non_local_definitions)]
        mod #module { #contents }
        #[cfg(not(doc))]
        #[allow(unused_imports)]
        #visibility use #module::#(#nested)* answer as #name;
    }
}

/// The same for the methods of a type. It asks no callees, since they often take the type and would ask it in turn.
pub fn answer_of_type(name: &Ident, unit: Unit) -> TokenStream {
    let module = module_name(unit.id);
    let contents = answering_macro(true, Library::new(vec![unit]));
    // A glob gives way where the type was imported, with the macro of another `impl` block.
    quote! {
        #[doc(hidden)]
        #[allow(unused, non_local_definitions)]
        mod #module { #contents pub mod named { pub use super::answer as #name; } }
        #[cfg(not(doc))]
        #[allow(unused_imports)]
        pub use #module::named::*;
    }
}

fn answering_macro(is_public: bool, library: Library) -> TokenStream {
    let name = format_ident!("{}_answer", module_name(library.own().id));
    let units = library.into_answer();
    let (export, visibility) =
        if is_public { (quote!(#[macro_export]), quote!(pub)) } else { (quote!(), quote!(pub(crate))) };
    quote! {
        #[doc(hidden)]
        #export
        macro_rules! #name {
            (_ => { ::foehn::__private::resume! { $($state:tt)* } }) => {
                ::foehn::__private::resume! { $($state)* [#(#units)*] }
            };
        }
        #visibility use #name as answer;
    }
}
