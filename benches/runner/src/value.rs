//! The arguments of a program, in one type.

use foehn::{Decomposition, Field1, Field2, Field3, GpuError};
use ndarray::{Array, ArrayD, ArrayViewMutD};

/// One argument. `into` gives it the type that the program asks for.
#[derive(Clone)]
pub enum Value {
    Field1(Field1<f64>),
    Field2(Field2<f64>),
    Field3(Field3<f64>),
    Table(Field2<i32>),
    Count(usize),
    Counts(Field1<usize>),
    Real(f64),
    /// An input of an option that is off.
    Absent,
}

impl Value {
    /// The value of an optional input, if its option is on.
    pub fn given(&mut self) -> Option<&mut Self> {
        (!matches!(self, Self::Absent)).then_some(self)
    }

    pub(crate) fn field(array: ArrayD<f64>) -> Self {
        const RANKS: &str = "workloads take arrays of rank 1 to 3";
        match array.ndim() {
            1 => Self::Field1(array.into_dimensionality().expect(RANKS).into()),
            2 => Self::Field2(array.into_dimensionality().expect(RANKS).into()),
            _ => Self::Field3(array.into_dimensionality().expect(RANKS).into()),
        }
    }

    pub(crate) fn table(array: ArrayD<i32>) -> Self {
        Self::Table(array.into_dimensionality().expect("a table has two axes").into())
    }

    pub(crate) fn shape(&self) -> &[usize] {
        match self {
            Self::Field1(field) => field.shape(),
            Self::Field2(field) => field.shape(),
            Self::Field3(field) => field.shape(),
            Self::Table(table) => table.shape(),
            Self::Count(_) | Self::Counts(_) | Self::Real(_) | Self::Absent => &[],
        }
    }

    /// A whole array of reals, unless another rank gets it.
    pub(crate) fn gather(&self) -> Option<ArrayD<f64>> {
        match self {
            Self::Field1(field) => field.gather().map(Array::into_dyn),
            Self::Field2(field) => field.gather().map(Array::into_dyn),
            Self::Field3(field) => field.gather().map(Array::into_dyn),
            _ => None,
        }
    }

    /// This rank's part of an array of reals, which counts as changed.
    pub(crate) fn local_mut(&mut self) -> Option<ArrayViewMutD<'_, f64>> {
        match self {
            Self::Field1(field) => Some(field.local_mut().into_dyn()),
            Self::Field2(field) => Some(field.local_mut().into_dyn()),
            Self::Field3(field) => Some(field.local_mut().into_dyn()),
            _ => None,
        }
    }

    pub(crate) fn distributed(self, decomposition: &Decomposition) -> Self {
        match self {
            Self::Field1(field) => Self::Field1(decomposition.distribute(&field)),
            Self::Field2(field) => Self::Field2(decomposition.distribute(&field)),
            Self::Field3(field) => Self::Field3(decomposition.distribute(&field)),
            Self::Table(table) => Self::Table(decomposition.distribute(&table)),
            other => other,
        }
    }

    /// Copies `initial` into the same buffer, unless the program swapped that for one with another layout.
    pub(crate) fn restore(&mut self, initial: &mut Self) -> Result<(), GpuError> {
        let is_on_gpu = matches!(self, Self::Field2(own) if own.is_on_gpu())
            || matches!(self, Self::Field3(own) if own.is_on_gpu());
        match self.local_mut().zip(initial.local_mut()) {
            Some((mut own, initial)) if memory_order(&own) == memory_order(&initial) => own.assign(&initial),
            _ => *self = initial.clone(),
        }
        match self {
            Self::Field2(field) if is_on_gpu => field.to_gpu(),
            Self::Field3(field) if is_on_gpu => field.to_gpu(),
            _ => Ok(()),
        }
    }
}

fn memory_order(array: &ArrayViewMutD<f64>) -> Vec<usize> {
    let mut axes = Vec::from_iter(0..array.ndim());
    axes.sort_by_key(|&axis| array.strides()[axis]);
    axes
}

macro_rules! conversions {
    ($($variant:ident($inner:pat) => $result:ident: $type:ty;)*) => {$(
        impl<'a> From<&'a mut Value> for $type {
            fn from(value: &'a mut Value) -> Self {
                match *value {
                    Value::$variant($inner) => $result,
                    _ => panic!("the workload's table does not give a {} here", stringify!($type)),
                }
            }
        }
    )*};
}

conversions! {
    Field1(ref field) => field: &'a Field1<f64>;
    Field2(ref field) => field: &'a Field2<f64>;
    Field3(ref field) => field: &'a Field3<f64>;
    Field1(ref mut field) => field: &'a mut Field1<f64>;
    Field2(ref mut field) => field: &'a mut Field2<f64>;
    Field3(ref mut field) => field: &'a mut Field3<f64>;
    Table(ref table) => table: &'a Field2<i32>;
    Count(count) => count: usize;
    Counts(ref counts) => counts: &'a Field1<usize>;
    Real(real) => real: f64;
}
