//! Divides a grid or a mesh among the ranks, and makes fields on it.

use std::sync::Arc;

use ndarray::{Array, ArrayRef, Dimension, ShapeBuilder};

use super::fields::{at_indices, pack};
use super::layout::{Blocks, Layout, Owners, Split};
use super::part::{Part, memory_order};
use super::post::from_bytes;
use super::{Cluster, curve};
use crate::Field;
use crate::bounds::{DIMS, Order};
use crate::scalar::Scalar;

/// A division of a grid, or of a mesh's elements of one kind, among the ranks. It makes distributed fields. Every rank
/// must make the same ones, in the same order.
///
/// ```
/// # let cluster = foehn::Cluster::alone();
/// let surface = cluster.blocks([40, 60]);
/// let depth = surface.from_shape_fn((40, 60), |(j, i)| (j + i) as f64);
/// let wind = surface.along([1, 2]).zeros::<f64, _>((10, 40, 61));
/// assert_eq!((depth.dim(), wind.dim()), ((40, 60), (10, 40, 61)));
/// ```
#[derive(Clone)]
pub struct Decomposition {
    cluster: Cluster,
    /// With the fields' axis that each divides.
    splits: Vec<(usize, Split)>,
}

impl Cluster {
    /// Cuts a grid with one or two axes into a block for each rank, with borders as short as can be.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let height = cluster.blocks([40, 60]).zeros::<f64, _>((40, 60));
    /// assert_eq!(height.local().len(), 40 * 60 / cluster.size());
    /// ```
    pub fn blocks<const N: usize>(&self, extents: [usize; N]) -> Decomposition {
        let size = self.size();
        let border = |&across: &usize| extents[0] * across + extents[N - 1] * (size / across);
        let across =
            (1..=size).filter(|&across| size.is_multiple_of(across) && (N == 2 || across == 1)).min_by_key(border);
        let counts = [size / across.unwrap_or(1), across.unwrap_or(1)];
        let lengths: [Vec<_>; N] = std::array::from_fn(|axis| {
            let cut = |block: usize| extents[axis] * block / counts[axis];
            (0..counts[axis]).map(|block| cut(block + 1) - cut(block)).collect()
        });
        self.blocks_of(lengths.each_ref().map(Vec::as_slice))
    }

    /// Cuts each axis into blocks of these lengths. There must be a block for each rank, and they go row by row.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let rows = cluster.blocks_of([&vec![25; cluster.size()]]);
    /// assert_eq!(rows.owner([24]), 0);
    /// ```
    #[track_caller]
    pub fn blocks_of<const N: usize>(&self, lengths: [&[usize]; N]) -> Decomposition {
        const { assert!(N == 1 || N == 2, "blocks divide one axis or two") };
        let (counts, size) = (lengths.map(<[_]>::len), self.size());
        assert!(counts.iter().product::<usize>() == size, "there are {counts:?} blocks for {size} ranks");
        let split = |axis: usize| {
            let ends = lengths[axis].iter().scan(0, |end, &length| {
                *end += length as isize;
                Some(*end)
            });
            let stride = counts[axis + 1..].iter().product();
            (axis, Split::Blocks(Blocks { cuts: [0].into_iter().chain(ends).collect(), stride }))
        };
        Decomposition { cluster: self.clone(), splits: (0..N).map(split).collect() }
    }

    /// Gives each element of a mesh to the rank that is listed for it.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let cells = cluster.by_curve(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    /// let e2c = [[0, 1], [1, 2], [2, 0]];
    /// let edges = cluster.by_owner(e2c.map(|[first, _]| cells.owner([first])));
    /// assert_eq!(edges.owner([1]), cells.owner([1]));
    /// ```
    pub fn by_owner(&self, owners: impl IntoIterator<Item = usize>) -> Decomposition {
        Decomposition { cluster: self.clone(), splits: vec![(0, Split::Owners(Arc::new(Owners::new(owners, self))))] }
    }

    /// Gives each rank an equal stretch of a space-filling curve through the elements, which lie at these points.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let cells = cluster.by_curve(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    /// assert!(cells.owner([2]) < cluster.size());
    /// ```
    pub fn by_curve<const N: usize>(&self, points: &[[f64; N]]) -> Decomposition {
        self.by_owner(curve::owners(points, self.size()))
    }
}

impl Decomposition {
    /// The same division, for fields that have the grid or the elements along these axes, in place of their first.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let cells = cluster.by_owner([0; 100]);
    /// let temperature = cells.along([1]).from_shape_fn((5, 100), |(level, _)| 290.0 - level as f64);
    /// assert_eq!(temperature.gather_all()[[4, 99]], 286.0);
    /// ```
    #[track_caller]
    pub fn along<const N: usize>(&self, axes: [usize; N]) -> Self {
        let count = self.splits.len();
        let is_distinct = N < 2 || axes[0] != axes[1];
        assert!(N == count && is_distinct, "the decomposition divides {count} different axes, and not {axes:?}");
        let splits = axes.into_iter().zip(&self.splits).map(|(axis, (_, split))| (axis, split.clone())).collect();
        Self { cluster: self.cluster.clone(), splits }
    }

    /// The rank that owns a point of the grid, or an element.
    #[track_caller]
    pub fn owner<const N: usize>(&self, index: [usize; N]) -> usize {
        let extents = Vec::from_iter(self.splits.iter().map(|(_, split)| extent(split)));
        let is_inside = N == extents.len() && index.iter().zip(&extents).all(|(index, extent)| index < extent);
        assert!(is_inside, "index {index:?} is out of range for a decomposition of {extents:?}");
        self.splits.iter().zip(index).map(|((_, split), index)| split.share_of_rank(index)).sum()
    }

    /// A field of zeros, or of `false`.
    #[track_caller]
    pub fn zeros<T: Scalar, D: Dimension>(&self, shape: impl ShapeBuilder<Dim = D>) -> Field<T, D> {
        let empty = Array::<(), D>::uninit(shape);
        self.field(empty.raw_dim(), memory_order(empty.strides()))
    }

    /// A field with `value(index)` at each global index. Each rank calls it only for those that it owns.
    ///
    /// An axis of a grid may be a little longer or shorter than the grid, as for faces or a rim of ghost cells.
    #[track_caller]
    #[allow(clippy::wrong_self_convention, reason = "it is named after ndarray's")]
    pub fn from_shape_fn<T: Scalar, D: Dimension>(
        &self,
        shape: impl ShapeBuilder<Dim = D>,
        mut value: impl FnMut(D::Pattern) -> T,
    ) -> Field<T, D> {
        let mut field = self.zeros(shape);
        let indices = field.own_indices();
        at_indices(field.local_mut(), &indices, |index, own| *own = value(index.into_pattern()));
        field
    }

    /// Keeps this rank's part of an array that every rank has, in the same order in memory.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let whole = ndarray::array![[1, 2], [3, 4]];
    /// assert_eq!(cluster.blocks([2]).distribute(&whole).gather_all(), whole);
    /// ```
    #[track_caller]
    pub fn distribute<T: Scalar, D: Dimension>(&self, whole: &ArrayRef<T, D>) -> Field<T, D> {
        let mut field = self.field(whole.raw_dim(), memory_order(whole.strides()));
        let indices = field.own_indices();
        at_indices(field.local_mut(), &indices, |index, own| *own = whole[index]);
        field
    }

    /// Sends each rank its part of an array that rank 0 has. What the others pass is ignored.
    ///
    /// ```
    /// # let cluster = foehn::Cluster::alone();
    /// let whole = (cluster.rank() == 0).then(|| ndarray::array![[1, 2], [3, 4]]);
    /// assert_eq!(cluster.blocks([2]).scatter(whole.as_deref()).gather(), whole);
    /// ```
    #[track_caller]
    pub fn scatter<T: Scalar, D: Dimension>(&self, whole: Option<&ArrayRef<T, D>>) -> Field<T, D> {
        let whole = whole.filter(|_| self.cluster.rank() == 0);
        assert!(whole.is_some() || self.cluster.rank() > 0, "rank 0 must pass the array to `scatter`");
        let mut post = self.cluster.post();
        post.begin("in `scatter`", T::NAME);
        let form = whole.map(|whole| [&memory_order(whole.strides()), whole.shape()].concat());
        let form = post.all_gather(&form.unwrap_or_default());
        drop(post);

        let (order, extents) = form.split_first_chunk().expect("rank 0 has sent it");
        let mut shape = D::zeros(extents.len());
        shape.slice_mut().copy_from_slice(extents);
        let (mut field, layout) = (self.field(shape, *order), self.layout(extents));
        let mut local = field.local_mut();
        let mut post = self.cluster.post();
        let own = match whole {
            Some(whole) => {
                for rank in 1..post.size {
                    post.send(rank, pack(whole, &layout.indices(rank)));
                    post.flush();
                }
                pack(whole, &layout.indices(0))
            }
            None => post.receive(0),
        };
        local.iter_mut().zip(from_bytes(&own)).for_each(|(own, value)| *own = value);
        field
    }

    #[track_caller]
    fn field<T: Scalar, D: Dimension>(&self, shape: D, order: Order) -> Field<T, D> {
        let layout = self.layout(shape.slice());
        if cfg!(feature = "mpi") && self.cluster.size() > 1 {
            let mut post = self.cluster.post();
            post.note((layout.fingerprint(), order, T::NAME));
            return Field::of_part(Part::new(layout, size_of::<T>(), order, post.new_number()));
        }
        let (mut stored, mut axes) = (shape.clone(), shape.clone());
        for (position, axis) in order.into_iter().filter(|&axis| axis < shape.ndim()).enumerate() {
            (stored[position], axes[axis]) = (shape[axis], position);
        }
        Array::from_elem(stored, T::default()).permuted_axes(axes).into()
    }

    #[track_caller]
    fn layout(&self, shape: &[usize]) -> Layout {
        assert!(shape.len() <= DIMS, "a field has at most {DIMS} axes, and not {shape:?}");
        let mut splits = [const { None }; DIMS];
        for (axis, split) in &self.splits {
            let Some(&length) = shape.get(*axis) else { panic!("the shape {shape:?} has no axis {axis} to divide") };
            let excess = length as isize - extent(split) as isize;
            splits[*axis] = Some(match split {
                Split::Blocks(blocks) => Split::Blocks(blocks.moved(0..length as isize, |cut| cut + excess / 2)),
                Split::Owners(_) if excess == 0 => split.clone(),
                Split::Owners(owners) => panic!(
                    "axis {axis} of the shape {shape:?} is not the decomposition's {} elements: name theirs with `along`",
                    owners.count()
                ),
            });
        }
        Layout { cluster: self.cluster.clone(), shape: shape.to_vec(), splits }
    }
}

fn extent(split: &Split) -> usize {
    match split {
        Split::Blocks(blocks) => blocks.cuts[blocks.count()] as usize,
        Split::Owners(owners) => owners.count(),
    }
}
