//! Builds operations, with the few simplifications that hold for every type.

use super::{Affine, Expr, Exprs, Kind, LoopId, Node, Op, Ty};

impl Exprs {
    pub fn apply(&mut self, op: Op, operands: &[Expr], ty: Ty) -> Expr {
        let folded = self.fold_ratio(op, operands, ty).or_else(|| self.fold(op, operands, ty));
        folded.unwrap_or_else(|| self.intern(Node::Apply(op, operands.to_vec()), ty))
    }

    pub fn not(&mut self, a: Expr) -> Expr {
        self.apply(Op::Not, &[a], self.ty(a))
    }

    pub fn and(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::And, &[a, b], self.ty(a))
    }

    pub fn or(&mut self, a: Expr, b: Expr) -> Expr {
        self.apply(Op::Or, &[a, b], self.ty(a))
    }

    pub fn select(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.apply(Op::Select, &[condition, then, otherwise], self.ty(then))
    }

    pub fn compare(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        let ty = self.types.exactly("bool");
        self.apply(op, &[a, b], ty)
    }

    /// `a < b`, in exact arithmetic.
    pub fn less(&mut self, a: &Affine, b: &Affine) -> Expr {
        let (zero, gap) = (self.isize(0.into()), self.isize(b - a));
        self.compare(Op::Less, zero, gap)
    }

    /// A method of `isize` on invariants, as a new symbol.
    pub fn symbol(&mut self, method: &'static str, a: &Affine, b: &Affine) -> Affine {
        let operands = [self.isize(a.clone()), self.isize(b.clone())];
        let symbol = self.apply(Op::Method(method), &operands, self.ty(operands[0]));
        self.affine(symbol).expect("the operands are invariant")
    }

    /// If a loop never starts, it and all that it guards fold away.
    pub fn carried(&mut self, by: LoopId, position: usize, first: Expr, epoch: usize) -> Expr {
        if position == 0 && self.truth(first) == Some(false) {
            return first;
        }
        self.intern(Node::Carried { by, position, first, epoch }, self.ty(first))
    }

    pub fn repeat(&mut self, state: Vec<(Expr, Expr)>) -> Expr {
        let running = state[0].0;
        if self.truth(running).is_some() { running } else { self.intern(Node::While(state), self.ty(running)) }
    }

    pub fn last(&mut self, repeat: Expr, carried: Expr) -> Expr {
        if self.truth(repeat).is_some() {
            return self.first_value(carried);
        }
        self.intern(Node::Last { repeat, carried }, self.ty(carried))
    }

    /// The operation and the invariant that make `next` from the integer `carried`.
    pub fn step(&self, carried: Expr, next: Expr) -> Option<(Op, Expr)> {
        let Node::Apply(op @ (Op::Add | Op::Sub), operands) = &self[next] else { return None };
        let is_step = operands[0] == carried && self.is_invariant(operands[1]) && self.is(carried, Kind::Integer);
        is_step.then_some((*op, operands[1]))
    }

    pub fn first_value(&self, carried: Expr) -> Expr {
        if let Node::Carried { first, .. } = self[carried] { first } else { carried }
    }

    pub fn operands_of(&self, op: Op, expr: Expr) -> Option<&[Expr]> {
        match &self[expr] {
            Node::Apply(own, operands) if *own == op => Some(operands),
            _ => None,
        }
    }

    /// `2.0 / 3.0` becomes a literal, as each type computes it, since `powf` is shorter with a literal exponent.
    fn fold_ratio(&mut self, op: Op, operands: &[Expr], ty: Ty) -> Option<Expr> {
        let literal = |expr: Expr| match self[expr] {
            Node::Real { double, single } => Some((f64::from_bits(double), f32::from_bits(single))),
            _ => None,
        };
        let (Op::Div, &[a, b]) = (op, operands) else { return None };
        let (a, b) = (literal(a)?, literal(b)?);
        let (double, single) = (a.0 / b.0, a.1 / b.1);
        // The bits of a NaN would depend on the machine that builds.
        let ratio = Node::Real { double: double.to_bits(), single: single.to_bits() };
        (!double.is_nan() && !single.is_nan()).then(|| self.intern(ratio, ty))
    }

    /// The conditions, and whatever `&` joins in them at any depth.
    pub fn conjuncts(&self, conditions: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
        self.reachable_through(conditions, |part| self.operands_of(Op::And, part).is_some())
    }

    /// The tests that must all come out as given for `condition` to have this value.
    pub fn factors(&self, condition: Expr, value: bool) -> Vec<(Expr, bool)> {
        let (mut open, mut found) = (vec![(condition, value)], Vec::new());
        while let Some((test, value)) = open.pop() {
            match (self.operands_of(Op::Not, test), self.operands_of(if value { Op::And } else { Op::Or }, test)) {
                _ if found.contains(&(test, value)) => continue,
                (Some(&[inner]), _) => open.push((inner, !value)),
                (_, Some(parts)) => open.extend(parts.iter().map(|&part| (part, value))),
                _ => {}
            }
            found.push((test, value));
        }
        found
    }

    fn fold(&mut self, op: Op, operands: &[Expr], ty: Ty) -> Option<Expr> {
        match (op, operands) {
            (Op::Not, &[a]) => self.truth(a).map(|a| self.bool(!a)).or_else(|| Some(self.operands_of(Op::Not, a)?[0])),
            (Op::And | Op::Or, &[a, b]) => match (self.truth(a), self.truth(b)) {
                (Some(known), _) => Some(if known == (op == Op::And) { b } else { a }),
                (_, Some(known)) => Some(if known == (op == Op::And) { a } else { b }),
                _ => (a == b).then_some(a),
            },
            (Op::Less | Op::LessOrEqual | Op::Equal, &[a, b]) => {
                let gap = (&self.affine(b)? - &self.affine(a)?).as_constant()?;
                Some(self.bool(gap > 0 && op != Op::Equal || gap == 0 && op != Op::Less))
            }
            (Op::Div | Op::Rem | Op::Method("div_euclid" | "rem_euclid" | "min" | "max"), &[a, b]) => {
                let (a, b) = (self.constant(a)?, self.constant(b)?);
                let value = match op {
                    Op::Div => a.checked_div(b),
                    Op::Rem => a.checked_rem(b),
                    Op::Method("div_euclid") => a.checked_div_euclid(b),
                    Op::Method("rem_euclid") => a.checked_rem_euclid(b),
                    _ => Some(if op == Op::Method("min") { a.min(b) } else { a.max(b) }),
                };
                Some(self.sum(value?.into(), ty))
            }
            (Op::Cast, &[a]) => (self.ty(a) == self.types.root(ty) && self.is(a, Kind::Number)).then_some(a),
            (Op::Select, &[condition, then, otherwise]) => self.fold_select(condition, then, otherwise),
            _ => None,
        }
    }

    /// Assignments in the arms of an `if` arrive as `select(g & !c, b, select(g & c, a, old))`. Regrouping them as
    /// `select(g, select(c, a, b), old)` lets the old value go where every arm assigns.
    fn fold_select(&mut self, condition: Expr, then: Expr, otherwise: Expr) -> Option<Expr> {
        if let Some(known) = self.truth(condition) {
            return Some(if known { then } else { otherwise });
        }
        if then == otherwise {
            return Some(then);
        }
        let &[inner, earlier, old] = self.operands_of(Op::Select, otherwise)? else { return None };
        if inner == condition {
            return Some(self.select(condition, then, old));
        }
        let (shared, test) = self.siblings(inner, condition)?;
        let arms = self.select(test, earlier, then);
        Some(shared.map_or(arms, |shared| self.select(shared, arms, old)))
    }

    /// For the guards `g & c` and `g & !c`, gives `g`, if there is one, and `c`.
    pub fn siblings(&self, a: Expr, b: Expr) -> Option<(Option<Expr>, Expr)> {
        let negates = |a: Expr, b: Expr| self.operands_of(Op::Not, a) == Some(&[b]);
        let opposite = |a, b| negates(a, b) || negates(b, a);
        match (self.operands_of(Op::And, a), self.operands_of(Op::And, b)) {
            (Some(&[g, c]), Some(&[h, d])) if g == h && opposite(c, d) => Some((Some(g), c)),
            _ => opposite(a, b).then_some((None, a)),
        }
    }
}
