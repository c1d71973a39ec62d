//! Everything that a program can be given, and so everything that it can change.

use fastrand::Rng;
use ndarray::prelude::*;

use crate::buffer::{Buffer, Layout};
use crate::prelude::Scheme;

#[derive(Clone, Copy, Debug)]
pub enum Values {
    Smooth,
    /// Multiples of a quarter, so that there are ties.
    Coarse,
    /// Some zeros of either sign, infinities, NaNs and subnormals.
    Special,
}

impl Values {
    fn draw(self, rng: &mut Rng) -> f64 {
        const SPECIAL: [f64; 8] = [0.0, 0.0, -0.0, -0.0, f64::INFINITY, f64::NAN, 1e-310, -1e-40];
        match self {
            Self::Coarse => f64::from(rng.i8(-4..=4)) / 4.0,
            Self::Special if rng.u8(..6) == 0 => SPECIAL[rng.usize(..SPECIAL.len())],
            _ => 2.0 * rng.f64() - 1.0,
        }
    }
}

/// The conditions of one call.
#[derive(Debug)]
pub struct Trial {
    pub shape: Vec<usize>,
    pub layout: Layout,
    pub values: Values,
    /// Whether arrays may be larger than `a`, whose shape the loops follow.
    pub ragged: bool,
}

#[derive(Clone)]
pub struct Floats<T> {
    pub a: Buffer<T>,
    pub b: Buffer<T>,
    pub c: Buffer<T>,
    pub u: Buffer<T>,
    pub v: Buffer<T>,
    pub p: Buffer<T>,
    pub q: Buffer<T>,
    pub extra: Buffer<T>,
    /// Without the first axis.
    pub plane: Buffer<T>,
    /// Along the last axis.
    pub row: Buffer<T>,
    /// Along the first axis.
    pub profile: Buffer<T>,
    pub notes: Vec<T>,
    pub alpha: T,
}

impl<T: Copy + Into<f64>> Floats<T> {
    fn new(rng: &mut Rng, trial: &Trial, round: fn(f64) -> T) -> Self {
        let (shape, alpha) = (&trial.shape[..], round(trial.values.draw(rng)));
        let mut buffer = |shape: &[usize], ragged: bool| {
            let shape = Vec::from_iter(shape.iter().map(|extent| extent + usize::from(ragged && rng.bool())));
            Buffer::new(rng, &shape, trial.layout, |rng| round(trial.values.draw(rng)))
        };
        let [b, c, u, v, p, q, extra] = std::array::from_fn(|_| buffer(shape, trial.ragged));
        let [a, plane, row, profile] =
            [shape, &shape[1..], &shape[shape.len() - 1..], &shape[..1]].map(|own| buffer(own, false));
        Self { a, b, c, u, v, p, q, extra, plane, row, profile, notes: Vec::new(), alpha }
    }

    fn outputs(&self) -> impl Iterator<Item = Output> {
        let Self { a, b, c, p, q, plane, row, .. } = self;
        let buffers = [("a", a), ("b", b), ("c", c), ("state.p", p), ("state.q", q), ("plane", plane), ("row", row)];
        let buffers = buffers.into_iter().map(|(name, buffer)| output(name, buffer));
        buffers.chain([("notes", Array1::from(self.notes.clone()).mapv(T::into).into_dyn())])
    }
}

#[derive(Clone)]
pub struct Data {
    pub f64: Floats<f64>,
    pub f32: Floats<f32>,
    pub count: Buffer<i32>,
    pub mask: Buffer<bool>,
    /// Three neighbours of each index of the last axis, or -1.
    pub table: Buffer<i32>,
    /// Indices of the last axis, with repeats.
    pub order: Vec<usize>,
    /// An extent of the first axis for each index of the last.
    pub depth: Vec<usize>,
    pub steps: usize,
    pub shift: usize,
    pub flag: bool,
    pub has_extra: bool,
    pub scheme: Scheme,
}

/// A name and the numbers under it. Every element type converts to `f64` exactly.
pub type Output = (&'static str, ArrayD<f64>);

fn output<T: Copy + Into<f64>>(name: &'static str, buffer: &Buffer<T>) -> Output {
    (name, buffer.storage.mapv(T::into))
}

impl Data {
    pub(crate) fn new(rng: &mut Rng, trial: &Trial) -> Self {
        let Trial { shape, layout, .. } = trial;
        let (first, last) = (shape[0], shape[shape.len() - 1]);
        Self {
            f64: Floats::new(rng, trial, |x| x),
            f32: Floats::new(rng, trial, |x| x as f32),
            count: Buffer::new(rng, shape, *layout, |rng| rng.i32(-9..=9)),
            mask: Buffer::new(rng, shape, *layout, Rng::bool),
            table: Buffer::new(rng, &[last, 3], *layout, |rng| rng.i32(-2..last as i32).max(-1)),
            order: (0..last).map(|_| rng.usize(..last)).collect(),
            depth: (0..last).map(|_| rng.usize(..=first)).collect(),
            steps: rng.usize(..6),
            shift: rng.usize(..4),
            flag: rng.bool(),
            has_extra: rng.bool(),
            scheme: [Scheme::Upwind, Scheme::Centred, Scheme::Off][rng.usize(..3)],
        }
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = Output> {
        self.f64.outputs().chain(self.f32.outputs()).chain([output("count", &self.count), output("mask", &self.mask)])
    }
}

/// What a program can return.
pub trait Returned {
    fn numbers(self) -> Vec<f64>;
}

impl Returned for () {
    fn numbers(self) -> Vec<f64> {
        Vec::new()
    }
}

macro_rules! returned {
    ($($float:ty)*) => {$(
        impl Returned for $float {
            fn numbers(self) -> Vec<f64> {
                vec![self.into()]
            }
        }

        impl<D: Dimension> Returned for Array<$float, D> {
            fn numbers(self) -> Vec<f64> {
                self.shape().iter().map(|&extent| extent as f64).chain(self.iter().map(|&x| x.into())).collect()
            }
        }
    )*};
}
returned!(f32 f64);
