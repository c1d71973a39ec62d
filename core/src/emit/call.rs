//! The statement that takes a region's place: it tries the kernels, and otherwise runs the code as written.
//!
//! The code as written comes first in the text, so that rustc has inferred its types by the time it picks a method for
//! the leaves. It comes second in time, so the borrow checker proves that no written array shares memory with another.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};

use super::module::module;
use super::watch::shown;
use crate::compose::home_of;
use crate::explain::{Compiled, Description, Facts};
use crate::frontend::{Constructor, Lifted, Links, OuterArray, Source, Target};
use crate::host::Moved;
use crate::ir::{InputId, Region, Step, Ty};
use crate::lower::lower;
use crate::syntax::{Access, Place};

/// Something that a region takes from the code around it: a value, or a witness of a type.
pub enum Leaf<'a> {
    Array(&'a OuterArray),
    Input(InputId, &'a Place, Ty),
    Type(&'a syn::Type, Ty),
    Constructor(usize, &'a Constructor),
    Output(usize, Ty),
}

pub fn leaves(links: &Links) -> impl Iterator<Item = Leaf<'_>> {
    let outputs = links.outputs.iter().enumerate().filter(|(_, output)| is_scalar_let(&output.target, output.source));
    (links.inputs.iter().map(|(id, (place, ty))| Leaf::Input(id, place, *ty)))
        .chain(links.arrays.iter().map(Leaf::Array))
        .chain(links.types.iter().map(|(syntax, ty)| Leaf::Type(syntax, *ty)))
        .chain(links.constructors.iter().enumerate().map(|(number, own)| Leaf::Constructor(number, own)))
        .chain(outputs.map(|(number, output)| Leaf::Output(number, output.ty)))
}

/// An expression that reads the place.
pub fn leaf(place: &Place, access: Access) -> TokenStream {
    let borrow = |Place { tokens, .. }: &Place, access| {
        if access == Access::Sink { quote!(#tokens.__foehn_mut()) } else { quote!(&#tokens) }
    };
    if let Some((away, name, access)) = place.route(access) {
        let (home, method) = (home_of(away.program), access.method(&name));
        let argument = away.argument.as_ref().map(|(argument, _)| borrow(argument, access));
        return quote!(#home.#method(#argument));
    }
    let is_field = !place.is_constant() && place.name.contains('.') && !place.name.contains('(');
    let method = match access {
        // A field of a packed struct cannot be borrowed.
        Access::Scalar if is_field => return by_pointer(place),
        Access::Scalar => quote!(scalar),
        Access::Source => quote!(source),
        Access::Sink => quote!(sink),
    };
    let own = borrow(place, access);
    let leaf = quote!(::foehn::__private::Leaf(#own).#method());
    // Dereferencing a `Field` would fetch it from the GPU, or panic if it is distributed.
    match place.pointer.as_ref().filter(|_| access != Access::Scalar).map(|pointer| borrow(pointer, access)) {
        Some(pointer) => quote!(::foehn::__private::Leaf(#pointer).field().or(|| #leaf)),
        None => leaf,
    }
}

pub fn array_leaf(array: &OuterArray, is_written: bool) -> TokenStream {
    match &array.swapped {
        Some(borrow) => quote!(::foehn::__private::Leaf(#borrow).swapped()),
        None => leaf(&array.place, if is_written { Access::Sink } else { Access::Source }),
    }
}

fn by_pointer(Place { tokens, .. }: &Place) -> TokenStream {
    quote!(::foehn::__private::Leaf(&raw const #tokens).scalar())
}

fn is_scalar_let(target: &Target, source: Source) -> bool {
    matches!(target, Target::Let { .. }) && !matches!(source, Source::Array(..))
}

fn local(name: &str, number: usize) -> Ident {
    format_ident!("__foehn_{name}{number}", span = Span::mixed_site())
}

/// What surrounds a region.
pub struct Setting<'a> {
    /// Where to warn if the leaves' types are not known to foehn.
    pub span: Span,
    pub strict: bool,
    /// The region before it was simplified.
    pub draft: &'a Region,
    /// By the code as written.
    pub moved: Moved,
    pub facts: &'a mut Facts,
}

/// `statements` are those that were lifted, still at the addresses that they had then.
pub fn call(
    lifted: Lifted,
    statements: &mut [syn::Stmt],
    Setting { span, strict, draft, moved, facts }: Setting,
    finish: impl Fn(&mut syn::Stmt),
) -> TokenStream {
    let Lifted { region, for_gpu, links, .. } = lifted;
    for statement in statements.iter_mut() {
        TieConstructors(&links).visit_stmt_mut(statement);
        finish(statement);
        if let syn::Stmt::Expr(_, semicolon @ None) = statement {
            *semicolon = Some(Default::default());
        }
    }
    let maps = [&region]
        .into_iter()
        .chain(&for_gpu)
        .flat_map(|own| Step::maps(&own.body).into_iter().map(|map| &own.maps[map]));
    let written = Vec::from_iter(maps.flat_map(|map| &map.stores).map(|store| store.array));
    let (fingerprint, program, number) = (region.fingerprint(), facts.id, facts.regions());
    let id = quote!(::foehn::__private::RegionId(#program, #number));
    let compile = |mut region: Region, inner| {
        let lowered = lower(&region);
        let (tokens, contents) = module(&mut region, &lowered, &links, &id, inner);
        (tokens, Compiled { region, lowered, contents })
    };
    let (inner, for_gpu) = for_gpu.map(|region| compile(region, None)).unzip();
    let (module, compiled) = compile(region, inner);
    let watch = local("watch", 0);
    let [shown_within, shown_after] = shown(&watch, &compiled, &links, statements, &moved);
    facts.add_region(Description { draft, compiled, for_gpu, links: &links, fingerprint, line: span.start().line });
    let fingerprint = format!("Region {fingerprint:016x}.");

    let (mut witnesses, mut ties) = (Vec::new(), Vec::new());
    let mut witness = |name: Ident| {
        witnesses.push(name.clone());
        quote!(#name)
    };
    let leaves = Vec::from_iter(leaves(&links).map(|leaf| match leaf {
        // A number can stand for a reference to one, but cannot be assigned to it.
        Leaf::Input(_, place, _)
            if links.outputs.iter().any(|own| matches!(&own.target, Target::Assign(own) if own.is(place))) =>
        {
            by_pointer(place)
        }
        Leaf::Input(_, place, _) => self::leaf(place, Access::Scalar),
        Leaf::Array(array) => array_leaf(array, written.contains(&array.id)),
        Leaf::Type(ty, _) => quote!(::core::marker::PhantomData::<#ty>),
        Leaf::Constructor(number, _) => witness(local("array", number)),
        Leaf::Output(number, _) => {
            let own = local("output", number);
            if let Target::Let { name, .. } = &links.outputs[number].target {
                ties.push(quote!(let #name = ::foehn::__private::tie(#own, #name);));
            }
            witness(own)
        }
    }));

    let (mut patterns, mut names, mut values, mut assignments) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let outputs = Vec::from_iter((0..links.outputs.len()).map(|number| local("value", number)));
    for (output, value) in links.outputs.iter().zip(&outputs) {
        match &output.target {
            Target::Assign(Place { tokens, .. }) => assignments.push(quote!(#tokens = #value;)),
            Target::Let { name, mutable } => {
                patterns.push(if *mutable { quote!(mut #name) } else { quote!(#name) });
                names.push(name);
                values.push(value);
            }
        }
    }
    // A kernel borrows mutably what the code as written moves.
    let is_moved = |array: &&OuterArray| written.contains(&array.id) && moved.if_written.contains(&array.place.name);
    let taken =
        links.arrays.iter().filter(is_moved).filter_map(|array| syn::parse2::<Ident>(array.place.tokens.clone()).ok());
    let taken = TokenStream::from_iter(taken.map(|name| quote!(let mut #name = #name; let _ = &mut #name;)));
    let declined = local("declined", 0);
    let run = quote_spanned!(span=> __foehn_run);
    let level = strict.then(|| quote!(#[deny(deprecated)]));
    let attempt = local("attempt", 0);
    // Either of a variable's two declarations may be the one that is never used or changed.
    let touches = links.outputs.iter().map(|output| match &output.target {
        Target::Let { name, mutable: true } => quote!(let _ = &mut #name;),
        Target::Let { name, .. } => quote!(let _ = &#name;),
        Target::Assign(_) => quote!(),
    });
    let (touches, preconditions) = (TokenStream::from_iter(touches), &links.preconditions);
    let tuple = |parts: &[&Ident]| (!parts.is_empty()).then(|| quote!((#(#parts,)*)));
    let (names, values) = (tuple(&names), tuple(&values));
    let result = local("result", 0);
    quote! {
        let (#(#patterns,)*) = {
            #[doc = #fingerprint]
            mod __foehn { #module }
            use ::foehn::__private::{AsWritten as _, Fallback as _, Reborrow as _, Referenced as _};
            #(let #witnesses = ::core::marker::PhantomData;)*
            #taken
            let mut #declined = false;
            loop {
                if #declined {
                    let mut #watch = ::foehn::__private::as_written(#id);
                    let #result = {
                        #(#statements)*
                        #touches
                        #(#ties)*
                        #shown_within
                        #names
                    };
                    #shown_after
                    break #result;
                }
                #level
                let #attempt = #(if !#preconditions { ::core::option::Option::None } else)* { __foehn::Leaves((#(#leaves,)*)).#run() };
                if let ::core::option::Option::Some((#(#outputs,)*)) = #attempt {
                    #(#assignments)*
                    break #values;
                }
                #declined = true;
            }
        };
        #touches
    }
}

/// Wraps each expression that creates an array, so that its witness gets its type.
struct TieConstructors<'a>(&'a Links);

impl VisitMut for TieConstructors<'_> {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        let address: *const syn::Expr = expr;
        visit_mut::visit_expr_mut(self, expr);
        for (number, _) in self.0.constructors.iter().enumerate().filter(|(_, own)| own.address == address) {
            let witness = local("array", number);
            // It stays a tree, since the maths and the sums in its closure have yet to become foehn's own.
            let mut tie: syn::ExprCall = syn::parse_quote!(::foehn::__private::tie(#witness));
            tie.args.push(std::mem::replace(expr, syn::Expr::PLACEHOLDER));
            *expr = syn::Expr::Call(tie);
        }
    }
}
