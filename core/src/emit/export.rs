//! The C entry point of an exported program, and the record from which the runtime makes its other interfaces.
//!
//! The macro sees no types, so it names each through a trait of the runtime, which knows how that type crosses over.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

use crate::attribute::Export;
use crate::syntax::{ElideLifetimes, Mentions, has_word, name_of};

/// Items that stand beside the function.
pub fn export(function: &syn::ImplItemFn, export: &Export) -> syn::Result<TokenStream> {
    check(&function.sig)?;
    let mut signature = function.sig.clone();
    ElideLifetimes.visit_signature_mut(&mut signature);
    let inputs = signature.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(input) => Some((label(&input.pat), &input.ty)),
        syn::FnArg::Receiver(_) => None,
    });
    let (labels, types): (Vec<_>, Vec<_>) = inputs.unzip();
    let types = Vec::from_iter(types.iter().map(|ty| quote_spanned!(ty.span()=> <#ty as __foehn::Parameter>)));
    let output = match signature.output {
        syn::ReturnType::Default => syn::parse_quote!(()),
        syn::ReturnType::Type(_, ty) => *ty,
    };
    let count = count_results(&output);
    let positions = 0..types.len();
    let values = Vec::from_iter(positions.clone().map(|position| format_ident!("__foehn_value{position}")));
    let places = Vec::from_iter((0..count).map(|position| format_ident!("__foehn_place{position}")));
    let (callee, name, reversed) = (&signature.ident, name_of(&signature.ident), export.reversed);
    let doc = function.attrs.iter().filter_map(|attribute| attribute.meta.require_name_value().ok());
    let doc = doc.filter(|pair| pair.path.is_ident("doc")).map(|pair| &pair.value);
    Ok(quote! {
        #[allow(deprecated)]
        const _: () = {
            use ::foehn::__private::export as __foehn;
            static __FOEHN_EXPORT: __foehn::Export = __foehn::Export {
                library: ::core::env!("CARGO_CRATE_NAME"),
                name: #name,
                doc: &[#(#doc),*],
                reversed: #reversed,
                parameters: &[#((#labels, #types::KIND)),*],
                results: <#output as __foehn::Outcome>::KINDS,
                invoke: |__foehn_arguments| {
                    #(let mut #values = unsafe { #types::hold(&__foehn_arguments[#positions]) };)*
                    <#output as __foehn::Outcome>::returned(#callee(#(#types::lend(&mut #values)),*))
                },
            };
            ::core::assert!(
                __FOEHN_EXPORT.results.len() == #count,
                "spell out the tuple or `Result` that an exported program returns, without an alias",
            );
            __foehn::submit!(__foehn::Listed(&__FOEHN_EXPORT));

            #[unsafe(export_name = ::core::concat!(::core::env!("CARGO_CRATE_NAME"), "_", #name))]
            unsafe extern "C" fn __foehn_entry(
                #(#values: #types::C,)*
                #(#places: __foehn::Address,)*
                __foehn_error: *mut __foehn::Message,
            ) -> ::core::ffi::c_int {
                unsafe { __FOEHN_EXPORT.enter([#(#types::address(&#values),)* #(#places,)*], __foehn_error) }
            }
        };
    })
}

pub fn refuse_method(signature: &syn::Signature) -> syn::Error {
    syn::Error::new(signature.ident.span(), "a method cannot be exported; export a free function that calls it")
}

fn check(signature: &syn::Signature) -> syn::Result<()> {
    let is_generic =
        signature.generics.params.len() > signature.generics.lifetimes().count() || has_word(signature, "impl");
    let has_cfg = Mentions::of(|mentions| mentions.visit_signature(signature)).has_cfg;
    let is_plain = signature.asyncness.is_none() && matches!(signature.safety, syn::Safety::Default);
    let faults = [
        (is_generic, "a generic program cannot be exported; export a function that calls it with the types it needs"),
        (!is_plain, "an `async` or `unsafe` function cannot be exported"),
        (has_cfg, "the parameters of an exported program cannot have a `#[cfg]`"),
        (!signature.ident.to_string().is_ascii(), "the name of an exported program must be ASCII"),
    ];
    let fault = faults.into_iter().find(|&(is_found, _)| is_found);
    fault.map_or(Ok(()), |(_, message)| Err(syn::Error::new(signature.ident.span(), message)))
}

fn label(pattern: &syn::Pat) -> String {
    match pattern {
        syn::Pat::Ident(binding) => name_of(&binding.ident),
        _ => "unnamed".into(),
    }
}

/// C takes each result through a pointer of its own. The expansion checks this count against the real type.
fn count_results(ty: &syn::Type) -> usize {
    match ty {
        syn::Type::Tuple(tuple) => tuple.elems.len(),
        syn::Type::Group(syn::TypeGroup { elem, .. }) | syn::Type::Paren(syn::TypeParen { elem, .. }) => {
            count_results(elem)
        }
        syn::Type::Path(path) => match path.path.segments.last() {
            Some(last) if last.ident.to_string().ends_with("Result") => match &last.arguments {
                syn::PathArguments::AngleBracketed(list) => match list.args.first() {
                    Some(syn::GenericArgument::Type(success)) => count_results(success),
                    _ => 0,
                },
                _ => 0,
            },
            _ => 1,
        },
        _ => 1,
    }
}
