//! Keeps binaries on disk, in `FOEHN_CACHE`, or else in `foehn` under the user's cache folder.
//!
//! An entry is the text that it was made from, then the binary, then a checksum of both. One that holds anything else is
//! made again. It gets its name only once it is whole, so many processes can share the folder.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;

use super::GpuError;
use crate::testing::Counts;

/// `text` has all that the binary depends on.
pub fn cached(text: &str, compile: impl FnOnce() -> Result<Vec<u8>, GpuError>) -> Result<Vec<u8>, GpuError> {
    let folder = folder();
    let path = folder.join(format!("{:016x}.cuda", checksum(text.as_bytes())));
    if let Some(binary) = std::fs::read(&path).ok().as_deref().and_then(|entry| binary_in(entry, text)) {
        Counts { cached_modules: 1, ..Counts::default() }.record();
        return Ok(binary.into());
    }
    Counts { compiled_modules: 1, ..Counts::default() }.record();
    let binary = compile()?;
    if let Err(error) = write(&folder, &path, &[text.as_bytes(), &binary].concat()) {
        static WARNED: Once = Once::new();
        let advice = "each run will compile them again; set FOEHN_CACHE to a folder that can be written";
        WARNED.call_once(|| eprintln!("foehn: cannot keep GPU kernels in {}: {error}; {advice}", folder.display()));
    }
    Ok(binary)
}

fn folder() -> PathBuf {
    let chosen = std::env::var_os("FOEHN_CACHE").filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| dirs::cache_dir().unwrap_or_default().join("foehn"), PathBuf::from)
}

fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

fn binary_in<'a>(entry: &'a [u8], text: &str) -> Option<&'a [u8]> {
    let (contents, sum) = entry.split_last_chunk()?;
    contents.strip_prefix(text.as_bytes()).filter(|_| checksum(contents).to_le_bytes() == *sum)
}

fn write(folder: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.write_all(&checksum(contents).to_le_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
