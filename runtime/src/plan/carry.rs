//! Completes each piece, so that it can keep its temporaries in windows of its own.
//!
//! What a piece reads of a temporary that another piece wrote is copied out to a buffer and back in, at the writer's
//! place in the chain. What no stage wrote is copied in from the temporary's backing.

use std::collections::BTreeMap;

use super::chain::{Placement, Stage, Store};
use super::segment::Segment;
use super::share::Piece;
use crate::bounds::{Bounds, Points};

/// The stages of each piece, with their copies. The buffers are added to `stores`, and take scratch past `used`.
pub fn connect(segment: &Segment, pieces: &[Piece], stores: &mut Vec<Store>, used: &mut usize) -> Vec<Vec<Stage>> {
    let stages = &segment.stages;
    let mut writers = vec![Vec::new(); stores.len()];
    for (number, stage) in stages.iter().enumerate() {
        stage.outputs(stage.bounds).for_each(|(store, bounds)| writers[store].push((number, bounds)));
    }
    // Sorted by the first element: 0 for the backing, and else one more than the stage's number.
    let mut placed: Vec<Vec<(usize, Stage)>> = pieces.iter().map(|piece| own_stages(stages, piece)).collect();
    for (reader, piece) in pieces.iter().enumerate() {
        for ((store, writer), wanted) in missing(stages, piece, stores, &writers) {
            let Some(writer) = writer else {
                let backing = stores[store].backing.expect("a window's first reads have a backing");
                let boxes = if writers[store].is_empty() {
                    Bounds::hull(wanted.boxes()).into_iter().collect()
                } else {
                    wanted.boxes().collect::<Vec<_>>()
                };
                placed[reader].extend(boxes.into_iter().map(|bounds| (0, Stage::copy(store, backing, bounds))));
                continue;
            };
            let mut wanted = wanted;
            for (source, piece) in pieces.iter().enumerate() {
                for (_, written) in stages[writer].outputs(piece.parts[writer]).filter(|&(own, _)| own == store) {
                    for bounds in wanted.take(&written).boxes() {
                        let Store { shape, element, .. } = stores[store];
                        stores.push(Store::whole(
                            shape,
                            element,
                            Placement::in_scratch(used, &bounds, None, element, segment.order),
                        ));
                        placed[source].push((writer + 1, Stage::copy(stores.len() - 1, store, bounds)));
                        placed[reader].push((writer + 1, Stage::copy(store, stores.len() - 1, bounds)));
                    }
                }
            }
            assert!(wanted.is_empty(), "foehn bug: no piece writes {wanted:?}");
        }
    }
    let in_order = |mut stages: Vec<(usize, Stage)>| {
        stages.sort_by_key(|&(place, _)| place);
        stages.into_iter().map(|(_, stage)| stage).collect()
    };
    placed.into_iter().map(in_order).collect()
}

fn own_stages(stages: &[Stage], piece: &Piece) -> Vec<(usize, Stage)> {
    let parts = stages.iter().zip(&piece.parts).enumerate().filter(|(_, (_, part))| !part.is_empty());
    parts.map(|(number, (stage, &bounds))| (number + 1, Stage { bounds, ..stage.clone() })).collect()
}

/// What a piece reads from windows and has not written itself, by store and by the last stage to write it.
fn missing(
    stages: &[Stage],
    piece: &Piece,
    stores: &[Store],
    writers: &[Vec<(usize, Bounds)>],
) -> BTreeMap<(usize, Option<usize>), Points> {
    let mut missing = BTreeMap::<_, Points>::new();
    for (number, (stage, &part)) in stages.iter().zip(&piece.parts).enumerate() {
        for (store, mut needed) in stage.inputs(part).filter(|&(store, _)| stores[store].placement().is_none()) {
            let earlier = writers[store].partition_point(|&(writer, _)| writer < number);
            for (writer, written) in writers[store][..earlier].iter().rev() {
                if needed.is_empty() {
                    break;
                }
                let mut foreign = needed.take(written);
                for (_, own) in stages[*writer].outputs(piece.parts[*writer]).filter(|&(own, _)| own == store) {
                    foreign.take(&own);
                }
                if !foreign.is_empty() {
                    missing.entry((store, Some(*writer))).or_default().insert(foreign);
                }
            }
            if !needed.is_empty() {
                missing.entry((store, None)).or_default().insert(needed);
            }
        }
    }
    missing
}
