//! `FOEHN_TUNE`: times other plans against the default, on copies of a call's own arrays, and remembers the best.

use std::fs::{self, OpenOptions};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::trial::Trial;
use crate::debug::{Copies, Launch};
use crate::link::{Known, Step};
use crate::machine::{CACHES, Isa};
use crate::profile::{Activity, timed_as_one};
use crate::state::lock;
use crate::testing::{Tuning, tuned};
use crate::watch::{Wishes, tell};

/// A rival has to take at most this share of the time, in each of so many trials.
const MARGIN: f64 = 0.95;
const TRIALS: usize = 3;
/// A short call is repeated for this long.
const SAMPLE: Duration = Duration::from_millis(1);
/// After this, the search settles for what it has.
const PATIENCE: Duration = Duration::from_secs(60);

/// A choice of the planner's, with the values to try.
struct Knob {
    name: &'static str,
    values: &'static [usize],
    set: fn(&mut Tuning, usize),
}

const KNOBS: [Knob; 8] = [
    Knob { name: "layout", values: &[0, 1], set: |tuning, value| tuning.layout = Some(value) },
    Knob { name: "time_depth", values: &[2, 4, 8, 16, 32], set: |tuning, value| tuning.depth = Some(value) },
    Knob { name: "planes", values: &[1, 2, 4, 8, 16], set: |tuning, value| tuning.planes = Some(value as isize) },
    Knob { name: "rows", values: &[8, 16, 32, 64, 1 << 20], set: |tuning, value| tuning.rows = Some(value as isize) },
    Knob {
        name: "columns",
        values: &[256, 512, 1024, 1 << 20],
        set: |tuning, value| tuning.columns = Some(value as isize),
    },
    Knob { name: "streaming", values: &[0, 1], set: |tuning, value| tuning.streaming = Some(value == 1) },
    Knob { name: "realign", values: &[0, 1], set: |tuning, value| tuning.realign = Some(value == 1) },
    Knob { name: "avx2", values: &[1], set: |tuning, _| tuning.isa = Some(Isa::widest(None).min(Isa::Avx2)) },
];

/// For each knob, the value that replaces the planner's own.
#[derive(Clone, Copy, Default, Debug, PartialEq)]
struct Choice([Option<usize>; KNOBS.len()]);

impl Choice {
    fn tuning(self) -> Tuning {
        let mut tuning = Tuning::default();
        KNOBS
            .iter()
            .zip(self.0)
            .for_each(|(knob, value)| value.into_iter().for_each(|own| (knob.set)(&mut tuning, own)));
        tuning
    }

    fn spell(self) -> String {
        let words = KNOBS.iter().zip(self.0).filter_map(|(knob, value)| Some(format!("{}={}", knob.name, value?)));
        Some(Vec::from_iter(words).join(" ")).filter(|text| !text.is_empty()).unwrap_or("default".into())
    }

    fn read(text: &str) -> Option<Self> {
        let mut choice = Self::default();
        for word in text.split_whitespace().filter(|&word| word != "default") {
            let (name, value) = word.split_once('=')?;
            let knob = KNOBS.iter().position(|knob| knob.name == name)?;
            choice.0[knob] = Some(value.parse().ok().filter(|value| KNOBS[knob].values.contains(value))?);
        }
        Some(choice)
    }

    /// Turns one knob after the other. `ratio` gives the time of its second argument over that of its first, or `None`
    /// to end the search.
    fn search(is_of_use: impl Fn(&str) -> bool, mut ratio: impl FnMut(Self, Self) -> Option<f64>) -> (Self, f64) {
        let mut best = Self::default();
        let knobs = KNOBS.iter().enumerate().filter(|(_, knob)| is_of_use(knob.name));
        // The worst of the trials counts.
        let mut wins = |a, b| {
            (0..TRIALS)
                .try_fold(0.0, |worst: f64, _| ratio(a, b).filter(|&own| own <= MARGIN).map(|own| own.max(worst)))
        };
        let (mut turns, mut gain) = (0, 1.0);
        for (knob, value) in knobs.flat_map(|(number, knob)| knob.values.iter().map(move |&value| (number, value))) {
            let mut rival = best;
            rival.0[knob] = Some(value);
            // Small wins by chance could add up to a loss, so each must beat the default as well.
            if let Some(own) =
                wins(best, rival).and_then(|own| if turns == 0 { Some(own) } else { wins(Self::default(), rival) })
            {
                (best, gain, turns) = (rival, own, turns + 1);
            }
        }
        (best, gain)
    }
}

/// The choices so far, and the file that keeps them, a line each.
pub struct Memory {
    path: Option<PathBuf>,
    choices: Mutex<FxHashMap<u64, Choice>>,
}

impl FromStr for Memory {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let path = match text {
            "on" | "1" => None,
            _ if text.ends_with(".txt") => Some(std::path::absolute(text).unwrap_or(text.into())),
            _ => return Err(format!("unknown value `{text}`; choose `on`, or a path that ends in .txt")),
        };
        // A line that cannot be read is tuned again.
        let lines = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let entry = |line: &str| {
            let (key, choice) = line.split_once(" # ")?.0.split_once(' ')?;
            Some((u64::from_str_radix(key, 16).ok()?, Choice::read(choice)?))
        };
        Ok(Self { path, choices: Mutex::new(String::from_utf8_lossy(&lines).lines().filter_map(entry).collect()) })
    }
}

impl Memory {
    fn add(&self, key: u64, choice: Choice, note: &str) {
        lock(&self.choices).insert(key, choice);
        let append = |path| -> io::Result<()> {
            let line = format!("{key:016x} {} # {note}\n", choice.spell());
            OpenOptions::new().create(true).append(true).open(path)?.write_all(line.as_bytes())
        };
        if let Some(path) = &self.path
            && let Err(error) = append(path)
        {
            tell(&format!("foehn: cannot write {}: {error}\n", path.display()));
        }
    }
}

/// The best tuning for this launch, if the tuner is on.
///
/// # Safety
/// As for the launch, whose slices have been taken.
#[cold]
pub unsafe fn choose(launch: Launch) -> Option<Tuning> {
    let Launch { region, arrays, ints, .. } = launch;
    let (memory, known) = (Wishes::get().tuner.as_ref()?, Known::find(region.id.0)?);
    let layouts =
        Vec::from_iter(arrays.iter().zip(region.arrays).map(|(raw, own)| (raw.shape, raw.strides, own.element)));
    let machine = (rayon::current_num_threads(), Isa::widest(None) as u8, CACHES.private, CACHES.shared);
    let (code, hints) =
        (known.region(region.id.1)["fingerprint"].as_str(), (region.hints.tile, region.hints.time_depth));
    let key = FxBuildHasher.hash_one((code, hints, &ints[..region.planned_ints], layouts, machine));
    if let Some(choice) = lock(&memory.choices).get(&key) {
        return Some(choice.tuning());
    }
    let (choice, share) = timed_as_one(Activity::Tuning, || unsafe { search(launch) })?;
    let largest = arrays.iter().zip(region.arrays).max_by_key(|(raw, _)| raw.shape.iter().product::<usize>());
    let shape = largest.map_or(&[][..], |(raw, own)| &raw.shape[..own.dims.len()]);
    let note = format!("{} on {shape:?}, in {:.0}% of the default's time", known.start_of(region.id.1), 100.0 * share);
    tell(&format!("foehn: tuned {note}: {}\n", choice.spell()));
    memory.add(key, choice, &note);
    Some(choice.tuning())
}

/// `None` if the region declines.
unsafe fn search(launch: Launch) -> Option<(Choice, f64)> {
    let Launch { region, arrays, ints, scalars } = launch;
    let (mut copies, began) = (unsafe { Copies::of(launch) }, Instant::now());
    let mut median = |choice: Choice| {
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || start.elapsed() < SAMPLE {
            unsafe { copies.restore(launch) };
            let start = Instant::now();
            tuned(choice.tuning(), || unsafe { super::run_plan(region, &copies.arrays, ints, scalars) })?;
            times.push(start.elapsed());
        }
        times.sort();
        Some(times[times.len() / 2])
    };
    median(Choice::default())?;
    let all = || Step::all(region.steps);
    let is_mesh = all().any(|step| matches!(step, Step::Launch { kernel, .. } if kernel.mesh.is_some()));
    let bytes: usize =
        arrays.iter().zip(region.arrays).map(|(raw, own)| raw.shape.iter().product::<usize>() * own.element).sum();
    let is_of_use = |knob: &str| match knob {
        // What goes past the cache costs its next reader, whom a trial does not see.
        "streaming" => bytes > CACHES.shared / 2,
        "avx2" => Isa::widest(None) > Isa::Avx2,
        _ if is_mesh => false,
        "layout" => region.layouts > 1,
        "time_depth" => all().any(|step| matches!(step, Step::Repeat { count, .. } if count.value(ints) > 1)),
        "rows" => region.arrays.iter().any(|array| array.dims.len() > 2),
        _ => true,
    };
    Some(Choice::search(is_of_use, |best, rival| {
        Trial::once(|which| median([best, rival][which]).filter(|_| began.elapsed() < PATIENCE))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Searches with these times, of which each reading is up to a tenth off.
    fn search(time: impl Fn(Tuning) -> f64) -> Choice {
        let mut readings = 0_u64;
        let mut read = |choice: Choice| {
            readings += 1;
            let noise = (FxBuildHasher.hash_one(readings) % 1000) as f64 / 1e4;
            Some(Duration::from_secs_f64(time(choice.tuning()) * (1.0 + noise)))
        };
        Choice::search(|_| true, |best, rival| Trial::once(|which| read([best, rival][which]))).0
    }

    #[test]
    fn the_default_stays_unless_a_rival_is_clearly_faster() {
        assert_eq!(search(|_| 1.0), Choice::default());
        assert_eq!(search(|tuning| if tuning == Tuning::default() { 1.0 } else { 1.02 }), Choice::default());
    }

    #[test]
    fn gains_on_several_knobs_are_combined() {
        let time =
            |tuning: Tuning| 1.0 - 0.3 * f64::from(tuning.planes == Some(4)) - 0.3 * f64::from(tuning.depth == Some(8));
        assert_eq!(search(time).spell(), "time_depth=8 planes=4");
    }

    #[test]
    fn only_choices_that_the_tuner_could_have_made_are_read() {
        assert_eq!(Choice::read("planes=4 rows=16").map(Choice::spell).as_deref(), Some("planes=4 rows=16"));
        assert_eq!(Choice::read("default"), Some(Choice::default()));
        assert!(["planes=0", "planes=-4", "plains=4", "planes"].iter().all(|text| Choice::read(text).is_none()));
    }
}
