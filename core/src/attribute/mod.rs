//! The item that `#[program]` stands on, with its options. Each function's body is compiled once its callees are known.

mod groups;
mod guesses;
mod nesting;
mod options;

use std::rc::Rc;

use groups::ShowGroups;
pub use guesses::{Declarations, guess_constants, length_of, parse_guess};
pub use options::{Export, Options};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;

use crate::compose::chain::{self, Chain, Goal};
use crate::compose::probes::{self, Probe};
use crate::compose::{Library, Unit, home, source};
use crate::explain::{Facts, listing};
use crate::frontend::Context;
use crate::syntax::{has_word, last_name};
use crate::{Site, emit, host};

pub fn expand(options: TokenStream, item: TokenStream, site: Site) -> syn::Result<TokenStream> {
    nesting::check_nesting(&item)?;
    match syn::parse2(item.clone()) {
        Ok(mut block) => {
            ShowGroups.visit_item_impl_mut(&mut block);
            expand_impl(options, block, site.id)
        }
        Err(_) => {
            let mut function = syn::parse2(item).map_err(|error| {
                let message = format!("`#[program]` goes on a function with a body, or on an `impl` block ({error})");
                syn::Error::new(error.span(), message)
            })?;
            ShowGroups.visit_impl_item_fn_mut(&mut function);
            expand_function(options, function, site)
        }
    }
}

fn expand_function(option_tokens: TokenStream, mut function: syn::ImplItemFn, site: Site) -> syn::Result<TokenStream> {
    let options = Options::parse(option_tokens.clone())?;
    if let Some(constness) = function.sig.constness {
        return Err(syn::Error::new_spanned(
            constness,
            "a program runs on threads, so it cannot be `const`; remove `const` or `#[program]`",
        ));
    }
    let name = function.sig.ident.clone();
    // Nothing but a function may stand in an `impl` block, so nothing is exported from there.
    let is_method = site.seems_associated || function.sig.receiver().is_some() || has_word(&function, "Self");
    let entry = match &options.export {
        Some(_) if is_method => return Err(emit::refuse_method(&function.sig)),
        export => export.as_ref().map(|export| emit::export(&function, export)).transpose()?,
    };
    let probes = probes::of(&function, &options, (!is_method).then_some(&[]));
    let mut unit = Unit::new(site.id);
    let mut answer = None;
    if !is_method && !options.opaque.contains(&name) && !probes::is_macro(&name.to_string()) {
        unit.functions.push(source::function(&function, None, &options));
        unit.height = source::weight(&function.sig, &function.block);
        let needed = if unit.functions[0].source.is_ok() { probes.clone() } else { Vec::new() };
        answer = Some(chain::answer(&function.vis, &name, &unit, needed));
    }
    compile(&mut function, option_tokens, unit, probes)?;
    Ok(quote!(#function #answer #entry))
}

fn expand_impl(option_tokens: TokenStream, mut block: syn::ItemImpl, id: u64) -> syn::Result<TokenStream> {
    let options = Options::parse(option_tokens.clone())?;
    let generics = Vec::from_iter(block.generics.type_params().map(|parameter| parameter.ident.clone()));
    let own_type = probes::type_path(&block.self_ty, &generics).filter(|path| !probes::is_opaque(path, &options));
    let mut methods = Vec::new();
    for item in &mut block.items {
        if let syn::ImplItem::Fn(method) = item {
            let tokens = with_own_options(&option_tokens, &mut method.attrs);
            let options = Options::parse(tokens.clone())?;
            if options.export.is_some() {
                return Err(emit::refuse_method(&method.sig));
            }
            methods.push((options, tokens, method));
        }
    }

    let mut unit = Unit::new(id);
    let name = own_type.as_ref().and_then(syn::Path::get_ident).filter(|_| block.trait_.is_none());
    if let Some(name) = name {
        unit.functions.extend(methods.iter().map(|(options, _, method)| source::function(method, Some(name), options)));
        unit.links.extend(["Self".to_string(), name.to_string()].map(|key| (key, Some(id))));
    }
    // A method may inline the others, so each needs what they call.
    let mut all_probes = Vec::<Probe>::new();
    for (options, _, method) in methods.iter().filter(|(.., method)| !probes::is_conditional(&method.attrs)) {
        all_probes.extend(probes::of(method, options, Some(&generics)));
    }
    all_probes.extend(own_type.clone().map(|path| Probe::new("Self".into(), path)));
    all_probes.retain(|probe| !unit.links.iter().any(|(key, _)| *key == probe.key));
    let all_probes = probes::distinct(all_probes);

    for (_, tokens, method) in methods {
        let probes = if probes::has_calls(&method.block) { all_probes.clone() } else { Vec::new() };
        compile(method, tokens, unit.clone(), probes)?;
    }
    let answer = name.map(|name| chain::answer_of_type(name, unit));
    Ok(quote!(#block #answer))
}

/// Takes a `#[program]` off a method, and adds its options to those of its `impl` block.
fn with_own_options(shared: &TokenStream, attributes: &mut Vec<syn::Attribute>) -> TokenStream {
    let is_program = |attribute: &mut syn::Attribute| last_name(attribute.path()) == "program";
    let own =
        attributes.extract_if(.., is_program).filter_map(|own| Some(own.meta.require_list().ok()?.tokens.clone()));
    let lists = own.chain([shared.clone()]).filter(|list| !list.is_empty());
    let ended = |list: TokenStream| if list.to_string().ends_with(',') { list } else { quote!(#list,) };
    lists.map(ended).collect()
}

/// Replaces the function's body by its compiled form, or by the chain that will end in that.
fn compile(function: &mut syn::ImplItemFn, options: TokenStream, unit: Unit, probes: Vec<Probe>) -> syn::Result<()> {
    let syn::ImplItemFn { sig, block, .. } = function;
    let statements = if probes.is_empty() {
        compiled(&Options::parse(options)?, sig, block.clone(), Library::new(vec![unit]))
    } else {
        Chain::new(Goal::Body, quote!((#options) #sig #block), unit, probes).start()
    };
    block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(statements), None)];
    Ok(())
}

pub fn resume(state: TokenStream) -> syn::Result<TokenStream> {
    let chain: Chain = syn::parse2(state)?;
    chain.resume(|function, library| {
        let parser = |input: ParseStream| {
            let options;
            syn::parenthesized!(options in input);
            Ok(compiled(&Options::parse(options.parse()?)?, &input.parse()?, input.parse()?, library))
        };
        parser.parse2(function)
    })
}

/// The statements of the function's new body.
fn compiled(options: &Options, signature: &syn::Signature, mut body: syn::Block, library: Library) -> TokenStream {
    let library = Rc::new(library);
    let own = library.own().functions.iter().find(|own| signature.ident == own.name);
    let home = own.and_then(|own| library.own().callee(own).ok()).map(|own| home(&own, &body, &library));
    let mut facts = Facts::new(library.own().id_of(&signature.ident.to_string()));
    if signature.constness.is_none() {
        let context = Context::of_program(signature, &body, library.clone(), options);
        facts = host::compile(context, signature, &mut body, options.strict, facts);
    }
    let errors = options.unmet_hints(std::mem::take(&mut facts.temporaries));
    // A function that may be called for each point is left without the cost of telling the runtime.
    let entry = (!facts.is_empty()).then(|| facts.entry(listing(signature, &body), &library)).map(|entry| {
        // A future may move to another thread, so there the call ends at once.
        let call = syn::Ident::new("__foehn_call", proc_macro2::Span::mixed_site());
        if signature.asyncness.is_some() { quote!(let _ = #entry;) } else { quote!(let #call = #entry;) }
    });
    let head = quote!(#errors #home #entry);
    let statements = body.stmts;
    // The inner block keeps the body's own items from hiding what the home names.
    if head.is_empty() { quote!(#(#statements)*) } else { quote!(#head { #(#statements)* }) }
}
