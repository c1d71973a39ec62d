//! Files that appear whole or not at all.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// A file that is written under another name, and takes its own once it is complete. Dropping it removes it.
pub struct Draft {
    pen: Pen,
    temporary: TempPath,
    path: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> Result<Self> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let made = tempfile::Builder::new().suffix(".partial").make_in(folder, |name| File::create_new(name));
        let (file, temporary) = made.with_context(|| cannot_write(path))?.into_parts();
        Ok(Self { pen: Pen(Rc::new(RefCell::new(BufWriter::new(file)))), temporary, path: path.into() })
    }

    /// A writer for an encoder to own.
    pub fn pen(&self) -> Pen {
        self.pen.clone()
    }

    /// Adds the file's name to an error.
    pub fn blame<T>(&self, result: Result<T, impl Into<anyhow::Error>>) -> Result<T> {
        result.map_err(|error| error.into().context(cannot_write(&self.path)))
    }

    /// Waits until all is on the disk, and only then replaces the old file.
    pub fn commit(self) -> Result<()> {
        let mut file = self.pen.0.borrow_mut();
        self.blame(file.flush().and_then(|()| file.get_ref().sync_all()))?;
        self.temporary.persist(&self.path).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Its buffer is shared with the draft, since an encoder that drops one would hide a failure to flush it.
#[derive(Clone)]
pub struct Pen(Rc<RefCell<BufWriter<File>>>);

impl Write for Pen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.borrow_mut().flush()
    }
}

impl Seek for Pen {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.borrow_mut().seek(position)
    }
}
