//! What can be told from source code by its spelling alone.

mod mentions;
mod names;
mod place;

pub use mentions::{Mentions, root_variable};
pub use names::{hygiene, is_among, is_real_type, last_name, name_of, name_of_field, path_key, rank_of_type, segments};
pub use place::{Access, Place};
use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

use crate::ir::Op;

/// Looks through parentheses, and the invisible groups that macros leave.
pub fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    while let syn::Expr::Paren(syn::ExprParen { expr: inner, .. })
    | syn::Expr::Group(syn::ExprGroup { expr: inner, .. }) = expr
    {
        expr = inner;
    }
    expr
}

pub fn spelling(code: impl ToTokens) -> String {
    code.into_token_stream().to_string()
}

/// The names and keywords, in order.
pub fn words(code: impl ToTokens) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Ident(name) => vec![name_of(&name)],
        TokenTree::Group(group) => words(group.stream()),
        _ => Vec::new(),
    };
    code.into_token_stream().into_iter().flat_map(of_token).collect()
}

pub fn has_word(code: impl ToTokens, word: &str) -> bool {
    code.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == word,
        TokenTree::Group(group) => has_word(group.stream(), word),
        _ => false,
    })
}

/// The number of axes of the first type of array that the code names.
pub fn rank_in(code: impl ToTokens) -> Option<usize> {
    words(code).iter().find_map(|word| rank_of_type(word))
}

pub fn is_assignment(op: syn::BinOp) -> bool {
    arithmetic(op).is_some_and(|(_, assigns)| assigns)
}

/// The operation, and whether it assigns.
pub fn arithmetic(op: syn::BinOp) -> Option<(Op, bool)> {
    macro_rules! table {
        ($($plain:ident $assigning:ident => $op:ident,)*) => {
            match op {
                $(syn::BinOp::$plain(_) => Some((Op::$op, false)), syn::BinOp::$assigning(_) => Some((Op::$op, true)),)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign => Add, Sub SubAssign => Sub, Mul MulAssign => Mul, Div DivAssign => Div, Rem RemAssign => Rem,
        BitAnd BitAndAssign => And, BitOr BitOrAssign => Or, BitXor BitXorAssign => Xor,
        Shl ShlAssign => Shl, Shr ShrAssign => Shr,
    }
}

pub struct ElideLifetimes;

impl VisitMut for ElideLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.take_if(|lifetime| lifetime.ident != "static");
        self.visit_type_mut(&mut reference.elem);
    }

    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        match argument {
            syn::GenericArgument::Lifetime(lifetime) if lifetime.ident != "static" => *lifetime = syn::parse_quote!('_),
            _ => visit_mut::visit_generic_argument_mut(self, argument),
        }
    }
}
