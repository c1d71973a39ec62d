//! The statements of a kernel: the loops of a scan, branches, checks and stores.

use super::values::{Code, Members};
use crate::ir::{Axis, Check, Checked, DIMS, Expr, Map, Node, Op, Region};
use crate::lower::{self, Carry, Kernel, Lowered, Test, Truth, Work};

/// `evidence` has, for each check, the values that it reports.
pub fn text(
    region: &mut Region,
    lowered: &Lowered,
    map: &Map,
    kernel: &Kernel,
    evidence: &[Vec<Expr>],
) -> (String, Members) {
    let mut code = Code::new(region, map, kernel);
    let (free, loops): (Vec<_>, Vec<_>) =
        map.axes.iter().zip(kernel.dims.iter().copied()).partition(|&(_, dim)| kernel.axes[dim] == lower::Axis::Free);
    // A free kernel hands its stores back, so that a thread can load for several points before it stores any.
    let results = map.stores.iter().filter(|_| loops.is_empty()).map(|store| code.type_of(store.value));
    let results = Vec::from_iter(results).join(", ");
    if loops.is_empty() {
        let stores = Vec::from_iter(code.point(evidence, "return {};").into_iter().map(|store| store.deferred()));
        code.line(format!("return Results({});", stores.join(", ")));
    } else {
        code.scan(&loops, evidence);
        code.line("return {};".into());
    }

    let mut lines = vec!["Box box;".to_owned()];
    for arg in code.members.arrays.clone() {
        let array = kernel.args[arg].array;
        let dims = String::from_iter(lowered.dims[array].iter().map(|dim| format!(", {dim}")));
        lines.push(format!("Array<{}{dims}> {};", code.type_name(code.region.arrays[array].ty), code.array(arg)));
    }
    for (number, scalar) in code.members.scalars.clone().into_iter().enumerate() {
        lines.push(format!("alignas(8) {} s{number};", code.type_of(scalar)));
    }
    lines.push(format!("using Results = Stores<{results}>;"));
    lines.push("template <class Log> DEVICE Results point(Point x, Log& failures) const {".into());
    lines.extend(free.iter().map(|(_, dim)| format!("  const Index x{dim} = x.at[{dim}];")));
    lines.extend(code.declarations.iter().map(|declaration| format!("  {declaration}")));
    lines.extend(code.lines.iter().map(|(depth, line)| "  ".repeat(*depth.min(&16)) + line));
    lines.push("}".into());
    (lines.iter().map(|line| format!("  {line}\n")).collect(), code.members)
}

struct Store {
    array: String,
    subscripts: String,
    value: String,
    /// Unless this holds, the element keeps its value.
    test: Option<String>,
}

impl Store {
    fn target(&self) -> String {
        format!("{}({})", self.array, self.subscripts)
    }

    fn deferred(&self) -> String {
        format!("store({}, {}, {})", self.target(), self.value, self.test.as_deref().unwrap_or("true"))
    }

    fn to(&self, target: &str) -> String {
        format!(
            "{}{target} = {};",
            self.test.as_ref().map_or(String::new(), |test| format!("if ({test}) ")),
            self.value
        )
    }
}

impl Code<'_> {
    /// `loops` has the axes that are not free, with their dimensions, the outermost first.
    fn scan(&mut self, loops: &[(&Axis, usize)], evidence: &[Vec<Expr>]) {
        let (axis, dim) = loops[0];
        let (first, head) = match axis.descending {
            false => (format!("box.lo({dim})"), format!("for (; x{dim} < box.hi({dim}); ++x{dim})")),
            true => (format!("box.hi({dim}) - 1"), format!("for (; x{dim} >= box.lo({dim}); --x{dim})")),
        };
        self.line(format!("Index x{dim} = {first};"));
        if loops.len() > 1 {
            return self.block(&head, |code| code.scan(&loops[1..], evidence));
        }
        let carries = lower::carries(&self.region.exprs, self.map, axis);
        for Carry { load, store, .. } in &carries {
            let (ty, value) = (self.type_of(*load), self.load(*load));
            self.line(format!("{ty} held{store} = {value};"));
            self.held.insert(*load, format!("held{store}"));
        }
        let mut last = Vec::new();
        self.block(&head, |code| {
            for (number, store) in code.point(evidence, "continue;").iter().enumerate() {
                let carry = carries.iter().find(|carry| carry.store == number);
                carry.inspect(|_| code.line(store.to(&format!("held{number}"))));
                match carry {
                    Some(Carry { is_cell: true, .. }) => last.push(format!("{} = held{number};", store.target())),
                    _ => code.line(store.to(&store.target())),
                }
            }
        });
        last.into_iter().for_each(|store| self.line(store));
    }

    /// Everything but the stores. `skip` is the statement that leaves the point out.
    fn point(&mut self, evidence: &[Vec<Expr>], skip: &str) -> Vec<Store> {
        let (map, kernel) = (self.map, self.kernel);
        if let Some(switch) = kernel.switch {
            let test = self.holds((switch.truth.0, !switch.truth.1));
            self.line(format!("if ({test}) {skip}"));
        }
        match &kernel.branches {
            Some(branches) => self.work(&branches.work, evidence),
            None => (0..map.checks.len()).for_each(|number| self.check(number, evidence)),
        }
        let changes = lower::changes(&self.region.exprs, map);
        let store = |(number, (store, change)): (usize, (&crate::ir::Store, Option<Truth>))| {
            let arms = self.region.exprs.operands_of(Op::Select, store.value);
            let value = change.zip(arms).map_or(store.value, |((_, truth), arms)| arms[if truth { 1 } else { 2 }]);
            let (test, value) = (change.map(|change| self.holds(change)), self.define(value));
            let subscripts = self.subscripts(number, &store.subscripts, &[0; DIMS]);
            Store { array: self.array(number), subscripts, value, test }
        };
        map.stores.iter().zip(changes).enumerate().map(store).collect()
    }

    fn work(&mut self, work: &[Work], evidence: &[Vec<Expr>]) {
        for own in work {
            match own {
                Work::Value(value) => drop(self.define(*value)),
                Work::Checks(numbers) => numbers.iter().for_each(|&number| self.check(number, evidence)),
                Work::Branch(tests, body) => {
                    let tests = Vec::from_iter(tests.iter().map(|test| self.test(test))).join(" && ");
                    self.block(&format!("if ({tests})"), |code| code.work(body, evidence));
                }
                Work::While(repeat, body) => self.repeat(*repeat, body, evidence),
            }
        }
    }

    fn repeat(&mut self, repeat: Expr, body: &[Work], evidence: &[Vec<Expr>]) {
        let Node::While(state) = self.region.exprs[repeat].clone() else { unreachable!("it is a loop") };
        let set = |code: &mut Self, pairs: &[(Expr, Expr)]| {
            let values = Vec::from_iter(pairs.iter().map(|&(_, value)| code.define(value)));
            for (&(carried, _), value) in pairs.iter().zip(values) {
                code.line(format!("{} = {value};", Self::carried(carried)));
            }
        };
        for &(carried, _) in &state {
            let declaration = format!("{} {}{{}};", self.type_of(carried), Self::carried(carried));
            self.declarations.extend((!self.declarations.contains(&declaration)).then_some(declaration));
        }
        let firsts = Vec::from_iter(state.iter().map(|&(own, _)| (own, self.region.exprs.first_value(own))));
        set(self, &firsts);
        self.block(&format!("while ({})", Self::carried(state[0].0)), |code| {
            code.work(body, evidence);
            set(code, &state);
        });
    }

    fn holds(&mut self, (value, truth): Truth) -> String {
        format!("{}{}", if truth { "" } else { "!" }, self.define(value))
    }

    fn test(&mut self, test: &Test) -> String {
        match test {
            Test::Is(truth) => self.holds(*truth),
            Test::Either(terms) => {
                let all = |term: &Vec<Truth>| Vec::from_iter(term.iter().map(|&own| self.holds(own))).join(" && ");
                format!("({})", Vec::from_iter(terms.iter().map(all)).join(" || "))
            }
        }
    }

    /// The point goes on, which is safe, unless it has a `while` that might then never end. After an overflow it always
    /// does, since only the host can tell whether the build panics on one.
    fn check(&mut self, number: usize, evidence: &[Vec<Expr>]) {
        let check = &self.map.checks[number];
        let Some(fails) = self.fails(check) else { return };
        let guard = Some(self.define(check.guard)).filter(|guard| guard != "true");
        let report = self.map.checks[..number].iter().filter(|own| own.of != Checked::Ends).count();
        self.block(&format!("if ({}{fails})", guard.map_or(String::new(), |guard| guard + " && ")), |code| {
            let values = Vec::from_iter(evidence[number].iter().map(|&value| code.define(value))).join(", ");
            code.line(format!("failures.record({}, {report}, {values});", check.is_of_overflow()));
            if code.has_while && !check.is_of_overflow() {
                code.line("return {};".into());
            }
        });
    }

    fn fails(&mut self, check: &Check) -> Option<String> {
        match check.of {
            Checked::Op(op, _) => {
                let [a, b] = Check::risked(&check.operands).map(|operand| self.define(operand));
                Some(format!("!is_safe<Risk::{}>({a}, {b})", op.risk()?))
            }
            Checked::Subscripts(_) => {
                // The region's requirements cover the affine subscripts.
                let open =
                    Vec::from_iter(check.subscripts().filter(|&(index, _)| self.region.exprs.affine(index).is_none()));
                let inside = open.into_iter().map(|(a, b)| format!("{} < {}", self.define(a), self.define(b)));
                Some(format!("!({})", Vec::from_iter(inside).join(" && ")))
            }
            Checked::Ends => None,
        }
    }
}
