//! The array type that knows where its values live.

use std::ops::{Deref, DerefMut};

use ndarray::{Array, ArrayRef, Dimension, Ix1, Ix2, Ix3, Ix4, ShapeBuilder};

/// An owned array for the state of a model. It dereferences to an [`ArrayRef`], so it is indexed, sliced and passed
/// like any other. Its values live in host memory.
///
/// ```
/// let mut height = foehn::Field2::<f64>::zeros((3, 4));
/// height[[1, 2]] = 5.0;
/// assert_eq!(height.sum(), 5.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Field<T, D: Dimension>(Array<T, D>);

/// A [`Field`] with one axis.
pub type Field1<T> = Field<T, Ix1>;
/// A [`Field`] with two axes.
pub type Field2<T> = Field<T, Ix2>;
/// A [`Field`] with three axes.
pub type Field3<T> = Field<T, Ix3>;
/// A [`Field`] with four axes.
pub type Field4<T> = Field<T, Ix4>;

impl<T, D: Dimension> Field<T, D> {
    /// A field of zeros, or of `false`.
    pub fn zeros(shape: impl ShapeBuilder<Dim = D>) -> Self
    where
        T: crate::scalar::Scalar,
    {
        Self::from_elem(shape, T::default())
    }

    /// A field with `value` everywhere.
    pub fn from_elem(shape: impl ShapeBuilder<Dim = D>, value: T) -> Self
    where
        T: Clone,
    {
        Self(Array::from_elem(shape, value))
    }

    /// A field with `value(index)` at each index.
    pub fn from_shape_fn(shape: impl ShapeBuilder<Dim = D>, value: impl FnMut(D::Pattern) -> T) -> Self {
        Self(Array::from_shape_fn(shape, value))
    }

    /// The values as an ordinary array, without a copy.
    pub fn into_array(self) -> Array<T, D> {
        self.0
    }
}

impl<T, D: Dimension> From<Array<T, D>> for Field<T, D> {
    /// Takes over the array's memory and layout.
    fn from(array: Array<T, D>) -> Self {
        Self(array)
    }
}

impl<T, D: Dimension> Deref for Field<T, D> {
    type Target = ArrayRef<T, D>;

    fn deref(&self) -> &ArrayRef<T, D> {
        &self.0
    }
}

impl<T, D: Dimension> DerefMut for Field<T, D> {
    fn deref_mut(&mut self) -> &mut ArrayRef<T, D> {
        &mut self.0
    }
}
