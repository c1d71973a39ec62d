//! Room in the device's scratch. A store gets just the box that is touched, and a temporary only while it is in use.

use std::ops::Range;

use super::grid::order_of;
use super::launches::Teams;
use crate::bounds::{Bounds, DIMS, Order, Points};
use crate::plan::Tree;
use crate::plan::chain::{Home, Placement, Store, Traffic};

/// What the driver aligns its allocations to.
const ALIGNMENT: usize = 256;

/// What a call does with one of the caller's arrays.
#[derive(Default)]
pub struct Use {
    /// Whether the device needs the values from before the call.
    pub reads: bool,
    pub writes: bool,
    /// The size of the array as the call sees it.
    pub bytes: usize,
    /// For an array that is touched and does not stay on the device.
    pub staging: Option<Staging>,
}

/// A box of an array on the host, and its dense copy in the scratch.
pub struct Staging {
    pub bounds: Bounds,
    pub element: usize,
    pub order: Order,
    pub host: Placement,
    pub device: Placement,
    pub room: Range<usize>,
}

/// Also gives the bytes of scratch, and the number of temporaries in it.
pub fn place(
    launches: &[Tree<Vec<Teams>>],
    stores: &mut [Store],
    traffic: &Traffic,
    stays: &[bool],
    order: Order,
) -> (Vec<Use>, usize, usize) {
    let lives = lives(launches, stores.len());
    let mut used = 0;
    let use_of = |(number, &stays): (usize, &bool)| {
        let (store, Some(life)) = (&mut stores[number], &lives[number]) else { return Use::default() };
        let bounds = if stays { store.bounds() } else { life.touched };
        let writes = !traffic.written[number].is_empty();
        let is_replaced = Points::from(bounds).without(&traffic.written[number]).is_empty();
        let staging = store.placement().copied().filter(|_| !stays).map(|host| {
            let (element, order) = (store.element, order_of(store));
            let room = take(&mut used, &bounds, element);
            let device = dense(&bounds, element, order, room.start);
            store.home = Home::Whole(device);
            Staging { bounds, element, order, host, device, room }
        });
        Use {
            reads: !traffic.first_read[number].is_empty() || !is_replaced,
            writes,
            bytes: store.bytes() as usize,
            staging,
        }
    };
    let uses = stays.iter().enumerate().map(use_of).collect();

    let mut temporaries =
        Vec::from_iter(stores.iter_mut().zip(&lives).filter_map(|(store, life)| {
            life.as_ref().filter(|_| store.placement().is_none()).map(|life| (store, life))
        }));
    temporaries.sort_by_key(|(_, life)| life.launches.start);
    let count = temporaries.iter().filter(|(_, life)| life.is_the_users && life.touched.volume() > 1.0).count();
    // Each with the launch from which it is free.
    let mut rooms: Vec<(Range<usize>, usize)> = Vec::new();
    for (store, life) in temporaries {
        // Temporaries differ a little by their borders, so each room is made for the whole shape.
        let shape = Bounds::of_shape(store.shape);
        let size = if shape.volume() <= 2.0 * life.touched.volume() { shape } else { life.touched };
        let bytes = life.touched.volume() * store.element as f64;
        let free =
            (0..rooms.len()).filter(|&at| rooms[at].1 <= life.launches.start && rooms[at].0.len() as f64 >= bytes);
        let at = free.min_by_key(|&at| rooms[at].0.len()).unwrap_or_else(|| {
            rooms.push((take(&mut used, &size, store.element), 0));
            rooms.len() - 1
        });
        rooms[at].1 = life.launches.end;
        let mut order = order;
        order.sort_by_key(|&dim| life.is_shared[dim]);
        store.home = Home::Whole(dense(&life.touched, store.element, order, rooms[at].0.start));
    }
    (uses, used, count)
}

/// A size too large to count is one that no device has.
fn take(used: &mut usize, bounds: &Bounds, element: usize) -> Range<usize> {
    let start = used.next_multiple_of(ALIGNMENT);
    *used = (start + (bounds.volume() * element as f64).min(isize::MAX as f64) as usize).min(1 << 62);
    start..*used
}

fn dense(bounds: &Bounds, element: usize, order: Order, start: usize) -> Placement {
    let (mut strides, mut bytes) = ([0; DIMS], element as isize);
    for dim in order.into_iter().rev().filter(|&dim| bounds.extent(dim) > 1) {
        strides[dim] = bytes;
        bytes *= bounds.extent(dim);
    }
    Placement::starting(start as isize, bounds, strides)
}

#[derive(Clone)]
struct Life {
    touched: Bounds,
    /// A store that a repeat uses lives throughout it.
    launches: Range<usize>,
    /// The dimensions along which threads differ. The others can go far apart.
    is_shared: [bool; DIMS],
    is_the_users: bool,
}

fn lives(trees: &[Tree<Vec<Teams>>], stores: usize) -> Vec<Option<Life>> {
    let (mut lives, mut start) = (vec![None::<Life>; stores], 0);
    for tree in trees {
        let all = Vec::from_iter(Tree::leaves(std::slice::from_ref(tree)).flat_map(|(launches, _)| launches));
        for (number, teams) in (start..).zip(&all) {
            let launches = if let Tree::Leaf(_) = tree { number..number + 1 } else { start..start + all.len() };
            for (job, (access, touched)) in
                teams.iter().flatten().flat_map(|job| std::iter::repeat(job).zip(job.stage.footprints()))
            {
                let new = Life { touched, launches: launches.clone(), is_shared: [false; DIMS], is_the_users: false };
                let life = lives[access.store].get_or_insert(new);
                life.touched = Bounds::hull([life.touched, touched]).unwrap_or(touched);
                life.launches.end = launches.end;
                life.is_the_users |= job.stage.kernel().is_some();
                for (is_shared, subscript) in life.is_shared.iter_mut().zip(access.subscripts) {
                    *is_shared |=
                        job.stage.kernel().is_some() && subscript.scale != 0 && job.dims.contains(&subscript.dim);
                }
            }
        }
        start += all.len();
    }
    lives
}
