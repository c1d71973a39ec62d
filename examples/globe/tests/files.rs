//! What a run leaves behind.

use netcdf3::FileReader;
use tempfile::tempdir;

use super::{contents, run};

#[test]
fn a_restarted_run_has_the_bits_of_an_uninterrupted_one() {
    let (whole, parts) = (tempdir().unwrap(), tempdir().unwrap());
    let uninterrupted = run(whole.path(), "--level 1 --days 0.25").unwrap();
    run(parts.path(), "--level 1 --days 0.11").unwrap();
    let restarted = run(parts.path(), "--level 1 --days 0.25 --restart restart.nc").unwrap();
    assert_eq!(uninterrupted.energy_drift, restarted.energy_drift);

    let (whole, parts) = (contents(whole.path()), contents(parts.path()));
    let names = ["history-from-step-4.nc", "history.nc", "restart.nc", "vorticity-from-step-4.gif", "vorticity.gif"];
    assert_eq!(Vec::from_iter(parts.iter().map(|(name, _)| name)), names);
    assert!(whole[1] == parts[2], "the restart files differ");
}

#[test]
fn the_history_has_the_first_and_last_times_and_the_winds_of_the_case() {
    let folder = tempdir().unwrap();
    let summary = run(folder.path(), "--case williamson2 --level 3 --days 0.14 --every 2").unwrap();
    let mut history = FileReader::open(&summary.files[1]).unwrap();
    assert_eq!(history.read_var_f64("time").unwrap(), [0.0, 7200.0, 12000.0]);
    let [u, v] = ["u", "v"].map(|name| history.read_record_f32(name, 0).unwrap());
    for (node, latitude) in history.read_var_f64("node_lat").unwrap().into_iter().enumerate() {
        assert!((u[node] - 38.61 * latitude.to_radians().cos() as f32).hypot(v[node]) < 0.2);
    }
    assert!(summary.json()["l2_height"].as_f64().unwrap() < 1e-3);
}
