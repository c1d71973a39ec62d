//! The steps at which a run stops for output.

use crate::model::Model;

const HOURS_PER_FRAME: f64 = 2.0;
/// A longer run leaves frames out.
const MOST_FRAMES: usize = 200;

/// All in steps.
#[derive(Clone, Copy)]
pub struct Schedule {
    first: usize,
    last: usize,
    per_frame: usize,
    per_record: usize,
}

#[derive(Clone, Copy)]
pub struct Stop {
    pub step: usize,
    pub has_frame: bool,
    pub has_record: bool,
    pub has_restart: bool,
}

impl Schedule {
    /// From the model's present step to the `last`.
    pub fn new(model: &Model, last: usize, hours_per_record: f64) -> Self {
        let [frame, per_record] = [HOURS_PER_FRAME, hours_per_record].map(|hours| model.steps_in(hours / 24.0).max(1));
        let per_frame = frame * (last - model.step).div_ceil(frame * MOST_FRAMES).max(1);
        Self { first: model.step, last, per_frame, per_record }
    }

    pub fn stops(self) -> impl Iterator<Item = Stop> {
        let Self { first, last, per_frame, per_record } = self;
        let next = move |&step: &usize| {
            let [frame, record] = [per_frame, per_record].map(|every| (step + 1).next_multiple_of(every));
            (step < last).then(|| frame.min(record).min(last))
        };
        std::iter::successors(Some(first), next).map(move |step| {
            let [has_frame, has_record] =
                [per_frame, per_record].map(|every| step.is_multiple_of(every) || step == first || step == last);
            // A run that fails at once then costs no older restart file.
            Stop { step, has_frame, has_record, has_restart: has_record && step > first || step == last }
        })
    }

    pub fn records(self) -> usize {
        self.stops().filter(|stop| stop.has_record).count()
    }
}
