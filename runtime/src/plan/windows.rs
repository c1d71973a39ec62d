//! Finds room for the temporaries of one sweep.

use super::WINDOWS_SLOT;
use super::chain::{Access, Placement, Stage, Store, anchor};
use crate::bounds::{Bounds, DIMS, Order};
use crate::link::Mode;
use crate::memory::CACHE_LINE;

/// A store as one sweep holds it. Its index along the swept dimension is taken `& mask`.
#[derive(Clone, Copy)]
pub struct Held {
    pub placement: Placement,
    pub mask: isize,
}

struct Window {
    store: usize,
    /// As if it began the scratch.
    held: Held,
    bytes: usize,
    /// The first and last stages that use it, if it carries nothing from one step to the next.
    lifetime: Option<(usize, usize)>,
}

/// For each store that the stages use, where it is. `cuts` are the steps of the sweep, and windows take the thread's
/// scratch past `used`. Those that live only within a step take turns in the same memory, which then stays in cache.
pub fn hold(
    stages: &[Stage],
    stores: &[Store],
    cuts: &[Vec<isize>],
    order: Order,
    used: &mut usize,
) -> Vec<Option<Held>> {
    let mut held = vec![None; stores.len()];
    let mut windows = Vec::new();
    for access in stages.iter().flat_map(|stage| &stage.accesses) {
        held[access.store].get_or_insert_with(|| match stores[access.store].placement() {
            Some(&placement) => Held { placement, mask: -1 },
            None => {
                windows.push(window(access.store, stores[access.store].element, stages, cuts, order));
                windows[windows.len() - 1].held
            }
        });
    }
    let largest =
        windows.iter().filter(|window| window.lifetime.is_some()).map(|window| window.bytes).max().unwrap_or(0);
    // The start of each shared room, and the last stage that needs it.
    let mut rooms: Vec<(usize, usize)> = Vec::new();
    for Window { store, held: mut own, bytes, lifetime } in windows {
        let mut take = |bytes: usize| {
            let start = used.next_multiple_of(CACHE_LINE);
            *used = start + bytes;
            start
        };
        let start = lifetime.map(|(first, last)| {
            let free = rooms.iter().enumerate().filter(|(_, room)| room.1 < first).max_by_key(|(_, room)| room.1);
            let room = free.map(|(number, _)| number).unwrap_or_else(|| {
                rooms.push((take(largest), last));
                rooms.len() - 1
            });
            rooms[room].1 = last;
            rooms[room].0
        });
        own.placement.offset += start.unwrap_or_else(|| take(bytes)) as isize;
        held[store] = Some(own);
    }
    held
}

/// It rolls if the planes in use at any one time are few.
fn window(store: usize, element: usize, stages: &[Stage], cuts: &[Vec<isize>], order: Order) -> Window {
    let dim = order[0];
    let own = |(number, stage): (usize, &Stage)| {
        Vec::from_iter(stage.accesses.iter().filter(|access| access.store == store).map(|&access| (number, access)))
    };
    let uses = Vec::from_iter(stages.iter().enumerate().flat_map(own));
    let touched = |writes_only: bool, from: &[isize], until: &[isize]| {
        let uses = uses.iter().filter(|(_, access)| !writes_only || access.mode == Mode::Write);
        Bounds::hull(uses.map(|&(n, access)| access.footprint(&stages[n].bounds.with(dim, from[n], until[n]))))
    };
    let (first, last) = (&cuts[0], &cuts[cuts.len() - 1]);
    let hull = touched(false, first, last).expect("it is used");
    // From the lowest plane that is needed after one cut, to the highest that is written before another.
    let span = |needed: &[isize], written: &[isize]| {
        Some(touched(true, first, written)?.hi[dim] - touched(false, needed, last)?.lo[dim])
    };
    let planes = (cuts.windows(2).filter_map(|step| span(&step[0], &step[1])).fold(1, isize::max) as usize)
        .next_power_of_two() as isize;
    let is_transient = cuts.iter().all(|cut| span(cut, cut).is_none_or(|planes| planes <= 0));

    let rolls = planes < hull.extent(dim) && uses.iter().all(|(_, access)| is_maskable(access, dim));
    let (bounds, mask) = if rolls { (hull.with(dim, 0, planes), planes - 1) } else { (hull, -1) };
    let mut bytes = 0;
    let placement = Placement {
        slot: WINDOWS_SLOT,
        ..Placement::in_scratch(&mut bytes, &bounds, anchor(stages, store), element, order)
    };
    Window {
        store,
        held: Held { placement, mask },
        bytes,
        lifetime: is_transient.then(|| (uses[0].0, uses[uses.len() - 1].0)),
    }
}

fn is_maskable(access: &Access, dim: usize) -> bool {
    let own = &access.subscripts[dim];
    let mut others = (0..DIMS).filter(|&other| other != dim).map(|other| &access.subscripts[other]);
    (own.translates(dim) || own.scale == 0 && own.reach == [0, 0])
        && others.all(|other| other.scale == 0 || other.dim != dim)
}
