//! Groups a map's accesses into arguments. Loads that differ only by constant offsets share one, and its footprint.

use rustc_hash::FxHashMap;

use crate::analysis::{Overlap, SelfDependences};
use crate::ir::{Access, Affine, ArrayId, DIMS, Expr, Exprs, Map, Node, Table};

/// The variants of the runtime's type of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    ReadBehind,
    Write,
}

#[derive(Clone, PartialEq)]
pub enum Subscript {
    /// `scale * x[dim] + offset`.
    Affine { dim: usize, scale: i64, offset: Affine },
    /// The kernel computes it.
    Any,
}

#[derive(Clone)]
pub struct Arg {
    pub array: ArrayId,
    pub mode: Mode,
    pub subscripts: Vec<Subscript>,
    /// For each subscript, the least and the greatest constant that a load adds.
    pub reach: Vec<[i64; 2]>,
    /// A bit for each dimension that the address depends on.
    pub follows: u8,
    /// Of those, the ones along which it does not simply move to the array's next element on that dimension. A bit four
    /// places up says that a load moves to the next but one, as between the grids of a multigrid.
    pub strided: u8,
    /// It is a store that nothing in the region reads, and that is not repeated.
    pub is_final: bool,
    /// It is gathered through tables that should hold only valid indices, which the planner can check beforehand.
    pub is_trusted: bool,
    /// If it is worth prefetching, the offsets of the load that reaches new elements first.
    pub prefetch: Option<[i64; DIMS]>,
}

pub struct Args {
    pub args: Vec<Arg>,
    pub loads: FxHashMap<Expr, (usize, [i64; DIMS])>,
    pub in_place: bool,
}

pub fn of(
    exprs: &Exprs,
    map: &Map,
    dims: &[usize],
    array_dims: &Table<ArrayId, Vec<usize>>,
    dependences: &SelfDependences,
) -> Args {
    let describe = |array: ArrayId, subscripts: &[Expr], mode| {
        let subscripts = subscripts.iter().map(|&subscript| classify(exprs, map, dims, subscript)).collect();
        Arg::new(array, &array_dims[array], mode, subscripts)
    };
    let args = map.stores.iter().map(|store| describe(store.array, &store.subscripts, Mode::Write).0).collect();
    let mut all = Args { args, loads: FxHashMap::default(), in_place: false };
    for expr in exprs.reachable_through(map.roots(), |expr| exprs.epoch(expr).is_some()) {
        let Node::Load { array, subscripts, .. } = &exprs[expr] else { continue };
        let overlap = dependences.overlap(&Access { array: *array, subscripts: subscripts.clone(), writes: false });
        all.in_place |= matches!(overlap, Overlap::SamePoint | Overlap::Other);
        let (arg, offsets) =
            describe(*array, subscripts, if overlap == Overlap::Behind { Mode::ReadBehind } else { Mode::Read });
        let same = |own: &Arg| (own.array, own.mode, &own.subscripts) == (arg.array, arg.mode, &arg.subscripts);
        let number = all.args.iter().position(same).unwrap_or(all.args.len());
        match all.args.get_mut(number) {
            Some(own) => own
                .reach
                .iter_mut()
                .zip(arg.reach)
                .for_each(|(own, new)| *own = [own[0].min(new[0]), own[1].max(new[1])]),
            None => all.args.push(arg),
        }
        let own = &mut all.args[number];
        if own.mode == Mode::Read
            && !own.subscripts.contains(&Subscript::Any)
            && map.axes.iter().all(|axis| !axis.descending)
        {
            own.prefetch = own.prefetch.max(Some(offsets));
        }
        all.loads.insert(expr, (number, offsets));
    }
    all
}

fn classify(exprs: &Exprs, map: &Map, dims: &[usize], subscript: Expr) -> Subscript {
    let Some(affine) = exprs.affine(subscript) else { return Subscript::Any };
    let followed = map.axes.iter().zip(dims).find(|(axis, _)| affine.coefficient(axis.index) != 0);
    let (dim, scale, offset) = match followed {
        Some((axis, &dim)) => (dim, affine.coefficient(axis.index), affine.replace(axis.index, &0.into())),
        None => (0, 0, affine),
    };
    if exprs.is_fixed(&offset) { Subscript::Affine { dim, scale, offset } } else { Subscript::Any }
}

impl Arg {
    /// For code that adds no constants of its own to an argument of one load.
    pub fn without_reach(&self) -> Self {
        let mut arg = self.clone();
        for (subscript, reach) in arg.subscripts.iter_mut().zip(&mut arg.reach) {
            if let Subscript::Affine { offset, .. } = subscript {
                offset.constant += std::mem::take(reach)[0];
            }
        }
        arg
    }

    /// Also gives the constants that it took out of a load's subscripts, by dimension.
    fn new(array: ArrayId, own_dims: &[usize], mode: Mode, subscripts: Vec<Subscript>) -> (Self, [i64; DIMS]) {
        let mut followers = [0; DIMS];
        for subscript in &subscripts {
            if let Subscript::Affine { dim, scale, .. } = *subscript {
                followers[dim] += usize::from(scale != 0);
            }
        }
        let mut arg = Self {
            array,
            mode,
            reach: vec![[0, 0]; subscripts.len()],
            subscripts,
            follows: 0,
            strided: 0,
            is_final: false,
            is_trusted: false,
            prefetch: None,
        };
        let mut offsets = [0; DIMS];
        for (axis, subscript) in arg.subscripts.iter_mut().enumerate() {
            let Subscript::Affine { dim, scale, offset } = subscript else { continue };
            if *scale == 0 {
                continue;
            }
            let translates = *scale == 1 && followers[*dim] == 1;
            arg.follows |= 1 << *dim;
            arg.strided |= u8::from(!translates || own_dims[axis] != *dim) << *dim;
            let skips = *scale == 2 && followers[*dim] == 1 && own_dims[axis] == *dim && mode != Mode::Write;
            arg.strided |= u8::from(skips) << (DIMS + *dim);
            if translates && mode != Mode::Write {
                offsets[*dim] = std::mem::take(&mut offset.constant);
                arg.reach[axis] = [offsets[*dim]; 2];
            }
        }
        (arg, offsets)
    }
}

impl super::Kernel {
    /// The first argument of the same array whose subscripts differ from this one's by no size. The two ends of a
    /// periodic axis are not near, and on a rank they lie in different memory.
    pub fn first_near(&self, arg: usize) -> usize {
        fn sizes(arg: &Arg) -> impl Iterator<Item = &[(Expr, i64)]> {
            arg.subscripts
                .iter()
                .map(|own| if let Subscript::Affine { offset, .. } = own { &offset.terms[..] } else { &[] })
        }
        let own = &self.args[arg];
        self.args.iter().position(|other| other.array == own.array && sizes(other).eq(sizes(own))).unwrap_or(arg)
    }
}
