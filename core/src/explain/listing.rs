//! A function's text as the user wrote it, and the lines of its statements.

use proc_macro2::{LineColumn, Literal, Span};
use quote::ToTokens;
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// A signature further above its body than this comes from another macro.
const LONGEST_SIGNATURE: usize = 100;

/// The function's name, its file, the number of its first line and then its text, each on a line of its own.
pub fn listing(signature: &syn::Signature, body: &syn::Block) -> Literal {
    let braces = body.brace_token.span.join();
    let (file, opening) = (braces.file(), braces.start());
    let is_near = |span: &Span| {
        span.end() <= opening && span.start().line + LONGEST_SIGNATURE > opening.line && span.file() == file
    };
    let spans = Vec::from_iter(signature.to_token_stream().into_iter().map(|token| token.span()).filter(is_near));
    let first = spans.first().map_or(opening, Span::start);
    // The visibility is not at hand, so the first line is indented like the last.
    let mut text = " ".repeat(braces.end().column.saturating_sub(1).min(first.column));
    let mut cursor = first;
    for span in spans.into_iter().chain([braces]) {
        let LineColumn { line, column } = span.start();
        if span.start() >= cursor {
            text += &"\n".repeat(line - cursor.line);
            text += &" ".repeat(if line > cursor.line { column } else { column - cursor.column });
            text += &span.source_text().unwrap_or_default();
            cursor = span.end();
        }
    }
    // Text that is in no file has a name that depends on what was parsed before.
    let file = if file.starts_with('<') { "<text>" } else { &file };
    Literal::string(&format!("{}\n{file}\n{}\n{text}", signature.ident, first.line))
}

/// Something that has a line: a statement, a closure, which is run away from its statement, or a call.
#[derive(Clone, Copy)]
pub enum Marked<'a> {
    Statement(&'a syn::Stmt),
    Closure(&'a syn::ExprClosure),
    Call(&'a syn::ExprCall),
}

/// A callee travels as text, which has no spans, so its lines travel beside it and are then kept by address.
#[derive(Default)]
pub struct Lines(FxHashMap<(usize, u8), usize>);

impl Lines {
    pub fn spell(body: &syn::Block) -> String {
        String::from_iter(marks(body).into_iter().map(|marked| format!("{} ", marked.line())))
    }

    pub fn read(text: &str, body: &syn::Block) -> Self {
        Self(marks(body).into_iter().map(Marked::key).zip(text.split(' ').flat_map(str::parse)).collect())
    }

    pub fn of(&self, marked: Marked) -> Option<usize> {
        self.0.get(&marked.key()).copied()
    }
}

impl Marked<'_> {
    fn key(self) -> (usize, u8) {
        match self {
            Self::Statement(statement) => (std::ptr::from_ref(statement).addr(), 0),
            Self::Closure(closure) => (std::ptr::from_ref(closure).addr(), 1),
            Self::Call(call) => (std::ptr::from_ref(call).addr(), 2),
        }
    }

    pub fn line(self) -> usize {
        let span = match self {
            Self::Closure(closure) => start(&closure.body),
            Self::Call(call) => call.paren_token.span.open(),
            // The `let` of a function's result is not the user's.
            Self::Statement(syn::Stmt::Local(syn::Local { let_token, init: Some(init), .. }))
                if let_token.span.source_text().is_none_or(|text| text != "let") =>
            {
                start(&init.expr)
            }
            Self::Statement(syn::Stmt::Local(local)) => local.let_token.span,
            Self::Statement(syn::Stmt::Expr(expr, _)) => start(expr),
            Self::Statement(syn::Stmt::Macro(call)) => call.mac.bang_token.span,
            Self::Statement(syn::Stmt::Item(item)) => item.span(),
        };
        span.start().line
    }
}

/// `span()` would print the whole expression, at each level of nesting.
fn start(mut expr: &syn::Expr) -> Span {
    loop {
        expr = match expr {
            syn::Expr::Assign(syn::ExprAssign { left: first, .. })
            | syn::Expr::Binary(syn::ExprBinary { left: first, .. })
            | syn::Expr::MethodCall(syn::ExprMethodCall { receiver: first, .. })
            | syn::Expr::Call(syn::ExprCall { func: first, .. })
            | syn::Expr::Index(syn::ExprIndex { expr: first, .. })
            | syn::Expr::Group(syn::ExprGroup { expr: first, .. }) => first,
            syn::Expr::ForLoop(own) => return own.for_token.span,
            syn::Expr::While(own) => return own.while_token.span,
            syn::Expr::Loop(own) => return own.loop_token.span,
            syn::Expr::If(own) => return own.if_token.span,
            syn::Expr::Match(own) => return own.match_token.span,
            syn::Expr::Block(own) => return own.block.brace_token.span.open(),
            other => return other.span(),
        };
    }
}

fn marks(body: &syn::Block) -> Vec<Marked<'_>> {
    struct Finder<'a>(Vec<Marked<'a>>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_stmt(&mut self, statement: &'a syn::Stmt) {
            if !matches!(statement, syn::Stmt::Item(_)) {
                self.0.push(Marked::Statement(statement));
                visit::visit_stmt(self, statement);
            }
        }

        fn visit_expr_call(&mut self, call: &'a syn::ExprCall) {
            self.0.push(Marked::Call(call));
            visit::visit_expr_call(self, call);
        }

        fn visit_expr_closure(&mut self, closure: &'a syn::ExprClosure) {
            self.0.push(Marked::Closure(closure));
            visit::visit_expr_closure(self, closure);
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_block(body);
    finder.0
}
