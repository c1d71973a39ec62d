//! Finishes a region: its outputs, the values that cross blocks, and its types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::links::{Constructor, Output, Source, Target};
use super::value::Value;
use super::{Lifted, Lifter, unsupported};
use crate::ir::{
    Affine, Array, ArrayId, Checked, Expr, Exprs, Id, Kind, MapId, Node, Op, Refusal, Role, Step, Store, Ty,
};
use crate::syntax::{hygiene, name_of};

/// The statements that have to stay outside the region.
type Blamed = Vec<(usize, Refusal)>;

impl Lifter<'_> {
    /// `is_live` says whether the code after the region mentions a name.
    pub fn finish(mut self, is_live: impl Fn(&str) -> bool) -> Result<Lifted, Blamed> {
        self.origin = self.region.trail.loops.last().map_or(self.origin, |last| last.origin);
        let mut blamed = self.idle_statements();
        self.outputs(is_live, &mut blamed);
        let pinned = self.pinned_types();
        let types = &mut self.region.exprs.types;
        for &(ty, statement) in &self.names.shared_types {
            if !pinned.contains(&types.root(ty)) && !matches!(types.kind(ty), Kind::Exactly(_)) {
                let reason = "the type of a literal depends on code elsewhere";
                blamed.push((
                    statement,
                    Refusal::new(proc_macro2::Span::call_site(), reason, "give the literal a suffix"),
                ));
            }
        }
        if !blamed.is_empty() {
            return Err(blamed);
        }
        self.end_block();
        let last = self.statement;
        self.lifted.extend(self.steps.drain(..).map(|step| (last, step)));
        self.default_types(&pinned);
        let mut declarations = self.carry_across_blocks();
        let mut add_declarations = |step| match step {
            Step::Map(map) => [declarations.remove(&map).unwrap_or_default(), vec![step]].concat(),
            other => vec![other],
        };
        let mut statements = Vec::new();
        for (statement, step) in std::mem::take(&mut self.lifted) {
            self.region.body.extend(Step::replace(vec![step], &mut add_declarations));
            statements.resize(self.region.body.len(), statement);
        }
        self.tidy();
        self.region.fast_math = self.context.fast_math;
        Ok(Lifted { region: self.region, for_gpu: None, links: self.links, statements })
    }

    /// A `let` that the region does not use may be of any type, and a closure that it does not call may decide one.
    fn idle_statements(&self) -> Blamed {
        let variables = Vec::from_iter(self.names.scope.iter().map(|(_, variable)| &self.names.variables[variable]));
        let is_used = |variable: &&super::scope::Variable| {
            let is_total = matches!(variable.value, Value::Scalar(value) if self.reads_cell(value));
            variable.is_read || is_total || matches!(variable.value, Value::Array(_) | Value::Element(..))
        };
        let idle =
            variables.chunk_by(|a, b| a.statement == b.statement).filter(|together| !together.iter().any(is_used));
        let lets = idle.map(|together| (together[0].statement, unsupported(&together[0].name, "this is not used")));
        let uncalled = self.names.closures.iter().filter(|closure| closure.types.borrow().is_none());
        lets.chain(
            uncalled.map(|closure| (closure.statement, unsupported(closure.syntax, "this closure is not called"))),
        )
        .collect()
    }

    fn outputs(&mut self, is_live: impl Fn(&str) -> bool, blamed: &mut Blamed) {
        let mut seen = FxHashSet::default();
        let mut targets = Vec::new();
        for (name, number) in self.names.scope.iter().filter(|(name, _)| is_live(name)) {
            let variable = &self.names.variables[number];
            if seen.insert((name, hygiene(&variable.name))) {
                targets.push((number, Target::Let { name: variable.name.clone(), mutable: variable.mutable }));
            }
        }
        targets.reverse();
        targets.extend(self.names.outer.iter().map(|(place, variable)| (*variable, Target::Assign(place.clone()))));
        for (variable, target) in targets {
            match self.output(variable) {
                Some((source, ty)) => self.links.outputs.push(Output { target, source, ty }),
                None => {
                    let variable = &self.names.variables[variable];
                    blamed.push((
                        variable.statement,
                        Refusal::new(
                            variable.name.span(),
                            "its result is used later, in a memory order that ndarray chooses",
                            "`assign` it to an array from `zeros`",
                        ),
                    ));
                }
            }
        }
    }

    fn output(&mut self, variable: usize) -> Option<(Source, Ty)> {
        let variable = &self.names.variables[variable];
        let name = name_of(&variable.name);
        let array = match variable.value {
            _ if self.context.deferred.contains(&name) => return None,
            Value::Scalar(value) if self.region.exprs.is_invariant(value) => {
                self.region.results.push(value);
                return Some((Source::Invariant(self.region.results.len() - 1), self.region.exprs.ty(value)));
            }
            Value::Scalar(value) => self.cell(&name, value),
            Value::Element(array, _) | Value::Array(array) => array,
            _ => return None,
        };
        // ndarray gives a result the memory order of its operands. That is plain only if all of them are row-major, so
        // the region has to decline otherwise, which is worth it only if this is all that the region makes.
        let writes_outer = self
            .region
            .maps
            .iter()
            .flat_map(|(_, map)| &map.stores)
            .any(|store| self.region.arrays[store.array].role == Role::Outer);
        if let Some(&(_, address)) = self.names.initialisers.iter().find(|&&(own, _)| own == array)
            && (!writes_outer && !self.names.has_turned_views)
        {
            self.links.constructors.push(Constructor { address, array, rank: self.region.arrays[array].shape.len() });
            self.links.needs_row_major = true;
        }
        let source = match self.links.constructors.iter().position(|own| own.array == array) {
            Some(constructor) => Source::Array(array, constructor),
            None => self.region.arrays[array].shape.is_empty().then_some(Source::Cell(array))?,
        };
        self.region.arrays[array].role = Role::Result;
        Some((source, self.region.arrays[array].ty))
    }

    /// The classes whose types rustc will supply.
    fn pinned_types(&self) -> FxHashSet<Ty> {
        let links = &self.links;
        let arrays = links.arrays.iter().map(|array| array.id).chain(links.constructors.iter().map(|own| own.array));
        let types = (arrays.map(|array| self.region.arrays[array].ty))
            .chain(links.inputs.iter().map(|(_, &(_, ty))| ty))
            .chain(links.types.iter().map(|&(_, ty)| ty))
            .chain(links.outputs.iter().map(|output| output.ty));
        types.map(|ty| self.region.exprs.types.root(ty)).collect()
    }

    /// The other classes hold only literals, and fall back as they do in rustc.
    fn default_types(&mut self, pinned: &FxHashSet<Ty>) {
        let types = &mut self.region.exprs.types;
        for ty in types.all() {
            if !pinned.contains(&types.root(ty)) {
                let default = if types.is(ty, Kind::Float) { "f64" } else { "i32" };
                // This fails only for a class that is a primitive already.
                let _ = types.require(ty, Kind::Exactly(default));
            }
        }
    }

    /// A value that was loaded in an earlier block is stored there in a cell, since its array may have changed since.
    /// Gives the cells' declarations, by the block that they go before.
    fn carry_across_blocks(&mut self) -> FxHashMap<MapId, Vec<Step>> {
        let (mut cells, mut declarations) = (FxHashMap::<Expr, ArrayId>::default(), FxHashMap::<_, Vec<_>>::default());
        let region = &mut self.region;
        for map in region.maps.ids().rev() {
            let is_own = |exprs: &Exprs, expr: Expr| {
                exprs.epoch(expr).is_none_or(|epoch| epoch == map.number() || expr.number() >= self.block.made[epoch])
            };
            let mut rebuilt = FxHashMap::default();
            for expr in region.exprs.reachable_through(region.maps[map].roots(), |expr| is_own(&region.exprs, expr)) {
                let (exprs, array) = (&mut region.exprs, ArrayId::new(region.arrays.len()));
                let new = if is_own(exprs, expr) {
                    let new = exprs.with_operands(expr, |operand| rebuilt[&operand]);
                    if let Node::Load { array, subscripts, .. } = exprs[new].clone() {
                        exprs.load(array, &subscripts, exprs.ty(new), 0)
                    } else {
                        new
                    }
                } else {
                    let (home, ty) = (MapId::new(exprs.epoch(expr).expect("it has a load")), exprs.ty(expr));
                    let cell = *cells.entry(expr).or_insert_with(|| {
                        region.arrays.push(Array::cell(array.to_string(), ty));
                        let origin = region.maps[home].sources.statements.first().copied().unwrap_or(self.origin);
                        region.maps[home].stores.push(Store { array, subscripts: Vec::new(), value: expr, origin });
                        declarations.entry(home).or_default().push(Step::Declare(array, exprs.zero(ty)));
                        array
                    });
                    exprs.load(cell, &[], ty, 0)
                };
                rebuilt.insert(expr, new);
            }
            region.maps[map].roots_mut().into_iter().for_each(|root| *root = rebuilt[root]);
        }
        declarations
    }

    /// Now that classes have merged, equal values become one node, and floats lose their overflow checks.
    fn tidy(&mut self) {
        let region = &mut self.region;
        let exprs = &mut region.exprs;
        for map in region.maps.ids() {
            region.maps[map].rewrite(exprs, |_, expr| expr);
            region.maps[map].checks.retain(|check| match check.of {
                Checked::Op(Op::Cast, ty) => {
                    exprs.types.is(ty, Kind::Integer) && exprs.is(check.operands[0], Kind::Integer)
                }
                Checked::Op(op, ty) => op == Op::Method("clamp") || !exprs.types.is(ty, Kind::Float),
                Checked::Subscripts(_) | Checked::Ends => true,
            });
        }
        let mut renew = |affine: &mut Affine| {
            let mut expr = exprs.isize(affine.clone());
            exprs.rewrite(vec![&mut expr], |_, expr| expr);
            *affine = exprs.affine(expr).unwrap_or(affine.clone());
        };
        fn renew_steps(steps: &mut [Step], renew: &mut impl FnMut(&mut Affine)) {
            for step in steps {
                match step {
                    Step::Loop(axis, body) => {
                        [&mut axis.lo, &mut axis.hi].into_iter().for_each(&mut *renew);
                        renew_steps(body, renew);
                    }
                    Step::Repeat(count, body) => {
                        renew(count);
                        renew_steps(body, renew);
                    }
                    _ => {}
                }
            }
        }
        renew_steps(&mut region.body, &mut renew);
        for array in region.arrays.ids() {
            region.arrays[array].shape.iter_mut().for_each(&mut renew);
        }
    }
}
