//! Sequences with repeats, which keep the plan of a long time loop small.

#[derive(Clone)]
pub enum Tree<T> {
    Leaf(T),
    Repeat(usize, Vec<Tree<T>>),
}

impl<T> Tree<T> {
    /// Visits the leaves as they run, repeats included.
    pub fn replay<'a>(trees: &'a [Self], visit: &mut impl FnMut(&'a T)) {
        Self::replay_at_most(usize::MAX, trees, visit);
    }

    pub fn replay_at_most<'a>(most: usize, trees: &'a [Self], visit: &mut impl FnMut(&'a T)) {
        for tree in trees {
            match tree {
                Self::Leaf(leaf) => visit(leaf),
                Self::Repeat(times, body) => {
                    (0..most.min(*times)).for_each(|_| Self::replay_at_most(most, body, visit))
                }
            }
        }
    }

    /// Each leaf once, with the number of times that it runs.
    pub fn leaves(trees: &[Self]) -> Box<dyn Iterator<Item = (&T, f64)> + '_> {
        Box::new(trees.iter().flat_map(|tree| match tree {
            Self::Leaf(leaf) => Box::new(std::iter::once((leaf, 1.0))),
            Self::Repeat(times, body) => {
                Box::new(Self::leaves(body).map(move |(leaf, inner)| (leaf, inner * *times as f64)))
                    as Box<dyn Iterator<Item = _>>
            }
        }))
    }

    pub fn for_each_mut(trees: &mut [Self], visit: &mut impl FnMut(&mut T)) {
        for tree in trees {
            match tree {
                Self::Leaf(leaf) => visit(leaf),
                Self::Repeat(_, body) => Self::for_each_mut(body, visit),
            }
        }
    }

    /// Replaces each leaf by any number of others.
    pub fn flat_map<U>(trees: Vec<Self>, map: &mut impl FnMut(T) -> Vec<U>) -> Vec<Tree<U>> {
        let mut mapped = Vec::new();
        for tree in trees {
            match tree {
                Self::Leaf(leaf) => mapped.extend(map(leaf).into_iter().map(Tree::Leaf)),
                Self::Repeat(times, body) => mapped.push(Tree::Repeat(times, Self::flat_map(body, map))),
            }
        }
        mapped
    }
}

impl<T> Tree<Vec<T>> {
    /// Appends to the last leaf where there is one, so that only repeats separate leaves.
    pub fn append(trees: &mut Vec<Self>, tree: Self) {
        match (trees.last_mut(), tree) {
            (Some(Self::Leaf(last)), Self::Leaf(items)) => last.extend(items),
            (_, tree) => trees.push(tree),
        }
    }

    pub fn prepend(trees: &mut Vec<Self>, items: Vec<T>) {
        let rest = std::mem::replace(trees, vec![Self::Leaf(items)]);
        rest.into_iter().for_each(|tree| Self::append(trees, tree));
    }
}
