//! Arguments from a file.

use std::path::Path;

use anyhow::Result;
use ndarray::ArrayD;

use crate::input::Input;
use crate::shape::Sizes;
use crate::{Case, Kind, Layout, Value, Workload};

impl Case {
    /// Takes the arguments from an `.npz` file, and checks their types and shapes.
    pub fn read(workload: &'static Workload, path: &Path, layout: Layout) -> Result<Self> {
        let mut reader = Reader { workload, layout, input: Input::open(path)?, sizes: Sizes::default() };
        let values = workload.parameters.iter().map(|&(name, kind)| reader.value(name, kind));
        Ok(Self { workload, values: values.collect::<Result<_>>()? })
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
        let field = |array| Value::field(self.layout.store(array, self.workload));
        match kind {
            Kind::Read(extents) | Kind::Updated(extents) => {
                let array = self.input.array(name)?;
                self.sizes.check(name, array.shape(), extents)?;
                Ok(field(array))
            }
            Kind::Written(extents) => Ok(field(ArrayD::zeros(self.sizes.shape(extents)))),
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
