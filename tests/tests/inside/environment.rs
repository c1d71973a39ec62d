//! Reports that the environment asks for, and bad values.

use std::fs;

use foehn_tests::{catch, rerun};

use crate::{diffuse, grid, own_path};

fn call() {
    diffuse(&mut grid(20, 30), 2);
}

#[test]
fn reports_on_all_threads_are_written_at_exit() {
    let paths = ["html", "dot", "json"].map(own_path);
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    let list = std::env::join_paths(paths.iter().chain([&"text".into()])).unwrap();
    let work = || (call(), std::thread::spawn(call).join().unwrap()).0;
    let printed = rerun(&[("FOEHN_EXPLAIN", list.to_str().unwrap())], work);
    assert!(printed.contains("program diffuse, calls: 2") && printed.contains("^ time loop"), "{printed}");
    for (path, start) in paths.iter().zip(["<!doctype html>", "digraph \"diffuse", "{\"seconds\""]) {
        assert!(fs::read_to_string(path).unwrap().starts_with(start));
    }
}

#[test]
fn a_profile_is_a_table_or_a_trace() {
    let _ = fs::remove_file(own_path("json"));
    let list = std::env::join_paths([own_path("json"), "table".into()]).unwrap();
    let printed = rerun(&[("FOEHN_PROFILE", list.to_str().unwrap())], call);
    let rows = ["foehn profile: ", "diffuse ", "  lap at main.rs:", "  t at main.rs:", "  as written", "other code"];
    assert!(rows.iter().all(|row| printed.lines().any(|line| line.starts_with(row))), "{printed}");
    assert!(fs::read_to_string(own_path("json")).unwrap().starts_with("{\"traceEvents\""));
}

#[test]
fn an_unwritable_path_is_reported_and_the_work_is_done() {
    let path = own_path("missing").join("report.html");
    let printed = rerun(&[("FOEHN_EXPLAIN", path.to_str().unwrap())], call);
    assert!(printed.starts_with(&format!("foehn: cannot write {}: ", path.display())), "{printed}");
}

macro_rules! bad_values {
    ($($test:ident: $name:literal = $value:literal => $message:literal,)*) => {$(
        #[test]
        fn $test() {
            rerun(&[($name, $value)], || assert_eq!(catch(call).unwrap_err(), concat!($name, ": ", $message)));
        }
    )*};
}

bad_values! {
    a_bad_report_lists_the_valid_ones: "FOEHN_EXPLAIN" = "report.htm" =>
        "unknown output `report.htm`; choose `text`, or a path that ends in one of: .html, .txt, .json, .dot",
    a_bad_profile_lists_the_valid_ones: "FOEHN_PROFILE" = "tabel" =>
        "unknown output `tabel`; choose `table`, or a path that ends in one of: .txt, .json",
    a_bad_mode_lists_the_valid_ones: "FOEHN_DEBUG" = "nans" => "unknown mode `nans`; choose one of: compare, nan",
    a_bad_tuning_lists_the_valid_ones: "FOEHN_TUNE" = "yes" =>
        "unknown value `yes`; choose `on`, or a path that ends in .txt",
}
