//! The files that a run writes. Each takes the place of an older one only when it is complete.

pub mod history;
mod netcdf;
mod picture;
pub mod restart;
mod schedule;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foehn_examples::Animation;
use netcdf3::DataSet;

use crate::model::{Model, Snapshot};
use history::History;
use picture::Picture;
pub use schedule::Schedule;
use schedule::Stop;

const CENTISECONDS_PER_FRAME: u16 = 8;

pub struct Output<'a> {
    picture: Picture,
    animation: Animation,
    history: History<'a>,
    /// Those of the animation, the history and the restart file.
    paths: [PathBuf; 3],
}

impl<'a> Output<'a> {
    pub fn create(folder: &Path, model: &Model, header: &'a DataSet) -> Result<Self> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        // A run that goes on from another leaves that one's records alone.
        let leg = if model.step == 0 { String::new() } else { format!("-from-step-{}", model.step) };
        let paths =
            [&format!("vorticity{leg}.gif"), &format!("history{leg}.nc"), "restart.nc"].map(|name| folder.join(name));
        Ok(Self {
            picture: Picture::new(&model.mesh, &model.case.definition()),
            animation: Animation::create(&paths[0], picture::SHAPE, &picture::palette(), CENTISECONDS_PER_FRAME)?,
            history: History::create(&paths[1], header, model)?,
            paths,
        })
    }

    pub fn add(&mut self, model: &Model, snapshot: &Snapshot, stop: Stop) -> Result<()> {
        if stop.has_frame {
            self.animation.add(&self.picture.draw(&model.mesh, &snapshot.vorticity))?;
        }
        if stop.has_record {
            self.history.add(model, snapshot)?;
        }
        if stop.has_restart {
            restart::write(&self.paths[2], model, snapshot)?;
        }
        Ok(())
    }

    /// Says which files it has written.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        self.history.finish()?;
        self.animation.finish()?;
        Ok(self.paths.into())
    }
}
