use std::fs;
use std::path::Path;

use foehn_benches::WORKLOADS;
use ndarray::{Array2, ArrayD, ShapeBuilder, arr0};

use crate::support::{Folder, Writer, add, add_ones, arrays, case_file, case_files};

/// The first number that the workload's SPEC gives in bold.
fn tolerance(workload: &str) -> f64 {
    let spec = fs::read_to_string(case_file(workload).with_file_name("SPEC.md")).unwrap();
    spec.split("**").skip(1).step_by(2).find_map(|bold| bold.split(' ').next()?.parse().ok()).unwrap()
}

fn check_cases(workload: &str, options: &[&str]) {
    case_files(workload).iter().for_each(|case| check_case(workload, case, options));
}

fn check_case(workload: &str, case: &Path, options: &[&str]) {
    let got = Folder::new().outputs(workload, case, options);
    let want = arrays(case, "out_");
    assert_eq!(got.len(), want.len());
    for ((name, got), (wanted_name, want)) in got.iter().zip(&want) {
        assert_eq!((name, got.shape()), (wanted_name, want.shape()));
        assert!(got.is_standard_layout());
        let allowed = tolerance(workload) * want.fold(0.0, |largest, value| value.abs().max(largest));
        assert!((got - want).iter().all(|error| error.abs() <= allowed), "{case:?} {options:?}: `{name}` is wrong");
    }
}

#[test]
fn each_workload_matches_its_cases_in_each_layout() {
    for workload in WORKLOADS {
        for layout in ["tuned", "file", "fortran"] {
            check_cases(workload.name, &["--layout", layout]);
            check_cases(workload.name, &["--layout", layout, "--seconds", "0"]);
        }
    }
}

#[test]
fn each_workload_matches_its_cases_on_each_target() {
    for workload in WORKLOADS {
        check_cases(workload.name, &["--target", "cpu"]);
        check_cases(workload.name, &["--target", "plain"]);
    }
}

#[test]
fn nearly_all_of_graupel_meets_its_tighter_tolerance() {
    let case = case_file("graupel");
    let (mut outliers, mut values) = (0, 0);
    for ((_, got), (_, want)) in Folder::new().outputs("graupel", &case, &[]).iter().zip(&arrays(&case, "out_")) {
        let allowed = 1e-12 * want.fold(0.0, |largest, value| value.abs().max(largest));
        outliers += (got - want).iter().filter(|error| error.abs() > allowed).count();
        values += want.len();
    }
    assert!(100 * outliers < values, "{outliers} of {values} values are off");
}

#[test]
fn timing_is_one_line_of_json() {
    let run = Folder::new().run("hdiff", &case_file("hdiff"), &["--seconds", "0"]);
    let text = String::from_utf8(run.stdout).unwrap();
    assert_eq!(text.lines().count(), 1);
    let timing: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert!(timing["min_ms"].as_f64().unwrap() <= timing["median_ms"].as_f64().unwrap());
    assert_eq!(timing["samples"], 5);
}

fn jacobi(fortran: bool, add_steps: fn(&mut Writer)) -> Vec<(String, ArrayD<f64>)> {
    let folder = Folder::new();
    let input = folder.input(|file| {
        add(file, "a", Array2::from_shape_fn((5, 7).set_f(fortran), |(i, j)| (i * i + 3 * j) as f64));
        add_ones(file, &["b"], &[5, 7]);
        add_steps(file);
    });
    folder.outputs("jacobi_2d", &input, &["--layout", "file"])
}

#[test]
fn array_order_and_integer_width_change_nothing() {
    let want = jacobi(false, |file| add(file, "steps", arr0(3_i64)));
    assert_eq!(jacobi(true, |file| add(file, "steps", arr0(3_i64))), want);
    assert_eq!(jacobi(false, |file| add(file, "steps", arr0(3_i32))), want);
    assert_eq!(jacobi(false, |file| add(file, "steps", arr0(3_u8))), want);
}

#[test]
fn an_integer_serves_as_a_real() {
    let vadv = |add_rate: fn(&mut Writer)| {
        let folder = Folder::new();
        let input = folder.input(|file| {
            add_ones(file, &["utens_stage", "u_stage", "u_pos", "utens"], &[2, 3, 4]);
            add_ones(file, &["wcon"], &[3, 3, 4]);
            add_rate(file);
        });
        folder.outputs("vadv", &input, &[])
    };
    assert_eq!(vadv(|file| add(file, "dtr_stage", arr0(2_i32))), vadv(|file| add(file, "dtr_stage", arr0(2.0))));
}

#[test]
fn an_empty_domain_gives_an_empty_result() {
    let folder = Folder::new();
    let input = folder.input(|file| {
        add_ones(file, &["phi"], &[4, 7, 2]);
        add_ones(file, &["coeff"], &[0, 3, 2]);
    });
    assert_eq!(folder.outputs("hdiff", &input, &[])[0].1.shape(), [0, 3, 2]);
}

#[cfg(unix)]
#[test]
fn the_output_has_ordinary_permissions_or_keeps_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let mode_after_run = || {
        folder.outputs("hdiff", &case_file("hdiff"), &[]);
        fs::metadata(folder.output()).unwrap().permissions().mode()
    };
    let ordinary = fs::File::create(folder.path().join("ordinary")).unwrap().metadata().unwrap().permissions();
    assert_eq!(mode_after_run(), ordinary.mode());
    fs::set_permissions(folder.output(), PermissionsExt::from_mode(0o640)).unwrap();
    assert_eq!(mode_after_run() & 0o777, 0o640);
}
