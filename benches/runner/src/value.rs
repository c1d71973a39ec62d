//! The arguments of a program, in one type.

use foehn::{Field1, Field2, Field3};
use ndarray::{ArrayD, ArrayViewD};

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

    pub(crate) fn view(&self) -> Option<ArrayViewD<'_, f64>> {
        match self {
            Self::Field1(field) => Some(field.view().into_dyn()),
            Self::Field2(field) => Some(field.view().into_dyn()),
            Self::Field3(field) => Some(field.view().into_dyn()),
            Self::Table(_) | Self::Count(_) | Self::Counts(_) | Self::Real(_) | Self::Absent => None,
        }
    }

    /// Copies `initial` into the same buffer, unless the program swapped that for one with another layout.
    pub(crate) fn restore(&mut self, initial: &Self) {
        match (self, initial) {
            (Self::Field2(field), Self::Field2(initial)) if field.strides() == initial.strides() => {
                field.assign(initial)
            }
            (Self::Field3(field), Self::Field3(initial)) if field.strides() == initial.strides() => {
                field.assign(initial)
            }
            (value, _) => *value = initial.clone(),
        }
    }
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
