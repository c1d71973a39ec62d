//! The array type that knows where its values live.

use std::fmt;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::OnceLock;

use ndarray::{Array, ArrayRef, Axis, Dimension, Ix1, Ix2, Ix3, Ix4, NdIndex, ShapeBuilder};

use crate::cuda::Mirror;
use crate::memory::span;
use crate::mpi::Part;

/// An owned array for the state of a model. It dereferences to an [`ArrayRef`], so it is indexed, sliced and passed
/// like any other. On a GPU it stays there between calls, and comes back when the host looks at it.
///
/// ```
/// let mut height = foehn::Field2::<f64>::zeros((3, 4));
/// height[[1, 2]] = 5.0;
/// assert_eq!(height.sum(), 5.0);
/// ```
pub struct Field<T, D: Dimension> {
    /// They may be out of date, as `residence` knows.
    pub(crate) values: Array<T, D>,
    /// Its cells are kept outside the field, so that LLVM knows that no store changes a borrowed field's shape.
    pub(crate) residence: Box<Residence>,
}

/// What a field knows about its values outside the host's memory.
pub(crate) struct Residence {
    pub mirror: Mirror,
    /// This rank's part, if the field is distributed. Its `values` then mean nothing.
    pub part: OnceLock<Box<Part>>,
}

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
    ///
    /// ```
    /// assert_eq!(foehn::Field1::from_elem(4, 0.5).sum(), 2.0);
    /// ```
    pub fn from_elem(shape: impl ShapeBuilder<Dim = D>, value: T) -> Self
    where
        T: Clone,
    {
        Array::from_elem(shape, value).into()
    }

    /// A field with `value(index)` at each index.
    ///
    /// ```
    /// assert_eq!(foehn::Field2::from_shape_fn((3, 4), |(j, i)| 10 * j + i)[[2, 1]], 21);
    /// ```
    pub fn from_shape_fn(shape: impl ShapeBuilder<Dim = D>, value: impl FnMut(D::Pattern) -> T) -> Self {
        Array::from_shape_fn(shape, value).into()
    }

    /// The values as an ordinary array, without a copy. It panics if the field is distributed.
    ///
    /// ```
    /// let field = foehn::Field::from(ndarray::array![1, 2, 3]);
    /// assert_eq!(field.into_array(), ndarray::array![1, 2, 3]);
    /// ```
    #[track_caller]
    pub fn into_array(self) -> Array<T, D> {
        self.residence.refuse_if_distributed();
        self.residence.mirror.fetch(false);
        self.values
    }
}

/// These answer as an array's methods do, but move no values.
///
/// ```
/// let field = foehn::Field2::<f64>::zeros((3, 4));
/// assert_eq!((field.dim(), field.nrows(), field.len()), ((3, 4), 3, 12));
/// ```
impl<T, D: Dimension> Field<T, D> {
    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.residence.part().map_or(self.values.shape(), |part| &part.layout.shape)
    }

    /// The shape, in the form that constructors take.
    pub fn raw_dim(&self) -> D {
        D::from_dimension(&ndarray::IxDyn(self.shape())).expect("the ranks are equal")
    }

    /// The shape, as a tuple.
    pub fn dim(&self) -> D::Pattern {
        self.raw_dim().into_pattern()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The length of one axis.
    pub fn len_of(&self, axis: Axis) -> usize {
        self.shape()[axis.index()]
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Field2<T> {
    /// The length of the first axis.
    pub fn nrows(&self) -> usize {
        self.shape()[0]
    }

    /// The length of the second axis.
    pub fn ncols(&self) -> usize {
        self.shape()[1]
    }
}

impl<T, D: Dimension> From<Array<T, D>> for Field<T, D> {
    /// Takes over the array's memory and layout.
    fn from(mut values: Array<T, D>) -> Self {
        let memory = span(values.as_mut_ptr().cast(), values.shape(), values.strides(), size_of::<T>());
        Self { values, residence: Box::new(Residence { mirror: Mirror::new(memory), part: OnceLock::new() }) }
    }
}

impl<T, D: Dimension> Deref for Field<T, D> {
    type Target = ArrayRef<T, D>;

    #[track_caller]
    fn deref(&self) -> &ArrayRef<T, D> {
        self.residence.refuse_if_distributed();
        self.residence.mirror.fetch(false);
        &self.values
    }
}

impl<T, D: Dimension> DerefMut for Field<T, D> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut ArrayRef<T, D> {
        self.residence.refuse_if_distributed();
        self.residence.mirror.fetch(true);
        &mut self.values
    }
}

impl<T, D: Dimension, I: NdIndex<D>> Index<I> for Field<T, D> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        self.residence.refuse_if_distributed();
        let Some(element) = self.values.get_ptr(index) else { out_of_bounds(self.shape()) };
        self.residence.mirror.fetch_element(element, false);
        // SAFETY: it is one of the values. A reference made any sooner would forbid fetching it.
        unsafe { &*element }
    }
}

impl<T, D: Dimension, I: NdIndex<D>> IndexMut<I> for Field<T, D> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        self.residence.refuse_if_distributed();
        let Some(element) = self.values.get_mut_ptr(index) else { out_of_bounds(self.shape()) };
        self.residence.mirror.fetch_element(element, true);
        // SAFETY: as for `index`, and the field is borrowed mutably.
        unsafe { &mut *element }
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(shape: &[usize]) -> ! {
    panic!("index out of bounds for a field of shape {shape:?}")
}

impl<T: Clone, D: Dimension> Clone for Field<T, D> {
    fn clone(&self) -> Self {
        self.residence.part().map_or_else(|| (**self).to_owned().into(), |part| Self::of_part(part.clone()))
    }
}

impl<T: fmt::Debug, D: Dimension> fmt::Debug for Field<T, D> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.residence.part() {
            Some(_) => write!(out, "Field(distributed, shape={:?})", self.shape()),
            None => out.debug_tuple("Field").field(&&**self).finish(),
        }
    }
}

impl<T: PartialEq, D: Dimension> PartialEq for Field<T, D> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}
