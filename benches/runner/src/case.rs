//! A workload together with its arguments.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use ndarray::ArrayD;

use crate::input::Input;
use crate::shape::Sizes;
use crate::{Kind, Layout, Value, Workload};

const FEWEST_SAMPLES: usize = 5;

/// A workload that is ready to be called.
#[derive(Clone)]
pub struct Case {
    pub(crate) workload: &'static Workload,
    pub(crate) values: Vec<Value>,
}

impl Case {
    /// Takes the arguments from an `.npz` file, and checks their types and shapes.
    pub fn read(workload: &'static Workload, path: &Path, layout: Layout) -> Result<Self> {
        let mut input = Input::open(path)?;
        let mut sizes = Sizes::default();
        let field = |array| Value::field(layout.store(array, workload));
        let values = workload.parameters.iter().map(|&(name, kind)| match kind {
            Kind::Read(extents) | Kind::Updated(extents) => {
                let array = input.array(name)?;
                sizes.check(name, array.shape(), extents)?;
                Ok(field(array))
            }
            Kind::Written(extents) => Ok(field(ArrayD::zeros(sizes.shape(extents)))),
            Kind::Count => input.count(name).map(Value::Count),
            Kind::Real => input.real(name).map(Value::Real),
        });
        Ok(Self { workload, values: values.collect::<Result<_>>()? })
    }

    /// Calls the program once.
    pub fn call(&mut self) {
        (self.workload.call)(&mut self.values);
    }

    /// Copies of the arrays that the program updates or writes, in C order.
    pub fn outputs(&self) -> Vec<(&'static str, ArrayD<f64>)> {
        let arguments = self.workload.parameters.iter().zip(&self.values);
        arguments
            .filter(|((_, kind), _)| matches!(kind, Kind::Updated(_) | Kind::Written(_)))
            .filter_map(|(&(name, _), value)| Some((name, value.view()?.as_standard_layout().into_owned())))
            .collect()
    }

    /// Times calls for `duration`, after one that warms up. Each starts from the present arguments, so the outputs
    /// end as those of a single call.
    pub(crate) fn sample(&mut self, duration: Duration) -> Vec<Duration> {
        let updated = |&position: &usize| matches!(self.workload.parameters[position].1, Kind::Updated(_));
        let initial: Vec<_> =
            (0..self.values.len()).filter(updated).map(|position| (position, self.values[position].clone())).collect();
        self.call();

        let mut samples = Vec::new();
        let began = Instant::now();
        while samples.len() < FEWEST_SAMPLES || began.elapsed() < duration {
            for (position, value) in &initial {
                self.values[*position].restore(value);
            }
            let start = Instant::now();
            self.call();
            samples.push(start.elapsed());
        }
        samples
    }
}
