//! Makes the indexing in code that runs as written panic with the array's name, the index and the shape.
//!
//! `a[[i, j]]` becomes `a[Indexing(Leaf(&a).shape(), [i, j]).checked("a")]`. An assignment takes the shape beforehand,
//! since it borrows the array mutably. Where the use of an element is not plain, the array's own check is left to speak.

mod sums;

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use rustc_hash::FxHashSet;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

use crate::frontend::{Mentions, Place, is_assignment};
use crate::ir::Op;

#[derive(Clone)]
pub struct NameArrays(Rc<Names>);

#[derive(Default)]
struct Names {
    /// Variables that a closure may hold a mutable borrow of.
    captured: FxHashSet<String>,
    loop_variables: FxHashSet<String>,
}

impl NameArrays {
    pub fn new(body: &syn::Block) -> Self {
        let mut names = Names::default();
        names.visit_block(body);
        Self(Rc::new(names))
    }

    /// `descend` handles the parts of an expression.
    pub fn rewrite(&self, expr: &mut syn::Expr, descend: &mut impl FnMut(&mut syn::Expr)) {
        let assigned = match expr {
            syn::Expr::Assign(syn::ExprAssign { left, right, .. }) => Some((left, right)),
            syn::Expr::Binary(syn::ExprBinary { left, right, op, .. }) if is_assignment(*op) => Some((left, right)),
            _ => None,
        };
        let has_cfg = |expr: &syn::Expr| Mentions::in_expr(expr).has_cfg;
        if let Some((target, value)) = assigned {
            let array = self
                .array(target)
                .filter(|array| !may_resize(value, array.root()) && !may_resize(target, array.root()));
            protect(target);
            let array = array.filter(|_| !has_cfg(expr));
            descend(expr);
            return self.assignment(expr, array);
        }
        let array = self.array(expr);
        match expr {
            syn::Expr::Reference(syn::ExprReference { expr: inner, .. })
            | syn::Expr::RawAddr(syn::ExprRawAddr { expr: inner, .. })
            | syn::Expr::Field(syn::ExprField { base: inner, .. })
            | syn::Expr::Index(syn::ExprIndex { expr: inner, .. })
            | syn::Expr::Call(syn::ExprCall { func: inner, .. })
            | syn::Expr::Unary(syn::ExprUnary { expr: inner, op: syn::UnOp::Deref(_), .. }) => protect(inner),
            syn::Expr::MethodCall(call) if Op::method(&call.method.to_string()).is_none() => {
                protect(&mut call.receiver)
            }
            _ => {}
        }
        descend(expr);
        sums::make_exact(expr);
        if let (Some(array), syn::Expr::Index(index)) = (array, expr) {
            *index.index = checked(shape(&array), &array, index);
        }
    }

    fn assignment(&self, expr: &mut syn::Expr, array: Option<Place>) {
        let (syn::Expr::Assign(syn::ExprAssign { left, .. }) | syn::Expr::Binary(syn::ExprBinary { left, .. })) = expr
        else {
            return;
        };
        let (Some(array), syn::Expr::Index(index)) = (array, &mut **left) else { return };
        let (variable, shape) = (syn::Ident::new("__foehn_shape", Span::mixed_site()), shape(&array));
        *index.index = checked(quote!(#variable), &array, index);
        *expr = syn::Expr::Verbatim(quote!({ let #variable = #shape; #expr; }));
    }

    /// The array, if `expr` is one of its elements.
    fn array(&self, expr: &syn::Expr) -> Option<Place> {
        let syn::Expr::Index(index) = expr else { return None };
        let is_position = match &*index.index {
            syn::Expr::Array(_) | syn::Expr::Binary(_) | syn::Expr::Cast(_) => true,
            syn::Expr::Path(path) => {
                path.path.get_ident().is_some_and(|name| self.0.loop_variables.contains(&name.to_string()))
            }
            _ => false,
        };
        Place::of(&index.expr)
            .filter(|array| is_position && !self.0.captured.contains(array.root()) && !is_protected(index))
    }
}

/// Marks an element that may be borrowed mutably, with an invisible group that means nothing to rustc.
fn protect(expr: &mut syn::Expr) {
    match expr {
        syn::Expr::Index(index) if !is_protected(index) => {
            let inner = std::mem::replace(&mut *index.expr, syn::Expr::PLACEHOLDER);
            *index.expr = syn::Expr::Group(syn::ExprGroup {
                attrs: Vec::new(),
                group_token: Default::default(),
                expr: inner.into(),
            });
        }
        syn::Expr::Paren(syn::ExprParen { expr: inner, .. }) | syn::Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
            protect(inner)
        }
        syn::Expr::Tuple(tuple) => tuple.elems.iter_mut().for_each(protect),
        _ => {}
    }
}

fn is_protected(index: &syn::ExprIndex) -> bool {
    matches!(*index.expr, syn::Expr::Group(_))
}

fn shape(array: &Place) -> TokenStream {
    let array = &array.tokens;
    quote!({
        use ::foehn::__private::{Reborrow as _, Shapeless as _};
        ::foehn::__private::Leaf(#array.__foehn_ref()).shape()
    })
}

fn checked(shape: TokenStream, array: &Place, index: &syn::ExprIndex) -> syn::Expr {
    let (name, position) = (&array.name, &index.index);
    let method = if matches!(**position, syn::Expr::Array(_)) { "checked" } else { "checked_one" };
    let method = syn::Ident::new(method, index.bracket_token.span.open());
    let call = quote_spanned!(method.span()=> .#method(#name));
    syn::Expr::Verbatim(quote!({
        use ::foehn::__private::Unchecked as _;
        ::foehn::__private::Indexing(#shape, #position) #call
    }))
}

/// Whether `expr` does more with the variable than index it.
fn may_resize(expr: &syn::Expr, variable: &str) -> bool {
    struct Finder<'a>(&'a str, bool);
    impl Visit<'_> for Finder<'_> {
        fn visit_expr(&mut self, expr: &syn::Expr) {
            match expr {
                syn::Expr::MethodCall(call)
                    if Op::method(&call.method.to_string()).is_none() && call.method != "len" =>
                {
                    self.1 |= Mentions::in_expr(expr).names.contains(self.0);
                }
                syn::Expr::Reference(syn::ExprReference { mutability: Some(_), .. })
                | syn::Expr::Macro(_)
                | syn::Expr::Assign(_) => {
                    self.1 |= Mentions::in_expr(expr).names.contains(self.0);
                }
                syn::Expr::Call(call) => {
                    self.1 |=
                        call.args.iter().any(|argument| Place::of(argument).is_some_and(|place| place.name == self.0))
                }
                _ => {}
            }
            visit::visit_expr(self, expr);
        }
    }
    let mut finder = Finder(variable, false);
    finder.visit_expr(expr);
    finder.1
}

impl Visit<'_> for Names {
    fn visit_local(&mut self, local: &syn::Local) {
        if let (syn::Pat::Ident(pattern), Some(init)) = (&local.pat, &local.init)
            && (pattern.mutability.is_some() && matches!(*init.expr, syn::Expr::Closure(_)))
        {
            self.captured.extend(Mentions::in_expr(&init.expr).names);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_for_loop(&mut self, for_loop: &syn::ExprForLoop) {
        self.loop_variables.extend(Mentions::in_pattern(&for_loop.pat).bound);
        visit::visit_expr_for_loop(self, for_loop);
    }
}

impl VisitMut for NameArrays {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        self.clone().rewrite(expr, &mut |part| visit_mut::visit_expr_mut(self, part));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        sums::make_exact_in_macro(call);
    }
}
