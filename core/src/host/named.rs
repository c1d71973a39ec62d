//! Makes the indexing in code that runs as written panic with the array's name, the index and the shape.
//!
//! `a[[i, j]]` becomes `a[Indexing(Leaf(&a).shape(), [i, j]).checked("a")]`. An assignment takes the shape beforehand,
//! since it borrows the array mutably. Where the use of an element is not plain, the array's own check is left to speak.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use rustc_hash::FxHashSet;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};

use super::borrows::Borrows;
use super::departures;
use crate::ir::Op;
use crate::syntax::{Mentions, Place, is_assignment, name_of, spelling};

#[derive(Clone)]
pub struct NameArrays(Rc<Names>);

#[derive(Default)]
struct Names {
    /// Variables that a closure or a pattern may hold a mutable borrow of.
    captured: FxHashSet<String>,
    /// Parameters of closures, whose types may not be known where they are used.
    untyped: FxHashSet<String>,
    borrows: Borrows,
    /// Whether each element that is assigned is then shown to the trap for NaN.
    traps: bool,
}

impl NameArrays {
    pub fn new(body: &syn::Block, traps: bool) -> Self {
        let mut names = Names { borrows: Borrows::new(body), traps, ..Names::default() };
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
            let in_the_way = |part: &syn::Expr, array: &Place| {
                may_resize(part, array.root())
                    || self.0.borrows.any_borrows(&Mentions::in_expr(part).names, array.root())
            };
            let array = self.array(target).filter(|array| !in_the_way(value, array) && !in_the_way(target, array));
            protect(target);
            let array = array.filter(|_| !has_cfg(expr));
            descend(expr);
            return self.assignment(expr, array);
        }
        let array = self.array(expr);
        match expr {
            syn::Expr::Reference(syn::ExprReference { expr: inner, mutability: Some(_), .. })
            | syn::Expr::RawAddr(syn::ExprRawAddr { expr: inner, .. })
            | syn::Expr::Field(syn::ExprField { base: inner, .. })
            | syn::Expr::Index(syn::ExprIndex { expr: inner, .. })
            | syn::Expr::Call(syn::ExprCall { func: inner, .. })
            | syn::Expr::Unary(syn::ExprUnary { expr: inner, op: syn::UnOp::Deref(_), .. }) => protect(inner),
            // Unlike the other names of scalar methods, `log` is often that of one which changes its receiver.
            syn::Expr::MethodCall(call) if Op::method(&call.method.to_string()).is_none() || call.method == "log" => {
                protect(&mut call.receiver)
            }
            _ => {}
        }
        descend(expr);
        departures::depart(expr);
        if let (Some(array), syn::Expr::Index(index)) = (array, expr) {
            *index.index = checked(shape(&array), &array, index, false);
        }
    }

    fn assignment(&self, expr: &mut syn::Expr, array: Option<Place>) {
        let (syn::Expr::Assign(syn::ExprAssign { left, .. }) | syn::Expr::Binary(syn::ExprBinary { left, .. })) = expr
        else {
            return;
        };
        let (Some(array), syn::Expr::Index(index)) = (array, &mut **left) else { return };
        let (variable, shape) = (syn::Ident::new("__foehn_shape", Span::mixed_site()), shape(&array));
        let (Place { name, tokens, .. }, span) = (&array, index.bracket_token.span.open());
        let trap = self.0.traps.then(|| {
            let call = quote_spanned!(span=> .trap(#name));
            quote!({
                use ::foehn::__private::{Reborrow as _, Shapeless as _};
                ::foehn::__private::Leaf(#tokens.__foehn_ref()) #call
            })
        });
        *index.index = checked(quote!(#variable), &array, index, self.0.traps);
        *expr = syn::Expr::Verbatim(quote!({ let #variable = #shape; #expr; #trap }));
    }

    /// The array, if `expr` is one of its elements.
    fn array(&self, expr: &syn::Expr) -> Option<Place> {
        let syn::Expr::Index(index) = expr else { return None };
        let is_position = match &*index.index {
            syn::Expr::Range(_) | syn::Expr::Reference(_) | syn::Expr::Tuple(_) => false,
            syn::Expr::Path(path) => path.path.get_ident().is_none_or(|name| !self.0.untyped.contains(&name_of(name))),
            syn::Expr::Call(_) | syn::Expr::MethodCall(_) | syn::Expr::Macro(_) => {
                !may_resize(expr, Place::of(&index.expr)?.root())
            }
            _ => true,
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

fn checked(shape: TokenStream, array: &Place, index: &syn::ExprIndex, is_noted: bool) -> syn::Expr {
    let (name, position) = (&array.name, &index.index);
    let method = if matches!(**position, syn::Expr::Array(_)) { "checked" } else { "checked_one" };
    let method = syn::Ident::new(method, index.bracket_token.span.open());
    let note = is_noted.then(|| if method == "checked" { quote!(.noted()) } else { quote!(.noted_one()) });
    let call = quote_spanned!(method.span()=> #note.#method(#name));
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

fn has_ref_mut(pattern: &syn::Pat) -> bool {
    spelling(pattern).contains("ref mut")
}

impl Visit<'_> for Names {
    fn visit_local(&mut self, local: &syn::Local) {
        let is_mutable = matches!(&local.pat, syn::Pat::Ident(pattern) if pattern.mutability.is_some());
        if let Some(init) = &local.init
            && (is_mutable && matches!(*init.expr, syn::Expr::Closure(_)) || has_ref_mut(&local.pat))
        {
            self.captured.extend(Mentions::in_expr(&init.expr).names);
        }
        visit::visit_local(self, local);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        let untyped = closure.inputs.iter().filter(|input| !matches!(input, syn::Pat::Type(_)));
        self.untyped.extend(untyped.flat_map(|input| Mentions::in_pattern(input).bound));
        visit::visit_expr_closure(self, closure);
    }

    /// A pattern with `ref mut` borrows what it matches.
    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        if has_ref_mut(&test.pat) {
            self.captured.extend(Mentions::in_expr(&test.expr).names);
        }
        visit::visit_expr_let(self, test);
    }

    fn visit_expr_match(&mut self, matched: &syn::ExprMatch) {
        if matched.arms.iter().any(|arm| has_ref_mut(&arm.pat)) {
            self.captured.extend(Mentions::in_expr(&matched.expr).names);
        }
        visit::visit_expr_match(self, matched);
    }
}

impl VisitMut for NameArrays {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        self.clone().rewrite(expr, &mut |part| visit_mut::visit_expr_mut(self, part));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        departures::depart_in_macro(call);
    }
}
