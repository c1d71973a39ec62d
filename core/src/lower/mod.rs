//! Lowers each map to a kernel: its place in the region's space, its arguments, and the loop orders to compile it for.

mod args;
mod branches;
mod carries;
mod dims;
pub mod indices;
mod layouts;
mod lines;
mod mesh;
mod slices;
mod switch;

pub use args::{Arg, Subscript};
pub use branches::{Branches, Test, Truth, Work, changes, is_function, is_repeatable};
pub use carries::{Carry, of as carries};
pub use layouts::{Code, Order, Variant};
pub use mesh::{Mesh, sole_entry};
use rustc_hash::FxHashMap;

use crate::analysis::SelfDependences;
use crate::ir::{ArrayId, DIMS, Dataflow, Expr, MapId, Region, Step, Table};

pub struct Lowered {
    /// For each array, the dimension that each axis lies along.
    pub dims: Table<ArrayId, Vec<usize>>,
    pub kernels: FxHashMap<MapId, Kernel>,
    pub layouts: usize,
    pub mesh: Option<Mesh>,
    pub slices: Vec<slices::Slice>,
}

/// The variants of the runtime's type of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    Absent,
    Free,
    Ordered,
    Whole,
    Descending,
}

pub struct Kernel {
    /// The dimension of each of the map's axes.
    pub dims: Vec<usize>,
    pub axes: [Axis; DIMS],
    /// The stores come first.
    pub args: Vec<Arg>,
    /// For each load, its argument and its constant offsets from the point.
    pub loads: FxHashMap<Expr, (usize, [i64; DIMS])>,
    pub in_place: bool,
    pub branches: Option<Branches>,
    pub cost: usize,
    /// How many sequential loops are around the map.
    pub depth: usize,
    pub variants: Vec<Variant>,
    pub lines: lines::Lines,
    pub switch: Option<switch::Switch>,
}

pub fn lower(region: &Region) -> Lowered {
    let maps = Step::maps(&region.body);
    let (array_dims, mut map_dims) = dims::assign(region, &maps);
    let flow = Dataflow::new(region);
    let reduces = |step: &Step| if let Step::Reduce(_, map) = *step { Some(map) } else { None };
    let reductions = Vec::from_iter(flow.steps.iter().filter_map(reduces));
    let depth = |(step, loops): (&Step, &Vec<_>)| Some((step.map()?, loops.len()));
    let depths = FxHashMap::from_iter(flow.steps.iter().zip(&flow.loops).filter_map(depth));
    let kernel = |&id: &MapId| {
        let (map, dims) = (&region.maps[id], map_dims.remove(&id).expect("every map is placed"));
        let dependences = SelfDependences::new(&region.exprs, map);
        let (mut axes, mut outermost) = ([Axis::Absent; DIMS], true);
        for ((axis, &dim), free) in map.axes.iter().zip(&dims).zip(dependences.free()) {
            axes[dim] = match (free || reductions.contains(&id), axis.descending, outermost) {
                (true, ..) => Axis::Free,
                (_, true, _) => Axis::Descending,
                (.., true) => Axis::Ordered,
                _ => Axis::Whole,
            };
            outermost &= free;
        }
        let args::Args { mut args, loads, in_place } = args::of(&region.exprs, map, &dims, &array_dims, &dependences);
        for arg in &mut args[..map.stores.len()] {
            let repeats = flow.writes(arg.array).iter().any(|&(position, _)| !flow.loops[position].is_empty());
            arg.is_final =
                flow.reads(arg.array).is_empty() && !repeats && map.axes.len() == region.arrays[arg.array].shape.len();
        }
        let (cost, depth) = (map.cost(&region.exprs).max(1), depths[&id]);
        let (branches, (variants, lines)) = (branches::of(&region.exprs, map), Default::default());
        let switch = switch::of(&region.exprs, map, &dims).filter(|_| branches.is_none());
        Kernel { dims, axes, args, loads, in_place, branches, cost, depth, variants, lines, switch }
    };
    let mut kernels = Vec::from_iter(maps.iter().map(kernel));
    let mesh = mesh::find(region, &maps, &kernels, &array_dims);
    let layouts = match mesh {
        Some(mesh) => mesh.choose(region, &maps, &mut kernels, &array_dims),
        None => layouts::choose(&mut kernels),
    };
    for kernel in &mut kernels {
        match mesh {
            Some(_) => kernel.switch = None,
            None => kernel.lines = lines::of(kernel),
        }
    }
    let slices = slices::take(region, &mut kernels);
    Lowered { slices, dims: array_dims, kernels: maps.into_iter().zip(kernels).collect(), layouts, mesh }
}
