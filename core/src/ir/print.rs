//! The text form of a region, and its fingerprint.

use std::fmt::{self, Display, Write};

use rustc_hash::FxHashMap;

use super::{Affine, Axis, Checked, Claim, Expr, FirstReads, Kind, Map, Node, Op, Region, Role, Step, Ty};

/// An expression longer than this gets a line of its own, which also bounds the text of a deep one.
const LONGEST_INLINE: usize = 100;

/// The user's names for inputs and indices.
pub type Names = FxHashMap<Node, String>;

impl Region {
    /// A hash of the text form (64-bit FNV-1a), which is the same in every process and on every machine.
    pub fn fingerprint(&self) -> u64 {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{self:#}").bytes().fold(0xcbf2_9ce4_8422_2325, step)
    }

    /// The stores of a map that stands within `loops`, for the user to read.
    pub fn map_text(&self, map: &Map, loops: &[&Axis], names: &Names) -> String {
        let mut printer = Printer { spellings: Some(names), ..Printer::new(self) };
        let axes = loops.iter().copied().chain(&map.axes).cloned().collect();
        printer.map(
            if map.axes.is_empty() { "for" } else { "map" },
            &Map { axes, stores: map.stores.clone(), ..Map::default() },
        );
        printer.text
    }

    /// What each requirement claims, for the user to read.
    pub fn requirement_texts(&self, names: &Names) -> Vec<String> {
        let mut printer = Printer { spellings: Some(names), ..Printer::new(self) };
        self.requirements.iter().map(|requirement| printer.claim(&requirement.claim)).collect()
    }
}

#[cfg(test)]
impl Region {
    pub fn text_of(&self, expr: Expr) -> String {
        Printer::new(self).expr(expr)
    }
}

/// The alternate form adds the types of arrays, the requirements and the results.
impl Display for Region {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer::new(self);
        if out.alternate() {
            printer.preamble();
        }
        printer.steps(&self.body);
        out.write_str(&printer.text)
    }
}

struct Printer<'a> {
    region: &'a Region,
    text: String,
    depth: usize,
    names: FxHashMap<Expr, String>,
    lines: usize,
    spellings: Option<&'a Names>,
}

impl<'a> Printer<'a> {
    fn new(region: &'a Region) -> Self {
        Self { region, text: String::new(), depth: 0, names: FxHashMap::default(), lines: 0, spellings: None }
    }

    fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "{:width$}{line}", "", width = 2 * self.depth);
    }

    fn indented(&mut self, header: String, body: impl FnOnce(&mut Self)) {
        self.line(header);
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    fn preamble(&mut self) {
        for (id, array) in self.region.arrays.iter() {
            let shape = Vec::from_iter(array.shape.iter().map(|extent| self.affine(extent))).join(", ");
            let role = match array.role {
                Role::Outer => "outer",
                Role::Result => "result",
                Role::Temporary { .. } => "temporary",
            };
            self.line(format_args!("{role} {id} {}: [{}; {shape}]", array.name, self.ty(array.ty)));
        }
        for requirement in &self.region.requirements {
            let claim = self.claim(&requirement.claim);
            let when = self.expr(requirement.when);
            self.line(format_args!("require {claim} when {when}"));
        }
        let results = self.list(&self.region.results);
        self.line(format_args!("results ({results})"));
    }

    fn claim(&mut self, claim: &Claim) -> String {
        match claim {
            Claim::NotNegative(value) => format!("0 <= {}", self.affine(value)),
            Claim::Fits(value, ty) => format!("{} fits {}", self.affine(value), self.ty(*ty)),
            Claim::Safe(op, operands) => format!("safe {op:?}({})", self.list(operands)),
            Claim::True(value) => self.expr(*value),
        }
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            let name = |array| &self.region.arrays[array].name;
            match step {
                Step::Map(map) => self.map("map", &self.region.maps[*map]),
                Step::Reduce(fold, map) => self.map(&format!("reduce {fold:?}"), &self.region.maps[*map]),
                Step::Declare(array, value) => {
                    let private = match self.region.arrays[*array].role {
                        Role::Temporary { first_reads: FirstReads::NeverWritten, .. } => " (private)",
                        Role::Temporary { first_reads: FirstReads::None, .. } => " (private, unread)",
                        _ => "",
                    };
                    let (name, value) = (name(*array), self.expr(*value));
                    self.line(format_args!("declare {name} = {value}{private}"));
                }
                Step::Swap(a, b) => self.line(format!("swap {}, {}", name(*a), name(*b))),
                Step::Repeat(count, body) => {
                    let header = format!("repeat {}", self.affine(count));
                    self.indented(header, |printer| printer.steps(body));
                }
                Step::Loop(axis, body) => {
                    let header = format!("for {}", self.axis(axis));
                    self.indented(header, |printer| printer.steps(body));
                }
            }
        }
    }

    fn axis(&mut self, axis: &Axis) -> String {
        let way = if axis.descending { " down" } else { "" };
        format!("{} in {}..{}{way}", self.expr(axis.index), self.affine(&axis.lo), self.affine(&axis.hi))
    }

    fn map(&mut self, kind: &str, map: &Map) {
        let axes = Vec::from_iter(map.axes.iter().map(|axis| self.axis(axis))).join(", ");
        self.names.retain(|&expr, _| self.region.exprs.is_invariant(expr));
        self.indented(format!("{kind} {axes}").trim_end().to_string(), |printer| {
            for check in &map.checks {
                let (guard, operands) = (printer.expr(check.guard), printer.list(&check.operands));
                match check.of {
                    Checked::Op(op, _) => printer.line(format_args!("check {op:?}({operands}) if {guard}")),
                    Checked::Ends => printer.line(format_args!("await {operands}")),
                    Checked::Subscripts(array) => {
                        printer
                            .line(format_args!("check {}[{operands}] if {guard}", printer.region.arrays[array].name));
                    }
                }
            }
            for store in &map.stores {
                let (subscripts, value) = (printer.list(&store.subscripts), printer.expr(store.value));
                printer.line(format_args!("{}[{subscripts}] = {value}", printer.region.arrays[store.array].name));
            }
        });
    }

    fn ty(&self, ty: Ty) -> String {
        match self.region.exprs.types.kind(ty) {
            Kind::Exactly(name) => name.to_string(),
            kind => format!("{}:{kind:?}", self.region.exprs.types.root(ty)),
        }
    }

    fn list(&mut self, exprs: &[Expr]) -> String {
        Vec::from_iter(exprs.iter().map(|&expr| self.expr(expr))).join(", ")
    }

    fn affine(&mut self, affine: &Affine) -> String {
        let mut text = String::new();
        let mut terms = affine.terms.clone();
        terms.sort_by_key(|&(term, factor)| (factor < 0, self.region.exprs.is_invariant(term)));
        for (term, factor) in terms {
            let sign = if factor < 0 {
                "-"
            } else if text.is_empty() {
                ""
            } else {
                "+"
            };
            let times = if factor.abs() == 1 { String::new() } else { format!("{}*", factor.abs()) };
            text += &format!("{sign}{times}{}", self.expr(term));
        }
        match affine.constant {
            constant if text.is_empty() => constant.to_string(),
            0 => text,
            constant => format!("{text}{constant:+}"),
        }
    }

    fn expr(&mut self, root: Expr) -> String {
        for expr in self.region.exprs.reachable_through([root], |expr| !self.names.contains_key(&expr)) {
            if !self.names.contains_key(&expr) {
                let mut text = self.node(expr);
                if text.len() > LONGEST_INLINE {
                    self.lines += 1;
                    self.line(format!("v{} = {text}", self.lines));
                    text = format!("v{}", self.lines);
                }
                self.names.insert(expr, text);
            }
        }
        self.names[&root].clone()
    }

    fn node(&mut self, expr: Expr) -> String {
        let region = self.region;
        match &region.exprs[expr] {
            node @ (Node::Input(_) | Node::Index(_)) if self.spellings.is_some_and(|all| all.contains_key(node)) => {
                self.spellings.expect("tested above")[node].clone()
            }
            Node::Extent(array, axis) if self.spellings.is_some() => {
                format!("{}.shape[{axis}]", region.arrays[*array].name)
            }
            Node::Bool(value) => value.to_string(),
            Node::Int(value) => value.to_string(),
            Node::Real { double, .. } => format!("{:?}", f64::from_bits(*double)),
            Node::Zero => "0".to_string(),
            Node::Input(input) => input.to_string(),
            Node::Extent(array, axis) => format!("{}.{axis}", region.arrays[*array].name),
            Node::Index(index) => index.to_string(),
            Node::Affine(affine) => self.affine(affine),
            Node::Load { array, subscripts, .. } => {
                format!("{}[{}]", region.arrays[*array].name, self.list(subscripts))
            }
            Node::Carried { by, position, first, .. } => format!("{by}.{position}({})", self.expr(*first)),
            node @ Node::While(_) => format!("while({})", self.list(&node.operands())),
            node @ Node::Last { .. } => format!("last({})", self.list(&node.operands())),
            Node::Apply(op, operands) => match (op, op.symbol(), &operands[..]) {
                (_, Some(symbol), &[a]) => format!("{symbol}{}", self.expr(a)),
                (_, Some(symbol), &[a, b]) => format!("({} {symbol} {})", self.expr(a), self.expr(b)),
                (Op::Cast, ..) => format!("({} as {})", self.list(operands), self.ty(region.exprs.ty(expr))),
                (Op::Accumulate, ..) => format!("accumulate({})", self.list(operands)),
                (Op::Method(name), ..) => format!("{name}({})", self.list(operands)),
                _ => format!("select({})", self.list(operands)),
            },
        }
    }
}
