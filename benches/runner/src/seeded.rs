//! Arguments of any size without a file, for tests.

use fastrand::Rng;
use foehn::Field1;
use ndarray::{Array2, ArrayD};

use crate::shape::Sizes;
use crate::{Case, Kind, Layout, Value, Workload};

/// A request for one made-up number.
pub struct Draw {
    /// The parameter that it is for.
    pub name: &'static str,
    /// Pseudo-random, between 0 and 1.
    pub uniform: f64,
    /// For an element of an array, its place along the first axis, between 0 and 1.
    pub depth: Option<f64>,
}

impl Case {
    /// The same pseudo-random arguments on every call and in every layout. The first array takes as many of `sizes` as
    /// it has axes, and [`Layout::File`] is C order. Each count is `count`, which also picks the variant: options are
    /// on if it is odd, and each choice moves on with every second count. Neighbours are chosen at random.
    pub fn seeded(workload: &'static Workload, sizes: [usize; 3], count: usize, layout: Layout) -> Self {
        let (first, Kind::Read(extents) | Kind::Updated(extents)) = workload.parameters[0] else {
            panic!("a workload's first parameter is an array");
        };
        let sizes = Sizes::chosen(first, extents, &sizes);
        let mut seeder = Seeder { workload, layout, sizes, count, random: Rng::with_seed(1) };
        Self::new(workload, workload.parameters.iter().map(|&(name, kind)| seeder.value(name, kind)).collect())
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
    fn draw(&mut self, name: &'static str, depth: Option<f64>) -> f64 {
        (self.workload.seed)(Draw { name, uniform: self.random.f64(), depth })
    }

    fn value(&mut self, name: &'static str, kind: Kind) -> Value {
        match kind {
            Kind::Read(extents) | Kind::Updated(extents) | Kind::Written(extents) => {
                self.sizes.make_up(name, extents);
                let shape = self.sizes.shape(extents);
                let array =
                    ArrayD::from_shape_fn(&shape[..], |at| self.draw(name, Some(at[0] as f64 / shape[0] as f64)));
                Value::field(self.layout.store(array, extents, self.workload))
            }
            Kind::Neighbours { shape, among, skips } => {
                let (size, targets) = (self.sizes.shape(shape), self.sizes.shape(&[among])[0] as i32);
                let entry = || if skips && self.random.f64() < 0.05 { -1 } else { self.random.i32(0..targets) };
                let table = Array2::from_shape_simple_fn((size[0], size[1]), entry).into_dyn();
                Value::table(self.layout.store(table, shape, self.workload))
            }
            Kind::Count => Value::Count(self.count),
            Kind::Real => Value::Real(self.draw(name, None)),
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
