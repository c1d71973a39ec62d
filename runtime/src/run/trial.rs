//! Chooses between two plans by timing both. A short call does so now and then, for sharing it and running it alone.
//!
//! What it costs to pass rows between two cores differs severalfold with where they lie, and that changes as they run.

use std::cell::Cell;
use std::time::Duration;

/// Calls of each plan in a trial. The first ones only warm the caches and wake the helpers.
const BURST: u32 = 4;
/// Between trials come this many bursts, for each time that the loser took longer.
const PATIENCE: f64 = 64.0;

#[derive(Clone, Copy, Default)]
struct State {
    /// 0 for the shared plan, and 1 for the other.
    winner: usize,
    /// Since the trial began.
    calls: u32,
    least: [Duration; 2],
    next_trial: u32,
}

#[derive(Default)]
pub struct Trial(Cell<State>);

impl Trial {
    /// The plan for this call: the last winner for a burst, its rival for one, and then the better one.
    pub fn choice(&self) -> usize {
        let State { winner, calls, .. } = self.0.get();
        if (BURST..2 * BURST).contains(&calls) { 1 - winner } else { winner }
    }

    /// Holds a whole trial, and gives the second plan's time over the first's. `None` if `time` gives up.
    pub fn once(mut time: impl FnMut(usize) -> Option<Duration>) -> Option<f64> {
        let trial = Self::default();
        (0..2 * BURST).try_for_each(|_| time(trial.choice()).map(|time| trial.record(time)))?;
        let [first, second] = trial.0.get().least;
        Some(second.div_duration_f64(first))
    }

    pub fn record(&self, time: Duration) {
        let (choice, mut state) = (self.choice(), self.0.get());
        if state.calls < 2 * BURST {
            state.least[choice] = if state.calls % BURST == 0 { time } else { time.min(state.least[choice]) };
        }
        state.calls += 1;
        if state.calls == 2 * BURST {
            state.winner = usize::from(state.least[1] < state.least[0]);
            let ratio = state.least[1 - state.winner].div_duration_f64(state.least[state.winner]);
            state.next_trial = (PATIENCE * f64::from(BURST) * ratio.max(1.0)) as u32;
        } else if state.calls > 2 * BURST && state.calls >= state.next_trial {
            state.calls = 0;
        }
        self.0.set(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 5,000 calls run alone, if the plans take these microseconds.
    fn alone(trial: &Trial, times: [u64; 2]) -> usize {
        let call = |_| {
            let choice = trial.choice();
            trial.record(Duration::from_micros(times[choice]));
            choice
        };
        (0..5000).map(call).sum()
    }

    #[test]
    fn nearly_all_calls_go_to_the_faster_plan_even_when_that_changes() {
        let trial = Trial::default();
        assert!(alone(&trial, [10, 18]) < 60);
        assert!(alone(&trial, [25, 18]) > 4400);
        assert!(alone(&trial, [10, 18]) < 450);
    }
}
