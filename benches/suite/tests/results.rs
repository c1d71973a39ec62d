//! All three versions of each program agree, and foehn's runs as vector kernels.

use foehn::Target;
use foehn::testing::{Tuning, counted, tuned};
use foehn_suite::PROBLEMS;

/// It has sums, which foehn makes exact and rayon regroups.
const REGROUPED: &str = "krylov";

#[test]
fn every_version_gives_the_plain_results() {
    for problem in PROBLEMS {
        let (name, size) = (problem.name, problem.sizes[0]);
        let [plain, by_hand] = [problem.plain, problem.by_hand].map(|run| run(size).1);
        let as_written = foehn::on(Target::Plain, || (problem.compiled)(size).1);
        assert!(plain.iter().all(|value| value.is_finite()) && plain.iter().any(|&value| value != plain[0]), "{name}");
        for other in [&by_hand, &as_written] {
            let is_close =
                |(a, b): (&f64, &f64)| a.to_bits() == b.to_bits() || name == REGROUPED && (a - b).abs() < 1e-12;
            assert!(plain.len() == other.len() && plain.iter().zip(other).all(is_close), "{name}");
        }
        for threads in [1, 3] {
            let compare = || {
                let compiled = (problem.compiled)(size).1;
                assert!(
                    compiled.iter().map(|own| own.to_bits()).eq(as_written.iter().map(|own| own.to_bits())),
                    "{name}"
                );
            };
            let counts = tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || counted(compare));
            assert!(
                counts.compiled > 0 && counts.declined == 0 && counts.vector_points > counts.scalar_points,
                "{name}: {counts:?}"
            );
        }
    }
}
