//! A kernel on a mesh. It looks up an element's neighbours and weights once, checks them, and then goes down the column.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::kernel::Printer;
use super::{int, scalars, type_name};
use crate::ir::{Check, Checked, Expr, Exprs, Node, Op};
use crate::lower::{Arg, Mesh, Subscript, sole_entry};

impl Check {
    /// The operands that can make it fail. The region's requirements cover affine subscripts.
    fn of_data(&self, exprs: &Exprs) -> Vec<Expr> {
        let is_covered = |own: Expr| matches!(self.of, Checked::Subscripts(_)) && exprs.affine(own).is_some();
        self.operands.iter().copied().filter(|&own| !is_covered(own)).collect()
    }
}

impl Printer<'_> {
    /// `Body::row`.
    pub(super) fn column(&mut self, mesh: Mesh) -> TokenStream {
        let (exprs, map) = (&self.region.exprs, self.map);
        let values = exprs.down_to_invariants(map.roots());
        let mut varying = BTreeSet::from_iter(self.level(mesh));
        for &value in &values {
            varying.extend(exprs[value].operands().iter().any(|own| varying.contains(own)).then_some(value));
        }
        // Stores might change the tables, for all that LLVM knows. What follows from the loads it hoists by itself.
        let (loads, shared_loads): (Vec<_>, Vec<_>) =
            self.loads_in_order().into_iter().partition(|load| varying.contains(load));
        let (overflows, mut checks): (Vec<_>, Vec<_>) = map.checks.iter().partition(|check| check.is_of_overflow());
        // These come first, so that LLVM can leave out the stand-ins for the indices that they rule out.
        let is_shared = |check: &Check| {
            !varying.contains(&check.guard) && check.of_data(exprs).iter().all(|own| !varying.contains(own))
        };
        for check in Vec::from_iter(checks.extract_if(.., |check| is_shared(check))) {
            check
                .of_data(&self.region.exprs)
                .into_iter()
                .chain([check.guard])
                .for_each(|value| drop(self.define(value)));
            let check = self.block(|printer| printer.check(check));
            self.lines.push(check);
        }
        shared_loads.into_iter().for_each(|load| drop(self.define(load)));
        for load in loads {
            self.own_place(self.kernel.loads[&load].0);
            let fixed = self.computed_subscripts(load).into_iter().filter(|(_, own)| !varying.contains(own));
            fixed.for_each(|(axis, subscript)| drop(self.place(load, axis, subscript)));
        }
        let doubts = Vec::from_iter(checks.iter().map(|check| self.doubt(check, &varying)));
        let shared = std::mem::take(&mut self.lines);

        let unsure =
            Vec::from_iter(checks.iter().zip(&doubts).filter(|(_, doubt)| doubt.is_none()).map(|(check, _)| check));
        let search = (!unsure.is_empty()).then(|| {
            let each = self.closure(|printer| {
                let fails = Vec::from_iter(unsure.iter().map(|check| printer.fails(check)));
                quote!(fails |= #(#fails)|*;)
            });
            quote!({ let mut fails = false; row.each(#each); fails })
        });
        let doubts = Vec::from_iter(doubts.into_iter().flatten().chain(search));
        let checks = (!checks.is_empty()).then(|| {
            let each = self.closure(|printer| checks.iter().map(|check| printer.check(check)).collect());
            quote!(if #(#doubts)|* { ::core::hint::cold_path(); row.each(#each); })
        });
        let point = self.closure(|printer| {
            let (stores, checks) =
                (printer.stores(), Vec::from_iter(overflows.iter().map(|check| printer.check(check))));
            quote!(#(#checks)* #stores)
        });
        let targets = self.kernel.args[..map.stores.len()].iter().enumerate().map(|(number, arg)| {
            let is_placed = mesh.is_placed(self.kernel, arg);
            quote!(row.target::<#is_placed>(#number))
        });
        quote! {
            const ROWS: bool = true;

            #[inline(always)]
            #[allow(clippy::unused_unit)]
            unsafe fn row<L: Layout, const VECTOR: bool, const REGISTER: usize>(
                row: Row<L, VECTOR, REGISTER>,
                scalars: &Self::Scalars,
            ) {
                unsafe { let at = row.at; #(#shared)* #checks row.compute::<Self>(&[#(#targets),*], #point) }
            }
        }
    }

    fn level(&self, mesh: Mesh) -> Option<Expr> {
        self.kernel.index(self.map, mesh.levels?)
    }

    /// By their arguments, so that equal kernels print alike.
    fn loads_in_order(&self) -> Vec<Expr> {
        let mut loads = Vec::from_iter(self.kernel.loads.iter().map(|(&load, &place)| (place, load)));
        loads.sort_unstable();
        loads.into_iter().map(|(_, load)| load).collect()
    }

    /// What the block defines is not known outside it.
    fn block(&mut self, ending: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let outside = (self.names.clone(), self.places.clone(), std::mem::take(&mut self.lines));
        let ending = ending(self);
        let lines = std::mem::take(&mut self.lines);
        (self.names, self.places, self.lines) = outside;
        quote!({ #(#lines)* #ending })
    }

    /// A function of a point of the row.
    fn closure(&mut self, ending: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let block = self.block(ending);
        quote!(#[inline(always)] |at| #block)
    }

    /// Something that holds if the check may fail anywhere in the column, unless its indices differ between levels.
    fn doubt(&mut self, check: &Check, varying: &BTreeSet<Expr>) -> Option<TokenStream> {
        let Checked::Subscripts(_) = check.of else { return None };
        let exprs = &self.region.exprs;
        // The region's requirements cover the affine subscripts.
        let (indices, extents) = check.operands.split_at(check.operands.len() / 2);
        let unknown = Vec::from_iter(indices.iter().zip(extents).filter(|(index, _)| exprs.affine(**index).is_none()));
        let is_conjunction = |expr: Expr| varying.contains(&expr) && exprs.operands_of(Op::And, expr).is_some();
        let mut guards = exprs.reachable_through([check.guard], is_conjunction);
        guards.retain(|guard| !varying.contains(guard));
        (!unknown.is_empty() && unknown.iter().all(|(index, _)| !varying.contains(index))).then(|| {
            let guards = Vec::from_iter(guards.into_iter().map(|guard| self.define(guard)));
            let beyond = unknown.into_iter().map(|(&index, &extent)| {
                let (index, extent) = (self.define(index), self.define(extent));
                quote!((#index >= #extent))
            });
            quote!((#(#guards &)* (#(#beyond)|*)))
        })
    }

    /// `Body::MESH`, which tells the planner where the kernel's indices come from.
    pub(super) fn gathers(&self, mesh: Mesh) -> TokenStream {
        let mut gathers = BTreeMap::<_, Vec<_>>::new();
        for load in self.loads_in_order() {
            let arg = self.kernel.loads[&load].0;
            for (axis, subscript) in self.computed_subscripts(load) {
                let lookups = gathers.entry((arg, self.lowered.dims[self.kernel.args[arg].array][axis])).or_default();
                lookups.extend((!lookups.contains(&subscript)).then_some(subscript));
            }
        }
        let gathers = gathers.into_iter().map(|((arg, dim), subscripts)| {
            let lookups = subscripts.into_iter().map(|subscript| self.lookup(subscript, mesh));
            let lookups = lookups.collect::<Option<Vec<_>>>().unwrap_or_default();
            let is_trusted = self.kernel.args[arg].is_trusted;
            quote!(Gather { arg: #arg, dim: #dim, lookups: &[#(#lookups),*], is_trusted: #is_trusted })
        });
        let (dim, args) = (mesh.elements, &self.kernel.args);
        let placed = (0..args.len()).filter(|&arg| mesh.is_placed(self.kernel, &args[arg]));
        let placed = if mesh.has_columns(self.kernel) { quote!(Some(&[#(#placed),*])) } else { quote!(None) };
        let is_flat = mesh.levels.is_none();
        quote!(Mesh { dim: #dim, is_flat: #is_flat, gathers: &[#(#gathers),*], placed: #placed })
    }

    /// A table with levels is as large as the fields, and not worth a copy in the plan.
    fn lookup(&self, index: Expr, mesh: Mesh) -> Option<TokenStream> {
        let (region, exprs) = (&*self.region, &self.region.exprs);
        let has_levels = |entry| self.level(mesh).is_some_and(|level| exprs.uses(entry, level));
        let entry = sole_entry(exprs, index).filter(|&entry| !has_levels(entry))?;
        let parts = exprs.reachable_through([index], |expr| expr != entry);
        let name = |expr: Expr| format_ident!("v{}", parts.iter().position(|&own| own == expr).expect("it is a part"));
        let lines = parts.iter().map(|&part| {
            let (own, ty) = (name(part), type_name(region, exprs.ty(part)));
            let value = if part == entry {
                quote!(unsafe { entry.cast::<#ty>().read() })
            } else {
                scalars::value(region, part, &name)
            };
            quote!(let #own = #value;)
        });
        let (table, index) = (self.kernel.loads[&entry].0, name(index));
        Some(quote!(Lookup { table: #table, index: |entry| { #(#lines)* #index } }))
    }

    /// For each of a check's indices that comes from one entry of the caller's table: its axis, the load of the entry,
    /// and the subscripts of its row.
    pub(super) fn table_entries(&self, check: &Check) -> Vec<(usize, Expr, Vec<Expr>)> {
        let Checked::Subscripts(_) = check.of else { return Vec::new() };
        let entry = |(axis, &index): (usize, &Expr)| {
            let exprs = &self.region.exprs;
            let parts = exprs.reachable_through([index], |expr| matches!(exprs[expr], Node::Apply(..)));
            let [load] = Vec::from_iter(parts.into_iter().filter(|&part| matches!(exprs[part], Node::Load { .. })))[..]
            else {
                return None;
            };
            let row = Vec::from_iter(exprs[load].operands().into_iter().filter(|&own| exprs.constant(own).is_none()));
            let table = self.kernel.args[self.kernel.loads[&load].0].array;
            (!row.is_empty() && !self.region.arrays[table].role.is_temporary()).then_some((axis, load, row))
        };
        check.operands[..check.operands.len() / 2].iter().enumerate().filter_map(entry).collect()
    }

    /// The runtime's `TableEntry` for each of those.
    pub(super) fn entries(&mut self, check: &Check) -> Vec<TokenStream> {
        let entries = self.table_entries(check);
        let entry = |(axis, load, row): (usize, Expr, Vec<Expr>)| {
            let (row, value) = (Vec::from_iter(row.into_iter().map(|own| self.define(own))), self.define(load));
            let table = &self.region.arrays[self.kernel.args[self.kernel.loads[&load].0].array].name;
            quote!(TableEntry { axis: #axis, table: #table, row: [#(#row),*], value: #value })
        };
        entries.into_iter().map(entry).collect()
    }

    /// An earlier argument that differs from this one only in a fixed subscript, as two slots of one row do, and the
    /// bytes from that to this. They can then share one address.
    pub(super) fn earlier_slot(&self, number: usize) -> Option<(usize, TokenStream)> {
        let (args, arg) = (&self.kernel.args, &self.kernel.args[number]);
        let from = |(earlier, other): (usize, &Arg)| {
            let mut differences = arg.subscripts.iter().zip(&other.subscripts).enumerate().filter(|(_, (a, b))| a != b);
            let (axis, (Subscript::Affine { scale: 0, offset: a, .. }, Subscript::Affine { scale: 0, offset: b, .. })) =
                differences.next()?
            else {
                return None;
            };
            let (dim, slots) = (self.lowered.dims[arg.array][axis], int((a - b).as_constant()?));
            let is_alike = differences.next().is_none() && dim != self.lowered.mesh?.elements;
            is_alike.then(|| (earlier, quote!(at.along::<#dim>(#earlier, #slots))))
        };
        let is_plain = !arg.subscripts.contains(&Subscript::Any);
        args[..number]
            .iter()
            .enumerate()
            .filter(|(_, other)| is_plain && other.array == arg.array && other.mode == arg.mode)
            .find_map(from)
    }

    /// The bytes to the kernel's own column of an argument, if it has to look them up, and the dimension that they replace.
    pub(super) fn own_place(&mut self, arg: usize) -> Option<(Ident, usize)> {
        let dim = self.lowered.mesh.filter(|mesh| mesh.is_placed(self.kernel, &self.kernel.args[arg]))?.elements;
        let name = format_ident!("p{}", self.places.len());
        let name = self.places.entry((arg, None)).or_insert_with(|| {
            self.lines.push(quote!(let #name = at.element(#arg, at.index::<#dim>() as usize);));
            name
        });
        Some((name.clone(), dim))
    }

    /// A check that the planner makes once, for all calls of a kernel's pointwise code, is left to the scalar code.
    pub(super) fn check_unless_trusted(&mut self, check: &Check) -> TokenStream {
        let is_of = |(&load, &(arg, _)): (&Expr, &(usize, _))| {
            self.kernel.args[arg].is_trusted
                && check.of == Checked::Subscripts(self.kernel.args[arg].array)
                && check.operands.starts_with(&self.region.exprs[load].operands())
        };
        let (is_trusted, check) = (self.kernel.loads.iter().any(is_of), self.check(check));
        if is_trusted { quote!(if !VECTOR { #check }) } else { check }
    }

    /// The bytes that one of a load's computed subscripts adds to its address.
    pub(super) fn place(&mut self, load: Expr, axis: usize, subscript: Expr) -> Ident {
        let arg = self.kernel.loads[&load].0;
        if let Some(name) = self.places.get(&(arg, Some((axis, subscript)))) {
            return name.clone();
        }
        let array = self.kernel.args[arg].array;
        let extent = self.region.exprs.usize(self.region.arrays[array].shape[axis].clone());
        let (index, extent, dim) = (self.define(subscript), self.scalar(extent), self.lowered.dims[array][axis]);
        // Where the user's code does not read, or panics, any element will do.
        let is_trusted = self.kernel.args[arg].is_trusted.then(|| quote!(VECTOR ||));
        let name = format_ident!("p{}", self.places.len());
        let index = quote!(select(#is_trusted #index < #extent, #index, 0));
        self.lines.push(match self.lowered.mesh {
            Some(mesh) if mesh.elements == dim && mesh.levels.is_some() => {
                quote!(let #name = at.element(#arg, #index);)
            }
            Some(mesh)
                if mesh.elements == dim && self.kernel.is_pointwise() && self.region.arrays[array].shape.len() == 1 =>
            {
                let ty = type_name(self.region, self.region.arrays[array].ty);
                quote!(let #name = at.neighbour::<#ty, #dim>(#arg, #index);)
            }
            _ => quote!(let #name = at.along::<#dim>(#arg, usize::convert(#index));),
        });
        self.places.insert((arg, Some((axis, subscript))), name.clone());
        name
    }
}
