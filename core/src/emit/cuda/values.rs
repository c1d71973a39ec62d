//! Scalar values as C++. The headers give the operators of integers Rust's meaning, so most read as they do in Rust.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::emit::scalars;
use crate::ir::{Affine, Expr, Id, Kind, Map, Node, Op, Region, Ty};
use crate::lower::{Kernel, Subscript, is_repeatable};

/// What the text has needed so far, each in the order in which the struct declares it.
#[derive(Default)]
pub struct Members {
    pub types: Vec<Ty>,
    /// For each array, its first argument.
    pub arrays: Vec<usize>,
    pub scalars: Vec<Expr>,
    pub functions: BTreeSet<&'static str>,
}

fn position<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|own| *own == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

/// Where a value was defined.
struct Variable {
    name: String,
    line: usize,
    block: usize,
}

pub struct Code<'a> {
    pub region: &'a mut Region,
    pub map: &'a Map,
    pub kernel: &'a Kernel,
    pub has_while: bool,
    pub members: Members,
    /// The loads whose values are in these variables.
    pub held: FxHashMap<Expr, String>,
    /// Variables that outlast the block which sets them.
    pub declarations: Vec<String>,
    /// Each with its depth.
    pub lines: Vec<(usize, String)>,
    variables: FxHashMap<Expr, Variable>,
    defined: usize,
    /// The blocks that are open, each by its first line.
    blocks: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn new(region: &'a mut Region, map: &'a Map, kernel: &'a Kernel) -> Self {
        let (members, held, declarations, lines, variables) = Default::default();
        let values = region.exprs.reachable(map.roots());
        let has_while = values.into_iter().any(|value| matches!(region.exprs[value], Node::While(_)));
        Self {
            region,
            map,
            kernel,
            has_while,
            members,
            held,
            declarations,
            lines,
            variables,
            defined: 0,
            blocks: vec![0],
        }
    }

    pub fn line(&mut self, text: String) {
        self.lines.push((self.blocks.len(), text));
    }

    pub fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{"));
        self.blocks.push(self.lines.len());
        body(self);
        self.blocks.pop();
        self.line("}".into());
    }

    pub fn type_of(&mut self, expr: Expr) -> String {
        self.type_name(self.region.exprs.ty(expr))
    }

    pub fn type_name(&mut self, ty: Ty) -> String {
        match self.region.exprs.types.kind(ty) {
            Kind::Exactly(name) => name.into(),
            _ => format!("T{}", position(&mut self.members.types, self.region.exprs.types.root(ty))),
        }
    }

    /// The user's name for the argument's array, in letters that are safe, and a number that keeps it apart.
    pub fn array(&mut self, arg: usize) -> String {
        let array = self.kernel.args[arg].array;
        let first = self.kernel.first_near(arg);
        let words = self.region.arrays[array].name.split(|letter: char| !letter.is_ascii_alphanumeric());
        let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_").to_lowercase();
        let lead = if name.starts_with(char::is_alphabetic) { "" } else { "a" };
        format!("{lead}{name}_{}", position(&mut self.members.arrays, first))
    }

    /// The variable that a `while` carries this in.
    pub fn carried(carried: Expr) -> String {
        format!("carried{}", carried.number())
    }

    /// Defines the value and all that it needs, depth first, unless they are at hand.
    pub fn define(&mut self, root: Expr) -> String {
        let mut stack = vec![root];
        while let Some(&expr) = stack.last() {
            if self.is_at_hand(expr) {
                stack.pop();
            } else if let Some(operand) = self.operands(expr).into_iter().find(|&own| !self.is_at_hand(own)) {
                stack.push(operand);
            } else {
                let (ty, value, name) = (self.type_of(expr), self.value(expr), format!("v{}", self.defined));
                self.defined += 1;
                self.line(format!("const {ty} {name} = {value};"));
                let (line, block) = (self.lines.len() - 1, self.blocks[self.blocks.len() - 1]);
                self.variables.insert(expr, Variable { name, line, block });
            }
        }
        self.name(root)
    }

    /// A value from a block that has ended is got again if that is cheap, and else declared ahead of all blocks.
    fn is_at_hand(&mut self, expr: Expr) -> bool {
        let exprs = &self.region.exprs;
        let Some(Variable { line, block, .. }) = self.variables.get_mut(&expr) else { return exprs.is_invariant(expr) };
        if !self.blocks.contains(block) {
            if is_repeatable(exprs, expr) || matches!(exprs[expr], Node::Last { .. }) {
                return false;
            }
            let text = &mut self.lines[*line].1;
            let [_, ty, name, rest] = Vec::from_iter(text.splitn(4, ' '))[..] else {
                unreachable!("`define` wrote it")
            };
            self.declarations.push(format!("{ty} {name}{{}};"));
            (*text, *block) = (format!("{name} {rest}"), 0);
        }
        true
    }

    fn name(&mut self, expr: Expr) -> String {
        if let Some(variable) = self.variables.get(&expr) {
            return variable.name.clone();
        } else if !scalars::is_literal(&self.region.exprs[expr]) {
            return format!("s{}", position(&mut self.members.scalars, expr));
        }
        let ty = self.type_of(expr);
        match self.region.exprs[expr] {
            Node::Bool(value) => value.to_string(),
            Node::Int(value) if i32::try_from(value).is_ok() => format!("{ty}({value})"),
            Node::Int(value @ ..0) => format!("{ty}(-{}ll - 1)", -(value + 1)),
            Node::Int(value) => format!("{ty}({value}ull)"),
            Node::Real { double, single } => {
                let value = f64::from_bits(double);
                if (value.is_normal() && (value as f32).is_normal() || value == 0.0)
                    && (value as f32).to_bits() == single
                {
                    format!("{ty}({value:?})")
                } else {
                    format!("literal<{ty}>({double:#x}ull, {single:#x}u)")
                }
            }
            _ => format!("{ty}(0)"),
        }
    }

    fn operands(&self, expr: Expr) -> Vec<Expr> {
        match &self.region.exprs[expr] {
            Node::Apply(_, operands) => operands.clone(),
            Node::Load { subscripts, .. } => {
                let all = subscripts.iter().zip(&self.kernel.args[self.kernel.loads[&expr].0].subscripts);
                all.filter(|(_, own)| **own == Subscript::Any).map(|(&subscript, _)| subscript).collect()
            }
            _ => Vec::new(),
        }
    }

    fn value(&mut self, expr: Expr) -> String {
        match self.region.exprs[expr].clone() {
            Node::Index(_) => self.sum(&Affine::of(expr), expr),
            Node::Affine(affine) => self.sum(&affine, expr),
            Node::Load { .. } => self.held.get(&expr).cloned().unwrap_or_else(|| self.load(expr)),
            Node::Carried { .. } => Self::carried(expr),
            Node::Last { carried, .. } => Self::carried(carried),
            Node::Apply(op, operands) => self.operation(op, &operands, expr),
            other => unreachable!("{other:?} is an invariant or has no value"),
        }
    }

    fn operation(&mut self, op: Op, operands: &[Expr], expr: Expr) -> String {
        let names = Vec::from_iter(operands.iter().map(|&operand| self.name(operand)));
        match (op, op.symbol(), &names[..]) {
            (Op::Method(name), ..) => {
                self.members.functions.extend(op.is_elementary().then_some(name));
                format!("of_{name}({})", names.join(", "))
            }
            (Op::Rem, _, [a, b]) => format!("modulo({a}, {b})"),
            (_, Some(symbol), [a]) => format!("{symbol}{a}"),
            (_, Some(symbol), [a, b]) => format!("{a} {symbol} {b}"),
            (.., [a]) => format!("cast<{}>({a})", self.type_of(expr)),
            (.., [test, a, b]) => format!("{test} ? {a} : {b}"),
            _ => unreachable!("simplifying leaves no {op:?}"),
        }
    }

    /// An index as a value of the user's.
    fn sum(&mut self, affine: &Affine, expr: Expr) -> String {
        let (mut rest, mut terms) = (affine.clone(), Vec::new());
        for (axis, dim) in self.map.axes.iter().zip(&self.kernel.dims) {
            let factor = affine.coefficient(axis.index);
            terms.extend((factor != 0).then(|| format!("{factor}ll * x{dim}")));
            rest = rest.replace(axis.index, &0.into());
        }
        let sum = self.plus(terms, &rest, 0, "wide");
        format!("{}({sum})", self.type_of(expr))
    }

    /// `convert` names the function that makes a C++ integer of the invariant.
    fn plus(&mut self, mut terms: Vec<String>, invariant: &Affine, constant: i64, convert: &str) -> String {
        let own = invariant.as_constant();
        if own.is_none() {
            let invariant = self.region.exprs.isize(invariant.clone());
            terms.push(format!("{convert}({})", self.name(invariant)));
        }
        let constant = constant + own.unwrap_or(0);
        terms.extend((constant != 0 || terms.is_empty()).then(|| constant.to_string()));
        terms.join(" + ").replace("+ -", "- ")
    }

    pub fn load(&mut self, load: Expr) -> String {
        let (arg, offsets) = self.kernel.loads[&load];
        let subscripts = self.subscripts(arg, &self.region.exprs[load].operands(), &offsets);
        format!("{}({subscripts})", self.array(arg))
    }

    /// `offsets` has what a load adds along each dimension.
    pub fn subscripts(&mut self, arg: usize, given: &[Expr], offsets: &[i64]) -> String {
        let arg = &self.kernel.args[arg];
        let subscript = |(axis, own): (usize, &Subscript)| match *own {
            Subscript::Affine { scale: 0, ref offset, .. } => self.plus(Vec::new(), offset, 0, "index"),
            Subscript::Affine { dim, scale, ref offset } => {
                let term = if scale == 1 { format!("x{dim}") } else { format!("{scale} * x{dim}") };
                self.plus(vec![term], offset, offsets[dim], "index")
            }
            Subscript::Any => {
                let extent = self.region.exprs.usize(self.region.arrays[arg.array].shape[axis].clone());
                format!("within({}, {})", self.name(given[axis]), self.name(extent))
            }
        };
        Vec::from_iter(arg.subscripts.iter().enumerate().map(subscript)).join(", ")
    }
}
