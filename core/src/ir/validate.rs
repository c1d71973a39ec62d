//! The invariants of a region:
//!
//! - the bounds of loops, the counts of repeats, shapes, initial values, requirements and results are invariant;
//! - a map uses only its own indices and those of the loops around it;
//! - an access has one subscript for each axis, a store's are affine, and its value has the array's type;
//! - an array that the region creates is declared before it is used, in the same loop or one around it.

use super::{Affine, ArrayId, Claim, Expr, Map, Node, Region, Role, Step};

impl Region {
    pub fn validate(&self) -> Result<(), String> {
        let invariant = |expr: &Expr| self.exprs.is_invariant(*expr);
        let mut claims = self.requirements.iter().map(|requirement| {
            invariant(&requirement.when)
                && match &requirement.claim {
                    Claim::NotNegative(value) | Claim::Fits(value, _) => self.exprs.is_fixed(value),
                    Claim::Safe(_, operands) => operands.iter().all(invariant),
                    Claim::True(value) => invariant(value),
                }
        });
        ensure(claims.all(|fine| fine) && self.results.iter().all(invariant), || {
            "a requirement or result varies".into()
        })?;
        for (id, array) in self.arrays.iter() {
            ensure(array.shape.iter().all(|extent| self.exprs.is_fixed(extent)), || format!("{id}: its shape varies"))?;
        }
        self.validate_steps(&self.body, &mut Vec::new(), &mut Vec::new())
    }

    fn validate_steps(
        &self,
        steps: &[Step],
        indices: &mut Vec<Expr>,
        declared: &mut Vec<ArrayId>,
    ) -> Result<(), String> {
        let fixed = |bounds: &[&Affine]| {
            ensure(bounds.iter().all(|bound| self.exprs.is_fixed(bound)), || "a bound varies".into())
        };
        let outer_declarations = declared.len();
        for step in steps {
            let outer_indices = indices.len();
            match step {
                Step::Map(id) | Step::Reduce(_, id) => {
                    let map = &self.maps[*id];
                    map.axes.iter().try_for_each(|axis| fixed(&[&axis.lo, &axis.hi]))?;
                    indices.extend(map.axes.iter().map(|axis| axis.index));
                    self.validate_map(map, indices, declared).map_err(|fault| format!("{id}: {fault}"))?;
                }
                Step::Declare(array, value) => {
                    ensure(self.exprs.is_invariant(*value), || format!("{array}: its initial value varies"))?;
                    declared.push(*array);
                }
                Step::Swap(a, b) => [a, b].into_iter().try_for_each(|array| self.validate_use(*array, declared))?,
                Step::Repeat(count, _) => fixed(&[count])?,
                Step::Loop(axis, _) => {
                    fixed(&[&axis.lo, &axis.hi])?;
                    indices.push(axis.index);
                }
            }
            self.validate_steps(step.body(), indices, declared)?;
            indices.truncate(outer_indices);
        }
        declared.truncate(outer_declarations);
        Ok(())
    }

    fn validate_use(&self, array: ArrayId, declared: &[ArrayId]) -> Result<(), String> {
        let exists = self.arrays[array].role == Role::Outer || declared.iter().rev().any(|&own| own == array);
        ensure(exists, || format!("{array} is not declared"))
    }

    fn validate_map(&self, map: &Map, indices: &[Expr], declared: &[ArrayId]) -> Result<(), String> {
        for expr in self.exprs.down_to_invariants(map.roots()) {
            if let Node::Index(index) = self.exprs[expr] {
                ensure(indices.contains(&expr), || format!("{index} is out of scope"))?;
            }
        }
        for access in map.accesses(&self.exprs) {
            self.validate_use(access.array, declared)?;
            let rank = self.arrays[access.array].shape.len();
            ensure(access.subscripts.len() == rank, || format!("{} needs {rank} subscripts", access.array))?;
        }
        map.stores.iter().try_for_each(|store| {
            let affine = store.subscripts.iter().all(|&subscript| self.exprs.affine(subscript).is_some());
            let typed = self.exprs.ty(store.value) == self.exprs.types.root(self.arrays[store.array].ty);
            ensure(affine && typed, || format!("a store to {} is not affine or has another type", store.array))
        })
    }
}

fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}
