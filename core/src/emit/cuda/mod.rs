//! A kernel for the GPU: its CUDA C++, and what the runtime must know to launch it.
//!
//! The text is the body of a struct template, whose members are the kernel's parameters. `point` computes one point,
//! or for a scan one column. The runtime's headers define the rest, and it decides which thread gets which point.

mod point;
#[cfg(test)]
mod tests;
mod values;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::kernel::{Printer, Scalars};
use super::{type_name, variant_name};
use crate::ir::{Check, Checked, Expr, Map, Region};
use crate::lower::{Kernel, Lowered};

/// The expression for the runtime's `Kernel`, and the C++ within it.
pub fn kernel(
    region: &mut Region,
    lowered: &Lowered,
    map: &Map,
    kernel: &Kernel,
    scalars: &mut Scalars,
) -> (TokenStream, String) {
    let mut printer = Printer::new(region, lowered, map, kernel, scalars);
    let mesh = lowered.mesh.map(|mesh| printer.gathers(mesh)).map_or(quote!(None), |mesh| quote!(Some(#mesh)));
    let evidence = Vec::from_iter(map.checks.iter().map(|check| printer.evidence(check)));
    let checks = || map.checks.iter().enumerate().filter(|(_, check)| check.of != Checked::Ends);
    let reports = Vec::from_iter(checks().map(|(number, check)| {
        let report = printer.report(check, &evidence[number]);
        quote!(|words| #report)
    }));
    let (text, values::Members { types, arrays, scalars: invariants, functions }) =
        point::text(region, lowered, map, kernel, &evidence);

    let mut risks = Vec::from_iter(checks().map(|(_, check)| check.is_of_overflow().then(|| check.operands[0])));
    let can_fail = if risks.contains(&None) {
        quote!(true)
    } else {
        risks.dedup_by_key(|operand| operand.map(|operand| region.exprs.ty(operand)));
        let types = risks.into_iter().flatten().map(|operand| type_name(region, region.exprs.ty(operand)));
        quote!(can_overflow(&[#(#types::NAME),*]))
    };
    let (axes, cost) = (kernel.axes.map(variant_name), kernel.cost);
    let types = types.into_iter().map(|ty| type_name(region, ty));
    let scalars = invariants.into_iter().map(|invariant| scalars.number(invariant));
    let shared = (0..kernel.args.len()).map(|arg| kernel.first_near(arg));
    let kernel = quote!(Kernel::for_gpu([#(Axis::#axes),*], #cost, #mesh, Cuda {
        text: #text,
        types: &[#(#types::NAME),*],
        arrays: &[#(#arrays),*],
        shared: &[#(#shared),*],
        scalars: &[#(#scalars),*],
        functions: &[#(#functions),*],
        reports: &[#(#reports),*],
        can_fail: #can_fail,
    }));
    (kernel, text)
}

impl Printer<'_> {
    /// The values that a failed check sends to the host.
    fn evidence(&self, check: &Check) -> Vec<Expr> {
        let entries = self.table_entries(check).into_iter().flat_map(|(_, load, row)| [vec![load], row].concat());
        let mut values = Vec::from_iter(check.operands.iter().copied().chain([check.guard]).chain(entries));
        values.sort_unstable();
        values.dedup();
        values
    }

    /// Makes the check again on the host, so that it panics as it does there.
    fn report(&mut self, check: &Check, evidence: &[Expr]) -> TokenStream {
        for (number, &value) in evidence.iter().enumerate() {
            let (name, ty) = (format_ident!("v{number}"), type_name(self.region, self.region.exprs.ty(value)));
            self.lines.push(quote!(let #name = unsafe { of_word::<#ty>(words[#number]) };));
            self.names.insert(value, name);
        }
        let (check, lines) = (self.check(check), self.take_lines());
        quote!({ #(#lines)* #check })
    }
}
