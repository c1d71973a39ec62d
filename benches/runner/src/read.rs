//! Arguments from a file.

use std::path::Path;

use anyhow::{Result, bail};
use ndarray::ArrayD;

use crate::input::Input;
use crate::shape::Sizes;
use crate::{Case, Kind, Layout, Value, Workload};

impl Case {
    /// Takes the arguments from an `.npz` file, and checks their types and shapes.
    pub fn read(workload: &'static Workload, path: &Path, layout: Layout) -> Result<Self> {
        let mut reader = Reader { workload, layout, input: Input::open(path)?, sizes: Sizes::default() };
        let values = workload.parameters.iter().map(|&(name, kind)| reader.value(name, kind));
        Ok(Self::new(workload, values.collect::<Result<_>>()?))
    }
}

struct Reader {
    workload: &'static Workload,
    layout: Layout,
    input: Input,
    sizes: Sizes,
}

impl Reader {
    fn value(&mut self, name: &'static str, kind: Kind) -> Result<Value> {
        let field = |array, extents| Value::field(self.layout.store(array, extents, self.workload));
        match kind {
            Kind::Read(extents) | Kind::Updated(extents) => {
                let array = self.input.array(name)?;
                self.sizes.check(name, array.shape(), extents)?;
                Ok(field(array, extents))
            }
            Kind::Written(extents) => Ok(field(ArrayD::zeros(self.sizes.shape(extents)), extents)),
            Kind::Neighbours { shape, among, skips } => {
                let table = self.input.integers(name)?;
                self.sizes.check(name, table.shape(), shape)?;
                let count = self.sizes.shape(&[among])[0].min(i32::MAX as usize);
                let allowed = -i128::from(skips)..count as i128;
                if let Some((at, entry)) = table.indexed_iter().find(|(_, entry)| !allowed.contains(entry)) {
                    let (row, skip) = (at[0], if skips { "-1 or " } else { "" });
                    bail!("row {row} of `{name}` holds {entry}, but must hold {skip}indices below {among:?} = {count}");
                }
                Ok(Value::table(self.layout.store(table.mapv(|entry| entry as i32), shape, self.workload)))
            }
            Kind::Count => self.input.count(name).map(Value::Count),
            Kind::Real => self.input.real(name).map(Value::Real),
            Kind::Choice(allowed) => self.input.choice(name, allowed).map(Value::Count),
            Kind::Choices(allowed, extent) => {
                let array = self.input.choices(name, allowed)?;
                self.sizes.check(name, array.shape(), &[extent])?;
                Ok(Value::Counts(array.into_dimensionality()?.into()))
            }
            Kind::Optional(option, &kind) => {
                let is_on = self.workload.inputs_of(option).any(|own| self.input.has(own));
                if is_on { self.value(name, kind) } else { Ok(Value::Absent) }
            }
        }
    }
}
