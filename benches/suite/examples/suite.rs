//! Times each program against its plain self and against the same loops under rayon. Arguments choose programs by name.

use std::time::{Duration, Instant};

use foehn_suite::{PROBLEMS, Problem};

const PATIENCE: Duration = Duration::from_millis(600);

/// The medians in milliseconds. The versions take turns, so that a drift of the machine reaches them all.
fn times(problem: &Problem, size: usize) -> [f64; 3] {
    let (versions, start) = ([problem.plain, problem.by_hand, problem.compiled], Instant::now());
    let mut samples = [(); 3].map(|()| Vec::new());
    while samples[0].len() < 3 || start.elapsed() < PATIENCE {
        for (run, samples) in versions.iter().zip(&mut samples) {
            let turn = Instant::now();
            while {
                samples.push(run(size).0);
                turn.elapsed() < PATIENCE / 20
            } {}
        }
    }
    samples.map(|mut samples| {
        samples.sort();
        samples[samples.len() / 2].as_secs_f64() * 1e3
    })
}

fn main() {
    let names = Vec::from_iter(std::env::args().skip(1));
    println!(
        "| program | size | plain ms | rayon ms | foehn ms | against plain | against rayon |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut gains = Vec::new();
    for problem in PROBLEMS.iter().filter(|own| names.is_empty() || names.iter().any(|name| name == own.name)) {
        // Without optimisation the large size would take minutes.
        for size in &problem.sizes[1..if cfg!(debug_assertions) { 2 } else { 3 }] {
            let [plain, by_hand, compiled] = times(problem, *size);
            let gain = [plain / compiled, by_hand / compiled];
            println!(
                "| {} | {size} | {plain:.3} | {by_hand:.3} | {compiled:.3} | {:.1} | {:.1} |",
                problem.name, gain[0], gain[1]
            );
            gains.push(gain);
        }
    }
    let mean = |column: usize| (gains.iter().map(|gain| gain[column].ln()).sum::<f64>() / gains.len() as f64).exp();
    println!("\ngeometric means: {:.1} against plain, {:.1} against rayon", mean(0), mean(1));
}
