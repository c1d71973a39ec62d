//! Arguments of any size without a file, for tests.

use ndarray::ArrayD;

use crate::{Case, Kind, Layout, Value, Workload};

impl Case {
    /// The same pseudo-random arguments on every call and in every layout. Each array takes as many of `sizes` as it
    /// has axes, each count is `count`, and [`Layout::File`] is C order.
    pub fn seeded(workload: &'static Workload, sizes: [usize; 3], count: usize, layout: Layout) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        // Small fields, and a time step well below the other scalars, keep every workload stable.
        let values = workload.parameters.iter().map(|&(name, kind)| match kind {
            Kind::Read(extents) | Kind::Updated(extents) | Kind::Written(extents) => {
                let shape: Vec<_> = extents.iter().zip(sizes).map(|(extent, size)| extent.length(size)).collect();
                let array = ArrayD::from_shape_simple_fn(shape, || 0.2 * random.f64() - 0.1);
                Value::field(layout.store(array, workload))
            }
            Kind::Count => Value::Count(count),
            Kind::Real if name == "dt" => Value::Real(0.01),
            Kind::Real => Value::Real(0.2 + 0.1 * random.f64()),
        });
        Self { workload, values: values.collect() }
    }

    /// Calls the program once, and gives the bits of each output in C order.
    pub fn into_bits(mut self) -> Vec<(&'static str, ArrayD<u64>)> {
        self.call();
        self.outputs().into_iter().map(|(name, array)| (name, array.mapv(f64::to_bits))).collect()
    }
}
