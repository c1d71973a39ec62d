//! Makes a failing program smaller, for as long as it fails in the same way.

use anyhow::Result;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

use crate::judge::{Verdict, judge};
use crate::program::Program;
use crate::rustc::Rustc;

#[derive(Clone)]
pub struct Failure {
    pub program: Program,
    pub message: String,
}

/// What is edited. Statements go first, since each takes many expressions with it.
#[derive(Clone, Copy, PartialEq)]
enum Grain {
    Statements,
    Expressions,
}

pub fn shrink(rustc: &Rustc, mut failure: Failure) -> Result<Failure> {
    for grain in [Grain::Statements, Grain::Expressions, Grain::Statements] {
        while let Some(smaller) = round(rustc, &failure, grain)? {
            failure = smaller;
        }
    }
    Ok(failure)
}

/// Tries every edit alone, and then more and more of the harmless ones together.
fn round(rustc: &Rustc, failure: &Failure, grain: Grain) -> Result<Option<Failure>> {
    let file = syn::parse_file(&failure.program.code)?;
    let edit = |chosen: &[usize]| {
        let (mut file, mut editor) = (file.clone(), Editor { grain, chosen, offered: 0 });
        editor.visit_file_mut(&mut file);
        (failure.program.with_code(prettyplease::unparse(&file)), editor.offered)
    };
    let still_failing = |sets: Vec<Vec<usize>>| -> Result<Vec<(Vec<usize>, Failure)>> {
        let programs = Vec::from_iter(sets.iter().map(|set| edit(set).0));
        let verdicts = judge(rustc, &programs)?;
        let same = |((set, program), verdict)| match verdict {
            Verdict::Finding(message) if message.lines().next() == failure.message.lines().next() => {
                Some((set, Failure { program, message }))
            }
            _ => None,
        };
        Ok(sets.into_iter().zip(programs).zip(verdicts).filter_map(same).collect())
    };
    let (unedited, offered) = edit(&[]);
    let mut singles = still_failing((0..offered).map(|number| vec![number]).collect())?;
    singles.sort_by_key(|(_, failure)| failure.program.code.len());
    let harmless = Vec::from_iter(singles.iter().map(|(set, _)| set[0]));
    let combined = still_failing((2..=harmless.len()).map(|count| harmless[..count].to_vec()).collect())?;
    let smallest =
        singles.into_iter().chain(combined).map(|(_, failure)| failure).min_by_key(|own| own.program.code.len());
    Ok(smallest.filter(|own| own.program.code.len() < unedited.code.len()))
}

/// Numbers the possible edits from the leaves up, so that making one does not renumber the others.
struct Editor<'a> {
    grain: Grain,
    chosen: &'a [usize],
    offered: usize,
}

impl Editor<'_> {
    fn offer(&mut self, grain: Grain) -> bool {
        self.offered += usize::from(grain == self.grain);
        grain == self.grain && self.chosen.contains(&(self.offered - 1))
    }
}

impl VisitMut for Editor<'_> {
    fn visit_file_mut(&mut self, file: &mut syn::File) {
        visit_mut::visit_file_mut(self, file);
        let main = file.items.pop();
        file.items.retain(|_| !self.offer(Grain::Statements));
        file.items.extend(main);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            self.visit_stmt_mut(&mut statement);
            let inside = match &statement {
                Stmt::Expr(Expr::ForLoop(syn::ExprForLoop { body, .. }), _) => Some(body.stmts.clone()),
                Stmt::Expr(Expr::If(branch), _) => Some(branch.then_branch.stmts.clone()),
                _ => None,
            };
            let unwrapped = inside.filter(|_| self.offer(Grain::Statements));
            if !self.offer(Grain::Statements) {
                block.stmts.extend(unwrapped.unwrap_or(vec![statement]));
            }
        }
    }

    /// The test and the first statement count the trips, and stay so that the loop ends.
    fn visit_expr_while_mut(&mut self, repeat: &mut syn::ExprWhile) {
        let counter = repeat.body.stmts.remove(0);
        self.visit_block_mut(&mut repeat.body);
        repeat.body.stmts.insert(0, counter);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let parts = match &*expr {
            Expr::Binary(binary) => vec![(*binary.left).clone(), (*binary.right).clone()],
            Expr::MethodCall(call) => vec![(*call.receiver).clone()],
            Expr::Call(call) => call.args.last().cloned().into_iter().collect(),
            Expr::Unary(syn::ExprUnary { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => {
                vec![(**expr).clone()]
            }
            Expr::If(branch) => branch.else_branch.iter().map(|(_, otherwise)| (**otherwise).clone()).collect(),
            Expr::Match(choice) => choice.arms.iter().map(|arm| (*arm.body).clone()).collect(),
            _ => Vec::new(),
        };
        for part in parts {
            if self.offer(Grain::Expressions) {
                *expr = part;
            }
        }
    }
}
