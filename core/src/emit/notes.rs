//! What ranks need to know of a kernel besides its footprints.

use proc_macro2::TokenStream;
use quote::quote;

use super::table::Table;
use super::{int, type_name};
use crate::ir::{Checked, Kind, MapId};
use crate::lower::indices::{self, Source, Threshold};

impl Table<'_> {
    pub(super) fn notes(&mut self, id: MapId) -> TokenStream {
        let (region, kernel, generics) = (&*self.region, &self.lowered.kernels[&id], &self.generics.names);
        let (exprs, map) = (&region.exprs, &region.maps[id]);
        let indices::Indices { as_numbers, gathers, thresholds } = indices::of(exprs, map, kernel);
        let gathers = gathers.into_iter().map(|(arg, axis, sources)| {
            let types = sources.iter().flatten().filter_map(|source| match *source {
                Source::Entry { table, .. } => Some(type_name(region, region.arrays[kernel.args[table].array].ty)),
                Source::Own(_) => None,
            });
            let mut types = Vec::from_iter(types);
            types.dedup();
            let (dim, sources) =
                (self.lowered.dims[kernel.args[arg].array][axis], sources.into_iter().flatten().map(source));
            quote!(Indirect { arg: #arg, dim: #dim, sources: &[#(#sources),*], types: &[#(#types::NAME),*] })
        });
        let gathers = Vec::from_iter(gathers);
        let thresholds = thresholds.into_iter().map(|Threshold { source: of, limit, offset }| {
            let (scalar, offset) = match exprs.constant(limit) {
                Some(limit) => (quote!(None), int(limit.saturating_add(offset))),
                None => {
                    let (field, ty) = (self.scalars.field(limit), type_name(region, exprs.ty(limit)));
                    (quote!(Some((::core::mem::offset_of!(Scalars<#generics>, #field), size_of::<#ty>()))), int(offset))
                }
            };
            let source = source(of);
            quote!(Threshold { source: #source, scalar: #scalar, offset: #offset })
        });

        // Arithmetic is checked wherever its type might be an integer.
        let mut risky = Vec::new();
        for check in &map.checks {
            match check.of {
                Checked::Op(op, _) if op.risk() != Some("Clamp") && !exprs.is(check.operands[0], Kind::Integer) => {
                    risky.push(Some(type_name(region, exprs.ty(check.operands[0]))));
                }
                _ => risky.push(None),
            }
        }
        risky.sort();
        risky.dedup();
        let can_fail = match &risky[..] {
            [] => quote!(false),
            [None, ..] => quote!(true),
            types => quote!(can_overflow(&[#(#types::NAME),*])),
        };
        let line = map.axes.first().map_or(0, |axis| axis.span.start().line);
        quote!(&Notes {
            line: #line,
            can_fail: #can_fail,
            indices_as_numbers: #as_numbers,
            gathers: &[#(#gathers),*],
            thresholds: &[#(#thresholds),*],
        })
    }
}

fn source(source: Source) -> TokenStream {
    match source {
        Source::Entry { table, offset } => {
            let offset = int(offset);
            quote!(IndexSource::Entry { table: #table, offset: #offset })
        }
        Source::Own(dim) => quote!(IndexSource::Own(#dim)),
    }
}
