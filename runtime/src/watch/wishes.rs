//! What the environment asks for, and the reports that are due when the process ends.

use std::ffi::c_int;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::LazyLock;

use super::Watcher;
use crate::environment::{choose, variable};
use crate::explain::Report;
use crate::profile::Ledger;
use crate::run::Memory;

pub(crate) struct Wishes {
    explain: Destinations<false>,
    profile: Destinations<true>,
    /// If there is anything to report.
    pub ledger: Option<Ledger>,
    pub check: Option<Check>,
    pub tuner: Option<Memory>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Check {
    Compare,
    Nan,
}

impl FromStr for Check {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        choose("mode", name, &[("compare", Self::Compare), ("nan", Self::Nan)])
    }
}

/// Files, and `None` for the standard error.
#[derive(Default)]
struct Destinations<const PROFILE: bool>(Vec<Option<PathBuf>>);

impl<const PROFILE: bool> FromStr for Destinations<PROFILE> {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let (word, extensions) = if PROFILE { ("table", &["txt", "json"][..]) } else { ("text", &Report::FORMATS[..]) };
        let destination = |path: PathBuf| match path.extension() {
            None if path == Path::new(word) || path == Path::new("1") => Ok(None),
            // The program may change its folder before it ends.
            Some(own) if extensions.iter().any(|known| own == *known) => {
                Ok(Some(std::path::absolute(&path).unwrap_or(path)))
            }
            _ => Err(format!(
                "unknown output `{}`; choose `{word}`, or a path that ends in one of: .{}",
                path.display(),
                extensions.join(", .")
            )),
        };
        let list = list.replace("%p", &std::process::id().to_string());
        std::env::split_paths(&list).map(destination).collect::<Result<_, _>>().map(Self)
    }
}

unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> c_int;
}

impl Wishes {
    /// Panics if a variable has a bad value.
    pub fn get() -> &'static Self {
        static WISHES: LazyLock<Result<Wishes, String>> = LazyLock::new(Wishes::read);
        WISHES.as_ref().unwrap_or_else(|error| panic!("{error}"))
    }

    fn read() -> Result<Self, String> {
        let (explain, profile) = (variable("FOEHN_EXPLAIN")?, variable("FOEHN_PROFILE")?);
        let (check, tuner) = (variable("FOEHN_DEBUG")?, variable("FOEHN_TUNE")?);
        let ledger = (explain.is_some() || profile.is_some()).then(Ledger::new);
        if ledger.is_some() {
            atexit(at_exit);
        } else if check.is_none() && tuner.is_none() {
            // The environment was counted as a watcher from the start.
            drop(Watcher(()));
        }
        Ok(Self { explain: explain.unwrap_or_default(), profile: profile.unwrap_or_default(), ledger, check, tuner })
    }

    fn report(&self) {
        let Some(report) = self.ledger.as_ref().map(Report::of) else { return };
        let note = |path: &Path, written: io::Result<()>| match written {
            Ok(()) => tell(&format!("foehn: wrote {}\n", path.display())),
            Err(error) => tell(&format!("foehn: cannot write {}: {error}\n", path.display())),
        };
        for destination in &self.explain.0 {
            match destination {
                Some(path) => note(path, report.save(path)),
                None => tell(&report.to_string()),
            }
        }
        for path in self.profile.0.iter().flatten() {
            let is_table = path.extension().is_some_and(|own| own == "txt");
            note(path, std::fs::write(path, if is_table { report.profile() } else { report.trace() }));
        }
        if self.profile.0.contains(&None) {
            tell(&report.profile());
        }
    }
}

extern "C" fn at_exit() {
    // This thread's local variables are gone by now, and a panic must not leave this function.
    let _ = std::thread::Builder::new().spawn(|| Wishes::get().report()).map(|thread| thread.join());
}

/// Unlike `eprint!`, this does not panic if nobody is listening, and a test harness does not keep it to itself.
pub(crate) fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
