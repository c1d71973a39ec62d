//! What `explain` says.

use foehn::{Report, Target, explain, program};
use ndarray::prelude::*;

use crate::{diffuse, grid, json, line_of, saved};

/// The verdicts under the first line that has this text.
#[track_caller]
fn verdict(report: &Report, source: &str) -> String {
    let text = report.to_string();
    let below = text.lines().skip(line_of(&text, source)).map_while(|line| line.split_once("^ "));
    Vec::from_iter(below.map(|(_, verdict)| verdict)).join("; ")
}

fn line(text: &str) -> usize {
    line_of(include_str!("reports.rs"), text)
}

#[program]
fn gradient(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    const SCALE: f64 = 0.5;
    let (ny, nx) = a.dim();
    let (mut east, mut unused) = (Array2::zeros((ny, nx)), Array2::zeros((ny, nx)));
    for y in 0..ny {
        for x in 1..nx {
            east[[y, x]] = a[[y, x]] - a[[y, x - 1]];
        }
    }
    unused.assign(&east);
    for row in 0..ny {
        for column in 1..nx {
            out[[row, column]] = SCALE * east[[row, column]];
        }
    }
}

#[program]
fn mixture(a: &mut ArrayRef2<f64>, b: &mut ArrayRef2<f64>) -> f64 {
    let (ny, nx) = a.dim();
    gradient(a, b);
    for down in 1..ny {
        for across in 0..nx {
            b[[down, across]] += b[[down - 1, across]];
        }
    }
    let mut most = 0.0_f64;
    for &value in b.iter() {
        most = most.max(value);
    }
    'serial: for k in 1..nx {
        a[[0, k]] += a[[0, k - 1]];
    }
    for step in 0..ny {
        std::hint::black_box(step);
        *a *= 0.5;
    }
    most
}

#[test]
fn each_loop_gets_a_verdict_on_its_own_line() {
    let (_, report) = explain(|| mixture(&mut grid(20, 30), &mut grid(20, 30)));
    assert_eq!(verdict(&report, "gradient(a, b)"), "inlines `gradient`");
    assert_eq!(verdict(&report, "for y in"), format!("fused into reports.rs:{}", line("out[[row, column]] =")));
    assert_eq!(verdict(&report, "unused.assign"), "removed: it leaves nothing that is used");
    assert_eq!(verdict(&report, "for row in"), "parallel");
    assert_eq!(verdict(&report, "for column in"), "parallel, vector axis");
    assert!(verdict(&report, "for down in").starts_with("scan: in order"));
    assert_eq!(verdict(&report, "for &value in"), "parallel reduction");
    assert_eq!(verdict(&report, "for k in"), "serial, as its label says");
    let around = verdict(&report, "for step in");
    assert!(
        around.starts_with("runs as written, and its body is compiled: it calls `std::hint::black_box`"),
        "{around}"
    );
    assert_eq!(verdict(&report, "*a *= 0.5"), "parallel, vectorised");
}

#[test]
fn the_vector_axis_is_that_of_the_arrays_which_were_passed() {
    let (_, report) = explain(|| gradient(&grid(30, 20).t(), &mut grid(30, 20).reversed_axes()));
    assert_eq!(verdict(&report, "for row in"), "parallel, vector axis");
    assert_eq!(verdict(&report, "for column in"), "parallel");
}

#[program]
#[allow(deprecated)]
fn gauss_seidel(a: &mut [f64]) {
    for i in 1..a.len() - 1 {
        a[i] = 0.5 * (a[i - 1] + a[i + 1]);
    }
}

#[test]
fn a_serial_loop_has_its_reason_and_a_way_out() {
    let (_, report) = explain(|| gauss_seidel(&mut [1.0; 9]));
    let expected =
        "stays serial: an iteration may touch an element of `a` that another one writes; write to a second array";
    assert_eq!(verdict(&report, "for i in"), expected);
}

#[test]
fn each_temporary_has_a_fate_and_each_pass_its_effect() {
    let text = explain(|| gradient(&grid(20, 30), &mut grid(20, 30))).1.to_string();
    let (east, reader) = (line("east[[y, x]] ="), line("out[[row, column]] ="));
    let fused =
        format!("east (gradient, line {east}): never stored: computed where it is read, at reports.rs:{reader}");
    assert!(text.contains(&fused) && text.contains("): removed, since nothing reads it"), "{text}");
    assert!(text.contains("pass fuse_producers computes cheap temporaries where they are read: maps 2 → 1"), "{text}");

    let text = explain(|| diffuse(&mut grid(200, 300), 8)).1.to_string();
    assert!(text.contains("in a rolling window of") && text.contains("not recomputed, because its reader"), "{text}");
    assert!(text.contains("of 8 time steps in"), "{text}");
}

#[test]
fn the_graph_loses_what_is_fused_and_keeps_its_lines() {
    let model = json(&explain(|| gradient(&grid(20, 30), &mut grid(20, 30))).1);
    let (program, region) = (&model["programs"][0], &model["programs"][0]["regions"][0]);
    let nodes = |stage: &str| region[stage]["nodes"].as_array().unwrap();
    let names = |stage| Vec::from_iter(nodes(stage).iter().map(|node| node["name"].as_str().unwrap())).join(" ");
    assert_eq!([names("before"), names("after")], ["east a east unused unused out out", "out a out"]);
    assert_eq!(region["after"]["edges"].to_string(), "[[1,0],[0,2]]");
    assert!(nodes("after")[0]["lines"].as_array().unwrap().contains(&vec![0, line("east[[y, x]] =")].into()));
    assert!(nodes("after")[0]["text"].as_str().unwrap().contains("(SCALE * (a[row, column] - a[row, column-1]))"));
    assert!(program["code"][0].as_str().unwrap().contains("fn point"));
}

#[program(strict)]
fn periodic(a: &[f64], out: &mut [f64]) {
    let n = a.len();
    for i in 0..n {
        out[i] = a[(i + 1) % n] + a[(i + n - 1) % n];
    }
}

#[test]
fn a_region_that_declines_says_how_often_and_why() {
    let (_, report) = explain(|| [1, 1, 9].map(|n| periodic(&vec![1.0; n], &mut vec![0.0; n])));
    let why = "in 2 of its calls: the kernels need `0 <= a.shape[0]-2`";
    assert!(verdict(&report, "for i in").contains(why), "{report}");
    assert!(report.profile().contains(why) && report.to_string().contains("runs: 1 compiled, 2 declined"));

    let (_, report) = explain(|| foehn::on(Target::Plain, || periodic(&[1.0; 9], &mut [0.0; 9])));
    assert!(verdict(&report, "for i in").contains("the target is `plain`"));
}

#[program(strict)]
fn quoting(a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] = 1.0; // </script><script>document.title = "broken"</script> <!-- \" &amp; 'é'
    }
}

#[test]
fn markup_and_quotes_in_the_source_stay_text() {
    let (_, report) = explain(|| quoting(&mut [0.0; 9]));
    let comment = r#"</script><script>document.title = "broken"</script> <!-- \" &amp; 'é'"#;
    let has_comment = |model: &serde_json::Value| {
        model["programs"][0]["listings"][0]["text"].as_str().unwrap().lines().any(|line| line.ends_with(comment))
    };
    assert!(has_comment(&json(&report)) && report.to_string().contains(comment));

    let page = saved(&report, "html");
    let data = page.split_once("id=\"model\">").unwrap().1.split_once("</script>").unwrap().0;
    assert!(!data.contains('<') && has_comment(&serde_json::from_str(data).unwrap()));

    let escaped = r#"document.title = \"broken\"</script> <!-- \\\" &amp;amp; 'é'", shape=box];"#;
    assert!(saved(&report, "dot").contains(escaped));
}
