//! `--explain`, and its page in a real browser.

use std::fs;

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::support::{Folder, case_file, case_files};

#[test]
fn every_workload_has_a_report_in_which_all_of_it_is_compiled() {
    for workload in foehn_benches::WORKLOADS.iter().map(|workload| workload.name) {
        let folder = Folder::new();
        folder.outputs(workload, &case_files(workload)[0], &["--explain", "report.json"]);
        let model: Value = serde_json::from_slice(&fs::read(folder.path().join("report.json")).unwrap()).unwrap();
        let program = &model["programs"][0];
        assert!(
            program["verdicts"].as_array().unwrap().iter().all(|verdict| verdict["kind"] != "serial"),
            "{workload}"
        );
        assert!(
            program["total"]["bytes"].as_f64() > Some(0.0) && program["regions"][0]["plan"].is_object(),
            "{workload}"
        );
    }
}

#[test]
fn every_workload_passes_both_debugging_modes_in_silence() {
    for workload in foehn_benches::WORKLOADS.iter().map(|workload| workload.name) {
        for mode in ["compare", "nan"] {
            let folder = Folder::new();
            let run = folder.command(workload, &case_files(workload)[0]).env("FOEHN_DEBUG", mode).output().unwrap();
            assert!(run.status.success() && run.stderr.is_empty(), "{}", String::from_utf8_lossy(&run.stderr));
        }
    }
}

#[test]
fn an_unwritable_report_costs_no_output() {
    let folder = Folder::new();
    let run = folder.run("hdiff", &case_file("hdiff"), &["--explain", "missing/report.html"]);
    assert!(String::from_utf8(run.stderr).unwrap().starts_with("warning: cannot write missing/report.html: "));
    assert!(run.status.success() && folder.output().exists());
}

#[test]
#[ignore = "it needs chromium and chromedriver"]
fn in_a_browser_a_line_highlights_its_node_and_a_node_its_line() {
    let folder = Folder::new();
    folder.outputs("fvtp2d", &case_file("fvtp2d").with_file_name("hord8.npz"), &["--explain", "report.html"]);
    let browser = Browser::open(&folder.path().join("report.html"));
    let line = |text: &str| format!("//div[contains(@class, 'line')][contains(., '{text}')]");
    let node = |text: &str| format!("//*[contains(@class, 'node')][contains(., '{text}')]");
    assert!(browser.texts(".node.chosen").is_empty() && !browser.texts(".node.call").is_empty());

    // This line is in a call within a call, which the click opens.
    browser.click(&line("mean[[j, i]] = if is_corrected"));
    assert!(browser.texts(".node.step.chosen")[0].contains("ppm.rs:"));
    assert!(browser.texts(".frame").contains(&"▾ ppm".into()));

    browser.click(&node("transport.rs:46"));
    assert!(browser.texts(".line.chosen")[0].contains("fx[[k, j, i]] = mean_x"));

    let width = || browser.run("return document.querySelector('#canvas svg').width.baseVal.value").as_f64();
    let before = width();
    browser.click("//button[. = '+']");
    assert!(width() > before);
    browser.click("//button[. = 'Close calls']");
    assert!(browser.texts(".frame").is_empty());
    browser.type_into("//input", "slope");
    assert!(!browser.texts(".node.found").is_empty());

    browser.click("//button[. = 'As written']");
    for (tab, part) in
        [("Passes", "td"), ("Temporaries", "td"), ("Plan", ".tile"), ("Profile", ".roof"), ("Rust", "pre")]
    {
        browser.click(&format!("//nav/button[. = '{tab}']"));
        assert!(!browser.texts(&format!("#panel {part}")).is_empty(), "{tab}");
    }
    assert_eq!(browser.run("return performance.getEntriesByType('resource')"), json!([]));
    assert_eq!(browser.errors(), json!([]));
}

#[foehn::program]
fn quoting(a: &mut [f64]) {
    for value in a.iter_mut() {
        *value = 1.0; // </script><img src="x" onerror="document.title = 'broken'"> <!--
    }
}

#[test]
#[ignore = "it needs chromium and chromedriver"]
fn in_a_browser_markup_in_the_source_stays_text() {
    let folder = Folder::new();
    foehn::explain(|| quoting(&mut [0.0; 9])).1.save(folder.path().join("report.html")).unwrap();
    let browser = Browser::open(&folder.path().join("report.html"));
    assert_eq!(browser.texts(".comment"), [r#"// </script><img src="x" onerror="document.title = 'broken'"> <!--"#]);
    assert!(browser.texts("img").is_empty() && browser.errors() == json!([]));
}
