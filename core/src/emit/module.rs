//! The module that holds a region's kernels, its table, and the function that prepares and launches it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::call::{Leaf, leaves};
use super::kernel::layout_name;
use super::table::Table;
use super::{Generics, int, scalars, type_name};
use crate::explain::Contents;
use crate::frontend::{Constructor, Links, Source};
use crate::ir::{Affine, ArrayId, Claim, Expr, Id, Node, Region, Role, Step};
use crate::lower::Lowered;

/// `for_gpu` is the module of the region's copy for the GPU.
pub fn module(
    region: &mut Region,
    lowered: &Lowered,
    links: &Links,
    id: &TokenStream,
    for_gpu: Option<TokenStream>,
) -> (TokenStream, Contents) {
    let generics = Generics::of(region);
    let mut table = Table::new(region, lowered, &generics);
    let description = table.region(links, id);
    let Table { region, arrays, ints, scalars, kernels, texts, kernel_of, .. } = table;
    let Generics { bounded, names } = &generics;

    let on_cpu = Step::all(&region.body).into_iter().filter_map(|step| match step {
        Step::Map(map) if !region.is_for_gpu => Some(&lowered.kernels[map]),
        _ => None,
    });
    let mut orders = Vec::from_iter(on_cpu.flat_map(|kernel| &kernel.variants).map(|variant| variant.order));
    orders.sort_unstable();
    orders.dedup();
    let rolls = lowered.mesh.map(|_| {
        quote!(
            const ROLLS: bool = false;
        )
    });
    let layouts = orders.into_iter().map(|order| {
        let name = layout_name(order);
        quote!(#[derive(Clone, Copy)] struct #name; impl Layout for #name { const ORDER: [usize; 4] = [#(#order),*]; #rolls })
    });
    let fields = Vec::from_iter((0..scalars.fields.len()).map(|number| format_ident!("s{number}")));
    let field = |&expr: &Expr| match (type_name(region, region.exprs.ty(expr)), name(expr)) {
        (_, value) if region.is_for_gpu => (quote!(u64), quote!(word(#value))),
        (ty, value) => (quote!(#ty), quote!(#value)),
    };
    let (field_types, field_values): (Vec<_>, Vec<_>) = scalars.fields.iter().map(field).unzip();
    let in_order = region.is_for_gpu.then(|| quote!(#[repr(C)]));
    let (for_gpu, to_gpu): (TokenStream, TokenStream) = for_gpu.map(|module| to_gpu(module, links)).into_iter().unzip();

    let Signature { patterns, types, owned, owned_bounds } = Signature::new(region, links);
    let mut prologue = Prologue { region, roots: scalars.fields.clone() };
    let requirements = prologue.requirements();
    let ints = Vec::from_iter(ints.into_iter().map(|value| prologue.index(value)));
    let (output_types, created, outputs) = prologue.outputs(links);
    let values = prologue.values();
    let row_major = links.arrays.iter().filter(|_| links.needs_row_major).map(|outer| array_name(outer.id));
    let raw = arrays.iter().filter(|&&id| !region.arrays[id].role.is_temporary()).map(|&id| {
        match (region.arrays[id].role, array_name(id)) {
            (Role::Outer, name) => quote!(#name.0),
            (_, name) if region.arrays[id].shape.is_empty() => quote!(RawArray::of_scalar(&mut #name)),
            (_, name) => quote!(#name.raw_mut()),
        }
    });
    let tokens = quote! {
        use ::core::marker::PhantomData;
        use ::foehn::__private::*;

        #(#layouts)*
        #for_gpu
        #in_order struct Scalars<#names> { #(#fields: #field_types,)* types: PhantomData<(#names)> }
        #(#kernels)*
        impl<#bounded> Scalars<#names> { const REGION: &'static Region = &#description; }

        pub struct Leaves<T>(pub T);
        impl<#bounded #(#owned: #owned_bounds),*> Leaves<(#(#types,)*)> {
            pub fn __foehn_run(self) -> Option<(#(#output_types,)*)> {
                #to_gpu
                let (#(#patterns,)*) = self.0;
                run(|launcher| {
                    #(#row_major.0.require_row_major()?;)*
                    #(#values)*
                    #(#requirements)*
                    #(#created)*
                    let scalars = Scalars::<#names> { #(#fields: #field_values,)* types: PhantomData };
                    unsafe { launcher.launch(Scalars::<#names>::REGION, &[#(#raw),*], &[#(#ints),*], &scalars) }?;
                    Some((#(#outputs,)*))
                })
            }
        }
    };
    (tokens, Contents { arrays, kernels: texts, kernel_of })
}

/// The nested module, and the statement that hands the leaves to it.
fn to_gpu(module: TokenStream, links: &Links) -> (TokenStream, TokenStream) {
    let arrays = leaves(links).enumerate().filter(|(_, leaf)| matches!(leaf, Leaf::Array(_)));
    let arrays = arrays.map(|(position, _)| syn::Index::from(position));
    let call = quote!(if goes_to_gpu(&[#((self.0).#arrays.0),*]) { return warn_if_declined(gpu::Leaves(self.0).__foehn_run()); });
    (quote!(mod gpu { #module }), call)
}

fn name(expr: Expr) -> Ident {
    format_ident!("v{}", expr.number())
}

fn array_name(array: ArrayId) -> Ident {
    format_ident!("a{}", array.number())
}

/// The leaves as the region receives them. rustc picks this `impl` only if their types are as assumed.
#[derive(Default)]
struct Signature {
    patterns: Vec<TokenStream>,
    types: Vec<TokenStream>,
    owned: Vec<Ident>,
    owned_bounds: Vec<TokenStream>,
}

impl Signature {
    fn new(region: &Region, links: &Links) -> Self {
        let mut signature = Self::default();
        let element = |array: ArrayId| type_name(region, region.arrays[array].ty);
        for leaf in leaves(links) {
            let (pattern, ty) = match leaf {
                Leaf::Array(outer) => {
                    let (ty, rank, name) =
                        (element(outer.id), region.arrays[outer.id].shape.len(), array_name(outer.id));
                    (quote!(#name), quote!(Typed<#ty, Rank<#rank>>))
                }
                Leaf::Input(input, _, ty) => {
                    let (name, ty) = (format_ident!("input{}", input.number()), type_name(region, ty));
                    (quote!(#name), quote!(#ty))
                }
                Leaf::Constructor(number, &Constructor { array, rank, .. }) => {
                    let (ty, owned) = (element(array), format_ident!("Owned{number}"));
                    signature.owned_bounds.push(quote!(Owned<Element = #ty, Rank = Rank<#rank>>));
                    signature.owned.push(owned.clone());
                    (quote!(_), quote!(PhantomData<#owned>))
                }
                Leaf::Type(_, ty) | Leaf::Output(_, ty) => {
                    let ty = type_name(region, ty);
                    (quote!(_), quote!(PhantomData<#ty>))
                }
            };
            signature.patterns.push(pattern);
            signature.types.push(ty);
        }
        signature
    }
}

/// Computes the invariants. Nothing in it can panic: it gives `None` instead, and the code runs as written.
struct Prologue<'a> {
    region: &'a mut Region,
    /// The values that have been asked for.
    roots: Vec<Expr>,
}

impl Prologue<'_> {
    fn need(&mut self, expr: Expr) -> Ident {
        self.roots.push(expr);
        name(expr)
    }

    fn index(&mut self, value: Affine) -> Ident {
        let expr = self.region.exprs.isize(value);
        let expr = if matches!(self.region.exprs[expr], Node::Int(_) | Node::Affine(_)) {
            expr
        } else {
            // A lone symbol needs its range checked too.
            self.region.exprs.intern(Node::Affine(Affine::of(expr)), self.region.exprs.ty(expr))
        };
        self.need(expr)
    }

    fn requirements(&mut self) -> Vec<TokenStream> {
        let (requirements, is_for_gpu) = (self.region.requirements.clone(), self.region.is_for_gpu);
        let requirement = |(number, crate::ir::Requirement { when, claim }): (usize, _)| {
            let claim = match claim {
                Claim::NotNegative(value) => {
                    let value = self.index(value);
                    quote!(#value >= 0)
                }
                Claim::Fits(value, ty) => {
                    let (value, ty) = (self.index(value), type_name(self.region, ty));
                    quote!(#ty::holds(#value))
                }
                Claim::Safe(op, operands) => {
                    self.roots.extend(&operands);
                    let (ty, arguments) = scalars::risk(self.region, op, &operands, &name);
                    quote!(#ty::is_safe(#arguments))
                }
                Claim::True(value) => quote::ToTokens::into_token_stream(self.need(value)),
            };
            let when = self.need(when);
            quote!(if #when & !(#claim) { unmet(#number, #is_for_gpu); return None; })
        };
        requirements.into_iter().enumerate().map(requirement).collect()
    }

    /// Their types, the statements that create them, and their values.
    fn outputs(&mut self, links: &Links) -> (Vec<Ident>, Vec<TokenStream>, Vec<Ident>) {
        let output = |output: &crate::frontend::Output| {
            let ty = type_name(self.region, output.ty);
            match output.source {
                Source::Invariant(number) => (ty, quote!(), self.need(self.region.results[number])),
                Source::Cell(array) => {
                    let name = array_name(array);
                    (ty.clone(), quote!(let mut #name = #ty::default();), name)
                }
                Source::Array(array, constructor) => {
                    let (name, owned) = (array_name(array), format_ident!("Owned{constructor}"));
                    let shape = Vec::from_iter(
                        self.region.arrays[array].shape.clone().into_iter().map(|extent| self.index(extent)),
                    );
                    (owned.clone(), quote!(let mut #name = #owned::create(&[#(#shape),*]);), name)
                }
            }
        };
        links.outputs.iter().map(output).collect()
    }

    fn values(&self) -> Vec<TokenStream> {
        let region = &*self.region;
        let value = |expr: Expr| match &region.exprs[expr] {
            Node::Input(input) => quote::ToTokens::into_token_stream(format_ident!("input{}", input.number())),
            Node::Extent(array, axis) => {
                let array = array_name(*array);
                quote!(#array.0.extent(#axis))
            }
            Node::Affine(affine) => {
                let terms = affine.terms.iter().map(|&(term, factor)| {
                    let (ty, term) = (type_name(region, region.exprs.ty(term)), name(term));
                    // clippy objects to `* -1`, even in generated code.
                    let (sign, factor) = (if factor < 0 { quote!(-) } else { quote!(+) }, int(factor.unsigned_abs()));
                    quote!(#sign #ty::to_index(#term)? * #factor)
                });
                let (ty, constant) = (type_name(region, region.exprs.ty(expr)), int(affine.constant));
                quote!(isize::convert::<#ty>(#constant #(#terms)*))
            }
            _ => scalars::value(region, expr, &name),
        };
        let line = |expr: Expr| {
            let (name, value) = (name(expr), value(expr));
            quote!(let #name = #value;)
        };
        region.exprs.reachable(self.roots.iter().copied()).into_iter().map(line).collect()
    }
}
