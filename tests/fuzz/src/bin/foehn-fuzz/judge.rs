//! Builds and runs a batch of programs, and gives a verdict on each.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use foehn_fuzz::Coverage;

use crate::program::Program;
use crate::rustc::Rustc;

pub enum Verdict {
    Agrees(Coverage),
    /// It does not compile even without the attribute, so the fault is the fuzzer's.
    Invalid(String),
    /// The first line is the symptom, which shrinking keeps.
    Finding(String),
}

pub fn judge(rustc: &Rustc, programs: &[Program]) -> Result<Vec<Verdict>> {
    let folder = tempfile::tempdir()?;
    let mut rejected = rustc.build(folder.path(), programs.iter().map(Program::twin).enumerate().collect())?;
    let suspects = rejected.keys().map(|&number| (number, programs[number].items())).collect();
    let mut invalid = rustc.check(folder.path(), suspects)?;
    let verdict = |number| match (invalid.remove(&number), rejected.remove(&number)) {
        (Some(error), _) => Ok(Verdict::Invalid(error)),
        (None, Some(error)) => Ok(Verdict::Finding(error)),
        (None, None) => run(folder.path(), number),
    };
    (0..programs.len()).map(verdict).collect()
}

/// Each program has a process of its own, so that a crash is a finding like any other.
fn run(folder: &Path, number: usize) -> Result<Verdict> {
    let output = Command::new(folder.join("batch")).arg(number.to_string()).env_remove("FOEHN_TARGET").output()?;
    Ok(match serde_json::from_slice(&output.stdout) {
        Ok(Ok(coverage)) => Verdict::Agrees(coverage),
        Ok(Err(difference)) => Verdict::Finding(difference),
        Err(_) => {
            Verdict::Finding(format!("crashes with {}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))
        }
    })
}
