//! Divides a block into regions and statements that run as written.

use std::ops::Range;

use proc_macro2::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::spanned::Spanned;

use super::Host;
use crate::frontend::{Lifted, Lifter};
use crate::ir::{Refusal, Region, Step};
use crate::simplify::simplify;
use crate::syntax::Mentions;

pub enum Part {
    /// With the region as it was before it was simplified, and the span of its first loop.
    Region(Box<Lifted>, Box<Region>, Span),
    AsWritten(Option<Refusal>),
}

pub struct Divider {
    next: usize,
    /// The statements that are known to run as written.
    refused: FxHashMap<usize, Option<Refusal>>,
    names: Vec<FxHashSet<String>>,
    last_mentions: FxHashMap<String, usize>,
}

impl Divider {
    pub fn new(statements: &[syn::Stmt]) -> Self {
        let mut divider =
            Self { next: 0, refused: FxHashMap::default(), names: Vec::new(), last_mentions: FxHashMap::default() };
        for (number, statement) in statements.iter().enumerate() {
            let mentions = Mentions::in_statement(statement);
            if mentions.has_cfg {
                let refusal =
                    Refusal::new(statement.span(), "it has a `#[cfg]`", "use `if cfg!(..)` on a constant outside it");
                divider.refused.insert(number, Some(refusal));
            }
            divider.last_mentions.extend(mentions.names.iter().map(|name| (name.clone(), number)));
            divider.names.push(mentions.names);
        }
        divider
    }

    /// Each failed attempt marks statements to run as written, so the attempts end.
    pub fn next(&mut self, statements: &[syn::Stmt], host: &Host) -> Option<(Range<usize>, Part)> {
        let start = self.next;
        let mut end = statements.len();
        if host.may_read_pointers && start < end {
            let span = statements[start].span();
            self.refused
                .insert(start, Some(Refusal::new(span, "it is within `unsafe`", "make the `unsafe` block smaller")));
        }
        while start < end {
            if let Some(refusal) = self.refused.remove(&start) {
                self.next += 1;
                return Some((start..start + 1, Part::AsWritten(refusal)));
            }
            end = (start..end).find(|number| self.refused.contains_key(number)).unwrap_or(end);
            end = start + host.borrows.safe_length(&host.declared, &statements[start..end], &self.names[start..end]);
            match self.attempt(statements, start..end, host) {
                Ok(part) => {
                    self.next = end;
                    return Some((start..end, part));
                }
                Err(shorter) => end = shorter.max(start + 1),
            }
        }
        None
    }

    /// On failure, gives the end to try next.
    fn attempt(&mut self, statements: &[syn::Stmt], range: Range<usize>, host: &Host) -> Result<Part, usize> {
        let mut lifter = Lifter::new(&host.context);
        let (mut first_loop, mut worthwhile) = (None, range.start);
        let mut end = range.end;
        for number in range.clone() {
            match lifter.lift(number, &statements[number]) {
                Ok(loops) if loops || first_loop.is_some() && !matches!(statements[number], syn::Stmt::Local(_)) => {
                    first_loop = first_loop.or(Some(number));
                    worthwhile = number + 1;
                }
                Ok(_) => {}
                Err(refusal) => {
                    // It may do better at the start of a region, where earlier results are plain inputs.
                    if first_loop.is_none() {
                        self.refused.insert(number, Some(refusal));
                    }
                    end = number;
                    break;
                }
            }
        }
        if first_loop.is_none() {
            self.refused.extend((range.start..end).map(|number| (number, None)));
        }
        let Some(first_loop) = first_loop.filter(|_| worthwhile == range.end) else { return Err(worthwhile) };

        // A callee has kernels of its own, and here it would be fused with nothing.
        if matches!(&statements[range.clone()], [syn::Stmt::Expr(syn::Expr::Call(call), _)] if host.context.is_program(call))
        {
            self.refused.insert(range.start, None);
            return Err(range.end);
        }

        let is_live = |name: &str| self.last_mentions.get(name).is_some_and(|&last| last >= range.end);
        let blamed = match lifter.finish(is_live) {
            Err(blamed) => blamed,
            Ok(mut lifted) => match (lifted.region.clone(), simplify_each(&mut lifted)) {
                (_, Err(refusals)) => {
                    refusals.into_iter().map(|(step, refusal)| (lifted.statements[step], refusal)).collect()
                }
                (draft, Ok(())) => {
                    let axes =
                        Step::maps(&lifted.region.body).into_iter().map(|map| lifted.region.maps[map].axes.len()).max();
                    if !host.in_serial_loop || axes >= Some(2) {
                        return Ok(Part::Region(
                            lifted.into(),
                            draft.into(),
                            super::warnings::head(&statements[first_loop]),
                        ));
                    }
                    self.refused.extend(range.clone().map(|number| (number, None)));
                    Vec::new()
                }
            },
        };
        self.refused.extend(blamed.into_iter().map(|(number, refusal)| (number, Some(refusal))));
        Err(range.end)
    }
}

fn simplify_each(lifted: &mut Lifted) -> Result<(), Vec<(usize, Refusal)>> {
    lifted.for_gpu = cfg!(feature = "cuda").then(|| Region { is_for_gpu: true, ..lifted.region.clone() });
    simplify(&mut lifted.region)?;
    lifted.for_gpu.iter_mut().try_for_each(simplify)
}
