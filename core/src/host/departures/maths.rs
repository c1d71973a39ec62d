//! Makes code that runs as written use foehn's own `exp`, `ln` and their like, as kernels do.
//!
//! `x.exp()` becomes `match own(type of x) { None => x.exp(), Some(own) => own.read(&x).unary(exp) }`, where any type
//! but a float or an ndarray of floats gives `None`. Only one arm runs, so a look-alike is called just as it was written.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::sums::is_place;
use crate::ir::Op;
use crate::syntax::{bare, is_real_type, words};

/// Both arms repeat the operands. Where calls nest deeper than this, an operand is evaluated beforehand instead.
const MOST_NESTED: usize = 3;

/// Says whether it changed anything.
pub fn make_own(expr: &mut syn::Expr) -> bool {
    let own = match expr {
        syn::Expr::MethodCall(call) if call.turbofish.is_none() && call.attrs.is_empty() => method(call),
        syn::Expr::Path(path) if path.attrs.is_empty() => self::path(path),
        _ => None,
    };
    own.map(|own| *expr = syn::Expr::Verbatim(own)).is_some()
}

/// The runtime's name for the form of a function, and the number of its arguments beside the receiver.
fn form(name: &Ident) -> Option<(Ident, usize)> {
    let (form, arguments) = match Op::method(&name.to_string()) {
        Some((op, signature)) if op.is_elementary() && signature.arguments.is_empty() => ("unary", 0),
        Some((op, _)) if op.is_elementary() => ("binary", 1),
        _ if name == "sin_cos" => ("pair", 0),
        _ => return None,
    };
    Some((format_ident!("{form}"), arguments))
}

fn path(path: &syn::ExprPath) -> Option<TokenStream> {
    let mut segments = path.path.segments.iter().rev();
    let name = &segments.next().filter(|last| last.arguments.is_none())?.ident;
    let (form, _) = form(name)?;
    let may_be_float = |owner: &str| is_real_type(owner) || ["f32", "f64", "Float", "Real"].contains(&owner);
    if path.qself.is_none() && !may_be_float(&segments.next()?.ident.to_string()) {
        return None;
    }
    let name = format_ident!("{}", name.to_string());
    Some(quote!(::core::convert::identity({
        use ::foehn::__private::own::{BinaryPath as _, OtherPath as _, PairPath as _, UnaryPath as _};
        ::foehn::__private::own::Path(#path).#form(::foehn::__private::names::#name, #path)
    })))
}

fn method(call: &mut syn::ExprMethodCall) -> Option<TokenStream> {
    let (form, _) = form(&call.method).filter(|&(_, arguments)| arguments == call.args.len())?;
    if !call.args.iter().all(may_be_float) {
        return None;
    }
    let is_call = matches!(bare(&call.receiver), syn::Expr::Call(_) | syn::Expr::MethodCall(_));
    if call.method == "log" && is_call && !has_closure(&call.receiver) && nesting(&call.receiver) < MOST_NESTED {
        // A builder's `log` may return a borrow of a temporary, which would not outlive an arm.
        let (probe, receiver) = (probe(call, nesting(&call.receiver) + 1), &call.receiver);
        *call.receiver = syn::Expr::Verbatim(quote!(::foehn::__private::own::Logs::wrap(#probe, #receiver)));
        return Some(call.to_token_stream());
    }

    let (mut names, mut values, mut depth) = (Vec::new(), Vec::new(), 0);
    let mut repeat_or_bind = |name, operand: &mut syn::Expr, repeats: bool| {
        match repeats.then(|| nesting(operand)).filter(|&nesting| nesting < MOST_NESTED) {
            Some(nesting) => depth = depth.max(nesting + 1),
            None => {
                names.push(local(name));
                values.push(std::mem::replace(operand, syn::Expr::Verbatim(local(name).into_token_stream())));
            }
        };
    };
    // Binding a place would move it.
    let is_place = is_place(&call.receiver);
    repeat_or_bind("__foehn_receiver", &mut call.receiver, is_place);
    let [own, ty] = ["__foehn_own", "__foehn_argument_type"].map(local);
    let witness = call.args.first_mut().map(|argument| {
        repeat_or_bind("__foehn_argument", argument, !has_closure(argument));
        *argument = syn::Expr::Verbatim(quote!(::foehn::__private::tie(#ty, #argument)));
        quote!(let #ty = ::core::marker::PhantomData;)
    });
    let (probe, place, arguments) = (probe(call, depth), pointer(&call.receiver), &call.args);
    let name = format_ident!("{}", call.method.to_string());
    Some(quote!(::core::convert::identity(match (#(#values,)*) {
        #[allow(unused_mut, unused_parens, static_mut_refs)]
        (#(mut #names,)*) => {
            #witness
            match #probe {
                ::core::option::Option::None => #call,
                ::core::option::Option::Some(#own) => #own.read(#place).#form(::foehn::__private::names::#name, #arguments),
            }
        }
    })))
}

/// Asks the type of the receiver, without evaluating it. The name of a variable records the `depth` for [`nesting`].
fn probe(call: &syn::ExprMethodCall, depth: usize) -> TokenStream {
    let (ty, place) = (local(&format!("__foehn_type{depth}")), pointer(&call.receiver));
    let own = if call.method == "atan2" || call.method == "sin_cos" { quote!(own_scalar) } else { quote!(own) };
    quote!({
        use ::foehn::__private::own::{OfArray as _, OfFloat as _, OfLookAlike as _};
        let #ty = ::foehn::__private::own::Receiver::UNKNOWN;
        if false { #ty.is(#place) }
        #ty.#own()
    })
}

fn pointer(receiver: &syn::Expr) -> TokenStream {
    if is_field_of_variable(receiver) { quote!(&raw const #receiver) } else { quote!(&#receiver) }
}

fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// How many calls within `expr` repeat each other's text.
fn nesting(expr: &syn::Expr) -> usize {
    let depth = |word: &String| word.strip_prefix("__foehn_type")?.parse().ok();
    words(expr).iter().filter_map(depth).max().unwrap_or(0)
}

fn may_be_float(argument: &syn::Expr) -> bool {
    use syn::Expr::{Array, Closure, Lit, Reference, Struct, Tuple};
    match bare(argument) {
        Lit(literal) => matches!(literal.lit, syn::Lit::Float(_) | syn::Lit::Int(_)),
        other => !matches!(other, Array(_) | Closure(_) | Reference(_) | Struct(_) | Tuple(_)),
    }
}

/// Two copies of a closure differ in type.
fn has_closure(code: &impl ToTokens) -> bool {
    code.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => has_closure(&group.stream()),
        TokenTree::Punct(punct) => punct.as_char() == '|',
        TokenTree::Ident(word) => word == "async",
        TokenTree::Literal(_) => false,
    })
}

/// Such a place may be packed, and is no temporary.
fn is_field_of_variable(expr: &syn::Expr) -> bool {
    fn is_in_variable(expr: &syn::Expr) -> bool {
        match bare(expr) {
            syn::Expr::Field(syn::ExprField { base, .. }) => is_in_variable(base),
            syn::Expr::Index(_) | syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => true,
            syn::Expr::Path(path) => {
                path.path.get_ident().is_some_and(|name| !name.to_string().starts_with(char::is_uppercase))
            }
            _ => false,
        }
    }
    matches!(bare(expr), syn::Expr::Field(_)) && is_in_variable(expr)
}
