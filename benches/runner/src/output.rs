//! Writing an `.npz` file whole, or not at all.

use std::fs::{self, File};
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use ndarray::ArrayD;
use ndarray_npy::NpzWriter;

pub fn write(path: &Path, arrays: &[(&str, ArrayD<f64>)]) -> Result<()> {
    // The rename must replace the file behind a link, not the link.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let existing = fs::metadata(&path).ok();
    ensure!(existing.as_ref().is_none_or(fs::Metadata::is_file), "not a regular file");

    // Opened by hand, since tempfile would make it readable by its owner alone.
    let folder = path.parent().context("not a file name")?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    let mut archive = NpzWriter::new(draft.as_file_mut());
    for (name, array) in arrays {
        archive.add_array(*name, array)?;
    }
    archive.finish()?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
