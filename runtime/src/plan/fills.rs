//! Initial values. `zeros` costs only the elements that are read before they are overwritten.

use super::Tree;
use super::chain::{Chain, Code, Privacy, Stage, Store, Traffic};
use super::segment::Segment;
use crate::bounds::{Bounds, DIMS, Points};
use crate::watch::Decline;

/// Replaces each declaration by copies to the elements that need it. Those of a temporary that are never written at all,
/// such as its border, get no stage: the constant becomes the temporary's backing.
///
/// `None` if scratch that was made private turns out to carry values between iterations.
pub fn trim(chain: &mut Chain) -> Option<()> {
    let count = chain.stores.len();
    let declares = |stage: &Stage| matches!(stage.code, Code::Declare);
    let mut constants = vec![Vec::new(); count];
    let mut since_declared = Traffic::of([], count);
    // A second trip sees what the first left behind, and further ones see the same.
    Tree::replay_at_most(2, &chain.stages, &mut |stages| {
        for stage in stages {
            if declares(stage) {
                constants[stage.accesses[0].store].push(stage.accesses[1].store);
                since_declared.written[stage.accesses[0].store] = Points::default();
            } else {
                since_declared.add(stage);
            }
        }
    });
    let written = Traffic::of(chain.stages().map(|(stage, _)| stage).filter(|stage| !declares(stage)), count).written;
    let mut needed = since_declared.first_read;
    for (number, store) in chain.stores.iter_mut().enumerate() {
        Decline::SharedScratch.unless(is_private(store.privacy, &needed[number], &written[number]))?;
        if store.placement().is_some() {
            needed[number].insert(Points::from(Bounds::of_shape(store.shape)).without(&since_declared.written[number]));
        } else if let [first, rest @ ..] = &constants[number][..]
            && rest.iter().all(|constant| constant == first)
        {
            store.backing = Some(*first);
            needed[number] = needed[number].clone().without(&needed[number].clone().without(&written[number]));
        }
    }
    Tree::for_each_mut(&mut chain.stages, &mut |stages| {
        let mut starts_step = false;
        for stage in std::mem::take(stages) {
            starts_step |= stage.starts_step;
            let fill = |bounds| Stage::copy(stage.accesses[0].store, stage.accesses[1].store, bounds);
            let kept = if declares(&stage) {
                needed[stage.accesses[0].store].boxes().map(fill).collect()
            } else {
                vec![stage]
            };
            stages
                .extend(kept.into_iter().map(|stage| Stage { starts_step: std::mem::take(&mut starts_step), ..stage }));
        }
    });
    Some(())
}

fn is_private(privacy: Privacy, first_read: &Points, written: &Points) -> bool {
    match privacy {
        Privacy::Any => true,
        Privacy::NoFirstReads => first_read.is_empty(),
        Privacy::NeverWritten { across } => {
            let flat = |bounds| {
                (0..DIMS).filter(|&dim| across[dim]).fold(bounds, |bounds: Bounds, dim| bounds.with(dim, 0, 1))
            };
            first_read.boxes().all(|read| written.boxes().all(|write| flat(read).overlap(&flat(write)).is_none()))
        }
    }
}

/// Copies the backing of temporaries that are stored whole, once, ahead of all segments.
pub fn fill_whole(segments: &mut Vec<Tree<Segment>>, stores: &[Store]) {
    let traffic = Traffic::of(Tree::leaves(segments).flat_map(|(segment, _)| &segment.stages), stores.len());
    let stages =
        Vec::from_iter(backings(&traffic, stores).filter(|fill| stores[fill.accesses[0].store].placement().is_some()));
    let order = Tree::leaves(segments).next().map(|(segment, _)| segment.order);
    if let Some(order) = order.filter(|_| !stages.is_empty()) {
        segments.insert(0, Tree::Leaf(Segment { stages, order }));
    }
}

/// The copies that give temporaries the elements which are read and never written.
pub fn backings(traffic: &Traffic, stores: &[Store]) -> impl Iterator<Item = Stage> + use<> {
    let of_store = |(number, store): (usize, &Store)| {
        let backing = store.backing?;
        let constant = traffic.first_read[number].clone().without(&traffic.written[number]);
        Some(Vec::from_iter(constant.boxes().map(|bounds| Stage::copy(number, backing, bounds))))
    };
    Vec::from_iter(stores.iter().enumerate().filter_map(of_store)).into_iter().flatten()
}
