//! Gives each stage its arrays in the form that its vector code needs.
//!
//! Stencils on a mesh run along the levels, and vertical scans along the elements. So an array may have a copy for
//! each, and a stage is preceded by transposes of whatever is stale in the one that it uses.

use super::super::Tree;
use super::super::chain::{Chain, Stage, Store, Traffic};
use crate::bounds::{Bounds, Points};
use crate::link::Mode;

/// A store, and how it is to be laid out if it is a temporary.
#[derive(Clone)]
pub struct Form {
    pub store: Store,
    pub contiguous: Option<usize>,
    /// Whether it has values when a run of stages begins or ends.
    pub lasts: bool,
}

pub fn arrange(Chain { mut stages, stores, .. }: Chain, layout: usize) -> (Vec<Tree<Vec<Stage>>>, Vec<Form>) {
    let written = Traffic::of(Tree::leaves(&stages).flat_map(|(stages, _)| stages), stores.len()).written;
    Tree::for_each_mut(&mut stages, &mut |stages| fill_borders(stages, &stores, &written));
    let mut forms = Vec::from_iter(stores.into_iter().map(|store| Form {
        lasts: store.placement().is_some(),
        store,
        contiguous: None,
    }));
    for (stages, _) in Tree::leaves(&stages) {
        let first_read = Traffic::of(stages, forms.len()).first_read;
        forms.iter_mut().zip(first_read).for_each(|(form, read)| form.lasts |= !read.is_empty());
    }
    Tree::for_each_mut(&mut stages, &mut |stages| {
        transpose(stages, &mut forms, layout);
        separate_lives(stages, &mut forms);
    });
    (stages, forms)
}

/// Copies in what is read of a temporary and never written, just before its first reader.
fn fill_borders(stages: &mut Vec<Stage>, stores: &[Store], written: &[Points]) {
    let mut filled = written.to_vec();
    for stage in std::mem::take(stages) {
        for (store, needed) in stage.inputs(stage.bounds) {
            let Some(backing) = stores[store].backing else { continue };
            let border = needed.without(&filled[store]);
            stages.extend(border.boxes().map(|bounds| Stage::copy(store, backing, bounds)));
            filled[store].insert(border);
        }
        stages.push(stage);
    }
}

/// One of the stores that hold an array.
struct Copy {
    store: usize,
    stale: Points,
}

fn transpose(stages: &mut Vec<Stage>, forms: &mut Vec<Form>, layout: usize) {
    // The first is the array's own store.
    let mut copies = Vec::from_iter((0..forms.len()).map(|store| vec![Copy { store, stale: Points::default() }]));
    let mut latest = vec![0; forms.len()];
    for mut stage in std::mem::take(stages) {
        let vector = stage.vector_dim(&stage.bounds, layout);
        for access in &stage.accesses {
            if let Some(dim) = vector.and_then(|dim| access.needs_contiguous(dim)) {
                latest[access.store] = fitting(&mut copies[access.store], forms, dim);
            }
        }
        let first = stages.len();
        for (array, needed) in stage.inputs(stage.bounds) {
            refresh(&mut copies[array], latest[array], &needed, stages);
        }
        for (array, bounds) in stage.outputs(stage.bounds) {
            for (number, copy) in copies[array].iter_mut().enumerate() {
                if number == latest[array] { drop(copy.stale.take(&bounds)) } else { copy.stale.insert(bounds) }
            }
        }
        stage.accesses.iter_mut().for_each(|access| access.store = copies[access.store][latest[access.store]].store);
        let starts_step = std::mem::take(&mut stage.starts_step);
        stages.push(stage);
        stages[first].starts_step = starts_step;
    }
    for copies in copies.iter_mut().filter(|copies| forms[copies[0].store].lasts) {
        let stale = copies[0].stale.clone();
        refresh(copies, 0, &stale, stages);
    }
}

/// The number of a copy in which `dim` is contiguous. A temporary's own store takes the first form that is asked for.
fn fitting(copies: &mut Vec<Copy>, forms: &mut Vec<Form>, dim: usize) -> usize {
    let fits = |copy: &Copy| match &mut forms[copy.store] {
        Form { store, .. } if store.placement().is_some() => {
            store.placement().is_some_and(|placement| placement.strides[dim] == store.element as isize)
        }
        Form { contiguous, .. } => *contiguous.get_or_insert(dim) == dim,
    };
    copies.iter().position(fits).unwrap_or_else(|| {
        let Store { shape, element, .. } = forms[copies[0].store].store;
        copies.push(Copy { store: forms.len(), stale: Bounds::of_shape(shape).into() });
        forms.push(Form { store: Store::window(shape, element), contiguous: Some(dim), lasts: false });
        copies.len() - 1
    })
}

/// Brings the `needed` part of one copy up to date from the others.
fn refresh(copies: &mut [Copy], target: usize, needed: &Points, stages: &mut Vec<Stage>) {
    for source in (0..copies.len()).filter(|&source| source != target) {
        for fresh in needed.clone().without(&copies[source].stale).boxes() {
            let (to, from) = (copies[target].store, copies[source].store);
            stages.extend(copies[target].stale.take(&fresh).boxes().map(|bounds| Stage::copy(to, from, bounds)));
        }
    }
}

/// Where none of a temporary's values is still needed, it becomes another temporary. Its pages are then free meanwhile,
/// and its next writer need not wait for its last reader.
fn separate_lives(stages: &mut [Stage], forms: &mut Vec<Form>) {
    let mut names = Vec::from_iter((0..forms.len()).map(Some));
    let mut live = vec![Points::default(); forms.len()];
    for stage in stages.iter_mut().rev() {
        stage.outputs(stage.bounds).for_each(|(store, bounds)| drop(live[store].take(&bounds)));
        stage.inputs(stage.bounds).for_each(|(store, needed)| live[store].insert(needed));
        let born = stage.accesses.iter().filter(|access| access.mode == Mode::Write).map(|access| access.store);
        let born = Vec::from_iter(born.filter(|&store| !forms[store].lasts && live[store].is_empty()));
        for access in &mut stage.accesses {
            access.store = *names[access.store].get_or_insert_with(|| {
                forms.push(forms[access.store].clone());
                forms.len() - 1
            });
        }
        born.into_iter().for_each(|store| names[store] = None);
    }
}
