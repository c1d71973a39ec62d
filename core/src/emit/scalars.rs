//! Scalar operations, which read the same inside a kernel and ahead of it.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::{int, type_name};
use crate::ir::{Check, Expr, Kind, Node, Op, Region};

pub fn is_literal(node: &Node) -> bool {
    matches!(node, Node::Bool(_) | Node::Int(_) | Node::Real { .. } | Node::Zero)
}

/// A literal or an operation. `name` gives the variable that holds an operand.
pub fn value(region: &Region, expr: Expr, name: &impl Fn(Expr) -> Ident) -> TokenStream {
    let ty = type_name(region, region.exprs.ty(expr));
    match &region.exprs[expr] {
        Node::Bool(value) => quote!(#value),
        Node::Int(value) => {
            let (function, value) = (if *value < 0 { quote!(of_signed) } else { quote!(of_unsigned) }, int(*value));
            quote!(#ty::#function(#value))
        }
        Node::Real { double, single } => {
            let (double, single) = (Literal::u64_unsuffixed(*double), Literal::u32_unsuffixed(*single));
            match region.exprs.types.kind(region.exprs.ty(expr)) {
                Kind::Exactly("f64") => quote!(const { f64::from_bits(#double) }),
                _ => quote!(#ty::literal(const { f64::from_bits(#double) }, const { f32::from_bits(#single) })),
            }
        }
        Node::Zero => quote!(#ty::default()),
        Node::Apply(op, operands) => {
            let receiver = type_name(region, region.exprs.ty(operands[0]));
            let names = Vec::from_iter(operands.iter().map(|&operand| name(operand)));
            match (
                function(*op),
                op.symbol().map(|symbol| symbol.parse::<TokenStream>().expect("an operator")),
                &names[..],
            ) {
                (Some(function), ..) if op.is_elementary() => quote!(#receiver::#function::<VECTOR>(#(#names),*)),
                (Some(function), ..) => quote!(#receiver::#function(#(#names),*)),
                (_, Some(symbol), [a]) => quote!(#symbol #a),
                (_, Some(symbol), [a, b]) => quote!(#a #symbol #b),
                (.., [a]) => quote!(#receiver::convert::<#ty>(#a)),
                _ => quote!(select(#(#names),*)),
            }
        }
        other => unreachable!("{other:?} reads differently in a kernel and ahead of it"),
    }
}

pub fn function(op: Op) -> Option<Ident> {
    let name = match op {
        Op::Add | Op::Method("wrapping_add") => "plus",
        Op::Sub | Op::Method("wrapping_sub") => "minus",
        Op::Mul | Op::Method("wrapping_mul") => "times",
        Op::Div => "over",
        Op::Rem => "modulo",
        Op::Neg => "negate",
        Op::Shl => "shift_left",
        Op::Shr => "shift_right",
        Op::Method(name) => return Some(format_ident!("of_{name}")),
        _ => return None,
    };
    Some(Ident::new(name, Span::call_site()))
}

/// The type and the arguments for the runtime's `is_safe` and `check`.
pub fn risk(region: &Region, op: Op, operands: &[Expr], name: &impl Fn(Expr) -> Ident) -> (Ident, TokenStream) {
    let [a, b] = Check::risked(operands);
    let risk = format_ident!("{}", op.risk().expect("only risky operations are checked"));
    let (ty, a, b) = (type_name(region, region.exprs.ty(a)), name(a), name(b));
    (ty, quote!(Risk::#risk, #a, #b))
}
