//! Recognises a mesh, and picks its kernels' loops.
//!
//! `a[[k, table[[e, j]]]]` is scattered along the elements `e`, but a plain row along the levels `k`. So the levels are
//! the vector axis however the arrays are stored, and a region on a mesh has that one layout. A *flat* mesh has
//! no levels, and its kernels that gather take one element at a time.

use rustc_hash::FxHashSet;

use super::layouts::order;
use super::{Arg, Axis, Code, Kernel, Subscript, Variant};
use crate::ir::{ArrayId, DIMS, Expr, Exprs, Map, MapId, Node, Region, Table};

/// Two of the region's dimensions.
#[derive(Clone, Copy, PartialEq)]
pub struct Mesh {
    pub elements: usize,
    pub levels: Option<usize>,
}

/// A grid that reads a table here and there is better off with the time tiles and the two layouts of a grid.
const LEAST_SHARE: f64 = 0.15;
/// The lanes of the narrowest chunk.
const FEWEST_LEVELS: i64 = 8;

pub fn find(region: &Region, maps: &[MapId], kernels: &[Kernel], dims: &Table<ArrayId, Vec<usize>>) -> Option<Mesh> {
    let most_axes = kernels.iter().map(|kernel| kernel.dims.len()).max()?;
    let weight =
        |kernel: &Kernel| if kernel.dims.len() == most_axes { kernel.cost << (3 * kernel.depth.min(4)) } else { 0 };
    let (mut found, mut share) = (None, 0);
    for (&map, kernel) in maps.iter().zip(kernels).filter(|(_, kernel)| weight(kernel) > 0) {
        let own =
            kernel.loads.keys().filter_map(|&load| shown_by(&region.exprs, &region.maps[map], kernel, load, dims));
        let own = Vec::from_iter(own.filter(|mesh| mesh.levels.is_some() == (most_axes > 1)));
        own.iter().all(|mesh| found.get_or_insert(*mesh) == mesh).then_some(())?;
        share += if own.is_empty() { 0 } else { weight(kernel) };
    }
    let is_divisible = |mesh: &Mesh| {
        kernels
            .iter()
            .all(|kernel| weight(kernel) == 0 || matches!(kernel.axes[mesh.elements], Axis::Free | Axis::Absent))
    };
    found
        .filter(is_divisible)
        .filter(|_| share as f64 >= LEAST_SHARE * kernels.iter().map(weight).sum::<usize>() as f64)
}

/// The mesh on which this load would read a neighbour's value or column.
fn shown_by(exprs: &Exprs, map: &Map, kernel: &Kernel, load: Expr, dims: &Table<ArrayId, Vec<usize>>) -> Option<Mesh> {
    let arg = &kernel.args[kernel.loads[&load].0];
    let axis = arg.subscripts.iter().position(|subscript| *subscript == Subscript::Any)?;
    let (subscript, elements) = (exprs[load].operands()[axis], dims[arg.array][axis]);
    let uses = |dim: usize| kernel.index(map, dim).is_some_and(|index| exprs.uses(subscript, index));
    let is_row = |&dim: &usize| (arg.follows & !arg.strided) >> dim & 1 == 1 && !uses(dim);
    let levels = (0..DIMS).rfind(is_row);
    // Without levels, an index that is worked out from data more likely reads a curve than a neighbour.
    let is_neighbour =
        if levels.is_some() { exprs.epoch(subscript).is_some() } else { sole_entry(exprs, subscript).is_some() };
    (is_neighbour && uses(elements)).then_some(Mesh { elements, levels })
}

impl Mesh {
    /// Fills in the kernels' variants, and gives their number.
    pub fn choose(
        self,
        region: &Region,
        maps: &[MapId],
        kernels: &mut [Kernel],
        dims: &Table<ArrayId, Vec<usize>>,
    ) -> usize {
        for (&map, kernel) in maps.iter().zip(kernels) {
            kernel.variants = vec![self.variant(&region.maps[map], kernel)];
            // A column is too short to be streamed.
            kernel.args.iter_mut().for_each(|arg| arg.is_final = false);
            if kernel.is_pointwise() {
                self.make_pointwise(&region.exprs, &region.maps[map], kernel, dims);
            }
        }
        1
    }

    /// Pointwise code assumes that fields, unlike tables, are contiguous, and that a gather under no test is in range.
    fn make_pointwise(self, exprs: &Exprs, map: &Map, kernel: &mut Kernel, dims: &Table<ArrayId, Vec<usize>>) {
        let guarded = map.checks.iter().filter(|check| exprs[check.guard] != Node::Bool(true));
        let doubtful = FxHashSet::from_iter(guarded.flat_map(|check| &check.operands));
        for arg in &mut kernel.args {
            let mut computed = arg.subscripts.iter().zip(&dims[arg.array]).filter(|(own, _)| **own == Subscript::Any);
            arg.is_trusted = computed.next().is_some_and(|(_, &dim)| dim == self.elements) && computed.next().is_none();
            if arg.subscripts.len() > 1 {
                arg.strided = arg.follows;
            }
        }
        for (&load, &(arg, _)) in &kernel.loads {
            let arg = &mut kernel.args[arg];
            let mut indices = exprs[load].operands().into_iter().zip(&arg.subscripts);
            arg.is_trusted &= indices.all(|(index, own)| {
                *own != Subscript::Any || !doubtful.contains(&index) && sole_entry(exprs, index).is_some()
            });
        }
    }

    /// A scan along the levels runs along the elements instead.
    fn variant(self, map: &Map, kernel: &Kernel) -> Variant {
        let mut used = Vec::from_iter((0..DIMS).filter(|&dim| kernel.axes[dim] != Axis::Absent));
        used.sort_by_key(|&dim| (Some(dim) == self.levels, dim != self.elements));
        let choices = self.levels.into_iter().chain([self.elements]).chain(0..DIMS);
        let vector = choices.into_iter().find(|&dim| kernel.axes[dim] == Axis::Free);
        let is_short = |dim: usize| {
            let axis = map.axes.iter().zip(&kernel.dims).find(|(_, own)| **own == dim);
            axis.and_then(|(axis, _)| axis.extent().as_constant()).is_some_and(|extent| extent < FEWEST_LEVELS)
        };
        let is_scattered = |arg: &Arg| arg.subscripts.len() > 1 || arg.subscripts.contains(&Subscript::Any);
        let is_pointwise = self.levels.is_none() && kernel.branches.is_none() && kernel.args.iter().any(is_scattered);
        let code = match vector {
            Some(dim) if is_pointwise && dim == self.elements => Code::Pointwise,
            Some(dim) if !is_short(dim) && kernel.dims.len() > 1 => Code::Vector,
            Some(dim) if !is_short(dim) => Code::Thin,
            _ => Code::Scalar,
        };
        Variant { order: order(kernel, &used, vector.or(self.levels).unwrap_or(self.elements), None), code }
    }

    /// Whether the kernel's rows are columns, each of which has values of its own to work out first.
    pub fn has_columns(self, kernel: &Kernel) -> bool {
        let is_free =
            self.levels.is_some_and(|levels| [self.elements, levels].iter().all(|&dim| kernel.axes[dim] == Axis::Free));
        is_free && kernel.axes.iter().all(|axis| matches!(axis, Axis::Free | Axis::Absent)) && kernel.branches.is_none()
    }

    /// Whether the argument is the kernel's own column of a field, which the planner may then put anywhere.
    pub fn is_placed(self, kernel: &Kernel, arg: &Arg) -> bool {
        let both = 1 << self.elements | self.levels.map_or(0, |levels| 1 << levels);
        let own = (Subscript::Affine { dim: self.elements, scale: 1, offset: 0.into() }, [0, 0]);
        let is_own =
            arg.subscripts.iter().zip(&arg.reach).any(|(subscript, reach)| (subscript, reach) == (&own.0, &own.1));
        self.has_columns(kernel) && arg.follows & !arg.strided & both == both && is_own
    }
}

/// The only load that an index depends on, if all else in it is literal. The planner can then tell it from that table.
pub fn sole_entry(exprs: &Exprs, index: Expr) -> Option<Expr> {
    let parts = exprs.reachable_through([index], |expr| matches!(exprs[expr], Node::Apply(..)));
    let is_leaf = |part: &Expr| {
        !matches!(exprs[*part], Node::Apply(..) | Node::Bool(_) | Node::Int(_) | Node::Real { .. } | Node::Zero)
    };
    let [leaf] = Vec::from_iter(parts.into_iter().filter(is_leaf))[..] else { return None };
    matches!(exprs[leaf], Node::Load { .. }).then_some(leaf)
}

impl Kernel {
    pub fn is_pointwise(&self) -> bool {
        self.variants.iter().any(|variant| variant.code == Code::Pointwise)
    }

    /// The index of the map's loop along `dim`.
    pub fn index(&self, map: &Map, dim: usize) -> Option<Expr> {
        self.dims.iter().position(|&own| own == dim).map(|axis| map.axes[axis].index)
    }
}
