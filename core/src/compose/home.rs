//! The struct in a program's body through which its callers read what only that scope can name.
//!
//! Callers reach it by the program's id. It has a method for each leaf, and as Rust has no `typeof`, the method's result
//! type is spelt by way of a constant.

use std::hash::BuildHasher;
use std::rc::Rc;

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

use super::{Callee, Definition, Library, Parameter};
use crate::emit;
use crate::frontend::{Survey, survey};
use crate::syntax::Access;

impl Access {
    /// The method of a home that reads the place of this name.
    pub fn method(self, name: &str) -> Ident {
        format_ident!("leaf_{:016x}", FxBuildHasher.hash_one((name, self as u8)))
    }
}

/// An expression for the home of the program `id`.
pub fn home_of(id: u64) -> TokenStream {
    quote!(::foehn::__private::home::<#id, _>())
}

/// `body` is the callee's as the user wrote it.
pub fn home(callee: &Callee, body: &syn::Block, library: &Rc<Library>) -> TokenStream {
    let Callee { id, definition, .. } = *callee;
    let Survey { leaves, constructors } = survey(callee, library);
    let spans = first_spans(body, definition);
    let leaves = leaves.iter().map(|(place, access)| {
        let parameter = definition.parameters.iter().find(|parameter| parameter.is(place.root()));
        leaf(access.method(&place.name), parameter, *access, respan(emit::leaf(place, *access), &spans))
    });
    let type_names = definition.parameters.iter().filter(|own| definition.is_struct(own)).map(|parameter| {
        let (method, ty) = (format_ident!("type_of_{}", parameter.name), parameter.referent());
        quote!(pub fn #method(self, value: &#ty) -> &'static str { ::core::any::type_name_of_val(value) })
    });
    let (generics, clause) = (&definition.syntax.sig.generics, &definition.syntax.sig.generics.where_clause);
    let reals = generics.type_params().map(|parameter| &parameter.ident);
    let own_type = callee.unit.type_name().map(|name| quote!(#name::));
    let (name, instance, items) = (&definition.syntax.sig.ident, definition.any_instance(), &definition.items);
    let has_known_arrays = constructors.map_or(quote!(false), |own| are_known_arrays(definition, &own));
    quote! {
        #[allow(unused, deprecated, private_interfaces, non_local_definitions, non_snake_case)]
        const _: () = {
            use ::foehn::__private::{Fallback as _, Foreign as _, Reborrow as _, Referenced as _};
            #(#items)*
            pub struct __FoehnHome;
            impl ::foehn::__private::Program<__FoehnHome> for ::foehn::__private::Id<#id> {
                const HOME: __FoehnHome = __FoehnHome;
            }
            impl __FoehnHome {
                #[inline]
                pub fn identity(self) -> ::core::any::TypeId {
                    ::foehn::__private::identity(&#own_type #name #instance)
                }
                #[inline]
                pub fn has_known_types(self) -> bool {
                    fn has_known_types #generics() -> bool #clause {
                        #(::foehn::__private::Leaf(::core::marker::PhantomData::<#reals>).is_real() &&)* { #has_known_arrays }
                    }
                    has_known_types #instance()
                }
                #(#[inline] #leaves)*
                #(#[inline] #type_names)*
            }
        };
    }
}

/// Where each name other than a parameter first occurs. With those spans, rustc reports a misspelt field only once.
fn first_spans(body: &syn::Block, definition: &Definition) -> FxHashMap<String, Span> {
    struct Finder(FxHashMap<String, Span>);
    impl Visit<'_> for Finder {
        fn visit_ident(&mut self, name: &Ident) {
            self.0.entry(name.to_string()).or_insert(name.span());
        }
    }
    let mut finder = Finder(FxHashMap::default());
    finder.visit_block(body);
    finder.0.retain(|name, _| definition.parameters.iter().all(|parameter| parameter.name != name));
    finder.0
}

fn respan(tokens: TokenStream, spans: &FxHashMap<String, Span>) -> TokenStream {
    let respanned = |token| match token {
        TokenTree::Group(group) => Group::new(group.delimiter(), respan(group.stream(), spans)).into(),
        TokenTree::Ident(mut name) => {
            name.set_span(spans.get(&name.to_string()).copied().unwrap_or(name.span()));
            name.into()
        }
        other => other,
    };
    tokens.into_iter().map(respanned).collect()
}

fn leaf(method: Ident, parameter: Option<&Parameter>, access: Access, value: TokenStream) -> TokenStream {
    let borrow = if access == Access::Sink { quote!(&mut) } else { quote!(&) };
    let declaration = Vec::from_iter(parameter.map(|parameter| {
        let (name, ty) = (&parameter.name, parameter.referent());
        quote!(#name: #borrow #ty)
    }));
    let value = quote!(::foehn::__private::Leaf(#value).tagged());
    let tag = quote!(::foehn::__private::tag_of(|| { #(let #declaration = ::foehn::__private::never();)* #value }));
    quote! {
        pub fn #method(self, #(#declaration)*) -> ::foehn::__private::TypeOf<{ #tag }> { #value }
    }
}

/// Has rustc infer the types of the constructors at these addresses, in a copy of the body that never runs.
fn are_known_arrays(definition: &Definition, constructors: &[*const syn::Expr]) -> TokenStream {
    struct Order(Vec<*const syn::Expr>);
    impl Visit<'_> for Order {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            visit::visit_expr(self, expr);
            self.0.push(expr);
        }
    }
    struct Tie<'a>(std::vec::IntoIter<*const syn::Expr>, &'a [*const syn::Expr], Vec<Ident>);
    impl VisitMut for Tie<'_> {
        fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
            visit_mut::visit_expr_mut(self, expr);
            if self.0.next().is_some_and(|original| self.1.contains(&original)) {
                let witness = format_ident!("__foehn_array{}", self.2.len(), span = Span::mixed_site());
                *expr = syn::Expr::Verbatim(quote!(::foehn::__private::tie(#witness, #expr)));
                self.2.push(witness);
            }
        }
    }
    if constructors.is_empty() {
        return quote!(true);
    }
    let syn::ItemFn { sig: syn::Signature { output, .. }, block, .. } = &definition.syntax;
    let (mut order, mut block) = (Order(Vec::new()), (**block).clone());
    order.visit_block(&definition.syntax.block);
    let mut tie = Tie(order.0.into_iter(), constructors, Vec::new());
    tie.visit_block_mut(&mut block);
    let witnesses = tie.2;
    // One inside a macro cannot be tied.
    let is_complete = constructors.iter().collect::<FxHashSet<_>>().len() == witnesses.len();
    let (patterns, types): (Vec<_>, Vec<_>) = definition.parameters.iter().map(|own| (&own.pattern, &own.ty)).unzip();
    quote! {
        #(let #witnesses = ::core::marker::PhantomData;)*
        let _ = || #output { #(let #patterns: #types = ::foehn::__private::never();)* #block };
        #is_complete #(&& ::foehn::__private::Leaf(#witnesses).is_owned())*
    }
}
