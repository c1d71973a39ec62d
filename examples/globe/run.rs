//! The time loop, and what it ends with.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use foehn::Cluster;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::diagnostics::{errors, totals};
use crate::model::Model;
use crate::options::Options;
use crate::output::{Output, Schedule, history, restart};

pub fn run(options: &Options, cluster: &Cluster) -> Result<Summary> {
    let mut model = Model::new(options, cluster);
    let (definition, initial) = (options.case.definition(), model.state.clone());
    if let Some(path) = &options.restart {
        restart::read(path, &mut model, cluster)?;
    }
    let (first_day, days) = (model.day(), options.days.unwrap_or(definition.days));
    let last = model.steps_in(days);
    ensure!(last >= model.step, "--days {days} is before the restart file's day {first_day}");

    let is_root = cluster.rank() == 0;
    let schedule = Schedule::new(&model, last, options.every);
    let header = history::header(&model, schedule.records());
    let mut output = is_root.then(|| Output::create(&options.output, &model, &header)).transpose()?;
    let progress = if is_root { ProgressBar::new((last - model.step) as u64) } else { ProgressBar::hidden() };
    progress.set_style(ProgressStyle::with_template("{bar:40.cyan/blue} {msg}, {eta} left")?);

    let start = Instant::now();
    let days_per_hour = |model: &Model| (model.day() - first_day) * 3600.0 / start.elapsed().as_secs_f64();
    for stop in schedule.stops() {
        let steps = stop.step - model.step;
        if steps > 0 {
            model.advance(steps).inspect_err(|_| progress.finish_and_clear())?;
        }
        if let (Some(snapshot), Some(output)) = (model.snapshot(), &mut output) {
            output.add(&model, &snapshot, stop).inspect_err(|_| progress.finish_and_clear())?;
        }
        progress.set_message(format!("day {:.1} of {days}, {:.0} days an hour", model.day(), days_per_hour(&model)));
        progress.inc(steps as u64);
    }
    progress.finish_and_clear();

    let [before, after] = [&initial, &model.state].map(|state| totals(&model.grid, &model.setting, state));
    Ok(Summary {
        days_per_hour: days_per_hour(&model),
        errors: definition.is_steady.then(|| errors(&model.grid, &model.state, &initial)),
        mass_drift: ((after.mass - before.mass) / before.mass).abs(),
        energy_drift: ((after.energy - before.energy) / before.energy).abs(),
        files: output.map(Output::finish).transpose()?.unwrap_or_default(),
        model,
    })
}

pub struct Summary {
    pub model: Model,
    /// With the time that the output takes.
    pub days_per_hour: f64,
    /// In l2 and l∞, if the exact solution is known.
    pub errors: Option<(f64, f64)>,
    /// Since day 0, also after a restart.
    pub mass_drift: f64,
    pub energy_drift: f64,
    pub files: Vec<PathBuf>,
}

impl Summary {
    pub fn json(&self) -> serde_json::Value {
        let (l2, linf) = self.errors.unzip();
        json!({
            "case": self.model.case.name(),
            "level": self.model.level,
            "days": self.model.day(),
            "steps": self.model.step,
            "days_per_hour": self.days_per_hour,
            "l2_height": l2,
            "linf_height": linf,
            "mass_drift": self.mass_drift,
            "energy_drift": self.energy_drift,
        })
    }
}

impl Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { model, days_per_hour, mass_drift, energy_drift, .. } = self;
        let (case, cells, dt) = (model.case.name(), model.grid.cells, model.setting.dt);
        writeln!(out, "{case} on {cells} cells reached day {:.2} in {} steps of {dt} s", model.day(), model.step)?;
        writeln!(out, "Speed:  {days_per_hour:.0} simulated days per hour")?;
        if let Some((l2, linf)) = self.errors {
            writeln!(out, "Errors: {l2:.2e} in l2 and {linf:.2e} in l∞, of the height")?;
        }
        writeln!(out, "Drifts: {mass_drift:.1e} of the mass and {energy_drift:.1e} of the energy")?;
        write!(out, "Files:  {}", Vec::from_iter(self.files.iter().map(|path| path.to_string_lossy())).join(", "))
    }
}
