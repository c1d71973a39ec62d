//! Walks the code that runs as written, and replaces each run of statements that foehn understands by a region.

mod borrows;
mod departures;
mod functions;
mod moves;
mod named;
mod regions;
mod warnings;

pub use moves::Moved;
use regions::Part;
use rustc_hash::FxHashSet;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};

use crate::emit;
use crate::explain::{AsWritten, Facts, Marked};
use crate::frontend::Context;
use crate::ir::Refusal;
use crate::syntax::{Mentions, has_word, words};

pub fn compile(
    context: Context,
    signature: &syn::Signature,
    body: &mut syn::Block,
    strict: bool,
    facts: Facts,
) -> Facts {
    name_result(&signature.output, body);
    let is_for_a_point = warnings::is_function_of_indices(signature, body);
    let mut host = Host {
        may_read_pointers: matches!(signature.safety, syn::Safety::Unsafe(_)),
        named: named::NameArrays::new(body, context.hints.traps),
        context,
        borrows: borrows::Borrows::new(body),
        strict,
        in_serial_loop: is_for_a_point,
        quiet: is_for_a_point,
        facts,
        variables: moves::Variables::new(signature, body),
        declared: FxHashSet::default(),
    };
    host.visit_block_mut(body);
    host.facts
}

/// Turns a final expression on whole arrays into a `let`, so that it can be part of a region.
fn name_result(output: &syn::ReturnType, body: &mut syn::Block) {
    // The `let` repeats the type, which may decide those of literals and closures. It cannot repeat `impl` or `!`.
    let syn::ReturnType::Type(_, ty) = output else { return };
    let is_opaque = has_word(ty, "impl");
    if is_opaque || matches!(**ty, syn::Type::Never(_)) {
        return;
    }
    let Some(syn::Stmt::Expr(result @ (syn::Expr::Binary(_) | syn::Expr::MethodCall(_) | syn::Expr::Call(_)), None)) =
        body.stmts.last()
    else {
        return;
    };
    let mentions = Mentions::in_expr(result);
    let words = words(result);
    let is_on_arrays = |word: &String| {
        ["from_shape_fn", "mapv", "map_collect", "slice", "sum", "dot", "fold", "to_owned"].contains(&&word[..])
    };
    let is_arithmetic = matches!(result, syn::Expr::Binary(own) if matches!(*own.left, syn::Expr::Reference(_)) || matches!(*own.right, syn::Expr::Reference(_)));
    let is_wrapped = matches!(result, syn::Expr::Call(_)) && !words.iter().take(6).any(|word| word == "from_shape_fn");
    if (is_arithmetic || words.iter().any(is_on_arrays)) && !is_wrapped && !mentions.has_cfg {
        let name = syn::Ident::new("__foehn_result", proc_macro2::Span::mixed_site());
        let named = [syn::parse_quote!(let #name: #ty = #result;), syn::Stmt::Expr(syn::parse_quote!(#name), None)];
        body.stmts.splice(body.stmts.len() - 1.., named);
    }
}

pub struct Host {
    /// Inside `unsafe`, where reading a leaf ahead of its conditions could follow a null pointer.
    may_read_pointers: bool,
    context: Context,
    borrows: borrows::Borrows,
    named: named::NameArrays,
    strict: bool,
    /// Inside a loop over space that runs as written. A region there starts once for each index, so it must be a plane.
    in_serial_loop: bool,
    /// Inside a loop that gets a warning of its own, or is meant to be serial.
    quiet: bool,
    facts: Facts,
    variables: moves::Variables,
    /// The variables that the code so far has declared, in any scope.
    declared: FxHashSet<String>,
}

impl Host {
    /// Looks for regions within a statement. Gives a warning if it works on arrays and has none.
    fn as_written(&mut self, statement: &mut syn::Stmt, refusal: Option<Refusal>) -> Option<syn::Stmt> {
        let work = warnings::ArrayWork::of(statement);
        let (outer, regions) = ((self.in_serial_loop, self.quiet), self.facts.regions());
        let line = Marked::Statement(statement).line();
        let is_call =
            matches!(statement, syn::Stmt::Expr(syn::Expr::Call(call), Some(_)) if self.context.is_program(call));
        self.in_serial_loop |= work.is_loop_over_space;
        self.quiet |= work.span.is_some() || work.is_meant;
        self.visit_stmt_mut(statement);
        if work.is_meant {
            warnings::drop_label(statement);
        }
        let found = self.facts.regions() > regions;
        (self.in_serial_loop, self.quiet) = outer;
        let warns = !found && !self.quiet && !work.is_meant;
        let is_loop =
            matches!(statement, syn::Stmt::Expr(syn::Expr::ForLoop(_) | syn::Expr::While(_) | syn::Expr::Loop(_), _));
        let verdict = match refusal.as_ref() {
            _ if work.is_meant => Some(AsWritten::Meant),
            why if found && is_loop => Some(AsWritten::Around(why)),
            Some(why) if warns && work.span.is_some() => Some(AsWritten::Serial(why)),
            _ => (is_call && !self.in_serial_loop).then_some(AsWritten::Call),
        };
        verdict.into_iter().for_each(|verdict| self.facts.as_written(line, verdict));
        work.span
            .zip(refusal)
            .filter(|_| warns)
            .map(|(span, refusal)| warnings::serial(span, &refusal, work.is_loop_over_space, self.strict))
    }

    /// Runs `work` for an inner scope, which binds `names`.
    fn scoped(&mut self, names: &[String], work: impl FnOnce(&mut Self)) {
        self.declared.extend(names.iter().cloned());
        let closures = self.context.closures.clone();
        self.context.rebind(names);
        work(self);
        self.context.closures = closures;
    }
}

impl VisitMut for Host {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        // An item is in scope throughout its block, and may hide a name that a closure from outside uses.
        let items = block.stmts.iter().any(|statement| matches!(statement, syn::Stmt::Item(_)));
        self.scoped(&[], |host| {
            if items {
                host.context.closures.clear();
            }
            for statement in &mut block.stmts {
                if let syn::Stmt::Item(syn::Item::Fn(function)) = statement
                    && let Some(closure) = functions::as_closure(function)
                {
                    host.context.add_function(function.sig.ident.clone(), closure);
                    departures::depart_in_block(&mut function.block);
                }
            }
            let mut divider = regions::Divider::new(&block.stmts);
            let mut out = Vec::new();
            while let Some((range, part)) = divider.next(&block.stmts, host) {
                let statements = &mut block.stmts[range];
                let passed = statements
                    .iter()
                    .filter(|statement| !matches!(statement, syn::Stmt::Expr(..)))
                    .cloned()
                    .collect::<Vec<_>>();
                match part {
                    Part::Region(lifted, draft, span) => {
                        let moved = host.variables.moved_by(statements, &host.context);
                        let setting =
                            emit::Setting { span, strict: host.strict, draft: &draft, moved, facts: &mut host.facts };
                        let tokens = emit::call(*lifted, statements, setting, |statement| {
                            host.named.clone().visit_stmt_mut(statement)
                        });
                        out.push(syn::Stmt::Expr(syn::Expr::Verbatim(tokens), None));
                    }
                    Part::AsWritten(refusal) => {
                        out.extend(host.as_written(&mut statements[0], refusal));
                        out.push(std::mem::replace(&mut statements[0], syn::Stmt::Expr(syn::Expr::PLACEHOLDER, None)));
                    }
                }
                for statement in &passed {
                    host.context.pass(statement);
                    if let syn::Stmt::Local(local) = statement {
                        host.declared.extend(Mentions::in_pattern(&local.pat).bound);
                    }
                }
            }
            block.stmts = out;
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        let bound = match &*expr {
            syn::Expr::ForLoop(for_loop) => Mentions::in_pattern(&for_loop.pat).bound,
            syn::Expr::If(syn::ExprIf { cond, .. }) | syn::Expr::While(syn::ExprWhile { cond, .. }) => {
                Mentions::in_expr(cond).bound
            }
            syn::Expr::Match(matched) => {
                Mentions::of(|mentions| matched.arms.iter().for_each(|arm| mentions.visit_pat(&arm.pat))).bound
            }
            syn::Expr::Closure(closure) => {
                Mentions::of(|mentions| closure.inputs.iter().for_each(|input| mentions.visit_pat(input))).bound
            }
            syn::Expr::Const(_) => return,
            syn::Expr::Repeat(_) => return departures::depart_within(expr),
            syn::Expr::Unsafe(_) if !self.may_read_pointers => {
                self.may_read_pointers = true;
                visit_mut::visit_expr_mut(self, expr);
                self.may_read_pointers = false;
                return;
            }
            _ => return self.named.clone().rewrite(expr, &mut |part| visit_mut::visit_expr_mut(self, part)),
        };
        self.scoped(&bound, |host| visit_mut::visit_expr_mut(host, expr));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.named.visit_macro_mut(call);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}
