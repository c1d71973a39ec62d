//! A workload together with its arguments.

use std::time::{Duration, Instant};

use foehn::{Cluster, GpuError};
use ndarray::ArrayD;

use crate::{Kind, Value, Workload};

const FEWEST_SAMPLES: usize = 5;

/// A workload that is ready to be called.
#[derive(Clone)]
pub struct Case {
    pub(crate) workload: &'static Workload,
    pub(crate) values: Vec<Value>,
    pub(crate) cluster: Cluster,
}

impl Case {
    pub(crate) fn new(workload: &'static Workload, values: Vec<Value>) -> Self {
        Self { workload, values, cluster: Cluster::alone() }
    }

    /// Calls the program once.
    pub fn call(&mut self) {
        (self.workload.call)(&mut self.values);
    }

    /// Copies of the arrays that the program updates or writes, in C order. Of distributed ones, rank 0 gets them.
    pub fn outputs(&self) -> Vec<(&'static str, ArrayD<f64>)> {
        let arguments = self.workload.parameters.iter().zip(&self.values);
        arguments
            .filter(|((_, kind), _)| matches!(kind, Kind::Updated(_) | Kind::Written(_)))
            .filter_map(|(&(name, _), value)| Some((name, value.gather()?.as_standard_layout().into_owned())))
            .collect()
    }

    /// Times calls for `duration`, after one that warms up. Each starts from the present arguments, so the outputs
    /// end as those of a single call. On several ranks, a call ends with the last, and finds the halos of all reals stale.
    /// On a GPU, the arguments are there beforehand, and the time includes waiting for it.
    pub fn sample(&mut self, duration: Duration) -> Result<Vec<Duration>, GpuError> {
        let updated = |&position: &usize| matches!(self.workload.parameters[position].1, Kind::Updated(_));
        let mut initial: Vec<_> =
            (0..self.values.len()).filter(updated).map(|position| (position, self.values[position].clone())).collect();
        self.call();

        let mut samples = Vec::new();
        let began = Instant::now();
        let cluster = self.cluster.clone();
        let meet = || cluster.size() > 1 && cluster.broadcast(true);
        while cluster.broadcast(samples.len() < FEWEST_SAMPLES || began.elapsed() < duration) {
            for (position, value) in &mut initial {
                self.values[*position].restore(value)?;
            }
            if cluster.size() > 1 {
                self.values.iter_mut().for_each(|value| drop(value.local_mut()));
            }
            meet();
            let start = Instant::now();
            foehn::try_on(None, || self.call())?;
            meet();
            samples.push(start.elapsed());
        }
        Ok(samples)
    }
}
