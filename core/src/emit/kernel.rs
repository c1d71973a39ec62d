//! The body of a kernel. Its names are local to it, so that equal kernels print alike and are compiled once.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use rustc_hash::FxHashMap;

use super::chunk::{Array, Lanes};
use super::scalars::{self, is_literal};
use super::{Generics, int, type_name, variant_name};
use crate::ir::{Affine, Check, Checked, Expr, Map, Node, Region};
use crate::lower::{Code, Kernel, Lowered, Order, Subscript, Variant, is_function, is_repeatable};

/// The invariants that kernels read. Each is a field of the region's `Scalars`.
#[derive(Default)]
pub struct Scalars {
    pub fields: Vec<Expr>,
    numbers: FxHashMap<Expr, usize>,
}

impl Scalars {
    pub fn number(&mut self, expr: Expr) -> usize {
        let number = *self.numbers.entry(expr).or_insert(self.fields.len());
        self.fields.extend((number == self.fields.len()).then_some(expr));
        number
    }

    pub fn field(&mut self, expr: Expr) -> Ident {
        format_ident!("s{}", self.number(expr))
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
    let mut printer = Printer::new(region, lowered, map, kernel, scalars);
    let gathers = lowered.mesh.map(|mesh| printer.gathers(mesh));
    let is_pointwise = kernel.is_pointwise();
    let gathers =
        gathers.map(|mesh| quote!(const MESH: Option<Mesh> = Some(#mesh); const POINTWISE: bool = #is_pointwise;));
    let function = printer.function();
    let uses_indices = printer.uses_indices || gathers.is_some();
    let types = map.stores.iter().zip(&kernel.args).rfold(quote!(()), |types, (store, arg)| {
        let ty = type_name(region, region.arrays[store.array].ty);
        let (follows, strided, is_final) = (arg.follows, arg.strided, arg.is_final);
        quote!((Store<#ty, #follows, #strided, #is_final>, #types))
    });
    let mut elements = Vec::from_iter(kernel.args.iter().map(|arg| type_name(region, region.arrays[arg.array].ty)));
    elements.dedup();
    let (axes, in_place, generics) = (kernel.axes.map(variant_name), kernel.in_place, &generics.names);
    let prefetches = kernel.args.iter().enumerate().filter_map(|(number, arg)| {
        let (ty, follows, strided) = (type_name(region, region.arrays[arg.array].ty), arg.follows, arg.strided);
        // With so many arguments, those that are in the cache anyway are not worth the instructions.
        let is_cached = kernel.branches.is_some() && region.arrays[arg.array].role.is_temporary();
        let offsets = arg.prefetch.filter(|_| !is_cached)?.map(int);
        Some(quote!(at.prefetch::<#ty, #follows, #strided>(#number, [#(#offsets),*]);))
    });
    let fills =
        kernel.lines.loads.iter().zip(&kernel.lines.beside).enumerate().map(|(line, (&(number, offsets), beside))| {
            let (arg, offsets) = (&kernel.args[number], offsets.map(int));
            let (ty, follows, strided) = (type_name(region, region.arrays[arg.array].ty), arg.follows, arg.strided);
            quote!(at.fill::<#ty, #follows, #strided>(#line, #number, [#(#offsets),*], #beside);)
        });
    let (args, cost, shifts) = (kernel.args.len(), kernel.cost, kernel.lines.shifts);
    let fill_lines = (shifts != 0).then(|| {
        quote! {
            const SHIFTS: u8 = #shifts;

            #[inline(always)]
            unsafe fn fill_lines<L: Layout>(at: At<L, true>) {
                unsafe { #(#fills)* }
            }
        }
    });
    let body = quote! {
        type Scalars = Scalars<#generics>;
        type Stores = #types;
        type Args = [Arg; #args];
        const AXES: [Axis; 4] = [#(Axis::#axes),*];
        const LANES: usize = lanes(&[#(size_of::<#elements>()),*]);
        const COST: usize = #cost;
        const IN_PLACE: bool = #in_place;
        const USES_INDICES: bool = #uses_indices;
        #fill_lines

        #gathers
        #function

        #[inline(always)]
        unsafe fn prefetch<L: Layout>(at: At<L, true>) {
            unsafe { #(#prefetches)* }
        }
    };
    let variants = kernel.variants.iter().map(|&Variant { order, code }| {
        let layout = layout_name(order);
        match code {
            Code::Scalar => quote!(Variant::scalar::<Self, #layout>()),
            Code::Pointwise => quote!(Variant::pointwise::<Self, #layout>()),
            Code::Thin => quote!(Variant::thin::<Self, #layout>()),
            Code::Vector => quote!(Variant::vector::<Self, #layout>()),
            Code::Jammed(planes) => quote!(Variant::jammed::<Self, #layout, #planes>()),
        }
    });
    [body, quote!(Kernel::of::<Self>(&[#(#variants),*]))]
}

pub(super) struct Printer<'a> {
    pub region: &'a mut Region,
    pub lowered: &'a Lowered,
    pub map: &'a Map,
    pub kernel: &'a Kernel,
    scalars: &'a mut Scalars,
    pub names: FxHashMap<Expr, Ident>,
    /// By argument and axis, how far each computed subscript leads, or else the own element.
    pub places: FxHashMap<(usize, Option<(usize, Expr)>), Ident>,
    pub lines: Vec<TokenStream>,
    /// Only while a chunk is being printed.
    pub lanes: Option<Lanes>,
    uses_indices: bool,
}

impl<'a> Printer<'a> {
    pub fn new(
        region: &'a mut Region,
        lowered: &'a Lowered,
        map: &'a Map,
        kernel: &'a Kernel,
        scalars: &'a mut Scalars,
    ) -> Self {
        let (names, places, lines) = Default::default();
        Self { region, lowered, map, kernel, scalars, names, places, lines, lanes: None, uses_indices: false }
    }

    /// `Body::point`, or `Body::chunk`, or `Body::row`.
    fn function(&mut self) -> TokenStream {
        if let Some(mesh) = self.lowered.mesh.filter(|mesh| mesh.has_columns(self.kernel)) {
            return self.column(mesh);
        }
        if let Some(branches) = &self.kernel.branches {
            let chunk = self.chunk(branches);
            return quote! {
                const BRANCHES: bool = true;

                #[inline(always)]
                #[allow(clippy::needless_range_loop, unused_parens)]
                unsafe fn chunk<L: Layout, const VECTOR: bool, const REGISTER: usize, const N: usize>(
                    at: At<L, VECTOR>,
                    scalars: &Self::Scalars,
                    a0: Mask<N, REGISTER>,
                ) {
                    unsafe { #chunk }
                }
            };
        }
        let switch = self.switch();
        let stores = self.stores();
        let checks = Vec::from_iter(self.map.checks.iter().map(|check| self.check_unless_trusted(check)));
        let lines = self.take_lines();
        quote! {
            #switch

            #[inline(always)]
            #[allow(clippy::unused_unit)]
            unsafe fn point<L: Layout, const VECTOR: bool>(at: At<L, VECTOR>, scalars: &Self::Scalars) -> Self::Stores {
                unsafe { #(#lines)* #(#checks)* #stores }
            }
        }
    }

    /// `Body::is_on`. Also begins the point with the switch's value, which is known wherever rows are skipped.
    fn switch(&mut self) -> Option<TokenStream> {
        let (dims, (test, truth)) = self.kernel.switch.map(|switch| (switch.dims, switch.truth))?;
        let (name, lines) = (self.define(test), self.lines.clone());
        self.lines.push(quote!(let #name = if const { skips_rows::<Self, L>() } { #truth } else { #name };));
        let sign = (!truth).then(|| quote!(!));
        Some(quote! {
            const SWITCH: Option<u8> = Some(#dims);

            #[inline(always)]
            unsafe fn is_on<L: Layout, const VECTOR: bool>(at: At<L, VECTOR>, scalars: &Self::Scalars) -> bool {
                unsafe { #(#lines)* #sign #name }
            }
        })
    }

    pub fn stores(&mut self) -> TokenStream {
        let values = Vec::from_iter(self.map.stores.iter().map(|store| self.define(store.value)));
        values.iter().rfold(quote!(()), |rest, value| quote!((Store(#value), #rest)))
    }

    /// The definitions so far, which are then forgotten.
    pub fn take_lines(&mut self) -> Vec<TokenStream> {
        (self.names, self.places) = Default::default();
        std::mem::take(&mut self.lines)
    }

    /// Depth first, so that the order of the lines follows the shape of the value and not the numbers of its nodes.
    pub fn define(&mut self, root: Expr) -> Ident {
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
        self.names[&root].clone()
    }

    /// The value whose array of lanes holds this one, unless it is to be computed here.
    fn kept_as(&self, expr: Expr) -> Option<Expr> {
        let (exprs, lanes) = (&self.region.exprs, self.lanes.as_ref()?);
        match exprs[expr] {
            Node::Carried { .. } => Some(expr),
            Node::Last { carried, .. } => Some(carried),
            _ => (!lanes.own.contains(&expr) && !is_repeatable(exprs, expr)).then_some(expr),
        }
    }

    /// Whether a stretch of a chunk can have the value without any other computing it.
    pub fn is_always_at_hand(&self, expr: Expr) -> bool {
        is_repeatable(&self.region.exprs, expr) || matches!(self.region.exprs[expr], Node::Last { .. })
    }

    fn operands(&self, expr: Expr) -> Vec<Expr> {
        match &self.region.exprs[expr] {
            _ if self.names.contains_key(&expr) || self.kept_as(expr).is_some() => Vec::new(),
            Node::Apply(_, operands) if !self.region.exprs.is_invariant(expr) => operands.clone(),
            Node::Load { .. } => self.computed_subscripts(expr).into_iter().map(|(_, subscript)| subscript).collect(),
            _ => Vec::new(),
        }
    }

    /// With the number of each one's axis.
    pub fn computed_subscripts(&self, load: Expr) -> Vec<(usize, Expr)> {
        let arg = &self.kernel.args[self.kernel.loads[&load].0];
        self.region.exprs[load]
            .operands()
            .into_iter()
            .enumerate()
            .filter(|&(axis, _)| arg.subscripts[axis] == Subscript::Any)
            .collect()
    }

    fn value(&mut self, expr: Expr) -> TokenStream {
        if let Some(counter) = self.lanes.as_ref().and_then(|lanes| lanes.counters.get(&expr)) {
            return quote!(#counter);
        } else if let Some(kept) = self.kept_as(expr) {
            let array = self.array(kept);
            return self.lanes().get(array);
        }
        match self.region.exprs[expr].clone() {
            _ if self.region.exprs.is_invariant(expr) => self.scalar(expr),
            Node::Index(_) => self.sum(&Affine::of(expr), expr),
            Node::Affine(affine) => self.sum(&affine, expr),
            Node::Load { .. } => self.load(expr),
            _ => self.operation(expr),
        }
    }

    /// Lanes that do not need a function give it ones, since their own values might take it through slow subnormals.
    fn operation(&mut self, expr: Expr) -> TokenStream {
        let exprs = &self.region.exprs;
        let operation = scalars::value(self.region, expr, &|operand| self.names[&operand].clone());
        let mask = self.lanes.as_ref().and_then(|lanes| lanes.mask);
        let Some(mask) = mask.filter(|_| is_function(exprs, expr)) else { return operation };
        let (mask, exprs) = (self.lanes().get(mask), &self.region.exprs);
        let harmless = exprs[expr].operands().into_iter().filter(|&own| !exprs.is_invariant(own)).map(|operand| {
            let (name, ty) = (&self.names[&operand], type_name(self.region, exprs.ty(operand)));
            quote!(let #name = select(#mask, #name, #ty::of_unsigned(1));)
        });
        quote!({ #(#harmless)* #operation })
    }

    pub fn scalar(&mut self, invariant: Expr) -> TokenStream {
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
            self.uses_indices = true;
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
        let (ty, mut follows, strided, offsets) =
            (type_name(self.region, self.region.exprs.ty(load)), arg.follows, arg.strided, offsets.map(int));
        if let Some(line) = self.kernel.lines.loads.iter().position(|own| *own == self.kernel.loads[&load]) {
            return quote!(at.lane_of::<#ty, #follows, #strided>(#line, #number, [#(#offsets),*]));
        }
        let computed = self.computed_subscripts(load);
        let mut places =
            Vec::from_iter(computed.into_iter().map(|(axis, subscript)| self.place(load, axis, subscript)));
        if let Some((place, dim)) = self.own_place(number) {
            places.push(place);
            follows &= !(1 << dim);
        } else if let Some((earlier, bytes)) = self.earlier_slot(number) {
            return quote!(at.gather::<#ty, #follows, #strided>(#earlier, [#(#offsets),*], #bytes));
        }
        if places.is_empty() {
            return quote!(at.load::<#ty, #follows, #strided>(#number, [#(#offsets),*]));
        }
        quote!(at.gather::<#ty, #follows, #strided>(#number, [#(#offsets),*], #(#places)+*))
    }

    /// The call has the user's span, so that a panic names the user's line.
    pub fn check(&mut self, check: &Check) -> TokenStream {
        let (guard, index, shape) = self.checked(check);
        let call = match check.of {
            Checked::Op(op, _) => {
                let (ty, arguments) = scalars::risk(self.region, op, &check.operands, &|own| self.names[&own].clone());
                quote_spanned!(check.span=> <#ty>::check(#arguments))
            }
            Checked::Subscripts(array) => {
                let (entries, array) = (self.entries(check), &self.region.arrays[array].name);
                let arguments = quote!(#array, [#(#index),*], [#(#shape),*]);
                let panic =
                    quote_spanned!(check.span=> #(check_entry(#arguments, #entries);)* out_of_range(#arguments, ""));
                let fails = self.fails(check);
                return quote!(if #fails { #panic });
            }
            Checked::Ends => unreachable!("the loop itself stands for it"),
        };
        quote!(if #guard { #call })
    }

    /// Whether the check fails. One of overflow is simply made, since most builds turn it into nothing.
    pub fn fails(&mut self, check: &Check) -> TokenStream {
        if check.is_of_overflow() {
            let check = self.check(check);
            return quote!(({ #check false }));
        }
        let (guard, index, shape) = self.checked(check);
        if let Checked::Op(op, _) = check.of {
            let (ty, arguments) = scalars::risk(self.region, op, &check.operands, &|own| self.names[&own].clone());
            quote!((#guard & !#ty::is_safe(#arguments)))
        } else {
            // The region's requirements cover the affine subscripts.
            let is_open = check.operands.iter().map(|&operand| self.region.exprs.affine(operand).is_none());
            let beyond = index
                .iter()
                .zip(shape)
                .zip(is_open)
                .filter(|&(_, is_open)| is_open)
                .map(|((index, extent), _)| quote!((#index >= #extent)));
            quote!((#guard & (#(#beyond)|*)))
        }
    }

    /// Whether no earlier chunk had this lane, if doing it again would make a difference.
    pub fn is_new(&mut self) -> Option<TokenStream> {
        let lanes = self.lanes.as_mut().filter(|_| self.kernel.in_place)?;
        Some(lanes.get(Array::NEW))
    }

    /// The guard, and each half of the operands.
    fn checked(&mut self, check: &Check) -> (TokenStream, Vec<Ident>, Vec<Ident>) {
        let mut operands = Vec::from_iter(check.operands.iter().map(|&operand| self.define(operand)));
        let second = operands.split_off(operands.len() / 2);
        let (guard, is_new) = (self.define(check.guard), Vec::from_iter(self.is_new()));
        (quote!(#guard #(& #is_new)*), operands, second)
    }
}
