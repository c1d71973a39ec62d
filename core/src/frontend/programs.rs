//! Calls to the user's own functions and methods.

use syn::spanned::Spanned;

use super::value::Value;
use super::{Lift, Lifter};
use crate::refusal::Refusal;

const WRITE_INLINE: &str = "call it before the loop, or write it as a closure in this function";

impl<'a> Lifter<'a> {
    pub(super) fn call_program(&mut self, call: &'a syn::ExprCall) -> Lift<Value<'a>> {
        Err(unknown_call(&call.func))
    }

    pub(super) fn call_program_method(&mut self, _: Value<'a>, call: &'a syn::ExprMethodCall) -> Lift<Value<'a>> {
        Err(unknown_method(call))
    }
}

pub fn unknown_call(function: &syn::Expr) -> Refusal {
    let name = quote::ToTokens::to_token_stream(function).to_string().replace(' ', "");
    Refusal::new(function.span(), format!("it calls `{name}`"), WRITE_INLINE)
}

pub fn unknown_method(call: &syn::ExprMethodCall) -> Refusal {
    Refusal::new(call.method.span(), format!("it calls the method `{}`", call.method), WRITE_INLINE)
}
