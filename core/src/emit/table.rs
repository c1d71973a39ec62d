//! The constant table that tells the runtime a region's arrays and steps.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use rustc_hash::FxHashMap;

use super::kernel::{Scalars, kernel};
use super::{Generics, cuda, int, type_name, variant_name};
use crate::frontend::Links;
use crate::ir::{Affine, ArrayId, DIMS, FirstReads, Fold, MapId, Region, Role, Step};
use crate::lower::{Arg, Lowered, Subscript};

pub struct Table<'a> {
    pub region: &'a mut Region,
    pub lowered: &'a Lowered,
    pub generics: &'a Generics,
    /// In the table's order: those that the call passes, and then the temporaries.
    pub arrays: Vec<ArrayId>,
    /// The call's integers. The table adds the constants.
    pub ints: Vec<Affine>,
    pub scalars: Scalars,
    pub kernels: Vec<TokenStream>,
    /// The text of each, and the one that each map runs.
    pub texts: Vec<String>,
    pub kernel_of: FxHashMap<MapId, usize>,
    kernel_numbers: FxHashMap<String, usize>,
}

impl<'a> Table<'a> {
    pub fn new(region: &'a mut Region, lowered: &'a Lowered, generics: &'a Generics) -> Self {
        let is_temporary = |array: &ArrayId| region.arrays[*array].role.is_temporary();
        let declared = |step: &Step| if let Step::Declare(array, _) = *step { Some(array) } else { None };
        let mut arrays = Vec::from_iter(region.arrays.ids().filter(|array| !is_temporary(array)));
        arrays.extend(Step::all(&region.body).into_iter().filter_map(declared).filter(is_temporary));
        let (scalars, kernels, texts, kernel_of, kernel_numbers) = Default::default();
        Self {
            region,
            lowered,
            generics,
            arrays,
            ints: vec![Affine::default()],
            scalars,
            kernels,
            texts,
            kernel_of,
            kernel_numbers,
        }
    }

    pub fn region(&mut self, links: &Links, id: &TokenStream) -> TokenStream {
        let steps = self.steps(&self.region.body.clone());
        let groups = self.region.swap_groups();
        let arrays = self.arrays.clone().into_iter().map(|id| {
            let array = self.region.arrays[id].clone();
            let kind = match array.role {
                Role::Temporary { added, first_reads } => {
                    let shape = array.shape.iter().map(|extent| self.int(extent));
                    let (name, axes) = (
                        variant_name(first_reads),
                        (first_reads == FirstReads::NeverWritten).then(|| quote!((#added))),
                    );
                    quote!(Kind::Temporary { shape: &[#(#shape),*], first_reads: FirstReads::#name #axes })
                }
                Role::Outer | Role::Result => {
                    let own = links.arrays.iter().find(|outer| outer.id == id);
                    let may_alias = own.is_some_and(|own| {
                        links.arrays.iter().any(|other| other.id != id && other.place.root() == own.place.root())
                    });
                    let is_outer =
                        |&other: &ArrayId| groups[other] != groups[id] || self.region.arrays[other].role == Role::Outer;
                    let swaps_handle = own.is_some_and(|own| own.swapped.is_some()) && self.arrays.iter().all(is_outer);
                    quote!(Kind::Outer { may_alias: #may_alias, swaps_handle: #swaps_handle })
                }
            };
            let (name, ty, dims) = (&array.name, type_name(self.region, array.ty), &self.lowered.dims[id]);
            quote!(Array { name: #name, element: size_of::<#ty>(), type_name: #ty::NAME, dims: &[#(#dims),*], kind: #kind })
        });
        let arrays = Vec::from_iter(arrays);
        let (layouts, is_for_gpu) = (self.lowered.layouts, self.region.is_for_gpu);
        let (tile, time_depth) = (self.region.hints.tile.clone(), self.region.hints.time_depth.unwrap_or(0));
        let planned_ints = self.ints.len();
        let slices = self.lowered.slices.iter().map(|slice| {
            let (array, axis, first, length) =
                (self.number(slice.array), slice.axis, self.int(&slice.first), int(slice.length));
            quote!(Slice { array: #array, axis: #axis, first: #first, length: #length })
        });
        let slices = Vec::from_iter(slices);
        let scalars = self.scalars.fields.iter().enumerate().map(|(number, &expr)| {
            let (field, generics) = (format_ident!("s{number}"), &self.generics.names);
            let ty = type_name(self.region, self.region.exprs.ty(expr));
            quote!((::core::mem::offset_of!(Scalars<#generics>, #field), size_of::<#ty>()))
        });
        quote!(Region {
            is_for_gpu: #is_for_gpu,
            id: #id,
            hints: Hints { tile: &[#(#tile),*], time_depth: #time_depth },
            arrays: &[#(#arrays),*],
            steps: #steps,
            layouts: #layouts,
            slices: &[#(#slices),*],
            planned_ints: #planned_ints,
            scalars: &[#(#scalars),*],
        })
    }

    fn number(&self, array: ArrayId) -> usize {
        self.arrays.iter().position(|&own| own == array).expect("every array in use is declared")
    }

    fn int(&mut self, value: &Affine) -> TokenStream {
        let slot = self.ints.iter().position(|own| own.terms == value.terms).unwrap_or_else(|| {
            self.ints.push(Affine { constant: 0, ..value.clone() });
            self.ints.len() - 1
        });
        let (slot, constant) = (int(slot), int(value.constant));
        quote!(Int(#slot, #constant))
    }

    fn steps(&mut self, steps: &[Step]) -> TokenStream {
        let steps = steps.iter().map(|step| match step {
            Step::Map(map) => self.launch(*map),
            Step::Reduce(fold, map) => self.reduce(*fold, *map),
            Step::Declare(array, value) => {
                let (array, field, generics) = (self.number(*array), self.scalars.field(*value), &self.generics.names);
                quote!(Step::Declare { array: #array, value: ::core::mem::offset_of!(Scalars<#generics>, #field) })
            }
            Step::Swap(a, b) => {
                let (a, b) = (self.number(*a), self.number(*b));
                quote!(Step::Swap(#a, #b))
            }
            Step::Repeat(count, body) => {
                let (count, body) = (self.int(count), self.steps(body));
                quote!(Step::Repeat { count: #count, body: #body })
            }
            Step::Loop(..) => unreachable!("loops have become maps"),
        });
        quote!(&[#(#steps),*])
    }

    fn launch(&mut self, id: MapId) -> TokenStream {
        let (kernel, bounds, notes) = (self.kernel(id), self.bounds(id), self.notes(id));
        let accesses = Vec::from_iter(self.lowered.kernels[&id].args.iter().map(|arg| self.access(arg)));
        quote!(Step::Launch { kernel: #kernel, bounds: #bounds, accesses: &[#(#accesses),*], notes: #notes })
    }

    fn kernel(&mut self, id: MapId) -> TokenStream {
        let (map, lowered) = (self.region.maps[id].clone(), &self.lowered.kernels[&id]);
        if self.region.is_for_gpu {
            let (kernel, text) = cuda::kernel(self.region, self.lowered, &map, lowered, &mut self.scalars);
            self.kernel_of.insert(id, self.texts.len());
            self.texts.push(text);
            return quote!(&#kernel);
        }
        let [body, description] = kernel(self.region, self.lowered, &map, lowered, &mut self.scalars, self.generics);
        // Checks differ in their spans, which the text does not show.
        let text = body.to_string();
        let key = if map.checks.is_empty() { format!("{text}{description}") } else { id.to_string() };
        let number = *self.kernel_numbers.entry(key).or_insert(self.kernels.len());
        self.kernel_of.insert(id, number);
        let (name, Generics { bounded, names }) = (format_ident!("Kernel{number}"), self.generics);
        if number == self.kernels.len() {
            self.texts.push(text);
            self.kernels.push(quote! {
                struct #name<#names>(PhantomData<(#names)>);
                impl<#bounded> Body for #name<#names> { #body }
                impl<#bounded> #name<#names> { const KERNEL: &'static Kernel = &#description; }
            });
        }
        quote!(#name::<#names>::KERNEL)
    }

    fn reduce(&mut self, fold: Fold, id: MapId) -> TokenStream {
        let (bounds, lowered) = (self.bounds(id), &self.lowered.kernels[&id]);
        let accesses = Vec::from_iter(lowered.args.iter().map(|arg| self.access(&arg.without_reach())));
        let (map, fold) = (&self.region.maps[id], variant_name(fold));
        let ty = type_name(self.region, self.region.exprs.ty(map.stores[0].value));
        let orders = lowered.variants.iter().map(|variant| variant.order).map(|order| quote!([#(#order),*]));
        let (dims, descending) = (&lowered.dims, map.axes.iter().map(|axis| axis.descending));
        quote!(Step::Reduce {
            fold: Fold::#fold,
            reducer: <#ty as Reducible>::reducer,
            orders: &[#(#orders),*],
            loops: &[#((#dims, #descending)),*],
            bounds: #bounds,
            accesses: &[#(#accesses),*],
        })
    }

    fn bounds(&mut self, id: MapId) -> TokenStream {
        let mut bounds = vec![quote!([Int(0, 0), Int(0, 1)]); DIMS];
        for (axis, &dim) in self.region.maps[id].axes.clone().iter().zip(&self.lowered.kernels[&id].dims) {
            let (lo, hi) = (self.int(&axis.lo), self.int(&axis.hi));
            bounds[dim] = quote!([#lo, #hi]);
        }
        quote!([#(#bounds),*])
    }

    fn access(&mut self, arg: &Arg) -> TokenStream {
        let (array, mode) = (self.number(arg.array), variant_name(arg.mode));
        let subscripts = arg.subscripts.iter().zip(&arg.reach).map(|(subscript, reach)| match subscript {
            Subscript::Affine { dim, scale, offset } => {
                let (scale, offset, reach) = (int(*scale), self.int(offset), reach.map(int));
                quote!(Subscript::Affine { dim: #dim, scale: #scale, offset: #offset, reach: [#(#reach),*] })
            }
            Subscript::Any => quote!(Subscript::Any),
        });
        quote!(Access { array: #array, mode: Mode::#mode, subscripts: &[#(#subscripts),*] })
    }
}
