//! What the profile counts. How long things take is not tested, only that the books balance.

use std::time::{Duration, Instant};

use foehn::testing::{Tuning, tuned};
use foehn::{Report, explain, program};
use ndarray::prelude::*;
use serde_json::Value;

use crate::{diffuse, grid, json};

/// A program's rows, or else its total.
fn rows(report: &Report, program: &str) -> (Vec<Value>, Value) {
    let model = json(report);
    let program = model["programs"].as_array().unwrap().iter().find(|own| own["name"] == program).unwrap();
    (program["profile"].as_array().unwrap().clone(), program["total"].clone())
}

fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    rows.iter().find(|row| row["name"].as_str().unwrap().starts_with(name)).unwrap()
}

#[program(strict, opaque(diffuse))]
fn driver(t: &mut ArrayRef2<f64>, pause: Duration) {
    *t *= 0.5;
    std::thread::sleep(pause);
    diffuse(t, 6);
}

#[test]
fn the_rows_add_up_to_the_wall_time_with_no_moment_booked_twice() {
    let (mut t, pause) = (grid(150, 200), Duration::from_millis(40));
    let (wall, report) = explain(|| {
        let start = Instant::now();
        tuned(Tuning { threads: Some(3), ..Tuning::default() }, || (0..5).for_each(|_| driver(&mut t, pause)));
        start.elapsed().as_secs_f64()
    });
    let [(outer, outer_total), (inner, inner_total)] = ["driver", "diffuse"].map(|name| rows(&report, name));
    let sum: f64 = outer.iter().chain(&inner).map(|row| row["seconds"].as_f64().unwrap()).sum();
    assert!(0.95 * wall < sum && sum <= wall, "{sum} of {wall}");
    assert!(row(&outer, "as written")["seconds"].as_f64().unwrap() >= 5.0 * pause.as_secs_f64());
    assert!(
        [&outer_total, &inner_total, row(&inner, "lap at"), row(&inner, "threads waiting")]
            .iter()
            .all(|row| row["calls"] == 5)
    );
    assert_eq!(row(&inner, "planning")["calls"], 1);
}

#[program(strict)]
fn triad(out: &mut ArrayRef2<f32>, a: &ArrayRef2<f32>, b: &ArrayRef2<f32>) {
    azip!((out in out, &a in a, &b in b) *out = a + 3.0 * b);
}

#[test]
fn bytes_and_operations_are_those_worked_out_by_hand() {
    let [mut out, a, b] = [(); 3].map(|()| Array2::zeros((40, 50)));
    let (rows_of_triad, total) = rows(&explain(|| (0..7).for_each(|_| triad(&mut out, &a, &b))).1, "triad");
    assert!(total["bytes"] == 7 * 3 * 4 * 2000 && total["operations"] == 7 * 2 * 2000, "{total}");
    assert!(rows_of_triad.iter().all(|row| row["name"] != "packing"));

    let (mixed, _) = rows(&explain(|| triad(&mut out, &a, &Array2::zeros((50, 40)).t())).1, "triad");
    assert_eq!(row(&mixed, "packing")["calls"], 1);

    // Six steps in two passes read and write the grid twice, and `lap` stays in the cache.
    let tuning = Tuning { depth: Some(3), ..Tuning::default() };
    let (_, total) = rows(&explain(|| tuned(tuning, || diffuse(&mut grid(40, 50), 6))).1, "diffuse");
    assert_eq!(total["bytes"], 2 * 2 * 8 * 2000);
}

#[test]
fn the_slices_of_a_trace_nest_on_each_track() {
    let tuning = Tuning { threads: Some(2), ..Tuning::default() };
    let (_, report) = explain(|| tuned(tuning, || driver(&mut grid(60, 70), Duration::ZERO)));
    let trace: Value = serde_json::from_str(&report.trace()).unwrap();
    let slices = Vec::from_iter(trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X"));
    let ends = |slice: &Value| {
        let [start, time] = ["ts", "dur"].map(|key| (1e3 * slice[key].as_f64().unwrap()).round() as u64);
        (start, start + time)
    };
    for (a, b) in slices.iter().flat_map(|a| slices.iter().map(move |b| (a, b))).filter(|(a, b)| a["tid"] == b["tid"]) {
        let ((start, end), (other_start, other_end)) = (ends(a), ends(b));
        assert!(!(start < other_start && other_start < end && end < other_end), "{a} crosses {b}");
    }
    let named =
        |name: &str| ends(slices.iter().find(|slice| slice["name"].as_str().unwrap().starts_with(name)).unwrap());
    let [outer, inner, lane] = ["driver", "diffuse", "kernels of main.rs"].map(named);
    assert!([outer.0, inner.0, lane.0, lane.1, inner.1, outer.1].is_sorted());
}

#[test]
fn a_panic_leaves_the_books_in_order() {
    let (_, report) = explain(|| {
        assert!(
            foehn_tests::catch(|| triad(&mut Array2::zeros((3, 4)), &Array2::zeros((5, 6)), &Array2::zeros((5, 6))))
                .is_err()
        );
        diffuse(&mut grid(9, 9), 1);
    });
    assert!(rows(&report, "triad").1["calls"] == 1 && rows(&report, "diffuse").1["calls"] == 1);
}
