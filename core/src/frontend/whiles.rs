//! `while` and `loop` within a nest, where each point takes its own number of trips.
//!
//! The body is lifted on trial, to see which variables and elements it changes. It is then lifted again with a
//! `Node::Carried` in each of them.

use proc_macro2::Span;

use super::exits::{Construct, Exits, label_of};
use super::value::Value;
use super::{Lift, Lifter};
use crate::ir::{ArrayId, Check, Checked, Expr, Exprs, Id, Kind, LoopId, LoopKind, Op, Refusal, Store};

pub struct While<'a> {
    pub label: &'a Option<syn::Label>,
    /// `None` for a `loop`.
    pub condition: Option<&'a syn::Expr>,
    pub body: &'a syn::Block,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
enum Changing {
    Variable(usize),
    Element(ArrayId, Vec<Expr>),
}

impl<'a> Lifter<'a> {
    pub(super) fn while_loop(&mut self, syntax: &While<'a>) -> Lift<Value<'a>> {
        let refusal = |reason| Refusal::new(syntax.span, reason, "use a `for` over a range, with `break`");
        if !self.block.is_within(Construct::Nest) && !self.block.is_survey {
            return Err(refusal("it has a `while` or `loop`"));
        }
        let (by, epoch, enters) = (LoopId::new(self.names.loops), self.region.maps.len(), self.guard());
        self.names.loops += 1;
        self.note_loop(LoopKind::While);
        let (stores, exits) = (self.block.body.stores.clone(), self.block.exits.clone());
        let (checks, requirements) = (self.block.body.checks.len(), self.region.requirements.len());
        let (variables, assignments) = (self.names.variables.len(), self.names.assignments.len());
        let (steps, mut changing) = (self.steps.len(), Vec::new());
        loop {
            let firsts = [vec![enters], self.scalars_in(&changing)].concat();
            let carry = |(position, &first)| self.region.exprs.carried(by, position, first, epoch);
            let carried = Vec::from_iter(firsts.iter().enumerate().map(carry));
            self.put_scalars(&changing, &carried[1..]);
            let stored = self.block.body.stores.clone();
            let (goes_on, value) = self.trip(syntax, carried[0])?;
            if (self.region.maps.len(), self.steps.len()) != (epoch, steps) {
                return Err(refusal("it has a `while` or `loop` around a `for` or a new array"));
            }

            let assigned = self.names.assignments[assignments..].iter().filter(|own| own.0 < variables);
            let elements = self.block.body.stores.iter().filter(|store| !stored.contains(store));
            let seen = (assigned.map(|own| Changing::Variable(own.0)))
                .chain(elements.map(|store| Changing::Element(store.array, store.subscripts.clone())));
            let known = changing.len();
            seen.for_each(|own| changing.extend((!changing.contains(&own)).then_some(own)));
            if changing.len() == known {
                let state = carried.into_iter().zip([vec![goes_on], self.scalars_in(&changing)].concat()).collect();
                return self.finish_while(Trips { by, epoch, state }, &changing, exits, value, syntax.span);
            }

            for (variable, value) in self.names.assignments.drain(assignments..).rev() {
                self.names.variables[variable].value = value;
            }
            for own in &changing[known..] {
                // A part that is still a name from outside has to become a number.
                let &Changing::Variable(variable) = own else { continue };
                let value = self.names.variables[variable].value.clone();
                self.names.variables[variable].value = self.select(enters, value.clone(), value, &syntax.span)?;
            }
            (self.block.body.stores, self.block.exits) = (stores.clone(), exits.clone());
            self.block.body.checks.truncate(checks);
            self.region.requirements.truncate(requirements);
        }
    }

    /// Says whether another trip follows, and gives the loop's value if not.
    fn trip(&mut self, syntax: &While<'a>, running: Expr) -> Lift<(Expr, Value<'a>)> {
        let (always, never) = (self.region.exprs.bool(true), self.region.exprs.bool(false));
        self.block.exits.push(Exits::new(Construct::InnerLoop, label_of(syntax.label)?, never));
        let rest = |lifter: &mut Self| {
            lifter.statements(syntax.body)?;
            let exits = lifter.block.exits.last_mut().expect("pushed above");
            exits.skipped = exits.stopped;
            Ok(lifter.guard())
        };
        let goes_on = self.scoped(|lifter| {
            lifter.guarded(running, |lifter| {
                let holds = syntax.condition.map_or(Ok(always), |own| lifter.eval_as(own, Kind::Exactly("bool")))?;
                lifter.guarded(holds, rest)
            })
        })?;
        let exits = self.block.exits.pop().expect("pushed above");
        Ok((goes_on, if syntax.condition.is_some() { Value::UNIT } else { exits.value }))
    }

    /// Replaces whatever a trip has left behind by its value after the last trip. `before` are the exits ahead of the loop.
    fn finish_while(
        &mut self,
        mut trips: Trips,
        changing: &[Changing],
        before: Vec<Exits<'a>>,
        value: Value<'a>,
        span: Span,
    ) -> Lift<Value<'a>> {
        let is_left = |&number: &usize| self.block.exits[number].skipped != before[number].skipped;
        let left = Vec::from_iter((0..before.len()).filter(is_left));
        let of_exits = |&number: &usize| {
            let Exits { skipped, stopped, value, .. } = self.block.exits[number].clone();
            Value::Tuple(vec![Value::Scalar(skipped), Value::Scalar(stopped), value])
        };
        let mut results = Vec::from_iter(left.iter().map(of_exits).chain([value]));
        let adds_exactly = |&expr: &Expr| self.region.exprs.operands_of(Op::Accumulate, expr).is_some();
        let is_new = |expr: Expr| expr > trips.state[0].0;
        let trip = self.region.exprs.reachable_through(trips.state.iter().map(|own| own.1), is_new);
        if !results.iter().all(is_plain) || trip.iter().any(adds_exactly) {
            let reason = "it has a `while` or `loop` that gives a reference, or adds to a `Sum`";
            return Err(Refusal::new(span, reason, "do that after the loop"));
        }
        let exprs = &mut self.region.exprs;
        let variables = Vec::from_iter((1..trips.state.len()).map(|position| trips.free_counter(exprs, position)));
        for result in results.iter_mut().flat_map(scalars) {
            let nothing = exprs.zero(exprs.ty(*result));
            *result = trips.latest(exprs, *result, nothing);
        }

        let (repeat, enters) = (exprs.repeat(trips.state.clone()), exprs.first_value(trips.state[0].0));
        let mut after = |carried: Expr| {
            let last = exprs.last(repeat, carried);
            exprs.select(enters, last, exprs.first_value(carried))
        };
        results.iter_mut().flat_map(scalars).for_each(|result| *result = after(*result));
        let lasts = Vec::from_iter(variables.into_iter().map(after));
        self.block.body.checks.push(Check { guard: exprs.bool(true), of: Checked::Ends, operands: vec![repeat], span });
        self.put_scalars(changing, &lasts);

        self.block.exits = before;
        let value = results.pop().expect("the loop's own value is last");
        for (number, result) in left.into_iter().zip(results) {
            let Ok([Value::Scalar(skipped), Value::Scalar(stopped), given]) = <[_; 3]>::try_from(result.parts()) else {
                unreachable!("it was made so above")
            };
            let (mut exits, exprs) = (self.block.exits[number].clone(), &mut self.region.exprs);
            exits.skipped = exprs.or(exits.skipped, skipped);
            exits.stopped = exprs.or(exits.stopped, stopped);
            exits.value = self.select(enters, given, exits.value, &span)?;
            self.block.exits[number] = exits;
        }
        Ok(value)
    }

    fn scalars_in(&mut self, changing: &[Changing]) -> Vec<Expr> {
        let own = |changing: &Changing| match changing {
            Changing::Variable(own) => {
                scalars(&mut self.names.variables[*own].value).into_iter().map(|own| *own).collect()
            }
            Changing::Element(array, subscripts) => vec![self.current(*array, subscripts)],
        };
        changing.iter().flat_map(own).collect()
    }

    fn put_scalars(&mut self, changing: &[Changing], values: &[Expr]) {
        let mut values = values.iter().copied();
        for changing in changing.iter().cloned() {
            match changing {
                Changing::Variable(variable) => {
                    let own = &mut self.names.variables[variable].value;
                    self.names.assignments.push((variable, own.clone()));
                    scalars(own).into_iter().zip(&mut values).for_each(|(own, new)| *own = new);
                }
                Changing::Element(array, subscripts) => {
                    let earlier = self.block.body.stores.iter().rfind(|store| store.array == array);
                    let origin = earlier.map_or(self.origin, |store| store.origin);
                    self.block.put(Store {
                        array,
                        subscripts,
                        value: values.next().expect("each has a value"),
                        origin,
                    });
                }
            }
        }
    }
}

/// See `Node::While`.
struct Trips {
    by: LoopId,
    epoch: usize,
    state: Vec<(Expr, Expr)>,
}

impl Trips {
    /// Carries out of the loop what `value` is in a lane's last trip.
    fn latest(&mut self, exprs: &mut Exprs, value: Expr, first: Expr) -> Expr {
        let carried = exprs.carried(self.by, self.state.len(), first, self.epoch);
        self.state.push((carried, exprs.select(self.state[0].0, value, carried)));
        carried
    }

    /// A variable that every trip steps alike may as well count on in lanes that are done. What it indexes then need not
    /// wait for the loop's test, and may be the same in all lanes. Gives what carries the variable's own value.
    fn free_counter(&mut self, exprs: &mut Exprs, position: usize) -> Expr {
        let ((_, goes_on), (carried, next)) = (self.state[0], self.state[position]);
        let Some(&[guard, stepped, _]) = exprs.operands_of(Op::Select, next) else { return carried };
        let implied = exprs.conjuncts([goes_on]);
        if exprs.step(carried, stepped).is_none() || !implied.contains(&guard) {
            return carried;
        }
        self.state[position].1 = stepped;
        self.latest(exprs, next, exprs.first_value(carried))
    }
}

fn scalars<'v>(value: &'v mut Value) -> Vec<&'v mut Expr> {
    match value {
        Value::Scalar(expr) => vec![expr],
        Value::Tuple(parts) => parts.iter_mut().flat_map(scalars).collect(),
        _ => Vec::new(),
    }
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Tuple(parts) => parts.iter().all(is_plain),
        other => matches!(other, Value::Scalar(_) | Value::Outer(_) | Value::Fields(_) | Value::Never),
    }
}
