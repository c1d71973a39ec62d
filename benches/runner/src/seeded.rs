//! Arguments of any size without a file, for tests.

use fastrand::Rng;
use foehn::Field1;
use ndarray::ArrayD;

use crate::shape::Sizes;
use crate::{Case, Kind, Layout, Value, Workload};

impl Case {
    /// The same pseudo-random arguments on every call and in every layout. The first array takes as many of `sizes` as
    /// it has axes, and [`Layout::File`] is C order. Each count is `count`, which also picks the variant: options are
    /// on if it is odd, and each choice moves on with every second count.
    pub fn seeded(workload: &'static Workload, sizes: [usize; 3], count: usize, layout: Layout) -> Self {
        let (first, Kind::Read(extents) | Kind::Updated(extents)) = workload.parameters[0] else {
            panic!("a workload's first parameter is an array that has all its sizes");
        };
        let sizes = Sizes::chosen(first, extents, &sizes);
        let mut seeder = Seeder { workload, layout, sizes, count, random: Rng::with_seed(1) };
        Self { workload, values: workload.parameters.iter().map(|&(name, kind)| seeder.value(name, kind)).collect() }
    }

    /// Calls the program once, and gives the bits of each output in C order.
    pub fn into_bits(mut self) -> Vec<(&'static str, ArrayD<u64>)> {
        self.call();
        self.outputs().into_iter().map(|(name, array)| (name, array.mapv(f64::to_bits))).collect()
    }
}

struct Seeder {
    workload: &'static Workload,
    layout: Layout,
    sizes: Sizes,
    count: usize,
    random: Rng,
}

impl Seeder {
    /// Small fields, and a time step well below the other scalars, keep every workload stable.
    fn value(&mut self, name: &str, kind: Kind) -> Value {
        match kind {
            Kind::Read(extents) | Kind::Updated(extents) | Kind::Written(extents) => {
                let array =
                    ArrayD::from_shape_simple_fn(self.sizes.shape(extents), || element(name, self.random.f64()));
                Value::field(self.layout.store(array, self.workload))
            }
            Kind::Count => Value::Count(self.count),
            Kind::Real if name == "dt" => Value::Real(0.01),
            Kind::Real => Value::Real(0.2 + 0.1 * self.random.f64()),
            Kind::Choice(allowed) => Value::Count(allowed[self.count / 2 % allowed.len()]),
            Kind::Choices(allowed, extent) => {
                let length = self.sizes.shape(&[extent])[0];
                Value::Counts(Field1::from_shape_fn(length, |index| allowed[index % allowed.len()]))
            }
            Kind::Optional(_, &kind) if self.count % 2 == 1 => self.value(name, kind),
            Kind::Optional(..) => Value::Absent,
        }
    }
}

/// An element of the array `name`, from a number that is `uniform` between 0 and 1.
fn element(name: &str, uniform: f64) -> f64 {
    match name {
        "area" | "rarea" | "dxa" | "dya" | "del6_u" | "del6_v" | "mass" | "damp_c" => 0.9 + 0.2 * uniform,
        "tmask" | "umask" | "vmask" => f64::from(uniform < 0.8),
        _ => 0.2 * uniform - 0.1,
    }
}
