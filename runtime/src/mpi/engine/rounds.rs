//! Cuts a chain into rounds. Each begins with one exchange of halos, deep enough for all of its stages.

use crate::plan::Tree;
use crate::plan::chain::{Code, Stage};
use crate::plan::reductions::defer_finishes;

pub enum Step {
    Round(Vec<Stage>),
    /// The end of a reduction, which needs what every rank has accumulated.
    Finish(Box<Stage>),
}

impl Step {
    pub fn stages(&self) -> &[Stage] {
        match self {
            Self::Round(stages) => stages,
            Self::Finish(stage) => std::slice::from_ref(stage),
        }
    }
}

/// `depth` says how many of the time steps at the end of some stages should share a round.
pub fn cut(stages: Vec<Tree<Vec<Stage>>>, depth: &mut impl FnMut(&[Stage]) -> usize) -> Vec<Tree<Step>> {
    Tree::flat_map(stages, &mut |mut stages| {
        defer_finishes(&mut stages);
        let mut steps = Vec::new();
        while !stages.is_empty() {
            let first =
                stages.iter().rposition(|stage| matches!(stage.code, Code::Finish(_))).map_or(0, |last| last + 1);
            if first == stages.len() {
                steps.extend(stages.pop().map(|stage| Step::Finish(stage.into())));
                continue;
            }
            // What comes before the first step, such as filling a border, is not worth an exchange of its own.
            let starts = Vec::from_iter((first..stages.len()).filter(|&number| stages[number].starts_step).skip(1));
            let start = starts.first().and_then(|_| {
                // Rounds of equal depth waste the least.
                let (count, depth) = (starts.len() + 1, depth(&stages[first..]).max(1));
                starts.iter().nth_back(count.div_ceil(((count + depth / 2) / depth).max(1)) - 1)
            });
            steps.push(Step::Round(stages.split_off(*start.unwrap_or(&first))));
        }
        steps.reverse();
        steps
    })
}
