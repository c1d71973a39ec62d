//! Runs the scalar code of many time steps ahead of them, so that a clock or a forcing does not keep them from being
//! tiled. Each step then reads a copy of the scalars as they were at its time.

use super::chain::{Code, Stage, Store};
use crate::link::Mode;

/// The stages that go ahead, if any do, and then the rest.
pub fn run_ahead(stages: Vec<Stage>, stores: &mut Vec<Store>) -> Vec<Vec<Stage>> {
    let is_ahead = independent_cells(&stages, stores);
    if !is_ahead.contains(&true) || stages.iter().filter(|stage| stage.starts_step).count() < 2 {
        return vec![stages];
    }
    let (mut ahead, mut rest) = (Vec::new(), Vec::new());
    let (mut copies, mut starts_step) = (vec![None; stores.len()], false);
    for mut stage in stages {
        starts_step |= std::mem::take(&mut stage.starts_step);
        if written(&stage).any(|store| is_ahead[store]) {
            written(&stage).for_each(|store| copies[store] = None);
            ahead.push(stage);
            continue;
        }
        for access in stage.accesses.iter_mut().filter(|access| is_ahead[access.store]) {
            let cell = access.store;
            access.store = *copies[cell].get_or_insert_with(|| {
                stores.push(stores[cell].stand_in());
                ahead.push(Stage::copy(stores.len() - 1, cell, stores[cell].bounds()));
                stores.len() - 1
            });
        }
        rest.push(Stage { starts_step: std::mem::take(&mut starts_step), ..stage });
    }
    vec![ahead, rest]
}

fn written(stage: &Stage) -> impl Iterator<Item = usize> {
    stage.accesses.iter().filter(|access| access.mode == Mode::Write).map(|access| access.store)
}

/// For each store, whether it has one element, which scalar stages work out from others like it and from constants.
fn independent_cells(stages: &[Stage], stores: &[Store]) -> Vec<bool> {
    let mut changes = vec![false; stores.len()];
    stages.iter().flat_map(written).for_each(|store| changes[store] = true);
    let mut cells =
        Vec::from_iter(stores.iter().zip(&changes).map(|(store, &own)| own && store.bounds().volume() == 1.0));
    loop {
        let mut is_settled = true;
        for stage in stages {
            let is_scalar = stage.bounds.volume() == 1.0 && matches!(stage.code, Code::Kernel(_) | Code::Copy);
            if !is_scalar || stage.accesses.iter().any(|access| changes[access.store] && !cells[access.store]) {
                written(stage).for_each(|store| is_settled &= !std::mem::take(&mut cells[store]));
            }
        }
        if is_settled {
            return cells;
        }
    }
}
