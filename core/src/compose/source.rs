//! Turns a function into text that means the same to every caller: no `self`, lifetimes, hygiene or early `return`.

use proc_macro2::{Group, Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

use super::library::Function;
use super::probes::{is_conditional, is_macro};
use crate::attribute::Options;
use crate::explain::{Lines, listing};
use crate::syntax::{ElideLifetimes, Mentions, has_word, hygiene, last_name, name_of, spelling, words};

/// In bytes. So long a function gains little from being fused with its neighbours.
const LONGEST_SOURCE: usize = 30_000;

/// `own_type` is that of the `impl` block.
pub fn function(function: &syn::ImplItemFn, own_type: Option<&Ident>, options: &Options) -> Function {
    let source = check(function, options).and_then(|()| source(function, own_type).map_err(str::to_string));
    Function {
        name: function.sig.ident.to_string(),
        fast_math: options.fast_math,
        hints: options.hints.temporaries.clone(),
        guesses: options.guesses.clone(),
        listing: if source.is_ok() { listing(&function.sig, &function.block) } else { Literal::string("") },
        lines: Literal::string(source.as_ref().map_or("", |(_, lines)| lines)),
        source: source.map(|(text, _)| text),
        parsed: Default::default(),
    }
}

/// What inlining the function adds to the height of a chain of calls. One that gives a number adds no kernels.
pub fn weight(signature: &syn::Signature, body: &syn::Block) -> usize {
    let gives_value = matches!(signature.output, syn::ReturnType::Type(..));
    let has_arrays = words(&signature.output).iter().any(|word| word.starts_with("Array"));
    if gives_value && !has_arrays && Mentions::in_block(body).loops.is_empty() { 1 } else { 8 }
}

fn check(function: &syn::ImplItemFn, options: &Options) -> Result<(), String> {
    let syn::ImplItemFn { attrs, sig, block, .. } = function;
    let mentions = Mentions::of(|mentions| mentions.visit_impl_item_fn(function));
    let is_plain = sig.asyncness.is_none() && sig.abi.is_none() && matches!(sig.safety, syn::Safety::Default);
    let is_hoistable = |statement: &syn::Stmt| match statement {
        syn::Stmt::Item(syn::Item::Use(import)) => {
            !spelling(&import.tree).contains('*') && !has_word(&import.tree, &sig.ident.to_string())
        }
        syn::Stmt::Item(item) => matches!(item, syn::Item::Const(_)),
        _ => true,
    };
    let has_own_features = attrs.iter().any(|attribute| attribute.path().is_ident("target_feature"));
    let faults = [
        (options.opaque.contains(&sig.ident), "it is marked `opaque`"),
        (!is_plain || has_own_features, "it is `async`, `unsafe` or `extern`, or has target features"),
        (is_conditional(attrs) || Mentions::in_function(sig, block).has_cfg, "it has a `#[cfg]`"),
        (!has_simple_generics(sig), "it is generic over more than `foehn::Real` and `usize` constants"),
        (has_word(&sig.output, "mut"), "it returns a `&mut`"),
        (!block.stmts.iter().all(is_hoistable), "it declares an item other than a constant"),
        (has_twins(function.to_token_stream(), &mentions.bound), "a macro gives two of its variables one name"),
    ];
    let fault = faults.into_iter().find(|&(is_found, _)| is_found).map(|(_, reason)| reason.to_string());
    fault.or_else(|| inner_declaration(block)).map_or(Ok(()), Err)
}

/// Why the body may use a name that its home cannot see, since only the outermost items are copied there.
fn inner_declaration(body: &syn::Block) -> Option<String> {
    struct Finder(Option<String>);
    impl Visit<'_> for Finder {
        fn visit_item(&mut self, _: &syn::Item) {
            self.0.get_or_insert("it declares an item in an inner block".into());
        }

        fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
            let name = last_name(&call.mac.path).to_string();
            if !is_macro(&name) {
                self.0.get_or_insert(format!("it uses the macro `{name}!`"));
            }
        }
    }
    let mut finder = Finder(None);
    body.stmts.iter().filter(|statement| !is_item(statement)).for_each(|statement| finder.visit_stmt(statement));
    finder.0
}

fn is_item(statement: &syn::Stmt) -> bool {
    matches!(statement, syn::Stmt::Item(_))
}

/// Whether `f64` and `1` are valid arguments.
fn has_simple_generics(signature: &syn::Signature) -> bool {
    let generics = &signature.generics;
    let is_constant = |parameter: &syn::ConstParam| spelling(&parameter.ty) == "usize";
    let known = ["foehn", "Real", "Copy", "Clone", "Send", "Sync", "static", "const", "usize", "where"];
    let mut names = Vec::from_iter(known.map(String::from));
    names.extend(generics.type_params().map(|parameter| parameter.ident.to_string()));
    names.extend(generics.const_params().map(|parameter| parameter.ident.to_string()));
    names.extend(generics.lifetimes().map(|parameter| parameter.lifetime.ident.to_string()));
    let bounds = [words(generics), words(&generics.where_clause)].concat();
    let reals = bounds.iter().filter(|&word| word == "Real").count();
    generics.const_params().all(is_constant)
        && bounds.iter().all(|word| names.contains(word))
        && reals == generics.type_params().count()
        && !has_word(signature, "impl")
        && !has_word(signature, "dyn")
}

/// Whether one of the names occurs with two kinds of hygiene, which text cannot tell apart.
fn has_twins(tokens: TokenStream, names: &[String]) -> bool {
    let mut seen = FxHashMap::from_iter(names.iter().map(|name| (name.clone(), None)));
    let mut pending = vec![tokens];
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Group(group) => pending.push(group.stream()),
                TokenTree::Ident(name) => {
                    let first = seen.get_mut(&name_of(&name));
                    if first.is_some_and(|first| *first.get_or_insert_with(|| hygiene(&name)) != hygiene(&name)) {
                        return true;
                    }
                }
                _ => {}
            }
        }
    }
    false
}

/// The text, and its lines.
fn source(function: &syn::ImplItemFn, own_type: Option<&Ident>) -> Result<(String, String), &'static str> {
    let (mut signature, mut body) = (function.sig.clone(), function.block.clone());
    if let Some(syn::FnArg::Receiver(syn::Receiver { mutability, kind, .. })) = signature.inputs.first() {
        let (pattern, ty) = match kind {
            syn::ReceiverKind::Value => (quote!(#mutability __foehn_self), quote!(Self)),
            syn::ReceiverKind::Reference(_, _, mutability) => (quote!(__foehn_self), quote!(&#mutability Self)),
            _ => return Err("its `self` has a type of its own"),
        };
        signature.inputs[0] = syn::parse_quote!(#pattern: #ty);
    }
    let generics = std::mem::take(&mut signature.generics);
    ElideLifetimes.visit_signature_mut(&mut signature);
    ElideLifetimes.visit_block_mut(&mut body);
    // An item after an early `return` would end up in an `else`.
    body.stmts.sort_by_key(|statement| !is_item(statement));
    without_returns(&mut body.stmts);
    let (syn::Signature { ident, inputs, output, .. }, clause) = (signature, &generics.where_clause);
    let source = without_self(quote!(fn #ident #generics(#inputs) #output #clause #body), own_type).to_string();
    if source.len() > LONGEST_SOURCE { Err("it is very long") } else { Ok((source, Lines::spell(&body))) }
}

/// `if c { return a; } b` becomes `if c { a } else { b }`, in statements that give the function's value.
fn without_returns(statements: &mut Vec<syn::Stmt>) {
    let is_exit = |statement: &syn::Stmt| matches!(statement, syn::Stmt::Expr(syn::Expr::Return(_), _));
    let is_guard = |statement: &syn::Stmt| {
        matches!(statement, syn::Stmt::Expr(syn::Expr::If(branch), _)
            if branch.else_branch.is_none() && branch.then_branch.stmts.last().is_some_and(is_exit))
    };
    // Each guard nests the rest one level deeper.
    if statements.iter().filter(|statement| is_guard(statement)).count() > 32 {
        return;
    }
    if let Some(guard) = statements.iter().position(is_guard) {
        let rest = statements.split_off(guard + 1);
        if let syn::Stmt::Expr(syn::Expr::If(branch), semicolon) = &mut statements[guard] {
            let block = syn::Block { brace_token: Default::default(), stmts: rest };
            let rest = syn::Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block });
            (branch.else_branch, *semicolon) = (Some((Default::default(), rest.into())), None);
        }
    }
    match statements.last_mut() {
        Some(syn::Stmt::Expr(last @ syn::Expr::Return(_), semicolon)) => {
            *semicolon = None;
            without_return(last);
        }
        Some(syn::Stmt::Expr(last, None)) => without_return(last),
        _ => {}
    }
}

fn without_return(value: &mut syn::Expr) {
    match value {
        syn::Expr::Return(exit) => *value = exit.expr.take().map_or_else(|| syn::parse_quote!(()), |given| *given),
        syn::Expr::Block(block) => without_returns(&mut block.block.stmts),
        syn::Expr::If(syn::ExprIf { then_branch, else_branch: Some((_, otherwise)), .. }) => {
            without_returns(&mut then_branch.stmts);
            without_return(otherwise);
        }
        _ => {}
    }
}

fn without_self(tokens: TokenStream, own_type: Option<&Ident>) -> TokenStream {
    let Some(own_type) = own_type else { return tokens };
    let mut tokens = tokens.into_iter().peekable();
    let renamed = std::iter::from_fn(|| {
        let token = tokens.next()?;
        let starts_path = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        Some(match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), without_self(group.stream(), Some(own_type))).into()
            }
            TokenTree::Ident(name) if name == "Self" => own_type.clone().into(),
            TokenTree::Ident(name) if name == "self" && !starts_path => Ident::new("__foehn_self", name.span()).into(),
            other => other,
        })
    });
    renamed.collect()
}
