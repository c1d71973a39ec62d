//! Tells what a kernel does with indices, other than reach elements by them.
//!
//! On a mesh, each rank numbers the elements in its own way, and translates the tables. That changes no result so long
//! as an element's number only leads to it, or is compared with something that all numbers are on one side of.

use rustc_hash::FxHashSet;

use super::{Kernel, Subscript};
use crate::ir::{ArrayId, Checked, Expr, Exprs, Kind, Map, Node, Op};

/// Where an index comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// An entry of the table that this argument reads, plus a constant.
    Entry { table: usize, offset: i64 },
    /// The kernel's own index along this dimension.
    Own(usize),
}

/// The kernel tells the indices from a source that are below `limit + offset` from the others.
#[derive(Clone, Copy, PartialEq)]
pub struct Threshold {
    pub source: Source,
    pub limit: Expr,
    pub offset: i64,
}

#[derive(Default)]
pub struct Indices {
    /// A bit for each dimension whose index is used as a number.
    pub as_numbers: u8,
    /// By argument and axis, the subscripts that come from data. Those that are more than a choice among the
    /// entries of tables, or whose tables' entries are also used as numbers, have no sources.
    pub gathers: Vec<(usize, usize, Option<Vec<Source>>)>,
    pub thresholds: Vec<Threshold>,
}

pub fn of(exprs: &Exprs, map: &Map, kernel: &Kernel) -> Indices {
    let (indices, numbers, arrays, pending) = Default::default();
    let mut walk = Walk { exprs, map, kernel, indices, numbers, arrays, pending };
    let mut loads = Vec::from_iter(kernel.loads.keys().copied());
    loads.sort_unstable();
    loads.into_iter().for_each(|load| walk.load(load));
    for store in &map.stores {
        walk.pending.push(store.value);
        walk.pending.extend(store.subscripts.iter().filter(|&&own| exprs.affine(own).is_none()));
    }
    for check in &map.checks {
        walk.pending.push(check.guard);
        match (check.of, &check.operands[..]) {
            (Checked::Subscripts(_), operands) => {
                let (subscripts, extents) = operands.split_at(operands.len() / 2);
                for (&subscript, &extent) in subscripts.iter().zip(extents) {
                    if exprs.affine(subscript).is_none() && walk.compared(subscript, extent, &[0]).is_none() {
                        walk.pending.extend([subscript, extent]);
                    }
                }
            }
            (Checked::Op(Op::Sub, _), &[operand, other]) if exprs.constant(other).is_some() => {
                walk.compared(operand, other, &[0]).unwrap_or_else(|| walk.pending.push(operand))
            }
            (_, operands) => walk.pending.extend(operands),
        }
    }
    while let Some(expr) = walk.pending.pop() {
        walk.number(expr);
    }
    let Walk { mut indices, arrays, .. } = walk;
    let is_number =
        |source: &Source| matches!(*source, Source::Entry { table, .. } if arrays.contains(&kernel.args[table].array));
    for (.., sources) in &mut indices.gathers {
        sources.take_if(|sources| sources.iter().any(is_number));
    }
    // Where no table is followed, none is translated.
    indices.thresholds.retain(|own| matches!(own.source, Source::Own(_)) || !indices.gathers.is_empty());
    indices
}

/// An index with more parts than this is not followed, which keeps the walk linear.
const LARGEST_INDEX: usize = 32;

struct Walk<'a> {
    exprs: &'a Exprs,
    map: &'a Map,
    kernel: &'a Kernel,
    indices: Indices,
    /// The values that are used as numbers, the arrays that those are loaded from, and the values still to look into.
    numbers: FxHashSet<Expr>,
    arrays: FxHashSet<ArrayId>,
    pending: Vec<Expr>,
}

impl Walk<'_> {
    fn number(&mut self, expr: Expr) {
        if self.exprs.is_invariant(expr) || !self.numbers.insert(expr) {
            return;
        }
        match &self.exprs[expr] {
            Node::Index(_) => self.indices.as_numbers |= self.dim(expr).map_or(0, |dim| 1 << dim),
            Node::Load { array, .. } => _ = self.arrays.insert(*array),
            Node::Apply(op @ (Op::Less | Op::LessOrEqual | Op::Equal), operands) => {
                let (a, b) = (operands[0], operands[1]);
                let [rising, falling]: [&[i64]; 2] = match op {
                    Op::Less => [&[0], &[1]],
                    Op::LessOrEqual => [&[1], &[0]],
                    _ => [&[0, 1], &[0, 1]],
                };
                if self.compared(a, b, rising).or_else(|| self.compared(b, a, falling)).is_none() {
                    self.pending.extend([a, b]);
                }
            }
            node => self.pending.extend(node.operands()),
        }
    }

    fn dim(&self, index: Expr) -> Option<usize> {
        self.map.axes.iter().position(|axis| axis.index == index).map(|axis| self.kernel.dims[axis])
    }

    fn load(&mut self, load: Expr) {
        let (arg, _) = self.kernel.loads[&load];
        for (axis, subscript) in self.exprs[load].operands().into_iter().enumerate() {
            if self.kernel.args[arg].subscripts[axis] != Subscript::Any {
                continue;
            }
            let (new, gathers) = (self.index(subscript), &mut self.indices.gathers);
            match (gathers.iter_mut().find(|own| (own.0, own.1) == (arg, axis)), new) {
                (Some((.., Some(known))), Some(new)) => new.into_iter().for_each(|source| add(known, source)),
                (Some((.., known)), _) => *known = None,
                (None, new) => gathers.push((arg, axis, new)),
            }
        }
    }

    /// `None` unless `limit` is invariant and `index` has sources.
    fn compared(&mut self, index: Expr, limit: Expr, offsets: &[i64]) -> Option<()> {
        self.exprs.is_invariant(limit).then_some(())?;
        for mut source in self.index(index)? {
            if let Source::Entry { table, .. } = &mut source {
                *table = self.first_of(*table);
            }
            offsets.iter().for_each(|&offset| add(&mut self.indices.thresholds, Threshold { source, limit, offset }));
        }
        Some(())
    }

    /// The first argument that reads the same array.
    fn first_of(&self, arg: usize) -> usize {
        self.kernel.args.iter().position(|own| own.array == self.kernel.args[arg].array).unwrap_or(arg)
    }

    /// What has no sources is taken to be a number.
    fn index(&mut self, index: Expr) -> Option<Vec<Source>> {
        let (mut parts, mut sources) = (vec![(index, 0)], Vec::new());
        for _ in 0..LARGEST_INDEX {
            let Some((part, offset)) = parts.pop() else { return Some(sources) };
            let (exprs, own) = (self.exprs, self.exprs.affine(part));
            let is_wide = |expr: Expr| {
                ["usize", "isize", "u64", "i64", "u32", "i32"].iter().any(|name| exprs.is(expr, Kind::Exactly(name)))
            };
            match (&exprs[part], own.as_ref().map(|own| (&own.terms[..], own.constant + offset))) {
                (_, Some((&[(term, 1)], 0))) if self.dim(term).is_some() => {
                    sources.extend(self.dim(term).map(Source::Own))
                }
                (Node::Load { .. }, _) if self.kernel.loads.contains_key(&part) => {
                    sources.push(Source::Entry { table: self.kernel.loads[&part].0, offset });
                }
                (Node::Apply(Op::Cast, operands), _) if is_wide(part) && !exprs.is(operands[0], Kind::Float) => {
                    parts.push((operands[0], offset));
                }
                (Node::Apply(Op::Sub, operands), _) if exprs.constant(operands[1]) == Some(1) => {
                    parts.push((operands[0], offset - 1));
                }
                (Node::Apply(Op::Select, operands), _) => {
                    self.pending.push(operands[0]);
                    parts.extend([(operands[1], offset), (operands[2], offset)]);
                }
                _ => break,
            }
        }
        self.pending.push(index);
        None
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
