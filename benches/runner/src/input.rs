//! Arrays and scalars from an `.npz` file.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use ndarray::ArrayD;
use ndarray_npy::{NpzReader, ReadNpyError, ReadNpzError, ReadableElement};

pub struct Input {
    archive: NpzReader<BufReader<File>>,
    names: Vec<String>,
}

/// What an entry holds, or else the NumPy type that it has in place of the one asked for.
type Typed<T> = Result<T, String>;

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let file = BufReader::new(File::open(path)?);
        let not_npz = |error| anyhow!("not an .npz file ({error})");
        let mut archive = NpzReader::new(file).map_err(not_npz)?;
        let names = archive.names().map_err(not_npz)?;
        Ok(Self { archive, names })
    }

    pub fn array(&mut self, name: &str) -> Result<ArrayD<f64>> {
        self.entry(name)?.map_err(|found| anyhow!("`{name}` has type {found}, but must be float64"))
    }

    pub fn count(&mut self, name: &str) -> Result<usize> {
        let count =
            self.integer(name)?.map_err(|found| anyhow!("`{name}` has type {found}, but must be an integer"))?;
        usize::try_from(count).map_err(|_| anyhow!("`{name}` is {count}, but must be a count of 0 or more"))
    }

    pub fn real(&mut self, name: &str) -> Result<f64> {
        if let Ok(real) = self.scalar::<f64, f64>(name)? {
            return Ok(real);
        }
        match self.integer(name)? {
            Ok(integer) => Ok(integer as f64),
            Err(found) => bail!("`{name}` has type {found}, but must be float64 or an integer"),
        }
    }

    fn integer(&mut self, name: &str) -> Result<Typed<i128>> {
        let widths = [
            Self::scalar::<i32, i128>,
            Self::scalar::<i16, i128>,
            Self::scalar::<i8, i128>,
            Self::scalar::<u64, i128>,
            Self::scalar::<u32, i128>,
            Self::scalar::<u16, i128>,
            Self::scalar::<u8, i128>,
        ];
        let first = self.scalar::<i64, i128>(name)?;
        widths.iter().try_fold(first, |found, width| if found.is_ok() { Ok(found) } else { width(self, name) })
    }

    fn scalar<T: ReadableElement + Copy + Into<Wide>, Wide>(&mut self, name: &str) -> Result<Typed<Wide>> {
        let entry = self.entry::<T>(name)?;
        if let Ok(array) = &entry {
            ensure!(array.ndim() == 0, "`{name}` has shape {:?}, but must be a scalar (a 0-d array)", array.shape());
        }
        Ok(entry.map(|array| array[[]].into()))
    }

    fn entry<T: ReadableElement>(&mut self, name: &str) -> Result<Typed<ArrayD<T>>> {
        let prefixed = format!("in_{name}");
        let Some(index) = [name, &prefixed].iter().find_map(|wanted| self.names.iter().position(|n| n == wanted))
        else {
            bail!("no array `{name}` or `{prefixed}` among {:?}", self.names);
        };
        match self.archive.by_index(index) {
            Ok(array) => Ok(Ok(array)),
            Err(ReadNpzError::Npy(ReadNpyError::WrongDescriptor(found))) => Ok(Err(found.to_string())),
            Err(error) => bail!("`{name}` is damaged: {}", error.to_string().replace('\n', " ")),
        }
    }
}
