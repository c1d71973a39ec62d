//! Hints and the tuner. They change plans, and no result.

use foehn::{explain, program};
use foehn_tests::{rerun, twin};
use ndarray::prelude::*;

use crate::{diffuse, grid, own_path};

/// What the report says of a program with these options, whose bits are checked as well.
macro_rules! hinted {
    ($($option:tt)*) => {{
        let twin = twin!(
            #[program(strict, $($option)*)]
            fn smooth(a: &mut ArrayRef2<f64>, b: &mut ArrayRef2<f64>, steps: usize) {
                let (ny, nx) = a.dim();
                for _ in 0..steps {
                    let (cheap, dear) = (a.mapv(|x| x + 1.0), a.mapv(|x| 1.0 / (1.0 + x * x).sqrt().sqrt().sqrt()));
                    for j in 1..ny - 1 {
                        for i in 1..nx - 1 {
                            b[[j, i]] = cheap[[j, i]] - dear[[j - 1, i]] - dear[[j + 1, i]] + dear[[j, i - 1]] + dear[[j, i + 1]];
                        }
                    }
                    a.assign(b);
                }
            }
        );
        twin.check(|smooth, data| {
            let (mut a, mut b) = (data.field((23, 45)), data.field((23, 45)));
            smooth(&mut a, &mut b, 5);
            (a, b)
        });
        let alone = foehn::testing::Tuning { threads: Some(1), ..Default::default() };
        explain(|| foehn::testing::tuned(alone, || (twin.compiled)(&mut grid(40, 96), &mut grid(40, 96), 6))).1.to_string()
    }};
}

#[track_caller]
fn is_fused(report: &str, temporary: &str) -> bool {
    report.lines().find(|line| line.contains(&format!("temporary {temporary} "))).unwrap().contains("never stored")
}

#[test]
fn hints_store_and_inline_temporaries() {
    let (default, hinted) = (hinted!(), hinted!(store(cheap), inline(dear)));
    assert!(is_fused(&default, "cheap") && !is_fused(&default, "dear"), "{default}");
    assert!(!is_fused(&hinted, "cheap") && is_fused(&hinted, "dear") && hinted.contains("a hint says so"), "{hinted}");
}

#[test]
fn hints_set_the_tiles_and_the_time_depth() {
    let report = hinted!(tile(3, 24), time_depth(2));
    assert!(
        report.contains("of 2 time steps in 4 tiles") && report.contains("3 passes:") && report.contains("by 3 planes"),
        "{report}"
    );
}

#[program(strict, store(twice))]
fn callee(a: &mut ArrayRef1<f64>, b: &ArrayRef1<f64>) {
    let twice = b.mapv(|x| 2.0 * x);
    a.assign(&twice);
}

#[program(strict)]
fn caller(a: &mut ArrayRef1<f64>, b: &ArrayRef1<f64>) {
    callee(a, b);
    *a += 1.0;
}

#[test]
fn a_hint_on_a_temporary_holds_where_its_program_is_inlined() {
    let report = explain(|| caller(&mut Array1::zeros(50), &Array1::ones(50))).1.to_string();
    assert!(report.contains("inlines `callee`") && !is_fused(&report, "twice"), "{report}");
}

#[test]
fn the_tuner_changes_no_bit_and_a_second_process_follows_its_file() {
    let path = own_path("txt");
    let run = || {
        rerun(&[("FOEHN_TUNE", path.to_str().unwrap())], || {
            let (mut tuned, mut plain) = (grid(12, 20), grid(12, 20));
            let (_, report) = explain(|| (0..2).for_each(|_| diffuse(&mut tuned, 4)));
            foehn::on(foehn::Target::Plain, || (0..2).for_each(|_| diffuse(&mut plain, 4)));
            assert_eq!(tuned, plain);
            report.save(own_path("json")).unwrap();
        })
    };
    if std::env::var_os("FOEHN_TUNE").is_none() {
        std::fs::write(&path, b"damaged \xff\n").unwrap();
    }
    let first = run();
    assert!(first.starts_with("foehn: tuned ") && first.lines().count() == 1, "{first}");

    let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
    let key = text.lines().nth(1).unwrap().split(' ').next().unwrap();
    std::fs::write(&path, format!("{key} time_depth=2 planes=16 # edited\n")).unwrap();
    assert_eq!(run(), "");
    let report = std::fs::read_to_string(own_path("json")).unwrap();
    assert!(report.contains("of 2 time steps") && report.contains("by 16 planes"));
}
