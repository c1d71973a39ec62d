//! What the history and the restart file share.

use std::io;
use std::path::Path;

use anyhow::Result;
use foehn_examples::Draft;
use netcdf3::{DataSet, DataType, FileWriter, InvalidDataSet, Version, WriteError};

use crate::model::Model;

/// Declaring fails only on a mistake in this code, such as a name that is used twice.
pub type Declared = Result<(), InvalidDataSet>;

/// A header that says which run the file is from.
pub fn header(model: &Model, title: &str, declare_contents: impl FnOnce(&mut DataSet) -> Declared) -> DataSet {
    let mut header = DataSet::new();
    declare_run(&mut header, model, title).and_then(|()| declare_contents(&mut header)).expect("the header is valid");
    header
}

fn declare_run(header: &mut DataSet, model: &Model, title: &str) -> Declared {
    header.add_global_attr_string("title", title)?;
    header.add_global_attr_string("source", concat!("foehn's globe ", env!("CARGO_PKG_VERSION")))?;
    options(model).into_iter().try_for_each(|(name, value)| header.add_global_attr_string(name, value))
}

/// The options that decide a run's results, as they would be typed.
pub fn options(Model { case, level, setting, .. }: &Model) -> [(&'static str, String); 4] {
    [
        ("case", case.name()),
        ("level", level.to_string()),
        ("dt", setting.dt.to_string()),
        ("viscosity", setting.viscosity.to_string()),
    ]
}

pub fn declare(header: &mut DataSet, name: &str, ty: DataType, dims: &[&str], attributes: &[(&str, &str)]) -> Declared {
    header.add_var(name, dims, ty)?;
    attributes.iter().try_for_each(|(key, value)| header.add_var_attr_string(name, key, value))
}

pub struct File<'a> {
    writer: FileWriter<'a>,
    draft: Draft,
}

impl<'a> File<'a> {
    pub fn create(path: &Path, header: &'a DataSet) -> Result<Self> {
        let draft = Draft::create(path)?;
        let writer = FileWriter::open_seek_write("", Box::new(draft.pen())).map_err(in_words)?;
        let mut file = Self { writer, draft };
        file.write(|writer| writer.set_def(header, Version::Offset64Bit, 0))?;
        Ok(file)
    }

    pub fn write(&mut self, write: impl FnOnce(&mut FileWriter<'a>) -> Result<(), WriteError>) -> Result<()> {
        self.draft.blame(write(&mut self.writer).map_err(in_words))
    }

    pub fn finish(self) -> Result<()> {
        self.draft.blame(self.writer.close().map_err(in_words))?;
        self.draft.commit()
    }
}

fn in_words(error: WriteError) -> io::Error {
    if let WriteError::IOErrorKind(kind) = error { kind.into() } else { io::Error::other(format!("{error:?}")) }
}
