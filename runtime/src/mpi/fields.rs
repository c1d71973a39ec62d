//! What users do with a distributed field, other than pass it to a program. All of it works on any other field too.

use ndarray::{Array, ArrayRef, ArrayViewMut, Axis, CowArray, Dimension, IntoDimension};

use super::part::Part;
use super::post::{from_bytes, to_bytes};
use crate::Field;
use crate::scalar::Scalar;
use crate::state::lock;

impl<T: Scalar, D: Dimension> Field<T, D> {
    /// The values that this rank owns. They are a copy if the field is distributed.
    ///
    /// ```
    /// # use ndarray::Axis;
    /// # let cluster = foehn::Cluster::alone();
    /// let mut squares = cluster.blocks([10]).from_shape_fn(10, |i| i * i);
    /// squares.local_mut().mapv_inplace(|square| square + 1);
    /// for (i, value) in squares.local_indices(Axis(0)).into_iter().zip(squares.local()) {
    ///     assert_eq!(value, i * i + 1);
    /// }
    /// ```
    pub fn local(&self) -> CowArray<'_, T, D> {
        let Some(part) = self.residence.part() else { return self.view().into() };
        let _no_program_runs = part.layout.cluster.post();
        lock(&part.storage).view::<T, D>(&part.own[..self.ndim()]).to_owned().into()
    }

    /// The values that this rank owns, to change. Every rank must call it, since their halos go stale.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let mut field = cluster.blocks([3]).zeros(3);
    /// field.local_mut().fill(7);
    /// assert_eq!(field.gather_all(), ndarray::array![7, 7, 7]);
    /// ```
    pub fn local_mut(&mut self) -> ArrayViewMut<'_, T, D> {
        if self.residence.part().is_none() {
            return self.view_mut();
        }
        let Part { layout, own, storage, .. } =
            self.residence.part.get_mut().map(|part| &mut **part).expect("it has one");
        let storage = storage.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner);
        let mut post = layout.cluster.post();
        post.note(("local_mut", storage.version));
        storage.version = post.new_number();
        storage.view(&own[..layout.shape.len()])
    }

    /// The global index of each of the [`local`](Self::local) values along one axis. They rise.
    pub fn local_indices(&self, axis: Axis) -> Vec<usize> {
        self.own_indices().swap_remove(axis.index())
    }

    /// The whole field on rank 0, and `None` on the others. Every rank must call it.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let field = cluster.blocks([3]).from_shape_fn(3, |i| 2 * i);
    /// if let Some(whole) = field.gather() {
    ///     assert_eq!(whole, ndarray::array![0, 2, 4]);
    /// }
    /// ```
    pub fn gather(&self) -> Option<Array<T, D>> {
        let Some(part @ Part { layout, .. }) = self.residence.part() else { return Some((**self).to_owned()) };
        let own = to_bytes(&Vec::from_iter(self.local().iter().copied()));
        let mut post = layout.cluster.post();
        post.begin("in `gather`", part.version());
        if post.rank > 0 {
            post.send(0, own);
            post.flush();
            return None;
        }
        let mut whole = Array::from_elem(self.raw_dim(), T::default());
        unpack(&mut whole, &layout.indices(0), &own);
        (1..post.size).for_each(|rank| unpack(&mut whole, &layout.indices(rank), &post.receive(rank)));
        Some(whole)
    }

    /// The whole field on every rank. Every rank must call it.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let field = cluster.blocks([3]).from_shape_fn(3, |i| 2 * i);
    /// assert_eq!(field.gather_all(), ndarray::array![0, 2, 4]);
    /// ```
    pub fn gather_all(&self) -> Array<T, D> {
        let Some(part) = self.residence.part() else { return (**self).to_owned() };
        let whole = self.gather();
        let values =
            part.layout.cluster.post().all_gather(whole.as_ref().and_then(|own| own.as_slice()).unwrap_or(&[]));
        Array::from_shape_vec(self.raw_dim(), values).expect("rank 0 has sent them all")
    }

    pub(super) fn own_indices(&self) -> Vec<Vec<usize>> {
        match self.residence.part() {
            Some(Part { layout, .. }) => layout.indices(layout.cluster.rank()),
            None => self.shape().iter().map(|&extent| (0..extent).collect()).collect(),
        }
    }
}

impl<T, D: Dimension> Field<T, D> {
    pub(crate) fn of_part(part: Part) -> Self {
        let field = Self::from(no_values(part.layout.shape.len()));
        field.residence.part.get_or_init(|| Box::new(part));
        field
    }

    /// Frees the whole array of a field that a program has distributed.
    #[inline(always)]
    pub(crate) fn shed_values(&mut self) {
        if self.residence.part().is_some() && !self.values.is_empty() {
            let part = std::mem::take(&mut self.residence.part);
            *self = no_values(self.values.ndim()).into();
            self.residence.part = part;
        }
    }
}

fn no_values<T, D: Dimension>(axes: usize) -> Array<T, D> {
    Array::from_shape_vec(D::zeros(axes), Vec::new()).expect("a distributed field has an axis")
}

/// The global index of a local one.
pub fn global<D: Dimension>(mut index: D, indices: &[Vec<usize>]) -> D {
    index.slice_mut().iter_mut().zip(indices).for_each(|(index, indices)| *index = indices[*index]);
    index
}

/// Visits each local value with its global index.
pub fn at_indices<T, D: Dimension>(
    mut local: ArrayViewMut<T, D>,
    indices: &[Vec<usize>],
    mut visit: impl FnMut(D, &mut T),
) {
    local.indexed_iter_mut().for_each(|(index, own)| visit(global(index.into_dimension(), indices), own));
}

/// The global indices of a rank's part, in the order of a row-major array.
fn each<D: Dimension>(indices: &[Vec<usize>]) -> impl Iterator<Item = D> {
    let mut shape = D::zeros(indices.len());
    shape.slice_mut().iter_mut().zip(indices).for_each(|(extent, indices)| *extent = indices.len());
    ndarray::indices(shape).into_iter().map(|index| global(index.into_dimension(), indices))
}

pub fn pack<T: Scalar, D: Dimension>(whole: &ArrayRef<T, D>, indices: &[Vec<usize>]) -> Vec<u8> {
    to_bytes(&Vec::from_iter(each::<D>(indices).map(|index| whole[index])))
}

fn unpack<T: Scalar, D: Dimension>(whole: &mut ArrayRef<T, D>, indices: &[Vec<usize>], bytes: &[u8]) {
    each::<D>(indices).zip(from_bytes(bytes)).for_each(|(index, value)| whole[index] = value);
}
