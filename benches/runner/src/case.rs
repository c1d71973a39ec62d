//! A workload together with its arguments.

use std::time::{Duration, Instant};

use ndarray::ArrayD;

use crate::{Kind, Value, Workload};

const FEWEST_SAMPLES: usize = 5;

/// A workload that is ready to be called.
#[derive(Clone)]
pub struct Case {
    pub(crate) workload: &'static Workload,
    pub(crate) values: Vec<Value>,
}

impl Case {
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
    pub fn sample(&mut self, duration: Duration) -> Vec<Duration> {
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
