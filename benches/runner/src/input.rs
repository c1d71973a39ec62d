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

    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    pub fn array(&mut self, name: &str) -> Result<ArrayD<f64>> {
        self.entry(name)?.map_err(|found| anyhow!("`{name}` has type {found}, but must be float64"))
    }

    pub fn count(&mut self, name: &str) -> Result<usize> {
        let count = scalar(name, &self.integers(name)?)?;
        usize::try_from(count).map_err(|_| anyhow!("`{name}` is {count}, but must be a count of 0 or more"))
    }

    pub fn choice(&mut self, name: &str, allowed: &[usize]) -> Result<usize> {
        scalar(name, &self.choices(name, allowed)?)
    }

    pub fn choices(&mut self, name: &str, allowed: &[usize]) -> Result<ArrayD<usize>> {
        let integers = self.integers(name)?;
        if let Some(other) = integers.iter().find(|&&integer| allowed.iter().all(|&own| own as i128 != integer)) {
            bail!("`{name}` holds {other}, which is not among {allowed:?}");
        }
        Ok(integers.mapv(|integer| integer as usize))
    }

    pub fn real(&mut self, name: &str) -> Result<f64> {
        if let Ok(reals) = self.entry(name)? {
            return scalar(name, &reals);
        }
        match self.any_width(name)? {
            Ok(integers) => Ok(scalar(name, &integers)? as f64),
            Err(found) => bail!("`{name}` has type {found}, but must be float64 or an integer"),
        }
    }

    pub fn integers(&mut self, name: &str) -> Result<ArrayD<i128>> {
        self.any_width(name)?.map_err(|found| anyhow!("`{name}` has type {found}, but must be an integer"))
    }

    fn any_width(&mut self, name: &str) -> Result<Typed<ArrayD<i128>>> {
        let widths = [
            Self::widened::<i32>,
            Self::widened::<i16>,
            Self::widened::<i8>,
            Self::widened::<u64>,
            Self::widened::<u32>,
            Self::widened::<u16>,
            Self::widened::<u8>,
        ];
        let first = self.widened::<i64>(name)?;
        widths.iter().try_fold(first, |found, width| if found.is_ok() { Ok(found) } else { width(self, name) })
    }

    fn widened<T: ReadableElement + Copy + Into<i128>>(&mut self, name: &str) -> Result<Typed<ArrayD<i128>>> {
        Ok(self.entry::<T>(name)?.map(|array| array.mapv(T::into)))
    }

    fn position(&self, name: &str) -> Option<usize> {
        [name, &format!("in_{name}")].iter().find_map(|wanted| self.names.iter().position(|own| own == wanted))
    }

    fn entry<T: ReadableElement>(&mut self, name: &str) -> Result<Typed<ArrayD<T>>> {
        let Some(index) = self.position(name) else {
            bail!("no array `{name}` or `in_{name}` among {:?}", self.names);
        };
        match self.archive.by_index(index) {
            Ok(array) => Ok(Ok(array)),
            Err(ReadNpzError::Npy(ReadNpyError::WrongDescriptor(found))) => Ok(Err(found.to_string())),
            Err(error) => bail!("`{name}` is damaged: {}", error.to_string().replace('\n', " ")),
        }
    }
}

fn scalar<T: Copy>(name: &str, array: &ArrayD<T>) -> Result<T> {
    ensure!(array.ndim() == 0, "`{name}` has shape {:?}, but must be a scalar (a 0-d array)", array.shape());
    Ok(array[[]])
}
