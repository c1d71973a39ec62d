//! Failures name their cause, and cost no file.

use std::fs;

use foehn::Cluster;
use tempfile::tempdir;

use super::{contents, model, options, run};
use crate::output::restart;

#[test]
fn a_bad_option_is_named() {
    for line in [
        "--case jet",
        "--level 9",
        "--level -1",
        "--days -1",
        "--days nan",
        "--dt 0",
        "--every 0",
        "--target tpu",
        "--speed 3",
    ] {
        let message = options(line).err().expect(line).to_string();
        assert!(message.contains(line.split(' ').next().unwrap()), "{message}");
    }
}

#[test]
fn a_restart_file_of_another_run_is_refused() {
    let folder = tempdir().unwrap();
    run(folder.path(), "--level 0 --days 0.1").unwrap();
    let before = contents(folder.path());
    for (line, reason) in [
        ("--level 1 --restart restart.nc", "written with --level 0, but this run has --level 1"),
        ("--level 0 --restart restart.nc --case williamson5", "--case galewsky, but this run has --case williamson5"),
        ("--level 0 --restart restart.nc --dt 60", "--dt 2400, but this run has --dt 60"),
        ("--level 0 --restart restart.nc --viscosity 0", "--viscosity 10000, but"),
        ("--level 0 --restart restart.nc --days 0.05", "--days 0.05 is before"),
        ("--level 0 --restart history.nc", "not a restart file"),
        ("--level 0 --restart vorticity.gif", "not a NetCDF-3 file"),
        ("--level 0 --restart missing.nc", "missing.nc: there is no such file"),
    ] {
        let message = format!("{:#}", run(folder.path(), line).err().expect(line));
        assert!(message.contains(reason), "{message}");
    }
    assert!(contents(folder.path()) == before);
}

#[test]
fn a_restart_file_that_is_cut_short_or_changed_is_refused() {
    let folder = tempdir().unwrap();
    let (path, mut model) = (run(folder.path(), "--level 0 --days 0.1").unwrap().files.remove(2), model("--level 0"));
    let good = fs::read(&path).unwrap();
    let mut refusal = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        format!("{:#}", restart::read(&path, &mut model, &Cluster::alone()).unwrap_err())
    };
    for length in 0..good.len() {
        assert!(refusal(&good[..length]).ends_with("it is truncated"), "{length}: {}", refusal(&good[..length]));
    }
    for byte in good.len() - 8 * (12 + 30)..good.len() {
        let mut changed = good.clone();
        changed[byte] ^= 1;
        assert!(refusal(&changed).contains("checksum"));
    }
}

#[test]
fn a_run_that_blows_up_says_where_and_leaves_the_old_files() {
    let folder = tempdir().unwrap();
    run(folder.path(), "--level 0 --days 0.1").unwrap();
    let before = contents(folder.path());
    let line = "--level 2 --dt 1800 --viscosity 1e9";
    let message = run(folder.path(), line).err().unwrap().to_string();
    assert!(contents(folder.path()) == before);

    let mut stepwise = model(line);
    let first = std::iter::repeat_with(|| stepwise.advance(1)).find_map(Result::err).unwrap();
    assert_eq!(message, first.to_string());
    assert!(message.contains(&format!("in step {}, ", stepwise.step)) && message.contains("latitude"), "{message}");
}

#[test]
fn a_folder_that_cannot_be_made_is_named_before_the_first_step() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let message = run(file.path(), "--level 0 --days 1e5").err().unwrap().to_string();
    assert_eq!(message, format!("cannot make the folder {}", file.path().display()));
}
