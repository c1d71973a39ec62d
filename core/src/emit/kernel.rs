//! The body of a kernel. Its names are local to it, so that equal kernels print alike and are compiled once.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use rustc_hash::FxHashMap;

use super::scalars::{self, is_literal};
use super::{Generics, int, type_name, variant_name};
use crate::ir::{Affine, Check, Checked, DIMS, Expr, Map, Node, Region};
use crate::lower::{Code, Kernel, Lowered, Order, Subscript, Variant};

/// The invariants that kernels read. Each is a field of the region's `Scalars`.
#[derive(Default)]
pub struct Scalars {
    pub fields: Vec<Expr>,
    numbers: FxHashMap<Expr, usize>,
}

impl Scalars {
    pub fn field(&mut self, expr: Expr) -> Ident {
        let number = *self.numbers.entry(expr).or_insert(self.fields.len());
        self.fields.extend((number == self.fields.len()).then_some(expr));
        format_ident!("s{number}")
    }
}

pub fn layout_name(order: Order) -> Ident {
    format_ident!("Order{}", String::from_iter(order.map(|dim| dim.to_string())))
}

/// The contents of the `impl Body`, and the expression for the runtime's `Kernel`.
pub fn kernel(
    region: &mut Region,
    lowered: &Lowered,
    map: &Map,
    kernel: &Kernel,
    scalars: &mut Scalars,
    generics: &Generics,
) -> [TokenStream; 2] {
    let mut printer = Printer { region, lowered, map, kernel, scalars, names: FxHashMap::default(), lines: Vec::new() };
    map.roots().for_each(|root| printer.define_unless_subscript(root));
    let checks = Vec::from_iter(map.checks.iter().map(|check| printer.check(check)));
    let Printer { region, names, lines, .. } = printer;
    let (types, values) =
        map.stores.iter().zip(&kernel.args).rfold((quote!(()), quote!(())), |(types, values), (store, arg)| {
            let (ty, value) = (type_name(region, region.arrays[store.array].ty), &names[&store.value]);
            let (follows, strided, is_final) = (arg.follows, arg.strided, arg.is_final);
            (quote!((Store<#ty, #follows, #strided, #is_final>, #types)), quote!((Store(#value), #values)))
        });
    let mut elements = Vec::from_iter(kernel.args.iter().map(|arg| type_name(region, region.arrays[arg.array].ty)));
    elements.dedup();
    let (axes, in_place, generics) = (kernel.axes.map(variant_name), kernel.in_place, &generics.names);
    let prefetches = kernel.args.iter().enumerate().filter_map(|(number, arg)| {
        let (ty, follows, strided) = (type_name(region, region.arrays[arg.array].ty), arg.follows, arg.strided);
        let offsets = arg.prefetch?.map(int);
        Some(quote!(at.prefetch::<#ty, #follows, #strided>(#number, [#(#offsets),*]);))
    });
    let cost = kernel.cost;
    let body = quote! {
        type Scalars = Scalars<#generics>;
        type Stores = #types;
        const AXES: [Axis; 4] = [#(Axis::#axes),*];
        const LANES: usize = lanes(&[#(size_of::<#elements>()),*]);
        const COST: usize = #cost;
        const IN_PLACE: bool = #in_place;

        #[inline(always)]
        #[allow(clippy::unused_unit)]
        unsafe fn point<L: Layout, const VECTOR: bool>(at: At<L, VECTOR>, scalars: &Self::Scalars) -> Self::Stores {
            unsafe { #(#lines)* #(#checks)* #values }
        }

        #[inline(always)]
        unsafe fn prefetch<L: Layout>(at: At<L, true>) {
            unsafe { #(#prefetches)* }
        }
    };
    let variants = kernel.variants.iter().map(|&Variant { order, code }| {
        let layout = layout_name(order);
        match code {
            Code::Scalar => quote!(Variant::scalar::<Self, #layout>()),
            Code::Thin => quote!(Variant::thin::<Self, #layout>()),
            Code::Vector => quote!(Variant::vector::<Self, #layout>()),
            Code::Jammed(planes) => quote!(Variant::jammed::<Self, #layout, #planes>()),
        }
    });
    [body, quote!(Kernel::of::<Self>(&[#(#variants),*]))]
}

struct Printer<'a> {
    region: &'a mut Region,
    lowered: &'a Lowered,
    map: &'a Map,
    kernel: &'a Kernel,
    scalars: &'a mut Scalars,
    names: FxHashMap<Expr, Ident>,
    lines: Vec<TokenStream>,
}

impl Printer<'_> {
    /// A store's subscripts are in its argument already.
    fn define_unless_subscript(&mut self, root: Expr) {
        let is_value = self.map.stores.iter().any(|store| store.value == root);
        if is_value || self.map.checks.iter().any(|check| check.guard == root || check.operands.contains(&root)) {
            self.define(root);
        }
    }

    /// Depth first, so that the order of the lines follows the shape of the value and not the numbers of its nodes.
    fn define(&mut self, root: Expr) {
        let mut stack = vec![root];
        while let Some(&expr) = stack.last() {
            let missing = self.operands(expr).into_iter().find(|operand| !self.names.contains_key(operand));
            if let Some(operand) = missing {
                stack.push(operand);
                continue;
            }
            stack.pop();
            if !self.names.contains_key(&expr) {
                let (name, value) = (format_ident!("v{}", self.names.len()), self.value(expr));
                self.lines.push(quote!(let #name = #value;));
                self.names.insert(expr, name);
            }
        }
    }

    fn operands(&self, expr: Expr) -> Vec<Expr> {
        match &self.region.exprs[expr] {
            Node::Apply(_, operands) if !self.region.exprs.is_invariant(expr) => operands.clone(),
            Node::Load { .. } => self.computed_subscripts(expr).into_iter().map(|(_, subscript)| subscript).collect(),
            _ => Vec::new(),
        }
    }

    /// With the number of each one's axis.
    fn computed_subscripts(&self, load: Expr) -> Vec<(usize, Expr)> {
        let arg = &self.kernel.args[self.kernel.loads[&load].0];
        self.region.exprs[load]
            .operands()
            .into_iter()
            .enumerate()
            .filter(|&(axis, _)| arg.subscripts[axis] == Subscript::Any)
            .collect()
    }

    fn value(&mut self, expr: Expr) -> TokenStream {
        match self.region.exprs[expr].clone() {
            node if self.region.exprs.is_invariant(expr) && !is_literal(&node) => self.scalar(expr),
            Node::Index(_) => self.sum(&Affine::of(expr), expr),
            Node::Affine(affine) => self.sum(&affine, expr),
            Node::Load { .. } => self.load(expr),
            _ => scalars::value(self.region, expr, &|operand| self.names[&operand].clone()),
        }
    }

    fn scalar(&mut self, invariant: Expr) -> TokenStream {
        if is_literal(&self.region.exprs[invariant]) {
            return scalars::value(self.region, invariant, &|_| unreachable!("a literal has no operands"));
        }
        let field = self.scalars.field(invariant);
        quote!(scalars.#field)
    }

    fn sum(&mut self, affine: &Affine, expr: Expr) -> TokenStream {
        let (mut rest, mut terms) = (affine.clone(), Vec::new());
        for (axis, dim) in
            self.map.axes.iter().zip(&self.kernel.dims).filter(|(axis, _)| affine.coefficient(axis.index) != 0)
        {
            let factor = int(affine.coefficient(axis.index));
            terms.push(quote!(at.index::<#dim>().wrapping_mul(#factor)));
            rest = rest.replace(axis.index, &0.into());
        }
        let rest = self.region.exprs.isize(rest);
        let (rest, ty) = (self.scalar(rest), type_name(self.region, self.region.exprs.ty(expr)));
        quote!(isize::convert::<#ty>(#(#terms +)* #rest))
    }

    fn load(&mut self, load: Expr) -> TokenStream {
        let (number, offsets) = self.kernel.loads[&load];
        let arg = &self.kernel.args[number];
        let (ty, follows, strided, offsets) =
            (type_name(self.region, self.region.exprs.ty(load)), arg.follows, arg.strided, offsets.map(int));
        let computed = self.computed_subscripts(load);
        if computed.is_empty() {
            return quote!(at.load::<#ty, #follows, #strided>(#number, [#(#offsets),*]));
        }
        let mut indices = vec![quote!(0); DIMS];
        for (axis, subscript) in computed {
            // Where the user's code does not read, or panics, any element will do.
            let extent = self.region.exprs.usize(self.region.arrays[arg.array].shape[axis].clone());
            let (index, extent) = (self.names[&subscript].clone(), self.scalar(extent));
            indices[self.lowered.dims[arg.array][axis]] = quote!(select(#index < #extent, #index, 0));
        }
        quote!(at.gather::<#ty, #follows, #strided>(#number, [#(#offsets),*], [#(#indices),*]))
    }

    /// The call has the user's span, so that a panic names the user's line.
    fn check(&self, check: &Check) -> TokenStream {
        let name = |operand: Expr| self.names[&operand].clone();
        let call = match check.of {
            Checked::Op(op, _) => {
                let (ty, arguments) = scalars::risk(self.region, op, &check.operands, &name);
                quote_spanned!(check.span=> <#ty>::check(#arguments))
            }
            Checked::Subscripts(array) => {
                let operands = Vec::from_iter(check.operands.iter().map(|&operand| name(operand)));
                let ((index, shape), array) = (operands.split_at(operands.len() / 2), &self.region.arrays[array].name);
                quote_spanned!(check.span=> check_index(#array, [#(#index),*], [#(#shape),*]))
            }
        };
        let guard = name(check.guard);
        quote!(if #guard { #call })
    }
}
